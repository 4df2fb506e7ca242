- name: waitress-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}

# The package has web.py, and no wsgi.py.
- name: waitress-module-absent
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}
    args: [waitress-serve, --port=8080, 'notes.wsgi:application']

# The volume for uploads covers the application's code.
- name: waitress-volume-hides-code
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: data, mountPath: /srv/app}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# Helm printed 10485760 with an exponent, which int() refuses.
- name: waitress-number-with-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}
    env: [{name: MAX_UPLOAD_BYTES, value: '1.048576e+07'}]

# The shell is replaced by the migration, so the server never starts.
- name: waitress-exec-strands-server
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}
    command: [sh, -c, 'exec python manage.py migrate && waitress-serve --port=8080 notes.web:application']

# The Secret's value ends in a newline, so the address to bind does not resolve.
- name: waitress-secret-with-trailing-newline
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{secret: settings, data: {BIND_HOST: "0.0.0.0\n"}}]
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}
    envFrom: [{secretRef: {name: settings}}]
    args: [waitress-serve, --host=$(BIND_HOST), --port=8080, 'notes.web:application']

# The start script is mounted under a home directory that only user 1000 may enter.
- name: waitress-cannot-enter-home
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/sh\nexec waitress-serve --port=8080 notes.web:application\n"}}]
  container:
    image: 'public.test/real/waitress:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}
    command: [sh, /home/notes/bin/start.sh]
    volumeMounts: [{name: scripts, mountPath: /home/notes/bin}]
  pod:
    volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]
    securityContext: {runAsUser: 10001, runAsGroup: 10001}
