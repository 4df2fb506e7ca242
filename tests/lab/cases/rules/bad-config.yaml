# One key is indented too far, so the file is not YAML.
- name: config-that-does-not-parse
  truth: fails
  verdict: warn
  rule: bad-config
  names: config.yaml
  needs: cluster
  given:
    - {configmap: settings, data: {config.yaml: "version: 0.1\nstorage: {inmemory: {}}\nhttp:\n  addr: :8080\n   prefix: /\n"}}
  container: {image: 'public.test/parser:1', args: [/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}
