flags:
  serve: [--audit-exclude, --audit-lease, --cert-dir, --cert-secret, --configuration, --drain, --help, --listen, --mode, --namespace,
    --no-audit, --no-cluster, --no-images, --no-secrets, --policy, --register, --service, -h]
  check: [--baseline, --cluster, --context, --fail-on-warnings, --help, --images, --kubeconfig, --mode, --namespace, --output, --policy,
    --write-baseline, -h, -n, -o]
  audit: [--all-namespaces, --baseline, --context, --fail-on-warnings, --help, --kubeconfig, --namespace, --no-images, --output, --policy,
    --write-baseline, -A, -h, -n, -o]
  fix: [--diff, --help, --policy, -h]
  test: [--help, --policy, -h]
  schema: [--help, -h]
  completions: [--help, -h]
  rules: [--help, --markdown, --policy, -h]
  explain: [--help, --policy, -h]
  certs: [--days, --force, --help, --host, --out, -h]
  doctor: [--context, --help, --kubeconfig, --namespace, -h, -n]
formats: [text, json, sarif, junit, github, html]
rules: [unmounted-path, pull-secret, replica-ceiling, invalid-image, joined-arguments, unexpanded-variable, exits-at-once, not-executable,
  non-root-user, bad-mount, read-only-write, missing-key, probe-port, port-conflict, resource-unit, heap-over-limit, never-ends, job-sidecar,
  missing-object, limit-range, resource-quota, no-node-fits, rollout-blocked, oom-limit, required-crd, never-pulled, pod-storm, image-not-found,
  image-platform, command-not-found, pull-stall]
routes: [/healthz, /readyz, /metrics, /certificate]
metrics:
  reviews_total: [hook, verdict]
  review_duration_seconds_count: [hook]
  findings_total: [rule, action, mode]
  unknown_evidence_total: [source]
  breaker_trips_total: [limit]
  unparsed_objects_total: []
  rule_panics_total: [rule]
  index_objects: [kind]
  index_current: [kind]
  index_withheld: [kind]
  image_cache_bytes: []
  audit_findings: [rule, action]
  certificate_expiry_timestamp_seconds: []
  policy_is_current: []
reportKeys: [findings, waived, baselined, errors, notes, workloads]
findingKeys: [rule, action, kind, namespace, name, container, field, message, fix, file, line]
waiverKeys: [by, reason, expires]
logKeys: [hook, uid, operation, kind, namespace, name, user, dry_run, mode, allowed, findings, waived, time, level]
