# uWSGI takes its port and a loopback statistics address from variables, and its Service has another name.
- name: uwsgi-settings-in-variables
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: uwsgi
      data:
        UWSGI_PLUGINS: python311
        UWSGI_HTTP_SOCKET: ':8080'
        UWSGI_STATS: '127.0.0.1:1717'
        UWSGI_MASTER: '1'
        UWSGI_DIE_ON_TERM: '1'
        UWSGI_MAX_FD: '1024'
    - {apiVersion: v1, kind: Service, metadata: {name: blog}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: 'public.test/real/uwsgi:1'
    args: [uwsgi, --plugin, python311, --module, 'blog.wsgi:application', --need-app]
    envFrom: [{configMapRef: {name: uwsgi}}]
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}

# uWSGI listens on loopback, with statistics on a Unix socket, and a native sidecar serves the public port.
- name: uwsgi-behind-h2o-sidecar
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: blog
      data:
        uwsgi.ini: |
          [uwsgi]
          plugin = python311
          module = blog.wsgi
          http-socket = 127.0.0.1:8000
          stats = /run/uwsgi/stats.sock
          pidfile = /run/uwsgi/uwsgi.pid
          master = true
          die-on-term = true
          max-fd = 1024
          ; daemonize = /var/log/uwsgi/blog.log
          if-exists = /etc/uwsgi/local.ini
          ini = %(_)
          endif =
        h2o.conf: |
          listen: 8080
          num-threads: 1
          hosts:
            default:
              paths:
                "/": {proxy.reverse.url: "http://127.0.0.1:8000/"}
  container:
    image: 'public.test/real/uwsgi:1'
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/uwsgi}, {name: run, mountPath: /run/uwsgi}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33, fsGroup: 33}
    initContainers:
      - name: proxy
        image: 'public.test/real/h2o:1'
        restartPolicy: Always
        args: [h2o, -m, worker, -c, /config/h2o.conf]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {tcpSocket: {port: http}}
        volumeMounts: [{name: config, mountPath: /config}]
    volumes: [{name: config, configMap: {name: blog}}, {name: run, emptyDir: {}}]

# The migration ends, and then the server takes the shell's place.
- name: uwsgi-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/uwsgi:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [sh, -c, python manage.py migrate && exec uwsgi --ini /etc/uwsgi/uwsgi.ini]

# The init container runs as the image's user, who may not take root's volume.
- name: uwsgi-init-chown-as-image-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/uwsgi:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    volumeMounts: [{name: media, mountPath: /srv/blog/media}]
  pod:
    initContainers:
      - name: permissions
        image: 'public.test/real/uwsgi:1'
        command: [chown, -R, '33:33', /srv/blog/media]
        volumeMounts: [{name: media, mountPath: /srv/blog/media}]
    volumes: [{name: media, emptyDir: {}}]

# The init container is root but not privileged, so /proc/sys is read-only.
- name: uwsgi-init-raises-somaxconn
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/uwsgi:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
  pod:
    initContainers:
      - name: tune
        image: 'public.test/real/uwsgi:1'
        command: [sh, -c, echo 8192 > /proc/sys/net/core/somaxconn]
        securityContext: {runAsUser: 0, capabilities: {add: [NET_ADMIN]}}

# The shell becomes the migration, and the server's line is never reached.
- name: uwsgi-exec-before-migration
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          python manage.py collectstatic --noinput
          exec python manage.py migrate
          exec uwsgi --ini /etc/uwsgi/uwsgi.ini
  container:
    image: 'public.test/real/uwsgi:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The image has only a CMD, so the first flag is taken for the program.
- name: uwsgi-args-replace-the-command
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  container:
    image: 'public.test/real/uwsgi:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    args: [--processes, '4', --threads, '2']

- name: uwsgi-binary-socket-probed-with-http
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/uwsgi:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    args: [uwsgi, --plugin, python311, --master, --max-fd, '1024', --socket, ':8000', --module, blog.wsgi]
