# The flags name a mounted file, and a file that the program makes.
- name: pushgateway-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: web, data: {web.yml: "http_server_config:\n  http2: false\n"}}]
  container:
    image: 'public.test/real/pushgateway:1'
    args: [--web.config.file=/etc/pushgateway/web.yml, --persistence.file=/data/metrics, --log.level=$(LOG_LEVEL)]
    env: [{name: LOG_LEVEL, value: info}]
    readinessProbe: {httpGet: {path: /-/ready, port: 9091}}
    securityContext: {readOnlyRootFilesystem: true, runAsNonRoot: true}
    volumeMounts: [{name: web, mountPath: /etc/pushgateway}, {name: data, mountPath: /data}]
  pod: {volumes: [{name: web, secret: {secretName: web}}, {name: data, emptyDir: {}}]}

# The file is for root's group, and the user is not in it.
- name: pushgateway-web-config-unreadable
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: web, data: {web.yml: "http_server_config:\n  http2: false\n"}}]
  container:
    image: 'public.test/real/pushgateway:1'
    args: [--web.config.file=/etc/pushgateway/web.yml]
    readinessProbe: {httpGet: {path: /-/ready, port: 9091}}
    volumeMounts: [{name: web, mountPath: /etc/pushgateway}]
  pod: {volumes: [{name: web, secret: {secretName: web, defaultMode: 416}}]}

# The image's USER is not in its /etc/passwd.
- name: pushgateway-user-absent
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  container: {image: 'public.test/real/pushgateway-distroless:1'}

# The volume is declared, but never mounted.
- name: pushgateway-flag-unmounted
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given: [{secret: web, data: {web.yml: "http_server_config:\n  http2: false\n"}}]
  container: {image: 'public.test/real/pushgateway:1', args: [--web.config.file=/etc/pushgateway/web.yml]}
  pod: {volumes: [{name: web, secret: {secretName: web}}]}

# The value ends in a newline, and goes into a flag.
- name: pushgateway-trailing-newline
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{secret: settings, data: {level: "info\n"}}]
  container:
    image: 'public.test/real/pushgateway:1'
    args: [--log.level=$(LOG_LEVEL)]
    env: [{name: LOG_LEVEL, valueFrom: {secretKeyRef: {name: settings, key: level}}}]

# The flag moved the port, and the probe stayed.
- name: pushgateway-probe-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/pushgateway:1'
    args: ['--web.listen-address=:8080']
    ports: [{name: http, containerPort: 9091}]
    readinessProbe: {httpGet: {path: /-/ready, port: http}}

# Pushgateway keeps metrics in memory, so it needs no volume, and serves them under a prefix.
- name: pushgateway-memory-and-prefix
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: pushgateway}, spec: {selector: {app: app}, ports: [{port: 9092}]}}]
  container:
    image: 'public.test/real/pushgateway:1'
    args: ['--web.listen-address=:9092', --web.route-prefix=/push, --persistence.file=]
    readinessProbe: {httpGet: {path: /push/-/ready, port: 9092}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 1000670000, runAsGroup: 1000670000, fsGroup: 1000670000}}
