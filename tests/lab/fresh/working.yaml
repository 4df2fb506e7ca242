# Deployments of real programs that look broken, and run. Needs real_images.py.

# A lone - makes redis read its configuration from the here-document, which moves the port.
- name: redis-config-from-standard-input
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/redis:1
    command:
      - sh
      - -c
      - "exec redis-server - <<-END\n\tport 6400\n\tinclude /etc/redis/conf.d/*.conf\n\tpidfile /nowhere/redis.pid\n\tEND\n"
    readinessProbe:
      tcpSocket: {port: 6400}

# The included file, read last, turns daemonize off again and binds every address.
- name: redis-last-daemonize-wins
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        redis.conf: |
          daemonize yes
          bind 127.0.0.1
          port 6379
          INCLUDE '/conf/pod.conf'
        pod.conf: |
          DaemonIze "no"
          bind * -::*
          port "6380"
  container:
    image: public.test/real/redis:1
    command: [redis-server, /conf/redis.conf]
    readinessProbe:
      tcpSocket: {port: 6380}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# With saving off nothing is written, and a pid file that cannot be made is not fatal.
- name: redis-read-only-and-never-saving
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/redis:1
    command: [redis-server, --dir, /etc, --save, '', --logfile, '', --pidfile, /var/run/redis/redis.pid, --bind, 127.0.0.1]
    securityContext:
      runAsUser: 4242
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    readinessProbe:
      exec:
        command: [bash, -c, 'exec 3<>/dev/tcp/127.0.0.1/6379 && printf ''PING\r\n'' >&3 && read -r -u 3 reply && [[ $reply == +PONG*
            ]]']
      timeoutSeconds: 5

# Quoted directives, braces in strings and a # inside a word are all valid, and a variable defers the certificate.
- name: nginx-odd-but-valid-syntax
  truth: runs
  verdict: admit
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
    image: public.test/real/nginx:1
    readinessProbe:
      httpGet: {path: /ok/12, port: 8081}
    volumeMounts:
      - {name: files, mountPath: /etc/nginx/conf.d}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# Only *.conf is included, so the broken template and the disabled site are never read.
- name: nginx-ignores-other-keys
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        site.conf: |
          server { listen 0.0.0.0; return 204; }
        tls.conf.disabled: |
          server { listen 443 ssl; ssl_certificate /tls/tls.crt;
        values.json: |
          {{ .Values | toJson }}
        .hidden.conf: |
          include /absent.conf;
  container:
    image: public.test/real/nginx:1
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
      - {name: files, mountPath: /etc/nginx/conf.d}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# An included file keeps nginx in the foreground, and one process as root needs no capability to change user.
- name: nginx-daemon-off-in-included-file
  truth: runs
  verdict: admit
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
    image: public.test/real/nginx:1
    command: [nginx, -qc/conf/main, -e, stderr]
    securityContext:
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    readinessProbe:
      httpGet: {path: /, port: 8080}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# nginx goes to the background, and the shell stays for as long as that process lives.
- name: nginx-daemon-watched-by-pid-file
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/nginx:1
    command: [sh, -c, nginx && sleep 1 && read pid </run/nginx.pid && exec tail --pid="$pid" -f /dev/null]
    readinessProbe:
      httpGet: {path: /, port: 80}

# A sysctl lets any user bind port 80, and the probe takes a redirect status without a location for success.
- name: nginx-low-port-by-sysctl
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        default.conf: |
          server { listen *:80; return 304; }
  container:
    image: public.test/real/nginx-unprivileged:1
    securityContext:
      allowPrivilegeEscalation: false
      runAsNonRoot: true
      capabilities:
        drop: [ALL]
    readinessProbe:
      httpGet: {path: /healthz, port: 80}
    volumeMounts:
      - {name: files, mountPath: /etc/nginx/conf.d}
  pod:
    securityContext:
      sysctls:
        - {name: net.ipv4.ip_unprivileged_port_start, value: '80'}
    volumes:
      - name: files
        configMap: {name: files}

# The block with the absent certificate is skipped, and the port comes from a variable.
- name: haproxy-conditional-and-variable-port
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        10-web.cfg: |
          global
            maxconn 64
          frontend web
            mode http
            timeout client 5s
          .if defined(TLS_PORT)
            bind ":${TLS_PORT}" ssl crt /etc/tls/site.pem
            errorfile 503 /etc/errors/503.http
          .else
            bind "ipv4@:${WEB_PORT-8080}"
          .endif
            monitor-uri /up
        notes.yaml: |
          a: [unclosed
  container:
    image: public.test/real/haproxy:1
    args: [-f, /conf]
    env:
      - {name: WEB_PORT, value: '8405'}
    readinessProbe:
      httpGet: {path: /up, port: 8405}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# The entrypoint's -db overrides daemon, the probe's port is inside a range, and the state file is optional.
- name: haproxy-daemon-overridden-port-range
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        haproxy.cfg: |
          global
            daemon
            maxconn 64
            server-state-file /var/state/haproxy/servers
          defaults
            mode http
            load-server-state-from-file global
            timeout client 5s
            timeout connect 5s
            timeout server 5s
          listen web
            bind 127.0.0.1:8080,:8081-8085
            monitor-uri /up
  container:
    image: public.test/real/haproxy:1
    readinessProbe:
      httpGet: {path: /up, port: 8083}
    volumeMounts:
      - {name: files, mountPath: /usr/local/etc/haproxy}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# The adapter decides the syntax, not the file's name; the snippet with the certificate is never imported.
- name: caddy-json-name-with-caddyfile-adapter
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        caddy.json: |
          {
            admin off
          }
          (secure) {
            tls /tls/tls.crt /tls/tls.key
          }
          import sites/*
          :{$SITE_PORT:8088} {
            respond `{"open": "{"` 200
          }
  container:
    image: public.test/real/caddy:1
    args: [caddy, run, --config=../conf/caddy.json, --adapter=caddyfile]
    readinessProbe:
      httpGet: {path: /, port: 8088}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# caddy finds the Caddyfile in its working directory, makes the log, and serves though it cannot autosave.
- name: caddy-finds-caddyfile-and-makes-log
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        Caddyfile: |
          {
            admin :2020
          }
          :8080 {
            bind 127.0.0.1
            root * /absent/www
            file_server
            log {
              output file /tmp/logs/caddy/access.log
            }
          }
  container:
    image: public.test/real/caddy:1
    command: [caddy, run]
    workingDir: /site
    securityContext: {runAsUser: 1234}
    readinessProbe:
      httpGet: {path: /config/, port: 2020}
    volumeMounts:
      - {name: files, mountPath: /site}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# An @ argument names a file of flags, which moves the port; discovery and password files may be absent.
- name: prometheus-flags-from-at-file
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        flags: |
          --config.file=/conf/config.json
          --web.listen-address=:9191
          --web.route-prefix=/m
          --storage.tsdb.path=a/b/c
        config.json: |
          # YAML, whatever the name says.
          scrape_configs:
          - &job
            ? job_name
            : !!str 1
            file_sd_configs: [{files: [/etc/targets/nodes.json]},]
            basic_auth: {username: me, password_file: /etc/secrets/password}
          ...
  container:
    image: public.test/real/prometheus:1
    args: ['@/conf/flags']
    readinessProbe:
      httpGet: {path: /m/-/ready, port: 9191}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# /prometheus is 0775 and a supplemental group owns it, so another user may write there.
- name: prometheus-writes-by-supplemental-group
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/prometheus:1
    securityContext:
      runAsUser: 2000
      runAsGroup: 2000
      capabilities:
        drop: [ALL]
    readinessProbe:
      httpGet: {path: /-/ready, port: 9090}
  pod:
    securityContext:
      supplementalGroups: [65534]

# The Secret is 0040 and root's group owns it; the process has that group, and reads the password file only to send.
- name: alertmanager-reads-secret-by-root-group
  truth: runs
  verdict: admit
  needs: image
  given:
    - secret: am
      data:
        am.yml: |
          %YAML 1.1
          ---
          global: {smtp_auth_password_file: /etc/smtp/password}
          route: {receiver: &r none}
          receivers: [{name: *r}]
  container:
    image: public.test/real/alertmanager:1
    args: [--config.file, ../secret/..data/am.yml, --storage.path, /tmp/new/state, --cluster.listen-address=]
    securityContext: {runAsGroup: 0, runAsUser: 65534}
    volumeMounts:
      - {name: secret, mountPath: /secret}
    readinessProbe:
      httpGet: {path: /-/ready, port: 9093}
  pod:
    volumes:
      - name: secret
        secret: {secretName: am, defaultMode: 32}

# The flag repeats to add a listener, and the collectors' paths are opened only by a scrape.
- name: node-exporter-two-listeners-absent-paths
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/node-exporter:1
    args: ['--web.listen-address=:9200', '--web.listen-address=127.0.0.1:9100', --web.config.file=, --collector.textfile.directory=/var/lib/textfile,
      --path.rootfs=/host/root, --web.telemetry-path=/etc/metrics.json]
    readinessProbe:
      httpGet: {path: /, port: 9200}

# With a configuration file etcd ignores its other flags, so neither the certificate nor loopback counts.
- name: etcd-config-file-overrides-flags
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        etcd.yaml: |
          {"data-dir": "/tmp/etcd", "listen-client-urls": "http://0.0.0.0:2479", "advertise-client-urls": "http://localhost:2479"}
  container:
    image: public.test/real/etcd:1
    command: [etcd, -config-file, /conf/etcd.yaml, '--listen-client-urls=https://127.0.0.1:2379', --cert-file=/tls/tls.crt, --key-file=/tls/tls.key,
      --data-dir=/proc/etcd]
    readinessProbe:
      httpGet: {path: /health, port: 2479}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# etcd makes its own certificate, and its data directory under a working directory that the runtime creates.
- name: etcd-auto-tls-from-variables
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/etcd:1
    workingDir: /srv/not/in/image
    env:
      - {name: ETCD_AUTO_TLS, value: 'true'}
      - {name: ETCD_LISTEN_CLIENT_URLS, value: 'https://0.0.0.0:2379'}
      - {name: ETCD_ADVERTISE_CLIENT_URLS, value: 'https://localhost:2379'}
    readinessProbe:
      httpGet: {path: /health, port: 2379, scheme: HTTPS}
      timeoutSeconds: 5

# An address in -l carries its own port, and memcached makes the file that -e names.
- name: memcached-port-inside-listen-list
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/memcached:1
    args: [-vm64, -p, '11211', -l, '127.0.0.1,0.0.0.0:11300', -e, /tmp/cache.mmap, -P, /run/memcached/memcached.pid]
    readinessProbe:
      tcpSocket: {port: 11300}

# The outer listener is in include_dir, and the database is made later; an unwritable log is not fatal.
- name: mosquitto-listener-in-included-folder
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        main: |
          persistence true
          persistence_location /mosquitto/data/
          persistence_file state.db
          log_dest file /var/log/mosquitto/broker.log
          #password_file /absent
          listener 1883 127.0.0.1
          include_dir /conf
        outer.conf: |
          listener 1884
          allow_anonymous true
  container:
    image: public.test/real/mosquitto:1
    args: [mosquitto, --config-file, /conf/main]
    readinessProbe:
      tcpSocket: {port: 1884}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# With no socket directory and its data in a subPath, postgres writes nothing on the root; the include is optional.
- name: postgres-without-socket-on-read-only-root
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/postgres:1
    command:
      - bash
      - -ec
      - |
        initdb --no-sync -A trust -U app >/dev/null
        printf '%s\n' "include_if_exists '/etc/postgresql/extra.conf'" "port 5544" >>"$PGDATA"/postgresql.conf
        exec postgres -k '' -i --config-file="$PGDATA/postgresql.conf"
    env:
      - {name: PGDATA, value: /db/15/main}
    securityContext:
      runAsUser: 999
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    volumeMounts:
      - {name: db, mountPath: /db, subPath: never/made}
    readinessProbe:
      tcpSocket: {port: 5544}
  pod:
    volumes:
      - name: db
        emptyDir: {}

# The python: prefix names a module, not a file, and that module moves the port; --chdir finds the application.
- name: gunicorn-config-by-module-name
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        settings.py: |
          bind = [':%d' % (8000 + 111)]
  container:
    image: public.test/real/python:1
    workingDir: /tmp
    command: [gunicorn, -c, 'python:settings', --chdir, /app/shop, --access-logfile, '-', 'wsgi:app']
    env:
      - {name: PYTHONPATH, value: '/absent:/conf'}
    readinessProbe:
      httpGet: {path: /, port: 8111}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# Python runs a folder's __main__.py, which needs no execute bit; the later arguments are its own.
- name: python-runs-a-mounted-folder
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        __main__.py: |
          import http.server as s
          s.test(s.SimpleHTTPRequestHandler, port=8000, bind='0.0.0.0')
  container:
    image: public.test/real/python:1
    command: [python, -BuX, utf8, -Wignore, /tool, --config, /etc/tool/absent.yaml, -m, absent]
    env:
      - {name: PYTHONSTARTUP, value: /etc/absent.py}
    readinessProbe:
      httpGet: {path: /, port: 8000}
    volumeMounts:
      - {name: files, mountPath: /tool}
  pod:
    volumes:
      - name: files
        configMap: {name: files, defaultMode: 292}

# Node finds main in package.json, the preload without its extension sets the port, and extra CAs are optional.
- name: node-runs-folder-with-preload
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        port.js: |
          process.env.API_PORT = 3456;
  container:
    image: public.test/real/node:1
    args: [--require, /pre/port, --title, server.js, .]
    env:
      - {name: NODE_EXTRA_CA_CERTS, value: /etc/ssl/extra/ca.crt}
    readinessProbe:
      httpGet: {path: /, port: 3456}
    volumeMounts:
      - {name: files, mountPath: /pre}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# The argument file supplies the class and port; absent class path entries and an unused trust store are ignored.
- name: java-argument-file-and-absent-classpath
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        options: |
          -Xmx64m
          -cp "/app/lib/absent.jar:/app/classes:app.jar"
          -Dserver.port=8282
          Main
  container:
    image: public.test/real/java:1
    command: [java, -Djavax.net.ssl.trustStore=/etc/pki/truststore.jks, '-XX:SharedArchiveFile=/app/app.jsa', '-Xlog:gc:file=/tmp/gc.log',
      '@/conf/options']
    readinessProbe:
      httpGet: {path: /, port: 8282}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# The loader runs a copy that has no execute bit.
- name: program-started-through-its-loader
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/memcached:1
    command: [sh, -ec, cat /usr/bin/memcached >/tmp/mc; chmod 400 /tmp/mc; exec /lib64/ld-linux-x86-64.so.2 /tmp/mc]
    readinessProbe:
      tcpSocket: {port: 11211}

# The script fails on purpose, and its EXIT trap replaces the shell with the server.
- name: dash-server-started-by-exit-trap
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        start: |
          #!/bin/sh -eu
          serve() { exec redis-server --save ''; }
          trap serve EXIT
          test -f /backup/dump.rdb
          cp /backup/dump.rdb /data/
          exit 1
  container:
    image: public.test/real/redis:1
    command: [/scripts/start]
    readinessProbe:
      tcpSocket: {port: 6379}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files, defaultMode: 493}

# dash reads line by line, and hands over to bash before it meets an array.
- name: dash-re-executes-itself-under-bash
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        start.sh: |
          #!/usr/bin/zsh
          [ -n "${BASH_VERSION-}" ] || exec bash "$0" "$@"
          set -euo pipefail
          declare -A option=([port]=6390 [save]="")
          flags=()
          for key in "${!option[@]}"; do flags+=("--$key" "${option[$key]}"); done
          source <(echo 'server=redis-server')
          exec "$server" "${flags[@]}"
  container:
    image: public.test/real/redis:1
    command: [sh, /scripts/start.sh]
    readinessProbe:
      tcpSocket: {port: 6390}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# dash expands aliases in scripts, skips a quoted here-document, and never parses what follows exec.
- name: dash-aliases-and-text-after-exec
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        start: |
          #!/bin/sh
          set -e
          alias info='echo info:' launch=exec
          : <<'NOTES'
          curl is absent ) and $(this is never run)
          NOTES
          info "$(case $HOSTNAME in app*) echo ours ;; (*) echo other ;; esac)"
          info `echo \`id -u\``
          launch mem\
          cached
          fi ) this is not shell "
  container:
    image: public.test/real/memcached:1
    command: [/scripts/start]
    readinessProbe:
      tcpSocket: {port: 11211}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files, defaultMode: 493}

# command_not_found_handle answers for the absent programs, and extglob is on before its pattern is read.
- name: bash-handler-for-absent-commands
  truth: runs
  verdict: admit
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
    image: public.test/real/nginx:1
    command: [/scripts/start]
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files, defaultMode: 493}

# local and export hide their substitutions' failures, and the shell waits for its coprocess.
- name: bash-coprocess-and-masked-failures
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        start: |
          lib::zone() { local zone=$(cat /etc/podinfo/zone); echo "${zone:-none}"; }
          export TOKEN=$(jq -r .token /etc/absent.json)
          prepare() { cd /absent; rsync -a . /data; true; }
          if prepare; then lib::zone; fi
          cat /etc/absent.conf | cat
          echo "${UNSET+$ALSO_UNSET}" $'it\'s' "${@}"
          coproc SERVER { exec redis-server >&2; }
          wait "$SERVER_PID"
  container:
    image: public.test/real/redis:1
    command: [bash, -eu, /scripts/start]
    readinessProbe:
      tcpSocket: {port: 6379}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# wc, basename and httpd have no links in the image, and BusyBox still supplies them.
- name: busybox-applets-without-links
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        start: |
          set -eo pipefail
          function page { echo "${1//-/_} ${1:0:3}"; }
          busybox mkdir -p /tmp/www /tmp/bin
          busybox --install -s /tmp/bin
          PATH=$PATH:/tmp/bin
          page "$(basename "$HOSTNAME")" | wc -c &>/tmp/www/index.html
          exec httpd -fp8080 -h /tmp/www
  container:
    image: public.test/real/node-exporter:1
    command: [busybox, ash, /scripts/start]
    readinessProbe:
      httpGet: {path: /, port: 8080}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files}

# Linux lets a script be an interpreter, and this one passes the file to redis as its configuration.
- name: script-interpreter-is-a-script
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        run: |
          #!/bin/sh
          exec redis-server "$1"
        cache.conf: |
          #! /scripts/run
          port 6391
          save ""
          maxmemory 16mb
  container:
    image: public.test/real/redis:1
    command: [/scripts/cache.conf]
    readinessProbe:
      tcpSocket: {port: 6391}
    volumeMounts:
      - {name: files, mountPath: /scripts}
  pod:
    volumes:
      - name: files
        configMap: {name: files, defaultMode: 493}

# The interpreter line of the configuration starts haproxy on it, as any user may with mode 0555.
- name: config-is-its-own-command
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: files
      data:
        web.cfg: |
          #!/usr/sbin/haproxy -f
          global
            maxconn 64
          frontend web
            mode http
            timeout client 5s
            bind :8080
            monitor-uri /up
  container:
    image: public.test/real/haproxy:1
    command: [./web.cfg]
    workingDir: /conf
    readinessProbe:
      httpGet: {path: /up, port: 8080}
    volumeMounts:
      - {name: files, mountPath: /conf}
  pod:
    volumes:
      - name: files
        configMap: {name: files, defaultMode: 365}

# The kubelet expands the program and its flag from variables, one of them from a prefixed ConfigMap.
- name: command-assembled-by-the-kubelet
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: run
      data: {DIR: /usr/sbin/../bin, PORT: '9300'}
  container:
    image: public.test/real/node-exporter:1
    command: [$(RUN_DIR)/$(PROGRAM), '--web.listen-address=$(POD_IP):$(RUN_PORT)']
    envFrom:
      - prefix: RUN_
        configMapRef: {name: run}
      - secretRef: {name: absent, optional: true}
    env:
      - {name: KIND, value: node}
      - {name: PROGRAM, value: $(KIND)_exporter}
      - name: POD_IP
        valueFrom:
          fieldRef: {fieldPath: status.podIP}
    readinessProbe:
      httpGet: {path: /, port: 9300}

# An init container copies a static BusyBox onto the PATH of an image that has no shell.
- name: shell-lent-to-distroless-image
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/etcd:1
    command: [sh, -c, exec etcd --data-dir /tmp/etcd]
    volumeMounts:
      - {name: tools, mountPath: /usr/local/sbin}
    readinessProbe:
      exec:
        command: [sh, -c, test -d /tmp/etcd/member]
      timeoutSeconds: 5
  pod:
    initContainers:
      - name: lend
        image: public.test/real/node-exporter:1
        command: [cp, -L, /bin/sh, /out/]
        volumeMounts:
          - {name: tools, mountPath: /out}
    volumes:
      - name: tools
        emptyDir: {}

# The shell waits for the file that the hook writes after the container starts.
- name: config-written-by-post-start-hook
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/redis:1
    command: [sh, -c, 'until [ -s /etc/redis.conf ]; do sleep 1; done; exec redis-server /etc/redis.conf']
    lifecycle:
      postStart:
        exec:
          command: [sh, -c, echo port 6392 >/etc/redis.conf]
    readinessProbe:
      tcpSocket: {port: 6392}

# DAC_OVERRIDE alone lets root write in redis's directory and read a Secret whose mode is 0.
- name: root-reads-and-writes-by-dac-override
  truth: runs
  verdict: admit
  needs: image
  given:
    - secret: redis
      data:
        redis.conf: |
          dir /data
  container:
    image: public.test/real/redis:1
    command: [redis-server, /secret/redis.conf, --appendonly, 'yes', --logfile, redis.log]
    securityContext:
      capabilities:
        drop: [ALL]
        add: [DAC_OVERRIDE]
    volumeMounts:
      - {name: secret, mountPath: /secret}
    readinessProbe:
      tcpSocket: {port: 6379}
  pod:
    volumes:
      - name: secret
        secret: {secretName: redis, defaultMode: 0}

# The image's links lead /var/run and /var/lib/nginx to the mounted volume, and a subPath file replaces the site.
- name: writable-volume-behind-image-links
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: site
      data:
        a: |
          server { listen 8080; return 200; }
        default.conf: |
          server { broken
  container:
    image: public.test/real/nginx:1
    securityContext:
      runAsUser: 3000
      readOnlyRootFilesystem: true
      capabilities:
        drop: [ALL]
    volumeMounts:
      - {name: scratch, mountPath: /var/run/, subPath: run}
      - {name: scratch, mountPath: /var/lib/nginx, subPath: cache}
      - {name: site, mountPath: /etc/nginx/conf.d/default.conf, subPathExpr: sites/$(SITE)}
    env:
      - {name: SITE, value: blue}
    readinessProbe:
      httpGet: {path: /, port: 8080}
  pod:
    volumes:
      - name: scratch
        emptyDir: {}
      - name: site
        projected:
          sources:
            - configMap:
                name: site
                items:
                  - {key: a, path: sites/blue}

# gunicorn has only a Unix socket, and a native sidecar's TCP proxy carries the HTTP probe to it.
- name: probe-through-stream-sidecar-to-socket
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: proxy
      data:
        haproxy.cfg: |
          global
            maxconn 64
          listen relay
            bind :7000
            timeout client 5s
            timeout server 5s
            timeout connect 5s
            server app /sock/app.sock
  container:
    image: public.test/real/python:1
    args: [gunicorn, -b, 'unix:/sock/app.sock', 'shop.wsgi:app']
    volumeMounts:
      - {name: sock, mountPath: /sock}
    readinessProbe:
      httpGet: {path: /, port: 7000}
  pod:
    initContainers:
      - name: relay
        image: public.test/real/haproxy:1
        restartPolicy: Always
        volumeMounts:
          - {name: sock, mountPath: /sock}
          - {name: proxy, mountPath: /usr/local/etc/haproxy}
    volumes:
      - name: sock
        emptyDir: {}
      - name: proxy
        configMap: {name: proxy}
