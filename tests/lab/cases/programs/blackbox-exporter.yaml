# The modules come from a ConfigMap.
- name: blackbox-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {config.yml: "modules:\n  http_2xx:\n    prober: http\n    timeout: 5s\n"}}]
  container:
    image: 'public.test/real/blackbox-exporter:1'
    readinessProbe: {httpGet: {path: /-/healthy, port: 9115}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/blackbox_exporter}]
  pod:
    volumes: [{name: config, configMap: {name: config}}]
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The Secret is mode 0400 and owned by root, and with no fsGroup user 1000 cannot read it.
- name: blackbox-secret-config-root-only
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: private, data: {blackbox.yaml: "modules:\n  http_2xx:\n    prober: http\n    timeout: 5s\n"}}]
  container:
    image: 'public.test/real/blackbox-exporter:1'
    args: [--config.file=/config/blackbox.yaml]
    readinessProbe: {httpGet: {path: /-/healthy, port: 9115}}
    volumeMounts: [{name: private, mountPath: /config}]
  pod:
    volumes: [{name: private, secret: {secretName: private, defaultMode: 256}}]
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# One key is indented too far, so the YAML does not parse.
- name: blackbox-yaml-indentation
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given: [{configmap: config, data: {config.yml: "modules:\n  http_2xx:\n    prober: http\n      timeout: 5s\n"}}]
  container:
    image: 'public.test/real/blackbox-exporter:1'
    readinessProbe: {httpGet: {path: /-/healthy, port: 9115}}
    volumeMounts: [{name: config, mountPath: /etc/blackbox_exporter}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The Go runtime wants 256MiB, and aborts on the Kubernetes quantity 256Mi.
- name: blackbox-gomemlimit-quantity
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container:
    image: 'public.test/real/blackbox-exporter:1'
    env: [{name: GOMEMLIMIT, value: 256Mi}]
    readinessProbe: {httpGet: {path: /-/healthy, port: 9115}}

# The probe speaks HTTPS to a plain HTTP port.
- name: blackbox-probe-https
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/blackbox-exporter:1'
    readinessProbe: {httpGet: {path: /-/healthy, port: 9115, scheme: HTTPS}}

# The blackbox exporter with a mounted file, and its flags and values as separate arguments.
- name: blackbox-exporter-split-flags
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: blackbox
      data:
        blackbox.yaml: |
          modules:
            http_2xx:
              prober: http
              http:
                preferred_ip_protocol: ip4
                # tls_config: {ca_file: /etc/certs/ca.crt}
            tcp_connect: {prober: tcp}
  container:
    image: 'public.test/real/blackbox-exporter:1'
    args: [--config.file, /config/blackbox.yaml, --web.listen-address, '$(POD_IP):19115', --web.config.file=]
    env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    readinessProbe: {httpGet: {path: /-/healthy, port: 19115}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: config, configMap: {name: blackbox}}]
