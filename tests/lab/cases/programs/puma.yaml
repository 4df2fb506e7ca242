# Puma skips its configuration file, so it writes no pid file, and keeps a control port on loopback.
- name: puma-no-config-file
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: puma, data: {CONTROL_TOKEN: example}}]
  container:
    image: 'public.test/real/puma:1'
    command: [puma, -C, '-', -b, 'tcp://0.0.0.0:9292', --control-url, 'tcp://127.0.0.1:9293', --control-token, $(CONTROL_TOKEN)]
    envFrom: [{secretRef: {name: puma}}]
    readinessProbe: {httpGet: {path: /up, port: 9292}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The pid file goes to a volume.
- name: puma-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: database, data: {url: 'postgres://store:example@db:5432/store'}}]
  container:
    image: 'public.test/real/puma:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    env: [{name: DATABASE_URL, valueFrom: {secretKeyRef: {name: database, key: url}}}]
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: tmp, mountPath: /home/rails/store/tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

# The application lies under /home/rails, which only user and group 1000 may enter.
- name: puma-other-user-cannot-enter-home
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/puma:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
  pod: {securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}}

# The volume is at /tmp, and the pid file goes to the application's own tmp.
- name: puma-read-only-with-the-wrong-tmp
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/puma:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

# The image's entrypoint was checked out with Windows line ends.
- name: puma-entrypoint-with-crlf
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  container:
    image: 'public.test/real/puma-windows:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# The ConfigMap covers the config folder, and with it the puma.rb that CMD names.
- name: puma-mount-hides-config
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: database, data: {database.yml: "production:\n  adapter: postgresql\n  pool: 5\n"}}]
  container:
    image: 'public.test/real/puma:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    volumeMounts: [{name: database, mountPath: /home/rails/store/config}]
  pod: {volumes: [{name: database, configMap: {name: database}}]}

# The URL was encoded with echo's line break, and Ruby's parser refuses it.
- name: puma-database-url-with-a-line-break
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{secret: database, data: {url: "postgres://store:example@db:5432/store\n"}}]
  container:
    image: 'public.test/real/puma:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    env: [{name: DATABASE_URL, valueFrom: {secretKeyRef: {name: database, key: url}}}]

# TLS ends at the ingress, and Puma's port is plain.
- name: puma-plain-probed-with-https
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/puma:1'
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {httpGet: {path: /, port: http, scheme: HTTPS}}
