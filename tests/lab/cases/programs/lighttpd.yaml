# A ConfigMap replaces the configuration.
- name: lighttpd-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data: {lighttpd.conf: "server.document-root = \"/var/www/html\"\nserver.port = 80\nindex-file.names = (\"index.html\")\n"}
  container:
    image: 'public.test/real/lighttpd:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: config, mountPath: /etc/lighttpd}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The error log is in a directory that only user 100 can write.
- name: lighttpd-log-directory-denied
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: config
      data:
        lighttpd.conf: |
          server.document-root = "/var/www/html"
          server.port = 8080
          index-file.names = ("index.html")
          server.errorlog = "/var/log/lighttpd/error.log"
  container:
    image: 'public.test/real/lighttpd:1'
    readinessProbe: {httpGet: {path: /, port: 8080}}
    volumeMounts: [{name: config, mountPath: /etc/lighttpd}]
  pod:
    volumes: [{name: config, configMap: {name: config}}]
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The slim image lacks libpcre2.
- name: lighttpd-slim-no-pcre
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/real/lighttpd-slim:1', readinessProbe: {httpGet: {path: /, port: 80}}}

# The command renders a template with envsubst, which the image lacks.
- name: lighttpd-envsubst-absent
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - configmap: config
      data: {lighttpd.conf: "server.document-root = \"/var/www/html\"\nserver.port = 80\nindex-file.names = (\"index.html\")\n"}
  container:
    image: 'public.test/real/lighttpd:1'
    command: [sh, -c, envsubst < /templates/lighttpd.conf > /tmp/lighttpd.conf && exec lighttpd -D -f /tmp/lighttpd.conf]
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: config, mountPath: /templates}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# Without -D, lighttpd goes to the background and the container ends.
- name: lighttpd-daemonizes
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container:
    image: 'public.test/real/lighttpd:1'
    command: [lighttpd, -f, /etc/lighttpd/lighttpd.conf]
    readinessProbe: {httpGet: {path: /, port: 80}}

# lighttpd with joined short flags, a port from the environment and a second socket for status.
- name: lighttpd-status-socket
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: lighttpd
      data:
        site.conf: |
          server.modules = ("mod_status")
          server.document-root = "/var/www/html"
          server.port = env.HTTP_PORT
          server.upload-dirs = ("/tmp")
          # server.errorlog = "/var/log/lighttpd/error.log"
          index-file.names = ("index.html")
          $SERVER["socket"] == ":8081" {
            status.status-url = "/status"
          }
          include "/config/extra/*.conf"
  container:
    image: 'public.test/real/lighttpd:1'
    args: [lighttpd, -Df, /config/site.conf]
    env: [{name: HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}, {name: status, containerPort: 8081}]
    readinessProbe: {httpGet: {path: /status, port: status}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: tmp, mountPath: /tmp}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
    volumes: [{name: config, configMap: {name: lighttpd}}, {name: tmp, emptyDir: {}}]
