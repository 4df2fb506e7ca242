# Failing deployments of the images in fresh_images.py, after one working twin for each program. Verdicts are model-labelled.
# Those with the verdict `any` are not caught.

# The root is read-only, and the directory of the pid file is mounted.
- name: httpd-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      site.conf: |
        ServerTokens Prod
  container:
    image: public.test/real/httpd:1
    readinessProbe:
      httpGet: {path: /, port: 80}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
    - {name: config, mountPath: /usr/local/apache2/conf/extra}
    - {name: logs, mountPath: /usr/local/apache2/logs}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
    - name: logs
      emptyDir: {}

# A ConfigMap replaces the configuration.
- name: lighttpd-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      lighttpd.conf: |
        server.document-root = "/var/www/html"
        server.port = 80
        index-file.names = ("index.html")
  container:
    image: public.test/real/lighttpd:1
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
    - {name: config, mountPath: /etc/lighttpd}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# The entrypoint writes the configuration from the variables.
- name: pgbouncer-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/pgbouncer:1
    env:
    - {name: DB_HOST, value: 127.0.0.1}
    - {name: POOL_MODE, value: transaction}
    readinessProbe:
      tcpSocket: {port: 5432}

# JetStream stores its data on a volume.
- name: nats-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      nats-server.conf: |
        port: 4222
        http_port: 8222
        jetstream {
          store_dir: /data
        }
  container:
    image: public.test/real/nats:1
    readinessProbe:
      httpGet: {path: /healthz, port: 8222}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
    - {name: config, mountPath: /etc/nats}
    - {name: data, mountPath: /data}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
    - name: data
      emptyDir: {}
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The modules come from a ConfigMap.
- name: blackbox-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      config.yml: |
        modules:
          http_2xx:
            prober: http
            timeout: 5s
  container:
    image: public.test/real/blackbox-exporter:1
    readinessProbe:
      httpGet: {path: /-/healthy, port: 9115}
    securityContext:
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
    volumeMounts:
    - {name: config, mountPath: /etc/blackbox_exporter}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# It starts as root and steps down by itself.
- name: unbound-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      unbound.conf: |
        server:
          interface: 0.0.0.0
          username: unbound
          chroot: ""
          pidfile: ""
          use-syslog: no
          local-zone: "." static
  container:
    image: public.test/real/unbound:1
    readinessProbe:
      tcpSocket: {port: 53}
    volumeMounts:
    - {name: config, mountPath: /etc/unbound}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# A ConfigMap replaces the configuration.
- name: tinyproxy-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      tinyproxy.conf: |
        Port 8888
        Timeout 600
  container:
    image: public.test/real/tinyproxy:1
    readinessProbe:
      tcpSocket: {port: 8888}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]
    volumeMounts:
    - {name: config, mountPath: /etc/tinyproxy}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
    securityContext: {runAsNonRoot: true, runAsUser: 100, runAsGroup: 100}

# The built-in server runs as www-data.
- name: php-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/php:1
    readinessProbe:
      httpGet: {path: /, port: 8000}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33}

# The Secret is mode 0400 and owned by root, and with no fsGroup user 1000 cannot read it.
- name: blackbox-secret-config-root-only
  truth: fails
  verdict: flag
  needs: image
  given:
  - secret: private
    data:
      blackbox.yaml: |
        modules:
          http_2xx:
            prober: http
            timeout: 5s
  container:
    image: public.test/real/blackbox-exporter:1
    args: [--config.file=/config/blackbox.yaml]
    readinessProbe:
      httpGet: {path: /-/healthy, port: 9115}
    volumeMounts:
    - {name: private, mountPath: /config}
  pod:
    volumes:
    - name: private
      secret: {secretName: private, defaultMode: 256}
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The Secret is mode 0640 and owned by root:root, and the image's user is postgres.
- name: pgbouncer-ini-unreadable
  truth: fails
  verdict: flag
  needs: image
  given:
  - secret: private
    data:
      pgbouncer.ini: |
        [databases]
        * = host=127.0.0.1 port=5433
        [pgbouncer]
        listen_addr = 0.0.0.0
        listen_port = 5432
        unix_socket_dir =
        auth_type = md5
  container:
    image: public.test/real/pgbouncer:1
    readinessProbe:
      tcpSocket: {port: 5432}
    volumeMounts:
    - {name: private, mountPath: /etc/pgbouncer}
  pod:
    volumes:
    - name: private
      secret: {secretName: private, defaultMode: 416}

# The configuration includes a Secret file that only root can read.
- name: nats-include-unreadable
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      nats-server.conf: |
        port: 4222
        http_port: 8222
        include "../nats-auth/auth.conf"
  - secret: private
    data:
      auth.conf: |
        authorization { token: example }
  container:
    image: public.test/real/nats:1
    readinessProbe:
      httpGet: {path: /healthz, port: 8222}
    volumeMounts:
    - {name: config, mountPath: /etc/nats}
    - {name: private, mountPath: /etc/nats-auth}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
    - name: private
      secret: {secretName: private, defaultMode: 384}
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The root is read-only and only /tmp is mounted, so httpd cannot write logs/httpd.pid.
- name: httpd-read-only-pid-file
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/httpd:1
    readinessProbe:
      httpGet: {path: /, port: 80}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
    - {name: tmp, mountPath: /tmp}
  pod:
    volumes:
    - name: tmp
      emptyDir: {}

# The entrypoint writes to /etc/pgbouncer, which belongs to user 70, as user 1001.
- name: pgbouncer-foreign-uid
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/pgbouncer:1
    env:
    - {name: DB_HOST, value: 127.0.0.1}
    readinessProbe:
      tcpSocket: {port: 5432}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}

# JetStream must create /data/jetstream as user 1000, and nothing is mounted there.
- name: nats-jetstream-no-volume
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/nats:1
    args: [--jetstream, --store_dir, /data, --http_port, '8222']
    readinessProbe:
      httpGet: {path: /healthz, port: 8222}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The start script creates /var/lib/unbound/zones on a read-only root; the volume is at /tmp.
- name: unbound-read-only-zones
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/unbound:1
    readinessProbe:
      tcpSocket: {port: 53}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
    - {name: tmp, mountPath: /tmp}
  pod:
    volumes:
    - name: tmp
      emptyDir: {}

# The error log is in a directory that only user 100 can write.
- name: lighttpd-log-directory-denied
  truth: fails
  verdict: flag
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
    image: public.test/real/lighttpd:1
    readinessProbe:
      httpGet: {path: /, port: 8080}
    volumeMounts:
    - {name: config, mountPath: /etc/lighttpd}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The start script runs chown under set -e, and CAP_CHOWN is dropped.
- name: unbound-chown-without-capability
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/unbound:1
    readinessProbe:
      tcpSocket: {port: 53}
    securityContext:
      capabilities:
        drop: [ALL]
        add: [NET_BIND_SERVICE, SETUID, SETGID]
    volumeMounts:
    - {name: unbound, mountPath: /var/lib/unbound}
  pod:
    volumes:
    - name: unbound
      emptyDir: {}

# The image's configuration changes user and group, and all capabilities are dropped.
- name: tinyproxy-setgid-without-capability
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/tinyproxy:1
    readinessProbe:
      tcpSocket: {port: 8888}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities:
        drop: [ALL]

# The init container inherits the pod's user 33, who cannot chown root's volume.
- name: php-init-chown-as-non-root
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    readinessProbe:
      httpGet: {path: /, port: 8000}
    volumeMounts:
    - {name: storage, mountPath: /var/www/html/storage}
  pod:
    initContainers:
    - name: permissions
      image: public.test/real/php:1
      command: [chown, -R, 'www-data:www-data', /var/www/html/storage]
      volumeMounts:
      - {name: storage, mountPath: /var/www/html/storage}
    volumes:
    - name: storage
      emptyDir: {}
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33}

# PgBouncer refuses to run as root.
- name: pgbouncer-as-root
  truth: fails
  verdict: any
  needs: image
  container:
    image: public.test/real/pgbouncer:1
    env:
    - {name: DB_HOST, value: 127.0.0.1}
    readinessProbe:
      tcpSocket: {port: 5432}
  pod:
    securityContext: {runAsUser: 0}

# A dynamically linked binary was copied into an empty image.
- name: nats-scratch-no-loader
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/nats-scratch:1
    readinessProbe:
      httpGet: {path: /healthz, port: 8222}

# The slim image lacks libpcre2.
- name: lighttpd-slim-no-pcre
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/lighttpd-slim:1
    readinessProbe:
      httpGet: {path: /, port: 80}

# The mounted script starts with #!/usr/bin/php, and the image has php in /usr/local/bin.
- name: php-shebang-wrong-path
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      worker: |
        #!/usr/bin/php
        <?php
        while (true) sleep(3);
  container:
    image: public.test/real/php:1
    args: [/scripts/worker]
    volumeMounts:
    - {name: config, mountPath: /scripts}
  pod:
    volumes:
    - name: config
      configMap: {name: config, defaultMode: 493}

# The mounted script has CRLF line ends, so its interpreter is "/bin/sh\r".
- name: php-script-crlf
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      start.sh: "#!/bin/sh\r\nphp artisan migrate\r\nexec php -S 0.0.0.0:8000 -t public\r\n"
  container:
    image: public.test/real/php:1
    command: [/scripts/start.sh]
    readinessProbe:
      httpGet: {path: /, port: 8000}
    volumeMounts:
    - {name: config, mountPath: /scripts}
  pod:
    volumes:
    - name: config
      configMap: {name: config, defaultMode: 493}

# The mounted script starts with #!/bin/bash, and the image has only BusyBox.
- name: nats-script-wants-bash
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      start.sh: |
        #!/bin/bash
        exec nats-server --name "$HOSTNAME" -m 8222
  container:
    image: public.test/real/nats:1
    args: [/scripts/start.sh]
    readinessProbe:
      httpGet: {path: /healthz, port: 8222}
    volumeMounts:
    - {name: config, mountPath: /scripts}
  pod:
    volumes:
    - name: config
      configMap: {name: config, defaultMode: 493}

# The command renders a template with envsubst, which the image lacks.
- name: lighttpd-envsubst-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      lighttpd.conf: |
        server.document-root = "/var/www/html"
        server.port = 80
        index-file.names = ("index.html")
  container:
    image: public.test/real/lighttpd:1
    command: [sh, -c, envsubst < /templates/lighttpd.conf > /tmp/lighttpd.conf && exec lighttpd -D -f /tmp/lighttpd.conf]
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
    - {name: config, mountPath: /templates}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# /bin/sh is dash, which has no source builtin.
- name: httpd-source-under-dash
  truth: fails
  verdict: flag
  needs: image
  given:
  - secret: private
    data:
      env: |
        export APP_ENV=production
  container:
    image: public.test/real/httpd:1
    command: [/bin/sh, -c, source /secrets/env && exec httpd-foreground]
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
    - {name: private, mountPath: /secrets}
  pod:
    volumes:
    - name: private
      secret: {secretName: private, defaultMode: 292}

# The script is bash, but the command runs it with dash, which cannot parse an array.
- name: php-array-under-dash
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      start.sh: |
        #!/bin/bash
        flags=(-d memory_limit=256M)
        exec php "${flags[@]}" -S 0.0.0.0:8000 -t public
  container:
    image: public.test/real/php:1
    command: [sh, /scripts/start.sh]
    readinessProbe:
      httpGet: {path: /, port: 8000}
    volumeMounts:
    - {name: config, mountPath: /scripts}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# The shell is replaced by the migration, so the server never starts.
- name: php-exec-strands-server
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    args: [bash, -c, 'exec php artisan migrate && exec php -S 0.0.0.0:8000 -t public']
    readinessProbe:
      httpGet: {path: /, port: 8000}

# The loop waits for a sidecar with curl, which the image lacks, so it never ends.
- name: httpd-wait-loop-without-curl
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/httpd:1
    command: [sh, -c, 'until curl -fs http://127.0.0.1:8000/; do sleep 2; done; exec httpd-foreground']
    readinessProbe:
      httpGet: {path: /, port: 80}
  pod:
    containers:
    - {name: backend, image: 'public.test/real/php:1'}

# An empty volume over /var/www/html hides the artisan script.
- name: php-volume-hides-artisan
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    args: [php, artisan, 'queue:work']
    volumeMounts:
    - {name: html, mountPath: /var/www/html}
  pod:
    volumes:
    - name: html
      emptyDir: {}

# The document root is public in this image, and there is no web.
- name: php-document-root-absent
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    args: [-S, '0.0.0.0:8000', -t, /var/www/html/web]
    readinessProbe:
      httpGet: {path: /, port: 8000}

# An empty volume over vendor hides autoload.php, which artisan requires.
- name: php-volume-hides-autoloader
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    args: [php, artisan, 'queue:work']
    volumeMounts:
    - {name: vendor, mountPath: /var/www/html/vendor}
  pod:
    volumes:
    - name: vendor
      emptyDir: {}

# auto_prepend_file names a tracer that the image lacks.
- name: php-prepends-absent-file
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    args: [php, -d, auto_prepend_file=/opt/tracer/bootstrap.php, artisan, 'queue:work']

# RewriteEngine is an unknown directive while mod_rewrite is not loaded.
- name: httpd-rewrite-module-not-loaded
  truth: fails
  verdict: any
  needs: image
  given:
  - configmap: config
    data:
      spa.conf: |
        RewriteEngine On
        RewriteRule ^/app/ /index.html [L]
  container:
    image: public.test/real/httpd:1
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
    - {name: config, mountPath: /usr/local/apache2/conf/extra}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# The virtual host names a certificate that nothing mounts.
- name: httpd-certificate-absent
  truth: fails
  verdict: flag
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
    image: public.test/real/httpd:1
    readinessProbe:
      httpGet: {path: /, port: 80}
    volumeMounts:
    - {name: config, mountPath: /usr/local/apache2/conf/extra}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# One key is indented too far, so the YAML does not parse.
- name: blackbox-yaml-indentation
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      config.yml: |
        modules:
          http_2xx:
            prober: http
              timeout: 5s
  container:
    image: public.test/real/blackbox-exporter:1
    readinessProbe:
      httpGet: {path: /-/healthy, port: 9115}
    volumeMounts:
    - {name: config, mountPath: /etc/blackbox_exporter}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# The configuration includes a-records.conf, which the ConfigMap lacks.
- name: unbound-include-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      unbound.conf: |
        server:
          interface: 0.0.0.0
          username: unbound
          chroot: ""
          pidfile: ""
          use-syslog: no
          local-zone: "." static
          include: /etc/unbound/a-records.conf
  container:
    image: public.test/real/unbound:1
    readinessProbe:
      tcpSocket: {port: 53}
    volumeMounts:
    - {name: config, mountPath: /etc/unbound}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# Only tinyproxy.conf is mounted by subPath, so the filter file that it names is absent.
- name: tinyproxy-filter-file-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      tinyproxy.conf: |
        Port 8888
        Timeout 600
        Filter "/etc/tinyproxy/filter"
        FilterDefaultDeny Yes
      filter: |
        public.test
  container:
    image: public.test/real/tinyproxy:1
    readinessProbe:
      tcpSocket: {port: 8888}
    volumeMounts:
    - {name: config, mountPath: /etc/tinyproxy/tinyproxy.conf, subPath: tinyproxy.conf}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# POOL_MODE must be session, transaction or statement.
- name: pgbouncer-pool-mode-misspelt
  truth: fails
  verdict: any
  needs: image
  container:
    image: public.test/real/pgbouncer:1
    env:
    - {name: DB_HOST, value: 127.0.0.1}
    - {name: POOL_MODE, value: transactional}
    readinessProbe:
      tcpSocket: {port: 5432}

# The entrypoint requires DB_HOST; POSTGRESQL_HOST is another image's name for it.
- name: pgbouncer-host-variable-misnamed
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/pgbouncer:1
    env:
    - {name: POSTGRESQL_HOST, value: 127.0.0.1}
    readinessProbe:
      tcpSocket: {port: 5432}

# The Go runtime wants 256MiB, and aborts on the Kubernetes quantity 256Mi.
- name: blackbox-gomemlimit-quantity
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/blackbox-exporter:1
    env:
    - {name: GOMEMLIMIT, value: 256Mi}
    readinessProbe:
      httpGet: {path: /-/healthy, port: 9115}

# The probe asks port 8080, and httpd listens on 80.
- name: httpd-probe-wrong-port
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/httpd:1
    ports:
    - {name: http, containerPort: 8080}
    readinessProbe:
      httpGet: {path: /, port: http}

# The probe speaks HTTPS to a plain HTTP port.
- name: blackbox-probe-https
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/blackbox-exporter:1
    readinessProbe:
      httpGet: {path: /-/healthy, port: 9115, scheme: HTTPS}

# The server listens on loopback, and the kubelet probes the pod's address.
- name: php-listens-on-loopback
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/php:1
    args: [php, -S, '127.0.0.1:8000', -t, public]
    readinessProbe:
      httpGet: {path: /, port: 8000}

# The mounted configuration opens no monitoring port, which the probe asks.
- name: nats-monitor-port-not-enabled
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      nats-server.conf: |
        port: 4222
        max_payload: 4MB
  container:
    image: public.test/real/nats:1
    readinessProbe:
      httpGet: {path: /healthz, port: 8222}
    volumeMounts:
    - {name: config, mountPath: /etc/nats}
  pod:
    volumes:
    - name: config
      configMap: {name: config}

# Without -D, lighttpd goes to the background and the container ends.
- name: lighttpd-daemonizes
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/lighttpd:1
    command: [lighttpd, -f, /etc/lighttpd/lighttpd.conf]
    readinessProbe:
      httpGet: {path: /, port: 80}

# The command leaves out -d, so tinyproxy goes to the background and the container ends.
- name: tinyproxy-daemonizes
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      tinyproxy.conf: |
        Port 8888
        Timeout 600
  container:
    image: public.test/real/tinyproxy:1
    command: [tinyproxy, -c, /config/tinyproxy.conf]
    readinessProbe:
      tcpSocket: {port: 8888}
    volumeMounts:
    - {name: config, mountPath: /config}
  pod:
    volumes:
    - name: config
      configMap: {name: config}
