# fsGroup opens the password file. The exporter serves whether or not the database answers.
- name: postgres-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: database, data: {password: example}}]
  container:
    image: 'public.test/real/postgres-exporter:1'
    env:
      - {name: DATA_SOURCE_URI, value: '127.0.0.1:5432/postgres?sslmode=disable'}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [{name: database, mountPath: /etc/database, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: database, secret: {secretName: database, defaultMode: 288}}]

# Without fsGroup the file belongs to root and root's group.
- name: postgres-exporter-password-file-unreadable
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: database, data: {password: example}}]
  container:
    image: 'public.test/real/postgres-exporter:1'
    env:
      - {name: DATA_SOURCE_URI, value: '127.0.0.1:5432/postgres?sslmode=disable'}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [{name: database, mountPath: /etc/database, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsGroup: 65534, runAsNonRoot: true}
    volumes: [{name: database, secret: {secretName: database, defaultMode: 288}}]

# The image's user is a name, so the kubelet cannot tell that it is not root.
- name: postgres-exporter-non-root-with-named-user
  truth: fails
  verdict: flag
  rule: non-root-user
  needs: image
  given: [{secret: database, data: {password: example}}]
  container:
    image: 'public.test/real/postgres-exporter:1'
    env:
      - {name: DATA_SOURCE_URI, value: '127.0.0.1:5432/postgres?sslmode=disable'}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [{name: database, mountPath: /etc/database, readOnly: true}]
  pod:
    securityContext: {runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: database, secret: {secretName: database, defaultMode: 288}}]

# The Secret's key is postgres-password, so the file that the variable names is not there.
- name: postgres-exporter-password-under-another-key
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given: [{secret: database, data: {postgres-password: example}}]
  container:
    image: 'public.test/real/postgres-exporter:1'
    env:
      - {name: DATA_SOURCE_URI, value: '127.0.0.1:5432/postgres?sslmode=disable'}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [{name: database, mountPath: /etc/database, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: database, secret: {secretName: database, defaultMode: 288}}]

# The proxy that stood in front was removed, and the exporter still listens for it alone.
- name: postgres-exporter-on-loopback
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given: [{secret: database, data: {password: example}}]
  container:
    image: 'public.test/real/postgres-exporter:1'
    env:
      - {name: DATA_SOURCE_URI, value: '127.0.0.1:5432/postgres?sslmode=disable'}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [{name: database, mountPath: /etc/database, readOnly: true}]
    args: ['--web.listen-address=127.0.0.1:9187']
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: database, secret: {secretName: database, defaultMode: 288}}]

# One line of the web configuration is indented with a tab.
- name: postgres-exporter-web-config-is-not-yaml
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - {secret: database, data: {password: example}}
    - {configmap: web, data: {web.yml: "http_server_config:\n  headers:\n\tX-Frame-Options: deny\n"}}
  container:
    image: 'public.test/real/postgres-exporter:1'
    env:
      - {name: DATA_SOURCE_URI, value: '127.0.0.1:5432/postgres?sslmode=disable'}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [{name: database, mountPath: /etc/database, readOnly: true}, {name: web, mountPath: /etc/exporter}]
    args: [--web.config.file=/etc/exporter/web.yml]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: database, secret: {secretName: database, defaultMode: 288}}, {name: web, configMap: {name: web}}]
