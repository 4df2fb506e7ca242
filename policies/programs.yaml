# The program table: what particular programs do with their flags, variables and configuration. See docs/programs.md.
# Each `certain` has a failing case and a working one on the real program, in tests/lab/cases/programs.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
programs:
  - name: libraries that carry on without a file
    everywhere: true
    paths:
      - role: wanted
        settings: [$SSL_CERT_FILE, $SSL_CERT_DIR, $NODE_EXTRA_CA_CERTS, $AWS_CONFIG_FILE, $AWS_SHARED_CREDENTIALS_FILE,
                   Djavax.net.ssl.trustStore, "Dlog4j*", "Dlogback.*", "Djava.util.logging.*"]
      - {role: optional, settings: ["*tokens-file-path"]}
  - name: Bitnami's scripts, which carry on without a file that a variable names
    everywhere: true
    paths: [{role: wanted, settings: ["$*"], when: {"$*": "/opt/bitnami/*"}}]
  - name: settings that Spark passes to other Pods
    everywhere: true
    paths: [{role: optional, settings: ["*spark.executor*", "*spark.kubernetes.*"]}]
  - name: runtimes with units of their own
    everywhere: true
    badValues:
      - patterns: ["GOMEMLIMIT=*i", "GOMEMLIMIT=*M", "GOMEMLIMIT=*G", "GOMEMLIMIT=*MB", "GOMEMLIMIT=*GB"]
        reason: The Go runtime stops at that unit.
        fix: write MiB or GiB, or a number of bytes.
      - patterns: ["-Xm*Mi", "-Xm*Gi", "-Xm*MB", "-Xm*GB"]
        reason: Java stops at that unit.
        fix: write m or g.
  - name: templates with a value of the wrong type
    everywhere: true
    badValues:
      - patterns: ["*%!d(*", "*%!f(*", "*%!s(float64=*", "*%!s(int*"]
        reason: That is the complaint of a template's printf, where a value was meant to stand.
        fix: convert the value in the template, as with int or toString.

  # Web servers and proxies
  - name: nginx
    executables: [nginx, nginx-debug]
    images: [nginx, nginx-unprivileged]
    syntax: {valueFlags: [c, e, g, p, s], attachedValues: true, repeats: true}
    otherModes: [t, T, s, v, V, h]
    directory: [p]
    relativeTo: config
    paths:
      - {settings: [c], role: config, format: nginx, default: /etc/nginx/nginx.conf, ifInImage: true, certain: true}
      - {settings: [g], role: inlineConfig, format: nginx, certain: true}
      - {settings: [include], role: include, certain: true}
      - {settings: [ssl_certificate, ssl_certificate_key], when: {listen: "* ssl*"}, certain: true}
      - {settings: [ssl_dhparam, ssl_client_certificate, ssl_trusted_certificate], when: {listen: "* ssl*"}}
      - {settings: [load_module], absoluteOnly: true}
      - {settings: [pid], role: output, absoluteOnly: true, certain: true}
      - {settings: [client_body_temp_path], role: data, default: /var/cache/nginx, ifInImage: true, absoluteOnly: true}
    listens: [{settings: [listen], tls: false}]
    background: {unless: {daemon: "off"}, fix: 'add the arguments [-g, "daemon off;"].'}
    needsAsRoot: [CHOWN, SETUID, SETGID]
    userSettings: [user]
  - name: haproxy
    executables: [haproxy]
    images: [haproxy]
    syntax: {valueFlags: [f, C, p, L, m, n, N, S, x], repeats: true}
    otherModes: [c, v, vv]
    directory: [C]
    paths:
      - {settings: [f], role: config, format: lines, certain: true}
      - {settings: ["bind.crt", "*.ca-file", "errorfile.*"], absoluteOnly: true, unless: {.if: "*"}}
      - {settings: [p, stats.socket], role: output, absoluteOnly: true}
    listens: [{settings: [bind]}]
    background: {when: {daemon: "*", D: "*"}, unless: {db: "*", d: "*"}, fix: "add the argument -db, or drop daemon."}
    userSettings: [user]
  - name: caddy
    executables: [caddy]
    images: [caddy]
    paths:
      - {settings: [config, c], role: config, format: byExtension, when: {"@1": run}, unless: {resume: "*", r: "*", adapter: "*", a: "*"}, certain: true}
      - {settings: [config, c], when: {adapter: "*", a: "*"}, unless: {resume: "*", r: "*"}}
    background: {when: {"@1": start}, fix: write run in place of start.}
  - name: envoy
    executables: [envoy]
    images: [envoy, "envoy-*"]
    helper: true
    syntax: {attachedValues: true}
    paths: [{settings: [c, config-path], role: config, format: byExtension}]
  - {name: traefik, executables: [traefik], images: [traefik], paths: [{settings: ["certificates*.acme.storage", "providers.file.*"], role: optional}]}
  - {name: httpd launcher, executables: [httpd-foreground], images: [httpd], relativeTo: unknown, paths: [{settings: [f], role: config}]}
  - name: httpd
    executables: [httpd, apache2]
    syntax: {valueFlags: [f, d, D, C, c, e, E, k], attachedValues: true, repeats: true}
    otherModes: [t, T, v, V, l, L, M, S, C, c, k]
    directory: [d, ServerRoot]
    relativeTo: unknown
    paths:
      - {settings: [f], role: config, format: lines, default: /usr/local/apache2/conf/httpd.conf, ifInImage: true}
      # Each is followed, but a block around it may be off, so its file is not demanded.
      - {settings: [Include, IncludeOptional], role: include, unless: {Include: "*", IncludeOptional: "*"}}
      - {settings: [SSLCertificateFile], when: {SSLEngine: "on"}}
      - {settings: [SSLCertificateKeyFile], when: {SSLEngine: "on"}}
      - {settings: [PidFile], role: output, unless: {-c: "*"}}
      - {settings: [DefaultRuntimeDir], role: data, default: /usr/local/apache2/logs, ifInImage: true, unless: {PidFile: "*", -c: "*"}}
    listens: [{settings: [Listen]}]
    background: {unless: {D: "*", X: "*"}, fix: add the argument -DFOREGROUND.}
    userSettings: [User]
  - name: lighttpd
    executables: [lighttpd]
    syntax: {valueFlags: [f, m, i], attachedValues: true}
    otherModes: [t, p, v, V, h, "1"]
    paths:
      - {settings: [f], role: config, format: lines}
      - {settings: [include, include_shell], role: include, absoluteOnly: true}
      - {settings: [ssl.pemfile], absoluteOnly: true}
      - {settings: [server.errorlog], role: output, absoluteOnly: true}
      - {settings: [server.pid-file], role: output, absoluteOnly: true}
    listens: [{settings: [server.port], default: "80", hosts: [server.bind], unless: {"*SERVER*": "*"}}]
    background: {unless: {-D: "*"}, fix: add the argument -D.}
    userSettings: [server.username]
  - name: tinyproxy
    executables: [tinyproxy]
    syntax: {valueFlags: [c], attachedValues: true}
    otherModes: [h, v]
    paths:
      - {settings: [c], role: config, format: lines, default: /etc/tinyproxy/tinyproxy.conf, ifInImage: true}
      - {settings: [Filter], absoluteOnly: true}
      - {settings: [PidFile], role: output, absoluteOnly: true}
    listens: [{settings: [Port], hosts: [Listen]}]
    background: {unless: {-d: "*"}, fix: add the argument -d.}
    userSettings: [User]
  - name: squid
    executables: [squid]
    syntax: {valueFlags: [f, d, a, k, l, n, u], attachedValues: true, repeats: true}
    otherModes: [k, z, v, h, a]
    paths:
      - {settings: [f], role: config, format: lines, default: /etc/squid/squid.conf, ifInImage: true}
      - {settings: [include], role: include, absoluteOnly: true}
      - {settings: [pid_filename], role: output, default: /var/run/squid.pid, absoluteOnly: true}
    listens: [{settings: [http_port, https_port]}]
    background: {unless: {-N: "*", --foreground: "*"}, fix: add the argument -N.}
    userSettings: [cache_effective_user]
  - name: varnish
    executables: [varnishd]
    images: [varnish]
    syntax: {valueFlags: [a, b, f, h, i, I, j, l, M, n, P, p, r, S, s, T, t, W, x], attachedValues: true}
    otherModes: [C, V, x]
    relativeTo: unknown
    paths:
      - {settings: [f], role: config, format: lines}
      - {settings: [include], role: include, absoluteOnly: true}
      - {settings: [n, $VARNISH_DEFAULT_N], role: data, default: /var/lib/varnish, ifInImage: true, absoluteOnly: true}
    background: {unless: {F: "*", d: "*"}, fix: add the argument -F.}
  - name: unbound
    executables: [unbound]
    syntax: {valueFlags: [c], attachedValues: true}
    otherModes: [h, V]
    relativeTo: unknown
    paths:
      - {settings: [c], role: config, format: lines, default: /etc/unbound/unbound.conf, ifInImage: true}
      - {settings: ["include:", "include-toplevel:"], role: include, absoluteOnly: true}
    background: {unless: {d: "*", "do-daemonize:": "no"}, fix: add the argument -d.}
    userSettings: ["username:"]
  - name: dnsmasq
    executables: [dnsmasq]
    syntax: {valueFlags: [C, conf-file, p, port, a, i, u, g, S, A, r, H, x, c], attachedValues: true}
    otherModes: [test, v]
    paths:
      - {settings: [C, conf-file], role: config, format: lines, default: /etc/dnsmasq.conf, ifInImage: true, absoluteOnly: true}
      - {settings: [conf-dir], role: include, absoluteOnly: true}
      - {settings: [addn-hosts, H, resolv-file, r, servers-file], role: optional}
    background: {unless: {k: "*", d: "*", keep-in-foreground: "*", no-daemon: "*"}, fix: add the argument -k.}
    userSettings: [u, user]
  - name: sshd
    executables: [sshd]
    syntax: {valueFlags: [C, c, E, f, g, h, o, p, u], attachedValues: true}
    otherModes: [t, T, G, V, i]
    paths: [{settings: [f], role: config}, {settings: [h, c], role: wanted}]
    protocol: {name: SSH}
    background: {unless: {-D: "*", -d: "*"}, fix: add the argument -D.}
  - name: rsync
    executables: [rsync]
    syntax: {valueFlags: [config, port, address, e]}
    paths:
      - {settings: [config], role: config, format: lines, default: /etc/rsyncd.conf, ifInImage: true, when: &rsync-daemon {daemon: "*"}}
      - {settings: ["*"], role: optional}
    listens: [{settings: [port], default: "873", hosts: [address], when: *rsync-daemon}]
    background: {when: *rsync-daemon, unless: {--no-detach: "*"}, fix: add the argument --no-detach.}
  - name: bind
    executables: [named]
    syntax: {valueFlags: [c, d, D, E, L, m, M, n, p, S, t, u, U, X], attachedValues: true}
    otherModes: [v, V, C]
    paths: [{settings: [c], unless: {t: "*"}}]
    background: {unless: {f: "*", g: "*"}, fix: add the argument -g.}
    userSettings: [u]
  - name: supervisor
    executables: [supervisord]
    syntax: {valueFlags: [c, configuration, u, user, d, l, j, e, loglevel, logfile, pidfile], attachedValues: true}
    otherModes: [h, v]
    paths:
      # With no flag it searches several places, so its settings are then unknown.
      - {settings: [c, configuration], role: config, format: lines, default: supervisord.conf, ifInImage: true}
      - {settings: [files], role: include, absoluteOnly: true}
    background: {unless: {n: "*", nodaemon: "*"}, fix: add the argument -n.}
  - name: cron
    executables: [cron, crond]
    syntax: {valueFlags: [l, L, d, c, m, x], attachedValues: true}
    otherModes: [V, h, d]
    background: {unless: {f: "*", n: "*"}, fix: add the argument -f.}
  - {name: postfix, executables: [postfix], syntax: {valueFlags: [c]}, background: {when: {"@1": start}, fix: write start-fg in place of start.}}
  - name: apachectl
    executables: [apachectl, apache2ctl]
    syntax: {valueFlags: [D, f, k], attachedValues: true}
    background: {when: {"@1": start, k: start}, unless: {D: "*"}, fix: write -DFOREGROUND in place of start.}
  - name: init scripts
    executables: [service, rc-service]
    background: {when: {"@2": "*start"}, fix: "run the server's own program, in the foreground."}
  - {name: s6, executables: [s6-svscan, s6-linux-init, s6-overlay-suexec], paths: [{settings: ["*"], role: optional}]}
  - {name: pg_ctl, executables: [pg_ctl], syntax: {valueFlags: [D, l, o, t, m]}, background: {when: {"@1": start}, fix: run postgres itself.}}
  - {name: coredns, executables: [coredns], images: [coredns], paths: [{settings: [conf], role: config}]}
  - {name: haproxy ingress controller, images: [kubernetes-ingress], otherPorts: [1042]}
  - {name: cloud proxies, helper: true, executables: [cloud-sql-proxy], images: ["cloud-sql-proxy*", "cloudsql-proxy*", "gce-proxy*", "alloydb-auth-proxy*", "proxyv2*"]}

  # Databases, caches and brokers
  - name: redis
    executables: [redis-server, valkey-server]
    images: ["redis", "valkey", "redis-stack*"]
    syntax: {lists: true, attachedValues: true}
    otherModes: [sentinel, v, test-memory, check-system]
    directory: [dir]
    paths:
      - {settings: ["@1"], role: config, format: lines, absoluteOnly: true, certain: true}
      - {settings: [include], role: include, absoluteOnly: true}
      - {settings: [aclfile], certain: true}
      - {settings: [tls-cert-file], when: &redis-tls {tls-port: "*"}, unless: &redis-no-tls {tls-port: "0"}, certain: true}
      - {settings: [tls-key-file], when: *redis-tls, unless: *redis-no-tls}
      - {settings: ["tls-ca-*", "tls-client-*", tls-dh-params-file], when: *redis-tls, unless: *redis-no-tls}
      - {settings: [cluster-config-file, pidfile, dbfilename], role: optional}
      - {settings: [logfile], role: output}
      - {settings: [dir], role: data, default: ., when: {appendonly: "yes", cluster-enabled: "yes"}}
    listens:
      - {settings: [port], default: "6379", hosts: [bind]}
      - {settings: [tls-port], hosts: [bind]}
    protocol: {name: Redis}
    background: {when: {daemonize: "yes"}, unless: {supervised: "*"}, fix: set daemonize to no., certain: true}
  - name: postgres
    executables: [postgres, postmaster]
    images: [postgres, postgis, "timescaledb*"]
    syntax: {assignments: [c], attachedValues: true}
    otherModes: [V, C, single, describe-config]
    relativeTo: unknown
    refusesRoot: true
    needsEmptyData: true
    protocol: {name: PostgreSQL}
    paths:
      - {settings: [ssl_cert_file], when: &postgres-ssl {ssl: "on", l: "*"}}
      - {settings: ["ssl_*_file"], when: *postgres-ssl}
      - {settings: [config_file], role: config}
      - {settings: [krb_server_keyfile, external_pid_file, promote_trigger_file], role: optional}
      - {settings: [D, $PGDATA], role: data}
      - {settings: [k, unix_socket_directories], role: data, default: /var/run/postgresql, ifInImage: true}
  - name: mysql
    executables: [mysqld, mariadbd]
    images: [mysql, mariadb, "percona*"]
    protocol: {name: MySQL}
    relativeTo: unknown
    paths:
      - {settings: ["ssl-*", "*-key-path"], role: optional}
      - {settings: [defaults-file], role: config, default: /etc/mysql/my.cnf, ifInImage: true, unless: {no-defaults: "*"}}
      - {settings: [datadir], role: data}
  - name: mongod
    executables: [mongod]
    images: [mongo, mongodb]
    paths:
      - {settings: [config, f], role: config, format: yaml}
      - {settings: [dbpath, storage.dbPath], role: data, default: /data/db, ifInImage: true}
    background: {when: {fork: "*", processManagement.fork: "true"}, fix: drop fork.}
  - name: etcd
    executables: [etcd]
    images: [etcd]
    otherModes: [config-file, proxy]
    paths:
      - {settings: [cert-file, $ETCD_CERT_FILE], when: &etcd-tls {listen-client-urls: "*https:*", $ETCD_LISTEN_CLIENT_URLS: "*https:*"}, unless: &etcd-file {config-file: "*", $ETCD_CONFIG_FILE: "*"}}
      - {settings: [key-file, $ETCD_KEY_FILE], when: *etcd-tls, unless: *etcd-file}
      - {settings: [trusted-ca-file, $ETCD_TRUSTED_CA_FILE], when: *etcd-tls, unless: *etcd-file}
      - {settings: ["client-*-file"], when: *etcd-tls, unless: *etcd-file}
      - {settings: ["peer-*-file"], when: {listen-peer-urls: "*https:*", $ETCD_LISTEN_PEER_URLS: "*https:*"}, unless: *etcd-file}
      - {settings: [data-dir, $ETCD_DATA_DIR], role: data, default: default.etcd, unless: *etcd-file}
    listens:
      - {settings: [listen-client-urls, $ETCD_LISTEN_CLIENT_URLS], default: "http://localhost:2379"}
      - {settings: [listen-peer-urls, $ETCD_LISTEN_PEER_URLS], default: "http://localhost:2380"}
      - {settings: [listen-metrics-urls, $ETCD_LISTEN_METRICS_URLS]}
      - {settings: [listen-client-http-urls, $ETCD_LISTEN_CLIENT_HTTP_URLS]}
  - name: memcached
    executables: [memcached]
    images: [memcached]
    syntax:
      valueFlags: [p, U, s, a, l, u, m, c, P, f, n, t, R, b, B, I, o, D, e, Y, X, x, N, port, listen, user, memory-limit, conn-limit, threads, extended]
      attachedValues: true
    otherModes: [h, V, i, s, unix-socket]
    paths:
      - {settings: [P, pidfile, e, memory-file], role: optional}
      - {settings: [o, extended], role: other, list: true, when: {Z: "*", enable-ssl: "*"}}
    refusesRoot: true
    userSettings: [u, user]
    listens: [{settings: [p, port], default: "11211", hosts: [l, listen], unless: {l: "*:*", listen: "*:*"}}]
    protocol: {name: memcached}
    background: {when: {d: "*", daemon: "*"}, fix: drop -d.}
  - name: mosquitto
    executables: [mosquitto]
    images: ["*mosquitto"]
    otherModes: [h]
    syntax: {repeats: true}
    paths:
      - {settings: [c, config-file], role: config, format: lines, certain: true}
      - {settings: [include_dir], role: include}
      - {settings: [password_file], certain: true}
      - {settings: [acl_file, cafile, certfile, keyfile]}
    listens: [{settings: [listener, port, p], default: "127.0.0.1:1883"}]
    background: {when: {d: "*", daemon: "*"}, fix: drop -d.}
  - name: pgbouncer
    executables: [pgbouncer]
    images: ["pgbouncer*"]
    helper: true
    syntax: {valueFlags: [u], attachedValues: true}
    otherModes: [V, h]
    paths:
      - {settings: ["@1"], role: config, format: lines}
      - {settings: ["%include"], role: include, absoluteOnly: true}
      - {settings: [auth_file], role: wanted, absoluteOnly: true}
      - {settings: [logfile], role: output, absoluteOnly: true}
      - {settings: [pidfile], role: output, absoluteOnly: true}
    listens: [{settings: [listen_port], default: "6432", hosts: [listen_addr]}]
    protocol: {name: PostgreSQL}
    background: {when: {d: "*"}, fix: drop -d.}
    refusesRoot: true
    userSettings: [u, user]
  - {name: nats, executables: [nats-server], images: [nats], paths: [{settings: [c, config], role: config}, {settings: [sd, store_dir], role: data}]}
  - {name: minio, executables: [minio], images: [minio], paths: [{settings: [certs-dir, S, config-dir, C, $MINIO_CONFIG_ENV_FILE, "$MINIO_*_FILE"], role: optional}]}
  - {name: cockroach, executables: [cockroach], images: [cockroach], paths: [{settings: [certs-dir], unless: {insecure: "*"}}]}
  - {name: consul, executables: [consul], images: [consul], paths: [{settings: [data-dir], role: data}]}
  - {name: vault, executables: [vault, bao], images: [vault, openbao], paths: [{settings: [config], role: config}]}

  # Monitoring and logging
  - name: prometheus
    executables: [prometheus]
    images: [prometheus]
    locksData: {unless: {storage.tsdb.no-lockfile: "*"}}
    syntax: {repeats: true}
    otherModes: [h]
    paths:
      - {settings: [config.file], role: config, format: yaml, default: prometheus.yml, ifInImage: true, certain: true}
      - {settings: ["remote_*.tls_config.ca_file"], absoluteOnly: true}
      - {settings: ["web.console.*", web.user-assets], role: optional}
      - {settings: [storage.tsdb.path], role: data, unless: {agent: "*", enable-feature: "*agent*"}}
    listens: [{settings: [web.listen-address], default: ":9090", plainUnless: {web.config.file: "*", web.config: "*"}}]
  - name: alertmanager
    executables: [alertmanager, prometheus-alertmanager]
    images: [alertmanager]
    syntax: {repeats: true}
    paths:
      - {settings: [config.file], role: config, format: yaml, certain: true}
      - {settings: [storage.path], role: optional}
    listens: [{settings: [web.listen-address], default: ":9093", plainUnless: {web.config.file: "*", web.config: "*"}}, {settings: [cluster.listen-address], default: ":9094"}]
  - name: node exporter
    executables: [node_exporter, prometheus-node-exporter]
    images: [node-exporter]
    syntax: {repeats: true}
    paths: [{settings: [collector.textfile.directory, "path.*"], role: optional}]
    listens: [{settings: [web.listen-address], default: ":9100", plainUnless: {web.config.file: "*", web.config: "*"}}]
  - name: blackbox exporter
    executables: [blackbox_exporter, prometheus-blackbox-exporter]
    images: [blackbox-exporter]
    syntax: {repeats: true}
    paths: [{settings: [config.file], role: config, format: yaml}]
    listens: [{settings: [web.listen-address], default: ":9115", plainUnless: {web.config.file: "*", web.config: "*"}}]
  - name: pushgateway
    executables: [pushgateway, prometheus-pushgateway]
    images: [pushgateway]
    syntax: {repeats: true}
    paths: [{settings: [persistence.file], role: optional}]
    listens: [{settings: [web.listen-address], default: ":9091", plainUnless: {web.config.file: "*", web.config: "*"}}]
  - name: postgres exporter
    executables: [postgres_exporter, prometheus-postgres-exporter]
    images: ["postgres*-exporter", postgres_exporter]
    paths: [{settings: [config.file], role: optional}]
  - name: mysqld exporter
    executables: [mysqld_exporter, prometheus-mysqld-exporter]
    images: [mysqld-exporter]
    paths: [{settings: [config.my-cnf], role: wanted, unless: {$DATA_SOURCE_NAME: "*", mysqld.username: "*"}}]
  - {name: grafana, executables: [grafana, grafana-server], images: [grafana], paths: [{settings: ["$GF_PATHS_PROVISIONING", "$GF_PATHS_PLUGINS", "$GF_PATHS_LOGS"], role: optional}]}
  - {name: thanos, executables: [thanos], images: [thanos], paths: [{settings: [rule-file], role: wanted}, {settings: ["reloader.*", store.sd-files], role: optional}]}
  - {name: node problem detector, executables: [node-problem-detector], images: [node-problem-detector], paths: [{settings: ["config.*", "*-monitors"], role: optional}]}
  - {name: fluent bit, executables: [fluent-bit], images: ["fluent-bit*"], helper: true, directory: [workdir, w], paths: [{settings: [c, config], role: config}]}
  - {name: log shippers, executables: [fluentd, promtail, otelcol, otelcol-contrib], images: ["fluentd*", "promtail*", "opentelemetry-collector*"], helper: true}
  - {name: beats, executables: [filebeat, metricbeat], images: ["filebeat*", "metricbeat*"], helper: true, relativeTo: unknown}
  - {name: telegraf, executables: [telegraf], images: [telegraf], helper: true, paths: [{settings: [config-directory], role: optional}]}

  # Interpreters and application servers
  - name: java
    executables: [java]
    syntax:
      valueFlags: [jar, cp, classpath, class-path, p, module-path, m, module, add-opens, add-exports, add-modules, add-reads, patch-module]
      last: [jar, m, module, "@1"]
      variables: [JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS, _JAVA_OPTIONS]
      repeats: true
    paths:
      - {settings: [jar], role: source, certain: true}
      - {settings: [javaagent], role: source, certain: true}
      - {settings: [agentpath], role: source}
      - {settings: [cp, classpath, class-path, XX], role: optional}
  - name: python
    executables: [python, pypy]
    interpreter: true
    syntax: {valueFlags: [c, m, W, X], attachedValues: true, last: [c, m, "@1"]}
    paths:
      - {settings: ["@1"], role: source, when: {"@1": "*.py"}, certain: true}
      - {settings: [m], role: pythonModule, certain: true}
  - name: gunicorn
    executables: [gunicorn, gunicorn3]
    code: [gunicorn]
    syntax: {attachedValues: true, repeats: true, variables: [GUNICORN_CMD_ARGS]}
    otherModes: [check-config, print-config, v, h]
    directory: [chdir]
    paths:
      - {settings: [c, config], role: config, default: gunicorn.conf.py, ifInImage: true, beforeDirectory: true}
      - {settings: ["@1"], role: pythonModule, unless: {pythonpath: "*"}}
      - {settings: [worker-tmp-dir, $TMPDIR], role: data, default: /tmp}
    listens: [{settings: [b, bind, $PORT], default: "127.0.0.1:8000", certain: true}]
    background: {when: {D: "*", daemon: "*"}, fix: drop --daemon.}
  - name: uvicorn
    executables: [uvicorn]
    code: [uvicorn]
    directory: [app-dir]
    otherModes: [uds, fd]
    paths: [{settings: ["@1"], role: pythonModule}]
    listens: [{settings: [port, $UVICORN_PORT], default: "8000", hosts: [host, $UVICORN_HOST], defaultHost: 127.0.0.1}]
  - name: node
    executables: [node, nodejs]
    interpreter: true
    syntax:
      valueFlags: [r, require, import, loader, experimental-loader, e, eval, p, print, pe, C, conditions, env-file, title, run, watch-path]
      switches: [enable-source-maps, inspect, inspect-brk, expose-gc, no-warnings, no-deprecation, trace-warnings, trace-deprecation,
                 experimental-modules, experimental-vm-modules, experimental-strip-types, preserve-symlinks, use-openssl-ca, watch]
      last: [e, eval, p, print, pe, run, "@1"]
      variables: [NODE_OPTIONS]
      repeats: true
    paths:
      - {settings: ["@1"], role: nodeScript, unless: {"@1": inspect, test: "*"}, certain: true}
      - {settings: [r, require, import], role: nodeScript, absoluteOnly: true}
  - name: ruby
    executables: [ruby]
    interpreter: true
    syntax: {valueFlags: [e, r, I, C, E], attachedValues: true, last: [e, S, "@1"], variables: [RUBYOPT], repeats: true}
    directory: [C]
    paths: [{settings: ["@1"], role: source}, {settings: [r], role: source, when: {r: "/*.rb"}, absoluteOnly: true}]
  - name: perl
    executables: [perl]
    interpreter: true
    syntax: {valueFlags: [e, E, I], last: [e, E, pe, ne, le, we, lne, S, "@1"]}
    paths: [{settings: ["@1"], role: source, absoluteOnly: true}]
  - name: php
    executables: [php]
    interpreter: true
    syntax: {valueFlags: [r, d, c, f, S, t], last: [r, f, "@1"]}
    paths: [{settings: ["@1", f], role: source}, {settings: [c], role: optional}]
    listens: [{settings: [S]}]
  - name: php-fpm
    executables: [php-fpm]
    syntax: {attachedValues: true}
    relativeTo: unknown
    paths: [{settings: [c], role: optional}]
    protocol: {name: FastCGI}
    background: {when: {D: "*", daemonize: "*"}, fix: write -F in its place.}
  - name: uwsgi
    executables: [uwsgi]
    otherModes: [emperor, show-config]
    syntax: {repeats: true}
    relativeTo: unknown
    paths:
      - {settings: [ini, "@1", $UWSGI_INI], role: config, format: lines}
      - {settings: [yaml, json, xml, x, y, j], role: config}
    protocol:
      name: uwsgi
      when: {socket: "*:*", s: "*:*", uwsgi-socket: "*:*"}
      unless: {"http*": "*", protocol: "*", stats-http: "*", $UWSGI_HTTP: "*", $UWSGI_HTTP_SOCKET: "*", $UWSGI_PROTOCOL: "*"}
    background: {when: {daemonize: "*", daemonize2: "*", d: "*"}, fix: drop daemonize.}
    userSettings: [uid]
  - {name: dotnet, executables: [dotnet], syntax: {last: ["@1"]}, paths: [{settings: ["@1"], role: source, when: {"@1": "*.dll"}}]}
