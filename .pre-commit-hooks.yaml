- id: seaworthy
  name: seaworthy check
  description: Refuses Kubernetes workloads that could never run
  entry: seaworthy check --only-manifests
  language: rust
  files: \.ya?ml$
  # Helm templates are not YAML until they are rendered.
  exclude: (^|/)templates/
  # The files are evidence for each other.
  require_serial: true
- id: seaworthy-installed
  name: seaworthy check
  description: The same check, with the seaworthy that is on PATH. It builds nothing
  entry: seaworthy check --only-manifests
  language: system
  files: \.ya?ml$
  exclude: (^|/)templates/
  require_serial: true
