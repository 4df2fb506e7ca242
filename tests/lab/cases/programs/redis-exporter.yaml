# fsGroup opens the private password file, and Redis is dialled only for a scrape.
- name: redis-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: passwords, data: {passwords.json: '{"redis://cache:6379": "example"}'}}]
  container:
    image: 'public.test/real/redis-exporter:1'
    ports: [{name: metrics, containerPort: 9121}]
    readinessProbe: {httpGet: {path: /health, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    args: ['--redis.addr=redis://cache:6379', --redis.password-file=/etc/redis-exporter/passwords.json]
    volumeMounts: [{name: passwords, mountPath: /etc/redis-exporter, readOnly: true}]
  pod: {securityContext: {fsGroup: 59000}, volumes: [{name: passwords, secret: {secretName: passwords, defaultMode: 256}}]}

# Without fsGroup, mode 0400 leaves the file to root, and the image runs as 59000.
- name: redis-exporter-passwords-only-root-can-read
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: passwords, data: {passwords.json: '{"redis://cache:6379": "example"}'}}]
  container:
    image: 'public.test/real/redis-exporter:1'
    ports: [{name: metrics, containerPort: 9121}]
    readinessProbe: {httpGet: {path: /health, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    args: ['--redis.addr=redis://cache:6379', --redis.password-file=/etc/redis-exporter/passwords.json]
    volumeMounts: [{name: passwords, mountPath: /etc/redis-exporter, readOnly: true}]
  pod: {volumes: [{name: passwords, secret: {secretName: passwords, defaultMode: 256}}]}

# A comma is missing between the two members.
- name: redis-exporter-passwords-are-not-json
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - secret: passwords
      data: {passwords.json: "{\n  \"redis://cache:6379\": \"example\"\n  \"redis://queue:6379\": \"example\"\n}\n"}
  container:
    image: 'public.test/real/redis-exporter:1'
    ports: [{name: metrics, containerPort: 9121}]
    readinessProbe: {httpGet: {path: /health, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    args: ['--redis.addr=redis://cache:6379', --redis.password-file=/etc/redis-exporter/passwords.json]
    volumeMounts: [{name: passwords, mountPath: /etc/redis-exporter, readOnly: true}]
  pod: {volumes: [{name: passwords, secret: {secretName: passwords}}]}

# The variable names a CA file, and the volume that held it was left out.
- name: redis-exporter-variable-names-absent-ca
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/redis-exporter:1'
    ports: [{name: metrics, containerPort: 9121}]
    readinessProbe: {httpGet: {path: /health, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    env:
      - {name: REDIS_ADDR, value: 'rediss://cache:6379'}
      - {name: REDIS_EXPORTER_TLS_CA_CERT_FILE, value: /etc/redis/certs/ca.crt}

# TLS is on only towards Redis; the exporter itself speaks plain HTTP.
- name: redis-exporter-plain-probed-with-https
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/redis-exporter:1'
    ports: [{name: metrics, containerPort: 9121}]
    readinessProbe: {httpGet: {path: /health, port: metrics, scheme: HTTPS}, periodSeconds: 3, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    args: ['--redis.addr=rediss://cache:6379', --skip-tls-verification, '--web.listen-address=:9121']
