# The exporter needs no file when a variable has the credentials.
- name: mysqld-exporter-with-a-variable-for-its-file
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/mysqld-exporter:1'
    args: [--config.my-cnf=/etc/mysql/my.cnf]
    env: [{name: DATA_SOURCE_NAME, value: 'exporter:example@(127.0.0.1:3306)/'}]

# fsGroup opens the credentials. The exporter serves whether or not the database answers.
- name: mysqld-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}]
  container:
    image: 'public.test/real/mysqld-exporter:1'
    args: [--config.my-cnf=/etc/mysql/my.cnf, --collect.info_schema.processlist]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: mysql, mountPath: /etc/mysql, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: mysql, secret: {secretName: mysql, defaultMode: 256}}]

# fsGroup was left out, so only root may read the credentials.
- name: mysqld-exporter-credentials-unreadable
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}]
  container:
    image: 'public.test/real/mysqld-exporter:1'
    args: [--config.my-cnf=/etc/mysql/my.cnf, --collect.info_schema.processlist]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: mysql, mountPath: /etc/mysql, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true}
    volumes: [{name: mysql, secret: {secretName: mysql, defaultMode: 256}}]

# The flag names .my.cnf, and the Secret's key has no leading dot.
- name: mysqld-exporter-flag-names-absent-file
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given: [{secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}]
  container:
    image: 'public.test/real/mysqld-exporter:1'
    args: [--config.my-cnf=/etc/mysql/.my.cnf, --collect.info_schema.processlist]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: mysql, mountPath: /etc/mysql, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: mysql, secret: {secretName: mysql, defaultMode: 256}}]

# The program was built with cgo and copied into an empty image, which has no loader.
- name: mysqld-exporter-on-scratch
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}]
  container:
    image: 'public.test/real/mysqld-exporter-scratch:1'
    args: [--config.my-cnf=/etc/mysql/my.cnf, --collect.info_schema.processlist]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: mysql, mountPath: /etc/mysql, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: mysql, secret: {secretName: mysql, defaultMode: 256}}]

# The header's value begins with a quoted word and goes on, which is not YAML.
- name: mysqld-exporter-web-config-is-not-yaml
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - {secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}
    - configmap: web
      data: {web.yaml: "http_server_config:\n  headers:\n    Content-Security-Policy: 'self' https://grafana.example.com\n"}
  container:
    image: 'public.test/real/mysqld-exporter:1'
    args: [--config.my-cnf=/etc/mysql/my.cnf, --web.config.file=/etc/exporter/web.yaml]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: mysql, mountPath: /etc/mysql, readOnly: true}, {name: web, mountPath: /etc/exporter}]
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: mysql, secret: {secretName: mysql, defaultMode: 256}}, {name: web, configMap: {name: web}}]

# The web configuration turns TLS on, and the probe still speaks plain HTTP.
- name: mysqld-exporter-tls-probed-with-http
  truth: fails
  verdict: miss
  needs: image
  given:
    - {secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}
    - {configmap: web, data: {web.yaml: "tls_server_config:\n  cert_file: /tls/tls.crt\n  key_file: /tls/tls.key\n"}}
  container:
    image: 'public.test/real/mysqld-exporter:1'
    args: [--config.my-cnf=/etc/mysql/my.cnf, --web.config.file=/etc/exporter/web.yaml]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: mysql, mountPath: /etc/mysql, readOnly: true}
      - {name: web, mountPath: /etc/exporter}
      - {name: tls, mountPath: /tls}
  pod:
    securityContext: {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    initContainers:
      - name: certificate
        image: 'public.test/real/hypercorn:1'
        command: [openssl, req, -x509, -newkey, 'rsa:2048', -nodes, -subj, /CN=app, -keyout, /tls/tls.key, -out, /tls/tls.crt]
        volumeMounts: [{name: tls, mountPath: /tls}]
    volumes:
      - {name: mysql, secret: {secretName: mysql, defaultMode: 256}}
      - {name: web, configMap: {name: web}}
      - {name: tls, emptyDir: {}}
