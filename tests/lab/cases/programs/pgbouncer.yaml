# The entrypoint writes the configuration from the variables.
- name: pgbouncer-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/pgbouncer:1'
    env: [{name: DB_HOST, value: 127.0.0.1}, {name: POOL_MODE, value: transaction}]
    readinessProbe: {tcpSocket: {port: 5432}}

# The Secret is mode 0640 and owned by root:root, and the image's user is postgres.
- name: pgbouncer-ini-unreadable
  truth: fails
  verdict: flag
  rule: no-permission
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
    image: 'public.test/real/pgbouncer:1'
    readinessProbe: {tcpSocket: {port: 5432}}
    volumeMounts: [{name: private, mountPath: /etc/pgbouncer}]
  pod: {volumes: [{name: private, secret: {secretName: private, defaultMode: 416}}]}

# The entrypoint writes to /etc/pgbouncer, which belongs to user 70, as user 1001.
- name: pgbouncer-foreign-uid
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/pgbouncer:1'
    env: [{name: DB_HOST, value: 127.0.0.1}]
    readinessProbe: {tcpSocket: {port: 5432}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}}

# PgBouncer refuses to run as root.
- name: pgbouncer-as-root
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/pgbouncer:1'
    env: [{name: DB_HOST, value: 127.0.0.1}]
    readinessProbe: {tcpSocket: {port: 5432}}
  pod: {securityContext: {runAsUser: 0}}

# POOL_MODE must be session, transaction or statement.
- name: pgbouncer-pool-mode-misspelt
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/pgbouncer:1'
    env: [{name: DB_HOST, value: 127.0.0.1}, {name: POOL_MODE, value: transactional}]
    readinessProbe: {tcpSocket: {port: 5432}}

# The entrypoint requires DB_HOST; POSTGRESQL_HOST is another image's name for it.
- name: pgbouncer-host-variable-misnamed
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/pgbouncer:1'
    env: [{name: POSTGRESQL_HOST, value: 127.0.0.1}]
    readinessProbe: {tcpSocket: {port: 5432}}

# PgBouncer reads a finished file from a Secret, so the entrypoint needs no DB_HOST and writes nothing.
- name: pgbouncer-finished-ini
  truth: runs
  verdict: allow
  needs: image
  given:
    - secret: pgbouncer
      data:
        userlist.txt: "\"shop\" \"example\"\n"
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
    image: 'public.test/real/pgbouncer:1'
    ports: [{name: sql, containerPort: 6432}]
    readinessProbe: {tcpSocket: {port: sql}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/pgbouncer, readOnly: true}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 70, runAsGroup: 70, fsGroup: 70}
    volumes: [{name: config, secret: {secretName: pgbouncer, defaultMode: 288}}]

# PgBouncer takes its settings from envFrom with prefixes and writes its file to an emptyDir.
- name: pgbouncer-prefixed-envfrom
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: database, data: {HOST: 127.0.0.1, PORT: '5432'}}
    - {configmap: listener, data: {ADDR: '*', PORT: '6543'}}
    - {apiVersion: v1, kind: Service, metadata: {name: db}, spec: {selector: {app: app}, ports: [{port: 6543}]}}
  container:
    image: 'public.test/real/pgbouncer:1'
    envFrom: [{prefix: DB_, configMapRef: {name: database}}, {prefix: LISTEN_, configMapRef: {name: listener}}]
    readinessProbe: {tcpSocket: {port: 6543}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/pgbouncer}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 2000, runAsGroup: 2000, fsGroup: 2000}
    volumes: [{name: config, emptyDir: {}}]
