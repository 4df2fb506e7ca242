- name: process-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n    cmdline: ['.+']\n"}}]
  container:
    image: 'public.test/real/process-exporter:1'
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: exporter}}]}

# cmdline is indented by one space too few.
- name: process-exporter-config-is-not-yaml
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  kind: DaemonSet
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n   cmdline: ['.+']\n"}}]
  container:
    image: 'public.test/real/process-exporter:1'
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: exporter}}]}

# Only root and its group may read the file, and there is no fsGroup.
- name: process-exporter-config-mode-0640
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  kind: DaemonSet
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n    cmdline: ['.+']\n"}}]
  container:
    image: 'public.test/real/process-exporter:1'
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsUser: 65534, runAsGroup: 65534}
    volumes: [{name: config, configMap: {name: exporter, defaultMode: 416}}]

# The program is linked dynamically, and the image has no loader.
- name: process-exporter-scratch-without-loader
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  kind: DaemonSet
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n    cmdline: ['.+']\n"}}]
  container:
    image: 'public.test/real/process-exporter-scratch:1'
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: exporter}}]}

# The web configuration names a certificate and key that nothing mounts.
- name: process-exporter-web-config-names-absent-certificate
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  kind: DaemonSet
  given:
    - configmap: exporter
      data:
        config.yml: |
          process_names:
            - name: "{{.Comm}}"
              cmdline: ['.+']
        web.yml: |
          tls_server_config:
            cert_file: /tls/tls.crt
            key_file: /tls/tls.key
  container:
    image: 'public.test/real/process-exporter:1'
    args: [--config.path=/config/config.yml, --web.config.file=/config/web.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256, scheme: HTTPS}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: exporter}}]}

# The probe was copied from node-exporter, and this program's default is 9256.
- name: process-exporter-probed-on-9100
  truth: fails
  verdict: miss
  needs: image
  kind: DaemonSet
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n    cmdline: ['.+']\n"}}]
  container:
    image: 'public.test/real/process-exporter:1'
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /, port: metrics}}
    volumeMounts: [{name: config, mountPath: /config}]
    ports: [{name: metrics, containerPort: 9100}]
  pod: {volumes: [{name: config, configMap: {name: exporter}}]}

# The namespace enforces the baseline standard, which forbids hostPID.
- name: process-exporter-host-pid-under-baseline
  truth: fails
  verdict: flag
  rule: pod-security
  needs: image
  kind: DaemonSet
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n    cmdline: ['.+']\n"}}]
  container:
    image: 'public.test/real/process-exporter:1'
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: exporter}}], hostPID: true}
