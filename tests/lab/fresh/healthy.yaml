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
    image: public.test/real/httpd:1
    env: [{name: HTTP_PORT, value: "8080"}]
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
    image: public.test/real/httpd:1
    command: [httpd]
    args: [-f, /usr/local/apache2/conf/httpd.conf, -D, FOREGROUND, -c, Listen 8081, -c, PidFile /run/httpd/httpd.pid]
    ports: [{name: http, containerPort: 80}, {name: health, containerPort: 8081}]
    readinessProbe: {httpGet: {path: /, port: health}, timeoutSeconds: 5}
    securityContext:
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, SETUID, SETGID, KILL]}
    volumeMounts: [{name: run, mountPath: /run/httpd}]
  pod:
    volumes: [{name: run, emptyDir: {medium: Memory}}]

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
    image: public.test/real/lighttpd:1
    args: [lighttpd, -Df, /config/site.conf]
    env: [{name: HTTP_PORT, value: "8080"}]
    ports: [{name: http, containerPort: 8080}, {name: status, containerPort: 8081}]
    readinessProbe: {httpGet: {path: /status, port: status}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: tmp, mountPath: /tmp}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}
    volumes: [{name: config, configMap: {name: lighttpd}}, {name: tmp, emptyDir: {}}]

# PgBouncer reads a finished file from a Secret, so the entrypoint needs no DB_HOST and writes nothing.
- name: pgbouncer-finished-ini
  truth: runs
  verdict: allow
  needs: image
  given:
    - secret: pgbouncer
      data:
        userlist.txt: |
          "shop" "example"
        pgbouncer.ini: |
          [databases]
          shop = host=127.0.0.1 port=5432 dbname=shop
          [pgbouncer]
          listen_addr = *
          listen_port = 6432
          unix_socket_dir =
          auth_type = scram-sha-256
          auth_file = /etc/pgbouncer/userlist.txt
          ;logfile = /var/log/pgbouncer/pgbouncer.log
          ;pidfile = /var/run/pgbouncer/pgbouncer.pid
          client_tls_sslmode = disable
    - {apiVersion: v1, kind: Service, metadata: {name: pgbouncer}, spec: {selector: {app: app}, ports: [{port: 6432}]}}
  container:
    image: public.test/real/pgbouncer:1
    ports: [{name: sql, containerPort: 6432}]
    readinessProbe: {tcpSocket: {port: sql}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/pgbouncer, readOnly: true}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 70, runAsGroup: 70, fsGroup: 70}
    volumes: [{name: config, secret: {secretName: pgbouncer, defaultMode: 0440}}]

# PgBouncer takes its settings from envFrom with prefixes and writes its file to an emptyDir.
- name: pgbouncer-prefixed-envfrom
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: database, data: {HOST: 127.0.0.1, PORT: "5432"}}
    - {configmap: listener, data: {ADDR: "*", PORT: "6543"}}
    - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: app}, ports: [{port: 6543}]}}
  container:
    image: public.test/real/pgbouncer:1
    envFrom: [{prefix: DB_, configMapRef: {name: database}}, {prefix: LISTEN_, configMapRef: {name: listener}}]
    readinessProbe: {tcpSocket: {port: 6543}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/pgbouncer}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000, fsGroup: 2000}
    volumes: [{name: config, emptyDir: {}}]

# NATS in the layout of its chart: an include, variables in the file, a pid file and a stream store on volumes.
- name: nats-chart-layout
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: nats
      data:
        nats.conf: |
          server_name: $POD_NAME
          port: 4222
          http: $MONITOR_PORT
          pid_file: "/var/run/nats/nats.pid"
          include ./streams.conf
          // tls { cert_file: "/etc/nats-certs/tls.crt", key_file: "/etc/nats-certs/tls.key" }
        streams.conf: |
          jetstream { store_dir: "/data", max_memory_store: 0, max_file_store: 64MB }
    - {apiVersion: v1, kind: Service, metadata: {name: nats}, spec: {selector: {app: app}, ports: [{port: 4222}]}}
  container:
    image: public.test/real/nats:1
    args: [-c, /etc/nats-config/nats.conf]
    env:
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: MONITOR_PORT, value: "8223"}
    readinessProbe: {httpGet: {path: "/healthz?js-enabled-only=true", port: 8223}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nats-config}, {name: pid, mountPath: /var/run/nats}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: config, configMap: {name: nats}}, {name: pid, emptyDir: {}}, {name: data, emptyDir: {}}]

# NATS without streams needs no volume, and flags override both ports of the image's file.
- name: nats-flags-over-file
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/nats:1
    args: [--config, /etc/nats/nats-server.conf, -p, "14222", -m, "18222"]
    ports: [{name: client, containerPort: 14222}, {name: monitor, containerPort: 18222}]
    readinessProbe: {httpGet: {path: /healthz, port: monitor}, timeoutSeconds: 5}
    livenessProbe: {tcpSocket: {port: client}, initialDelaySeconds: 30}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}

# The blackbox exporter with a mounted file, and its flags and values as separate arguments.
- name: blackbox-exporter-split-flags
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: blackbox
      data:
        blackbox.yaml: |
          modules:
            http_2xx:
              prober: http
              http:
                preferred_ip_protocol: ip4
                # tls_config: {ca_file: /etc/certs/ca.crt}
            tcp_connect: {prober: tcp}
  container:
    image: public.test/real/blackbox-exporter:1
    args: [--config.file, /config/blackbox.yaml, --web.listen-address, "$(POD_IP):19115", --web.config.file=]
    env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    readinessProbe: {httpGet: {path: /-/healthy, port: 19115}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: config, configMap: {name: blackbox}}]

# Unbound skips the image's chown script, and names control keys that it never reads because control is off.
- name: unbound-control-switched-off
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: unbound
      data:
        unbound.conf: |
          server:
            interface: 0.0.0.0@5335
            username: ""
            chroot: ""
            directory: /etc/unbound
            pidfile: ""
            use-syslog: no
            do-daemonize: no
            local-zone: "." static
          include: "/etc/unbound/*.zone.conf"
          remote-control:
            control-enable: no
            control-interface: 127.0.0.1
            server-key-file: /etc/unbound/unbound_server.key
            server-cert-file: /etc/unbound/unbound_server.pem
  container:
    image: public.test/real/unbound:1
    command: [unbound, -c, /etc/unbound/unbound.conf]
    ports: [{name: dns, containerPort: 5335, protocol: UDP}, {name: dns-tcp, containerPort: 5335}]
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/unbound}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: unbound}}]

# An init container fills in Tinyproxy's template, and the server reads the result from a shared volume.
- name: tinyproxy-rendered-template
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: tinyproxy
      data:
        tinyproxy.conf: |
          Port __PORT__
          Timeout 120
          Allow 10.0.0.0/8
          Allow 127.0.0.1
          #LogFile "/var/log/tinyproxy/tinyproxy.log"
    - {apiVersion: v1, kind: Service, metadata: {name: tinyproxy}, spec: {selector: {app: app}, ports: [{port: 3128}]}}
  container:
    image: public.test/real/tinyproxy:1
    command: [tinyproxy, -dc, /rendered/tinyproxy.conf]
    readinessProbe: {tcpSocket: {port: 3128}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: rendered, mountPath: /rendered, readOnly: true}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
    initContainers:
      - name: render
        image: public.test/real/tinyproxy:1
        command: [sh, -ec, 'sed "s/__PORT__/$PROXY_PORT/" /template/tinyproxy.conf > /rendered/tinyproxy.conf']
        env: [{name: PROXY_PORT, value: "3128"}]
        volumeMounts: [{name: template, mountPath: /template}, {name: rendered, mountPath: /rendered}]
    volumes: [{name: template, configMap: {name: tinyproxy}}, {name: rendered, emptyDir: {}}]

# A PHP site with a queue worker beside it, sharing the one writable folder.
- name: php-site-and-queue-worker
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: php}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: public.test/real/php:1
    args: [-d, memory_limit=64M, -S, "0.0.0.0:8080", -t, public]
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: storage, mountPath: /var/www/html/storage}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33, fsGroup: 33}
    containers:
      - name: worker
        image: public.test/real/php:1
        args: [php, artisan, "queue:work", --tries=3]
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: storage, mountPath: /var/www/html/storage}]
    volumes: [{name: storage, emptyDir: {}}]

# dnsmasq with the short foreground flag, a high port and no configuration file.
- name: dnsmasq-flags-only
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/dnsmasq:1
    args: [-k, --conf-file=/dev/null, -p, "1053", --no-resolv, --pid-file, --log-facility=-, --address=/shop.test/192.0.2.10]
    ports: [{name: dns, containerPort: 1053, protocol: UDP}, {name: dns-tcp, containerPort: 1053}]
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 100, runAsGroup: 100, fsGroup: 100}

# stunnel fronts a queue that listens on loopback alone; the foreground setting is "quiet".
- name: stunnel-before-loopback-queue
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: stunnel
      data:
        stunnel.conf: |
          foreground = quiet
          pid =
          syslog = no
          output = /logs/stunnel.log
          ; cert = /etc/stunnel/stunnel.pem
          [queue]
          accept = 0.0.0.0:11301
          connect = 127.0.0.1:11300
          ciphers = PSK
          PSKsecrets = /etc/stunnel/psk.txt
    - {secret: psk, data: {psk.txt: "shop:example-example-example-example\n"}}
  container:
    image: public.test/real/stunnel:1
    readinessProbe: {tcpSocket: {port: 11301}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: logs, mountPath: /logs}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 100, runAsGroup: 100, fsGroup: 100}
    containers:
      - name: queue
        image: public.test/real/beanstalkd:1
        command: [beanstalkd, -l, 127.0.0.1]
        readinessProbe: {exec: {command: [sh, -c, "echo quit | nc 127.0.0.1 11300"]}, timeoutSeconds: 5}
    volumes:
      - {name: logs, emptyDir: {}}
      - name: config
        projected: {defaultMode: 0440, sources: [{configMap: {name: stunnel}}, {secret: {name: psk}}]}

# Pushgateway keeps metrics in memory, so it needs no volume, and serves them under a prefix.
- name: pushgateway-memory-and-prefix
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: pushgateway}, spec: {selector: {app: app}, ports: [{port: 9092}]}}
  container:
    image: public.test/real/pushgateway:1
    args: ["--web.listen-address=:9092", --web.route-prefix=/push, --persistence.file=]
    readinessProbe: {httpGet: {path: /push/-/ready, port: 9092}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000670000, runAsGroup: 1000670000, fsGroup: 1000670000}

# Variables move the registry's storage and port, and add the debug port that the probe asks.
- name: registry-moved-by-envfrom
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: registry
      data:
        REGISTRY_HTTP_ADDR: ":8080"
        REGISTRY_HTTP_DEBUG_ADDR: ":5001"
        REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY: /storage/images
    - {secret: registry, data: {REGISTRY_HTTP_SECRET: example}}
    - {apiVersion: v1, kind: Service, metadata: {name: docker-registry}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: public.test/real/registry:1
    envFrom: [{configMapRef: {name: registry}}, {secretRef: {name: registry}}]
    ports: [{name: http, containerPort: 8080}, {name: debug, containerPort: 5001}]
    readinessProbe: {httpGet: {path: /debug/health, port: debug}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /storage}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: data, emptyDir: {}}]

# A throwaway registry in memory, beside a Service called registry whose variables are switched off.
- name: registry-in-memory
  truth: runs
  verdict: allow
  needs: image
  given:
    - secret: registry
      data:
        config.yml: |
          version: 0.1
          storage:
            inmemory: {}
            delete: {enabled: true}
          http:
            addr: 0.0.0.0:5000
            secret: example
            debug: {addr: "localhost:5001"}
    - {apiVersion: v1, kind: Service, metadata: {name: registry}, spec: {selector: {app: app}, ports: [{port: 5000}]}}
  container:
    image: public.test/real/registry:1
    args: [serve, /config/config.yml]
    readinessProbe: {httpGet: {path: /v2/, port: 5000}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    enableServiceLinks: false
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: config, secret: {secretName: registry}}]

# A Ruby server under another UID that reaches its home folder through the image's group.
- name: ruby-other-uid-same-group
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: shop, data: {production.json: '{"greeting": "hello"}'}}
  container:
    image: public.test/real/ruby:1
    command: [bash, -c]
    args: ['[ ! -f /vault/secrets/env ] || source /vault/secrets/env; exec ruby -W0 server.rb']
    readinessProbe: {httpGet: {path: /, port: 3000}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /home/app/shop/config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 4000, runAsGroup: 4000, supplementalGroups: [1000]}
    volumes: [{name: config, configMap: {name: shop, items: [{key: production.json, path: settings.json}]}}]

# sshd on a moved port, with its host key made by an init container and then mounted read-only.
- name: sshd-key-from-init-container
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: sftp}, spec: {selector: {app: app}, ports: [{port: 2222}]}}
  container:
    image: public.test/real/sshd:1
    env: [{name: SFTP_PORT, value: "2222"}]
    readinessProbe: {tcpSocket: {port: 2222}}
    securityContext:
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL], add: [SETUID, SETGID, SYS_CHROOT, CHOWN, AUDIT_WRITE, KILL]}
    volumeMounts: [{name: keys, mountPath: /etc/ssh/keys, readOnly: true}]
  pod:
    initContainers:
      - name: keygen
        image: public.test/real/sshd:1
        command: [sh, -c, "test -f /keys/host_key || ssh-keygen -q -t ed25519 -N '' -f /keys/host_key"]
        volumeMounts: [{name: keys, mountPath: /keys}]
    volumes: [{name: keys, emptyDir: {}}]

# An rsync daemon whose port, pid file and lock file are set in its own configuration.
- name: rsync-port-in-config
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: rsync
      data:
        rsyncd.conf: |
          port = 1873
          lock file = /scratch/rsyncd.lock
          pid file = /scratch/rsyncd.pid
          log file = /dev/stdout
          use chroot = false
          reverse lookup = no
          [mirror]
          path = /srv/mirror
          read only = true
          # secrets file = /etc/rsyncd.secrets
  container:
    image: public.test/real/rsync:1
    readinessProbe: {tcpSocket: {port: 1873}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: config, mountPath: /etc/rsyncd.conf, subPath: rsyncd.conf}
      - {name: scratch, mountPath: /scratch}
      - {name: data, mountPath: /srv/mirror, readOnly: true}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 873, runAsGroup: 873, fsGroup: 873}
    volumes: [{name: config, configMap: {name: rsync}}, {name: scratch, emptyDir: {}}, {name: data, emptyDir: {}}]

# Variables move all three InfluxDB folders and its HTTP port; the backup port stays on loopback.
- name: influxdb-folders-by-variable
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: influxdb}, spec: {selector: {app: app}, ports: [{port: 8087}]}}
  container:
    image: public.test/real/influxdb:1
    env:
      - {name: DATA_ROOT, value: /data}
      - {name: INFLUXDB_META_DIR, value: $(DATA_ROOT)/meta}
      - {name: INFLUXDB_DATA_DIR, value: $(DATA_ROOT)/data}
      - {name: INFLUXDB_DATA_WAL_DIR, value: $(DATA_ROOT)/wal}
      - {name: INFLUXDB_HTTP_BIND_ADDRESS, value: ":8087"}
      - {name: INFLUXDB_BIND_ADDRESS, value: "127.0.0.1:8088"}
      - {name: INFLUXDB_HTTP_HTTPS_ENABLED, value: "false"}
      - {name: INFLUXDB_HTTP_HTTPS_CERTIFICATE, value: /etc/ssl/influxdb.pem}
    readinessProbe: {httpGet: {path: /ping, port: 8087}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /data}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: data, emptyDir: {}}]

# BIND as its own user on a high port, with no pid file and a statistics channel for the probe.
- name: bind9-statistics-channel
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: bind
      data:
        named.conf: |
          options {
            directory "/work";
            pid-file none;
            session-keyfile none;
            listen-on port 5353 { any; };
            listen-on-v6 { none; };
            recursion no; notify no; dnssec-validation no;
          };
          /* Remote control is off.
          include "/etc/bind/rndc.key";
          */
          controls { };
          statistics-channels { inet * port 8053 allow { any; }; };
  container:
    image: public.test/real/bind9:1
    command: [named, -f, -n, "1", -c, /config/named.conf]
    ports: [{name: dns, containerPort: 5353, protocol: UDP}, {name: dns-tcp, containerPort: 5353}, {name: stats, containerPort: 8053}]
    readinessProbe: {tcpSocket: {port: stats}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: work, mountPath: /work}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 53, runAsGroup: 53, fsGroup: 53}
    volumes: [{name: config, configMap: {name: bind}}, {name: work, emptyDir: {}}]

# The hooks file is a Go template, and the certificate flags are unused because -secure is false.
- name: webhook-templated-hooks
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: hooks
      data:
        hooks.yaml: |
          - id: ping
            execute-command: /bin/echo
            response-message: {{ getenv "REPLY" }}
    - {apiVersion: v1, kind: Service, metadata: {name: webhook}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: public.test/real/webhook:1
    args: [-template, -hooks, /hooks/hooks.yaml, -hotreload, -port, "8080", -secure=false, -cert=/tls/tls.crt, -key=/tls/tls.key]
    env: [{name: REPLY, value: pong}]
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: hooks, mountPath: /hooks}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: hooks, configMap: {name: hooks}}]

# VictoriaMetrics takes its storage path and port from prefixed variables.
- name: victoria-metrics-envflags
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  container:
    image: public.test/real/victoria-metrics:1
    args: [--envflag.enable=true, --envflag.prefix=VM_, --loggerFormat=json]
    env: [{name: VM_storageDataPath, value: /storage}, {name: VM_httpListenAddr, value: ":8429"}]
    resources: {requests: {memory: 64Mi}, limits: {memory: 512Mi}}
    readinessProbe: {httpGet: {path: /health, port: 8429}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /storage}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
    volumes: [{name: data, emptyDir: {}}]

# VictoriaMetrics keeps its default relative data folder, and the working directory is the volume.
- name: victoria-metrics-in-working-dir
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/victoria-metrics:1
    workingDir: /srv/metrics
    args: [-storageDataPath=victoria-metrics-data, "-graphiteListenAddr=:2003"]
    ports: [{name: http, containerPort: 8428}, {name: graphite, containerPort: 2003}]
    readinessProbe: {tcpSocket: {port: graphite}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /srv/metrics}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: data, emptyDir: {}}]

# An explicit BEANSTALKD_PORT wins over the variable that the Service of the same name adds.
- name: beanstalkd-port-over-service-link
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: queue, data: {BEANSTALKD_PORT: "11400"}}
    - {apiVersion: v1, kind: Service, metadata: {name: beanstalkd}, spec: {selector: {app: app}, ports: [{port: 11400}]}}
  container:
    image: public.test/real/beanstalkd:1
    args: [-b, /wal, -f, "1000"]
    envFrom: [{configMapRef: {name: queue}}]
    readinessProbe: {tcpSocket: {port: 11400}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: wal, mountPath: /wal}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 3000, runAsGroup: 3000, fsGroup: 3000}
    volumes: [{name: wal, emptyDir: {}}]

# GoBGP with a YAML file, BGP on a high port and its API on loopback.
- name: gobgpd-yaml-and-local-api
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: gobgp
      data:
        gobgpd.yaml: |
          global:
            config: {as: 64700, router-id: 192.0.2.9, port: 1790}
  container:
    image: public.test/real/gobgpd:1
    command: [gobgpd]
    args: [-t, yaml, -f, /config/gobgpd.yaml, "--api-hosts=127.0.0.1:50051", --pprof-disable]
    ports: [{name: bgp, containerPort: 1790}]
    readinessProbe: {tcpSocket: {port: bgp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 179, runAsGroup: 179, fsGroup: 179}
    volumes: [{name: config, configMap: {name: gobgp}}]

# A wrapper, run through bash without an execute bit, forwards signals to a Perl server in the background.
- name: perl-wrapper-that-waits
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data:
        run.sh: |
          set -eu
          if [[ "${RUN_SEED:-false}" == true ]]; then /opt/links/bin/seed.pl; fi
          if command -v carton >/dev/null; then carton check; fi
          cd /opt/links
          perl bin/migrate.pl
          perl -Ilib bin/server.pl &
          server=$!
          trap 'kill "$server"' TERM
          wait "$server"
  container:
    image: public.test/real/perl:1
    command: [bash, /scripts/run.sh]
    workingDir: /
    readinessProbe: {httpGet: {path: /, port: 5000}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 5000, runAsGroup: 5000, fsGroup: 5000}
    volumes: [{name: scripts, configMap: {name: scripts}}]

# Flags move Supervisor's log, pid file and child logs away from the places in the image's file.
- name: supervisor-paths-by-flag
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: programs
      data:
        site.conf: |
          [program:site]
          command=python3 -m http.server %(ENV_SITE_PORT)s
          directory=/srv/site
          stdout_logfile=/dev/stdout
          stdout_logfile_maxbytes=0
          redirect_stderr=true
  container:
    image: public.test/real/supervisor:1
    args: [supervisord, --nodaemon, -c, /etc/supervisor/supervisord.conf, -l, /tmp/supervisord.log, -j, /tmp/supervisord.pid, -q, /tmp]
    env: [{name: SITE_PORT, value: "8080"}]
    readinessProbe: {tcpSocket: {port: 8080}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: programs, mountPath: /etc/supervisor/conf.d}, {name: tmp, mountPath: /tmp}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33, fsGroup: 33}
    volumes: [{name: programs, configMap: {name: programs}}, {name: tmp, emptyDir: {}}]

# Squid with no cache and no pid file needs nothing writable, and keeps a manager port on loopback.
- name: squid-without-cache
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: squid
      data:
        squid.conf: |
          http_port 127.0.0.1:3129
          http_port 8080
          visible_hostname egress
          pid_filename none
          pinger_enable off
          max_filedescriptors 1024
          cache deny all
          cache_mem 8 MB
          # cache_dir ufs /var/spool/squid 100 16 256
          access_log none
          cache_log /dev/null
          netdb_filename none
          http_access allow localhost
          http_access deny all
    - {apiVersion: v1, kind: Service, metadata: {name: squid}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: public.test/real/squid:1
    command: [squid, --foreground, -d, "1", -f, /config/squid.conf]
    readinessProbe: {tcpSocket: {port: 8080}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 13, runAsGroup: 13, fsGroup: 13}
    volumes: [{name: config, configMap: {name: squid}}]

# uWSGI takes its port and a loopback statistics address from variables, and its Service has another name.
- name: uwsgi-settings-in-variables
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: uwsgi
      data:
        UWSGI_PLUGINS: python311
        UWSGI_HTTP_SOCKET: ":8080"
        UWSGI_STATS: 127.0.0.1:1717
        UWSGI_MASTER: "1"
        UWSGI_DIE_ON_TERM: "1"
        UWSGI_MAX_FD: "1024"
    - {apiVersion: v1, kind: Service, metadata: {name: blog}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: public.test/real/uwsgi:1
    args: [uwsgi, --plugin, python311, --module, "blog.wsgi:application", --need-app]
    envFrom: [{configMapRef: {name: uwsgi}}]
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}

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
    image: public.test/real/uwsgi:1
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/uwsgi}, {name: run, mountPath: /run/uwsgi}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33, fsGroup: 33}
    initContainers:
      - name: proxy
        image: public.test/real/h2o:1
        restartPolicy: Always
        args: [h2o, -m, worker, -c, /config/h2o.conf]
        ports: [{name: http, containerPort: 8080}]
        readinessProbe: {tcpSocket: {port: http}}
        volumeMounts: [{name: config, mountPath: /config}]
    volumes: [{name: config, configMap: {name: blog}}, {name: run, emptyDir: {}}]

# Uvicorn runs as a module with no --host flag, because variables give it the address and port.
- name: uvicorn-host-from-variable
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: api, data: {UVICORN_HOST: 0.0.0.0, UVICORN_PORT: "8080"}}
    - {apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: public.test/real/uvicorn:1
    command: [python, -m, uvicorn, --app-dir, /code, "app.main:app", --proxy-headers, --forwarded-allow-ips, 127.0.0.1]
    workingDir: /tmp
    envFrom: [{configMapRef: {name: api}}]
    readinessProbe: {httpGet: {path: /healthz, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}

# Puma skips its configuration file, so it writes no pid file, and keeps a control port on loopback.
- name: puma-no-config-file
  truth: runs
  verdict: allow
  needs: image
  given:
    - {secret: puma, data: {CONTROL_TOKEN: example}}
  container:
    image: public.test/real/puma:1
    command: [puma, -C, "-", -b, "tcp://0.0.0.0:9292", --control-url, "tcp://127.0.0.1:9293", --control-token, $(CONTROL_TOKEN)]
    envFrom: [{secretRef: {name: puma}}]
    readinessProbe: {httpGet: {path: /up, port: 9292}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# twemproxy with moved statistics, before a Redis on loopback that an exporter also watches.
- name: twemproxy-with-redis-and-exporter
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: twemproxy
      data:
        pools.yml: |
          cache:
            listen: 0.0.0.0:6380
            redis: true
            servers:
              - 127.0.0.1:6379:1
    - {apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: app}, ports: [{port: 6380}]}}
  container:
    image: public.test/real/twemproxy:1
    args: [--conf-file=/config/pools.yml, --stats-port=9222, --stats-addr=0.0.0.0, --output=/dev/stderr]
    ports: [{name: redis, containerPort: 6380}, {name: stats, containerPort: 9222}]
    readinessProbe: {tcpSocket: {port: redis}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    containers:
      - name: redis
        image: public.test/real/redis:1
        args: [--bind, 127.0.0.1, --save, "", --appendonly, "no"]
        readinessProbe: {exec: {command: [redis-cli, ping]}, timeoutSeconds: 5}
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      - name: metrics
        image: public.test/real/redis-exporter:1
        env:
          - {name: REDIS_ADDR, value: "redis://127.0.0.1:6379"}
          - {name: REDIS_EXPORTER_WEB_LISTEN_ADDRESS, value: ":9122"}
        readinessProbe: {httpGet: {path: /health, port: 9122}, timeoutSeconds: 5}
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumes: [{name: config, configMap: {name: twemproxy}}]

# dnsdist gets its address from a flag, which replaces the port 53 in the image's file.
- name: dnsdist-local-flag
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: rules
      data:
        rules.conf: |
          -- addTLSLocal("0.0.0.0:853", "/etc/tls/tls.crt", "/etc/tls/tls.key")
          addAction(AllRule(), RCodeAction(DNSRCode.REFUSED))
  container:
    image: public.test/real/dnsdist:1
    args: [--supervised, --disable-syslog, -l, "0.0.0.0:5300"]
    ports: [{name: dns, containerPort: 5300, protocol: UDP}, {name: dns-tcp, containerPort: 5300}]
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: rules, mountPath: /etc/dnsdist/conf.d}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 953, runAsGroup: 953, fsGroup: 953}
    volumes: [{name: rules, configMap: {name: rules}}]

# Tarantool runs a mounted script that keeps its data on another path, without the root-only setup.
- name: tarantool-own-script
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: tarantool
      data:
        app.lua: |
          box.cfg{listen = 3302, work_dir = os.getenv("DATA_DIR"), memtx_memory = 64 * 2^20, background = false}
          box.schema.space.create("baskets", {if_not_exists = true})
    - {apiVersion: v1, kind: Service, metadata: {name: tarantool}, spec: {selector: {app: app}, ports: [{port: 3302}]}}
  container:
    image: public.test/real/tarantool:1
    args: [tarantool, /app/app.lua]
    env: [{name: DATA_DIR, value: /data}]
    readinessProbe: {tcpSocket: {port: 3302}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: script, mountPath: /app}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}
    volumes: [{name: script, configMap: {name: tarantool}}, {name: data, emptyDir: {}}]

# gearmand is started without the entrypoint, so the Service's GEARMAND_PORT is never used.
- name: gearmand-direct-beside-service
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: gearmand}, spec: {selector: {app: app}, ports: [{port: 4731}]}}
  container:
    image: public.test/real/gearmand:1
    command: [gearmand]
    args: [-L, 0.0.0.0, -p, "4731", -l, stderr, --queue-type, builtin]
    readinessProbe: {tcpSocket: {port: 4731}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}

# Flags move the PowerDNS port and control socket, and switch on its web server.
- name: pdns-socket-dir-by-flag
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/pdns:1
    args:
      - --daemon=no
      - --guardian=no
      - --local-port=1053
      - --socket-dir=/sockets
      - --webserver
      - --webserver-address=0.0.0.0
      - --webserver-port=8082
      - --webserver-allow-from=0.0.0.0/0
    ports: [{name: dns, containerPort: 1053, protocol: UDP}, {name: dns-tcp, containerPort: 1053}, {name: web, containerPort: 8082}]
    readinessProbe: {httpGet: {path: /metrics, port: web}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: sockets, mountPath: /sockets}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: sockets, emptyDir: {medium: Memory}}]

# Dovecot's run and state folders and its IMAP port are moved by an added file.
- name: dovecot-moved-by-drop-in
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: dovecot
      data:
        10-pod.conf: |
          base_dir = /scratch/run
          state_dir = /scratch/state
          service imap-login {
            inet_listener imap {
              port = 10143
            }
            inet_listener imaps {
              port = 0
            }
          }
          #ssl_cert = </etc/dovecot/tls/tls.crt
          !include_try /etc/dovecot/secrets/*.conf
  container:
    image: public.test/real/dovecot:1
    args: [dovecot, -F, -c, /etc/dovecot/dovecot.conf]
    readinessProbe: {tcpSocket: {port: 10143}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/dovecot/conf.d}
      - {name: scratch, mountPath: /scratch}
      - {name: mail, mountPath: /srv/mail}
      - {name: tmp, mountPath: /tmp}
  pod:
    volumes:
      - {name: config, configMap: {name: dovecot}}
      - {name: scratch, emptyDir: {}}
      - {name: mail, emptyDir: {}}
      - {name: tmp, emptyDir: {}}

# rsyslog without a pid file writes to a shared folder, where an mtail sidecar counts the lines.
- name: rsyslog-no-pid-with-mtail
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: logging
      data:
        rsyslog.conf: |
          $ModLoad imtcp
          $InputTCPServerRun 5514
          include(file="/etc/rsyslog.d/site.conf" mode="optional")
          *.* -/var/log/remote/all.log
        lines.mtail: |
          counter received_total
          /./ {
            received_total++
          }
  container:
    image: public.test/real/rsyslog:1
    args: [rsyslogd, -n, -iNONE, -f, /config/rsyslog.conf]
    readinessProbe: {tcpSocket: {port: 5514}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: logs, mountPath: /var/log/remote}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    containers:
      - name: mtail
        image: public.test/real/mtail:1
        args: [-progs, /config/lines.mtail, -logs, /var/log/remote/all.log, -port, "9197", -logtostderr]
        readinessProbe: {httpGet: {path: /metrics, port: 9197}, timeoutSeconds: 5}
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: config, mountPath: /config}, {name: logs, mountPath: /var/log/remote, readOnly: true}]
    volumes: [{name: config, configMap: {name: logging}}, {name: logs, emptyDir: {}}]
