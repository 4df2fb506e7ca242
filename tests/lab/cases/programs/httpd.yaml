# The root is read-only, and the directory of the pid file is mounted.
- name: httpd-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {site.conf: "ServerTokens Prod\n"}}]
  container:
    image: 'public.test/real/httpd:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: config, mountPath: /usr/local/apache2/conf/extra}, {name: logs, mountPath: /usr/local/apache2/logs}]
  pod: {volumes: [{name: config, configMap: {name: config}}, {name: logs, emptyDir: {}}]}

# The root is read-only and only /tmp is mounted, so httpd cannot write logs/httpd.pid.
- name: httpd-read-only-pid-file
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/httpd:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

# /bin/sh is dash, which has no source builtin.
- name: httpd-source-under-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{secret: private, data: {env: "export APP_ENV=production\n"}}]
  container:
    image: 'public.test/real/httpd:1'
    command: [/bin/sh, -c, source /secrets/env && exec httpd-foreground]
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: private, mountPath: /secrets}]
  pod: {volumes: [{name: private, secret: {secretName: private, defaultMode: 292}}]}

# The loop waits for a sidecar with curl, which the image lacks, so it never ends.
- name: httpd-wait-loop-without-curl
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/httpd:1'
    command: [sh, -c, 'until curl -fs http://127.0.0.1:8000/; do sleep 2; done; exec httpd-foreground']
    readinessProbe: {httpGet: {path: /, port: 80}}
  pod: {containers: [{name: backend, image: 'public.test/real/php:1'}]}

# RewriteEngine is an unknown directive while mod_rewrite is not loaded.
- name: httpd-rewrite-module-not-loaded
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: config, data: {spa.conf: "RewriteEngine On\nRewriteRule ^/app/ /index.html [L]\n"}}]
  container:
    image: 'public.test/real/httpd:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: config, mountPath: /usr/local/apache2/conf/extra}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The virtual host names a certificate that nothing mounts.
- name: httpd-certificate-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: config
      data:
        ssl.conf: |
          LoadModule ssl_module modules/mod_ssl.so
          Listen 443
          <VirtualHost *:443>
            SSLEngine on
            SSLCertificateFile /usr/local/apache2/conf/server.crt
            SSLCertificateKeyFile /usr/local/apache2/conf/server.key
          </VirtualHost>
  container:
    image: 'public.test/real/httpd:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: config, mountPath: /usr/local/apache2/conf/extra}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The probe asks port 8080, and httpd listens on 80.
- name: httpd-probe-wrong-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/httpd:1'
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}}

# Apache as another user on a read-only root, with the port from a variable and the pid file in /tmp.
- name: httpd-port-from-variable
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: httpd
      data:
        httpd.conf: |
          ServerRoot /usr/local/apache2
          ServerName localhost
          # Listen 80
          Listen ${HTTP_PORT}
          LoadModule mpm_event_module modules/mod_mpm_event.so
          LoadModule authz_core_module modules/mod_authz_core.so
          LoadModule dir_module modules/mod_dir.so
          <IfModule ssl_module>
            Listen 443
            SSLCertificateFile /etc/tls/tls.crt
            Include conf/extra/httpd-ssl.conf
          </IfModule>
          DefaultRuntimeDir /tmp
          PidFile /tmp/httpd.pid
          ErrorLog /dev/stderr
          DocumentRoot /usr/local/apache2/htdocs
          IncludeOptional /etc/httpd/sites/*.conf
  container:
    image: 'public.test/real/httpd:1'
    env: [{name: HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: config, mountPath: /usr/local/apache2/conf/httpd.conf, subPath: httpd.conf}
      - {name: tmp, mountPath: /tmp}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}
    volumes: [{name: config, configMap: {name: httpd}}, {name: tmp, emptyDir: {}}]

# Apache started directly, with a health port and the pid file set by directives on the command line.
- name: httpd-directives-as-flags
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/httpd:1'
    command: [httpd]
    args: [-f, /usr/local/apache2/conf/httpd.conf, -D, FOREGROUND, -c, Listen 8081, -c, PidFile /run/httpd/httpd.pid]
    ports: [{name: http, containerPort: 80}, {name: health, containerPort: 8081}]
    readinessProbe: {httpGet: {path: /, port: health}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, SETUID, SETGID, KILL]}}
    volumeMounts: [{name: run, mountPath: /run/httpd}]
  pod: {volumes: [{name: run, emptyDir: {medium: Memory}}]}
