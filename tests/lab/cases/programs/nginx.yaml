# A server block from a ConfigMap replaces the image's.
- name: nginx-chart
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: site
      data:
        default.conf: |
          server {
            listen 80;
            root /usr/share/nginx/html;
            location = /healthz { return 200; }
            location / { try_files $uri $uri/ /index.html; }
          }
  container:
    image: 'public.test/real/nginx:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /healthz, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: site, mountPath: /etc/nginx/conf.d, readOnly: true}]
  pod: {volumes: [{name: site, configMap: {name: site}}]}

# This variant writes only under /tmp, which is mounted.
- name: nginx-unprivileged-chart
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/nginx-unprivileged:1'
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {securityContext: {runAsNonRoot: true}, volumes: [{name: tmp, emptyDir: {}}]}

# The Secret is mounted at /etc/nginx/tls, and the server block looks in /etc/nginx/ssl.
- name: nginx-config-names-absent-certificate
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/nginx/ssl/tls.crt
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: site
      data:
        default.conf: |
          server {
            listen 443 ssl;
            ssl_certificate /etc/nginx/ssl/tls.crt;
            ssl_certificate_key /etc/nginx/ssl/tls.key;
          }
  container:
    image: 'public.test/real/nginx:1'
    volumeMounts: [{name: site, mountPath: /etc/nginx/conf.d}, {name: tls, mountPath: /etc/nginx/tls}]
  pod: {volumes: [{name: site, configMap: {name: site}}, {name: tls, secret: {secretName: tls}}]}

# The ConfigMap covers all of /etc/nginx, and with it the file that it includes.
- name: nginx-mount-hides-included-file
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: mime.types
  needs: image
  given:
    - {configmap: site, data: {nginx.conf: "user nginx;\nevents {}\nhttp {\n  include mime.types;\n  server { listen 80; }\n}\n"}}
  container: {image: 'public.test/real/nginx:1', volumeMounts: [{name: site, mountPath: /etc/nginx}]}
  pod: {volumes: [{name: site, configMap: {name: site}}]}

# A comment, a pattern that matches nothing, and files that are opened only for a request.
- name: nginx-config-names-files-it-can-do-without
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: site
      data:
        default.conf: |
          server {
            listen 80;
            root /usr/share/nginx/html;
            # ssl_certificate /etc/nginx/ssl/tls.crt;
            include /etc/nginx/snippets/*.conf;
            error_page 500 502 /50x.html;
            location /api/v1/ { proxy_pass http://127.0.0.1:9000/v1/; }
          }
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: site, mountPath: /etc/nginx/conf.d}]
  pod: {volumes: [{name: site, configMap: {name: site}}]}

# nginx looks for a relative -c under the prefix that -p gives.
- name: nginx-config-under-given-prefix
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/nginx:1'
    command: [nginx, -p, /etc/nginx, -c, nginx.conf, -g, daemon off;]
    readinessProbe: {httpGet: {path: /, port: 80}}

# Without -p it looks under the prefix that it was built with, /usr/share/nginx.
- name: nginx-config-under-built-in-prefix
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: nginx, data: {nginx.conf: "user nginx;\nevents {}\nhttp { server { listen 80; return 200; } }\n"}}]
  container:
    image: 'public.test/real/nginx:1'
    command: [nginx, -c, conf/nginx.conf, -g, daemon off;]
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: config, mountPath: /usr/share/nginx/conf}]
  pod: {volumes: [{name: config, configMap: {name: nginx}}]}

# The image's nginx.conf puts the pid file in a directory that only root may write.
- name: nginx-non-root-cannot-write-pid
  truth: fails
  verdict: deny
  rule: no-permission
  names: nginx.pid
  needs: image
  given: [{configmap: site, data: {default.conf: "server { listen 8080; root /usr/share/nginx/html; }\n"}}]
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {path: /, port: 8080}}
    volumeMounts: [{name: site, mountPath: /etc/nginx/conf.d}, {name: cache, mountPath: /var/cache/nginx}]
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, runAsNonRoot: true}
    volumes: [{name: site, configMap: {name: site}}, {name: cache, emptyDir: {}}]

# nginx makes its temporary directories in /var/cache/nginx as it starts.
- name: nginx-read-only-without-cache
  truth: fails
  verdict: flag
  rule: read-only-write
  names: /var/cache/nginx
  needs: image
  given: [{configmap: site, data: {default.conf: "server { listen 8080; root /usr/share/nginx/html; }\n"}}]
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {path: /, port: 8080}}
    volumeMounts: [{name: site, mountPath: /etc/nginx/conf.d}, {name: run, mountPath: /var/run}]
    securityContext: {readOnlyRootFilesystem: true}
  pod: {volumes: [{name: site, configMap: {name: site}}, {name: run, emptyDir: {}}]}

# With both directories mounted, the image made for root runs as any user on a read-only root.
- name: nginx-non-root-with-scratch-directories
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: site, data: {default.conf: "server { listen 8080; root /usr/share/nginx/html; }\n"}}]
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {path: /, port: 8080}}
    volumeMounts:
      - {name: site, mountPath: /etc/nginx/conf.d}
      - {name: cache, mountPath: /var/cache/nginx}
      - {name: run, mountPath: /var/run}
    securityContext: {readOnlyRootFilesystem: true}
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, runAsNonRoot: true}
    volumes: [{name: site, configMap: {name: site}}, {name: cache, emptyDir: {}}, {name: run, emptyDir: {}}]

# This variant listens on 8080, as its default.conf and EXPOSE say.
- name: nginx-unprivileged-probed-on-80
  truth: fails
  verdict: flag
  rule: probe-port
  names: '8080'
  needs: image
  container:
    image: 'public.test/real/nginx-unprivileged:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /, port: http}}

# Without "daemon off" nginx forks, and the first process ends.
- name: nginx-goes-to-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  names: daemon
  needs: image
  container: {image: 'public.test/real/nginx:1', command: [nginx, -c, /etc/nginx/nginx.conf]}

# nginx takes the rest of the argument as the option's value.
- name: nginx-option-and-value-in-one-argument
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/nginx:1', command: [nginx, -g daemon off;], readinessProbe: {httpGet: {path: /, port: 80}}}

# No shell removes these quotes, so nginx reads them as part of the directive.
- name: nginx-option-with-shell-quotes
  truth: fails
  verdict: flag
  rule: bad-config
  names: daemon off
  needs: image
  container: {image: 'public.test/real/nginx:1', command: [nginx], args: [-g 'daemon off;']}

# nginx stops when its configuration is absent.
- name: nginx-config-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/nginx/site.conf
  needs: image
  container: {image: 'public.test/real/nginx:1', args: [-c, /etc/nginx/site.conf, -g, daemon off;]}

# A directive lacks its semicolon.
- name: nginx-directive-without-semicolon
  truth: fails
  verdict: deny
  rule: bad-config
  names: semicolon
  needs: image
  given: [{configmap: config, data: {default.conf: "server {\n  listen 80\n}\n"}}]
  container: {image: 'public.test/real/nginx:1', volumeMounts: [{name: config, mountPath: /etc/nginx/conf.d}]}
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# An init container supplies the certificate and its key.
- name: nginx-with-certificate
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data:
        default.conf: "server { listen 443 ssl; ssl_certificate /tls/tls.crt; ssl_certificate_key /tls/tls.key; return 200; }\n"
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {port: 443, scheme: HTTPS}}
    volumeMounts: [{name: config, mountPath: /etc/nginx/conf.d}, {name: tls, mountPath: /tls}]
  pod:
    volumes: [{name: config, configMap: {name: config}}, {name: tls, emptyDir: {}}]
    initContainers:
      - name: copy
        image: 'public.test/web:1'
        command: [cp, /etc/tls/tls.crt, /etc/tls/tls.key, /tls]
        volumeMounts: [{name: tls, mountPath: /tls}]

# The certificate is there, and its key is not.
- name: nginx-key-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /keys/tls.key
  needs: image
  given:
    - configmap: config
      data: {default.conf: "server { listen 443 ssl; ssl_certificate /tls/tls.crt; ssl_certificate_key /keys/tls.key; }\n"}
  container:
    image: 'public.test/real/nginx:1'
    volumeMounts: [{name: config, mountPath: /etc/nginx/conf.d}, {name: tls, mountPath: /tls}]
  pod:
    volumes: [{name: config, configMap: {name: config}}, {name: tls, emptyDir: {}}]
    initContainers:
      - name: copy
        image: 'public.test/web:1'
        command: [cp, /etc/tls/tls.crt, /etc/tls/tls.key, /tls]
        volumeMounts: [{name: tls, mountPath: /tls}]

# The image was changed to the unprivileged one, which listens on 8080, and the startup probe still dials 80.
- name: startup-probe-of-the-privileged-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/nginx-unprivileged:1'
    ports: [{name: http, containerPort: 80}]
    startupProbe: {tcpSocket: {port: http}, periodSeconds: 3, failureThreshold: 8}

# The image has no envsubst to fill in the template.
- name: template-filled-by-an-absent-program
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{configmap: site, data: {site.template: "server { listen ${PORT}; root /usr/share/nginx/html; }\n"}}]
  container:
    image: 'public.test/real/nginx-unprivileged:1'
    env: [{name: PORT, value: '8080'}]
    command:
      - bash
      - -c
      - |
        set -eu
        envsubst '$PORT' < /templates/site.template > /etc/nginx/conf.d/site.conf
        exec nginx -g 'daemon off;'
    volumeMounts: [{name: site, mountPath: /templates}, {name: filled, mountPath: /etc/nginx/conf.d}]
  pod: {volumes: [{name: site, configMap: {name: site}}, {name: filled, emptyDir: {}}]}

# Quoted directives, braces in strings and a # inside a word are all valid, and a variable defers the certificate.
- name: nginx-odd-but-valid-syntax
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        default.conf: |
          map $uri $label { default "}"; ~^/a#b 'x;y{'; ssl_certificate /not/a/file; }
          log_format odd escape=json '{"uri":"${uri}",' "\"q\":\"'\"}";
          server {
            "listen"
              8081 # ; }
            ;
            listen 8443 ssl;
            ssl_certificate /etc/tls/$ssl_server_name.crt;
            ssl_certificate_key /etc/tls/$ssl_server_name.key;
            location ~ "^/ok/\d{2}$" { return 200 a#b${label}; }
            location /private { auth_basic x; auth_basic_user_file /etc/nginx/htpasswd; }}
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {path: /ok/12, port: 8081}}
    volumeMounts: [{name: files, mountPath: /etc/nginx/conf.d}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# Only *.conf is included, so the broken template and the disabled site are never read.
- name: nginx-ignores-other-keys
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        site.conf: "server { listen 0.0.0.0; return 204; }\n"
        tls.conf.disabled: "server { listen 443 ssl; ssl_certificate /tls/tls.crt;\n"
        values.json: "{{ .Values | toJson }}\n"
        .hidden.conf: "include /absent.conf;\n"
  container:
    image: 'public.test/real/nginx:1'
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: files, mountPath: /etc/nginx/conf.d}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# An included file keeps nginx in the foreground, and one process as root needs no capability to change user.
- name: nginx-daemon-off-in-included-file
  truth: runs
  verdict: false-alarm
  rule: no-permission
  needs: image
  given:
    - configmap: files
      data:
        main: |
          include process;
          events {}
          http {
            access_log off;
            client_body_temp_path /dev/shm;
            proxy_temp_path /dev/shm;
            fastcgi_temp_path /dev/shm;
            uwsgi_temp_path /dev/shm;
            scgi_temp_path /dev/shm;
            server { listen 8080; return 200; }
          }
        process: "daemon\toff;\nmaster_process off;\nuser root root;\npid /dev/shm/nginx.pid;\n"
  container:
    image: 'public.test/real/nginx:1'
    command: [nginx, -qc/conf/main, -e, stderr]
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    readinessProbe: {httpGet: {path: /, port: 8080}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# nginx goes to the background, and the shell stays for as long as that process lives.
- name: nginx-daemon-watched-by-pid-file
  truth: runs
  verdict: false-alarm
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/nginx:1'
    command: [sh, -c, nginx && sleep 1 && read pid </run/nginx.pid && exec tail --pid="$pid" -f /dev/null]
    readinessProbe: {httpGet: {path: /, port: 80}}

# A sysctl lets any user bind port 80, and the probe takes a redirect status without a location for success.
- name: nginx-low-port-by-sysctl
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: files, data: {default.conf: "server { listen *:80; return 304; }\n"}}]
  container:
    image: 'public.test/real/nginx-unprivileged:1'
    securityContext: {allowPrivilegeEscalation: false, runAsNonRoot: true, capabilities: {drop: [ALL]}}
    readinessProbe: {httpGet: {path: /healthz, port: 80}}
    volumeMounts: [{name: files, mountPath: /etc/nginx/conf.d}]
  pod:
    securityContext: {sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: '80'}]}
    volumes: [{name: files, configMap: {name: files}}]

# command_not_found_handle answers for the absent programs, and extglob is on before its pattern is read.
- name: bash-handler-for-absent-commands
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        start: |
          #!/usr/bin/env -S bash -e -o pipefail
          command_not_found_handle() { echo "skipped $1" >&2; return 0; }
          update-ca-certificates
          envsubst --version
          shopt -s extglob
          case ${MODE:=web} in
            @(web|both)) web=1 ;&
            never) echo ready ;;&
            !(web)) exit 3 ;;
          esac
          for ((i = 1 << 1; i > 0; i--)); do :; done
          exec {log}>&1
          ((web)) && exec nginx -g 'daemon off;' >&$log
          exit 1
  container:
    image: 'public.test/real/nginx:1'
    command: [/scripts/start]
    readinessProbe: {httpGet: {path: /, port: 80}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files, defaultMode: 493}}]}

# The image's links lead /var/run and /var/lib/nginx to the mounted volume, and a subPath file replaces the site.
- name: writable-volume-behind-image-links
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: site, data: {a: "server { listen 8080; return 200; }\n", default.conf: "server { broken\n"}}]
  container:
    image: 'public.test/real/nginx:1'
    securityContext: {runAsUser: 3000, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: scratch, mountPath: /var/run/, subPath: run}
      - {name: scratch, mountPath: /var/lib/nginx, subPath: cache}
      - {name: site, mountPath: /etc/nginx/conf.d/default.conf, subPathExpr: sites/$(SITE)}
    env: [{name: SITE, value: blue}]
    readinessProbe: {httpGet: {path: /, port: 8080}}
  pod:
    volumes:
      - {name: scratch, emptyDir: {}}
      - {name: site, projected: {sources: [{configMap: {name: site, items: [{key: a, path: sites/blue}]}}]}}

# The script runs whatever lies in a folder of hooks (nginx). Here that is one hook, which only prints.
# After it the image's nginx.conf counts as changed, so nothing in the mounted conf.d is read.
- name: folder-of-hooks-hides-the-configuration
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/nginx/ssl/tls.crt
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          find /hooks/ -maxdepth 1 -name '*.sh' | sort | while read -r hook; do "$hook"; done
          exec "$@"
    - {configmap: hooks, data: {10-greet.sh: "#!/bin/sh\necho hello\n"}}
    - configmap: site
      data:
        site.conf: |
          server {
            listen 443 ssl;
            ssl_certificate /etc/nginx/ssl/tls.crt;
            ssl_certificate_key /etc/nginx/ssl/tls.key;
          }
  container:
    image: 'public.test/real/nginx:1'
    command: [/scripts/start.sh]
    args: [nginx, -g, daemon off;]
    volumeMounts:
      - {name: scripts, mountPath: /scripts}
      - {name: hooks, mountPath: /hooks}
      - {name: site, mountPath: /etc/nginx/conf.d}
  pod:
    volumes:
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}
      - {name: hooks, configMap: {name: hooks, defaultMode: 493}}
      - {name: site, configMap: {name: site}}

# The control for that, with no loop.
- name: no-folder-of-hooks
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/nginx/ssl/tls.crt
  needs: image
  given:
    - {configmap: scripts, data: {start.sh: "#!/bin/sh\nset -e\nexec \"$@\"\n"}}
    - {configmap: hooks, data: {10-greet.sh: "#!/bin/sh\necho hello\n"}}
    - configmap: site
      data:
        site.conf: |
          server {
            listen 443 ssl;
            ssl_certificate /etc/nginx/ssl/tls.crt;
            ssl_certificate_key /etc/nginx/ssl/tls.key;
          }
  container:
    image: 'public.test/real/nginx:1'
    command: [/scripts/start.sh]
    args: [nginx, -g, daemon off;]
    volumeMounts:
      - {name: scripts, mountPath: /scripts}
      - {name: hooks, mountPath: /hooks}
      - {name: site, mountPath: /etc/nginx/conf.d}
  pod:
    volumes:
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}
      - {name: hooks, configMap: {name: hooks, defaultMode: 493}}
      - {name: site, configMap: {name: site}}

# A hook writes the file that the command line names (nginx's templates).
- name: hook-writes-the-configuration
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          find /hooks/ -maxdepth 1 -name '*.sh' | sort | while read -r hook; do "$hook"; done
          exec "$@"
    - configmap: hooks
      data:
        10-render.sh: |
          #!/bin/sh
          echo "user nginx; events {} http { server { listen $PORT; } }" >"$RENDER_TO/nginx.conf"
    - configmap: site
      data:
        site.conf: |
          server {
            listen 443 ssl;
            ssl_certificate /etc/nginx/ssl/tls.crt;
            ssl_certificate_key /etc/nginx/ssl/tls.key;
          }
  container:
    image: 'public.test/real/nginx:1'
    command: [/scripts/start.sh]
    args: [nginx, -c, /tmp/nginx.conf, -g, daemon off;]
    volumeMounts:
      - {name: scripts, mountPath: /scripts}
      - {name: hooks, mountPath: /hooks}
      - {name: site, mountPath: /etc/nginx/conf.d}
    env: [{name: PORT, value: '8081'}, {name: RENDER_TO, value: /tmp}]
    readinessProbe: {tcpSocket: {port: 8081}}
  pod:
    volumes:
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}
      - {name: hooks, configMap: {name: hooks, defaultMode: 493}}
      - {name: site, configMap: {name: site}}

# The chart uses the Service's 8080 for the container and its probes, but the image serves on 80.
- name: probes-use-the-service-port
  truth: fails
  verdict: flag
  rule: probe-port
  names: '8080'
  needs: image
  container:
    image: 'public.test/real/nginx:1'
    ports: [{name: http, containerPort: 8080}]
    livenessProbe: {httpGet: {path: /, port: http}}
    readinessProbe: {httpGet: {path: /, port: http}}

# The container's port is the image's.
- name: probes-use-the-image-port
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/nginx:1'
    ports: [{name: http, containerPort: 80}]
    livenessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    readinessProbe: {httpGet: {path: /, port: http}}

# A linter that read one file at a time said that this Service selects nothing.
- name: service-kept-in-another-file
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Service
      metadata: {name: thumbnails}
      spec: {selector: {app: app}, ports: [{name: http, port: 80, targetPort: 8080}]}
  container: {image: 'public.test/real/nginx-unprivileged:1'}
