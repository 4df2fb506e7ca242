# The value is "ab", NUL, "cd", and no variable can hold a NUL.
- name: nul-byte-in-a-variable
  truth: fails
  verdict: deny
  rule: bad-variable
  names: SIGNING_KEY
  needs: cluster
  given: [{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {signing: YWIAY2Q=, id: YWJjZA==}}]
  container: {env: [{name: SIGNING_KEY, valueFrom: {secretKeyRef: {name: keys, key: signing}}}]}

# The binary key is read as a file, and only the plain one is a variable.
- name: nul-byte-in-a-file
  truth: runs
  verdict: allow
  given: [{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {signing: YWIAY2Q=, id: YWJjZA==}}]
  container:
    args: [--token-file=/etc/keys/signing]
    env: [{name: KEY_ID, valueFrom: {secretKeyRef: {name: keys, key: id}}}]
    volumeMounts: [{name: keys, mountPath: /etc/keys}]
  pod: {volumes: [{name: keys, secret: {secretName: keys}}]}

# The password ends in the line break that echo adds. The stand-in logs in nowhere, so it runs.
- name: password-with-a-line-break
  truth: runs
  verdict: warn
  rule: bad-variable
  names: DB_PASSWORD
  needs: cluster
  given: [{secret: database, data: {password: "example\n", ca: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"}}]
  container: {env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]}

# A certificate is meant to end in one.
- name: certificate-with-a-line-break
  truth: runs
  verdict: allow
  given: [{secret: database, data: {password: "example\n", ca: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"}}]
  container: {env: [{name: DB_CA, valueFrom: {secretKeyRef: {name: database, key: ca}}}]}

# Helm printed 1048576 as a float, and the server wants a whole number.
- name: number-with-an-exponent
  truth: fails
  verdict: warn
  rule: bad-variable
  names: '1.048576e+06'
  container: {image: 'public.test/web:1', args: [--max-body-bytes=1.048576e+06]}

# A small fraction and a commit's hash are meant as written.
- name: exponents-that-are-meant
  truth: runs
  verdict: allow
  container: {image: 'public.test/web:1', args: [--max-body-bytes=1048576, --tolerance=1e-06, --revision=4e07123]}

# Service "web" sets WEB_PORT to a tcp:// address, which beats the script's default.
- name: service-link-beats-a-default
  truth: fails
  verdict: warn
  rule: bad-variable
  names: WEB_PORT
  needs: cluster
  given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app}, ports: [{port: 8080}]}}]
  container: {image: 'public.test/app:with-shell', command: [sh, -c, 'exec /app/server --port=${WEB_PORT:-8080}']}

# No such variables are set.
- name: service-links-turned-off
  truth: runs
  verdict: allow
  given: [{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: app}, ports: [{port: 8080}]}}]
  container: {image: 'public.test/app:with-shell', command: [sh, -c, 'exec /app/server --port=${WEB_PORT:-8080}']}
  pod: {enableServiceLinks: false}

# PowerShell encoded the password as UTF-16, so every second byte that envFrom takes in is a NUL.
- name: utf-16-password-taken-in-by-env-from
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  kind: Job
  given: [{apiVersion: v1, kind: Secret, metadata: {name: kafka}, data: {SASL_USER: YXBw, SASL_PASSWORD: ZQB4AGEAbQBwAGwAZQA=}}]
  spec: {backoffLimit: 1}
  container: {args: [once], envFrom: [{secretRef: {name: kafka}}]}

# The value of 130 KiB is more than the kernel passes in one variable.
- name: feature-flags-too-long-for-a-variable
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container: {env: [{name: FEATURE_FLAGS, valueFrom: {configMapKeyRef: {name: flags, key: flags.json}}}]}
  given: [{configmap: flags, sizes: {flags.json: 133120}}]
