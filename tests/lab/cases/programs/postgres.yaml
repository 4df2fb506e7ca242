# The entrypoint makes PGDATA and the database in it.
- name: postgres-chart
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{secret: postgres, data: {password: example}}]
  container:
    image: 'public.test/real/postgres:1'
    args: [-c, max_connections=50, -c, shared_buffers=32MB]
    env:
      - {name: POSTGRES_PASSWORD, valueFrom: {secretKeyRef: {name: postgres, key: password}}}
      - {name: PGDATA, value: /var/lib/postgresql/data/pgdata}
    ports: [{name: postgresql, containerPort: 5432}]
    readinessProbe: {exec: {command: [pg_isready, -U, postgres, -h, 127.0.0.1]}, timeoutSeconds: 5}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# ssl is off unless it is turned on.
- name: postgres-certificate-while-ssl-is-off
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/postgres:1'
    args: [-c, ssl_cert_file=/etc/postgresql/tls/tls.crt, -c, ssl_key_file=/etc/postgresql/tls/tls.key]
    env: [{name: POSTGRES_PASSWORD, value: example}]
    readinessProbe: {tcpSocket: {port: 5432}}

# The data is on a volume, but the socket's lock file is not.
- name: postgres-read-only-without-socket-directory
  truth: fails
  verdict: flag
  rule: read-only-write
  names: run/postgresql
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/postgres:1'
    env: [{name: POSTGRES_PASSWORD, value: example}]
    readinessProbe: {tcpSocket: {port: 5432}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: data, mountPath: /var/lib/postgresql/data}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The entrypoint makes no database without POSTGRES_PASSWORD.
- name: postgres-without-password
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container: {image: 'public.test/real/postgres:1', readinessProbe: {tcpSocket: {port: 5432}}}

# With no socket directory and its data in a subPath, postgres writes nothing on the root; the include is optional.
- name: postgres-without-socket-on-read-only-root
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/postgres:1'
    command:
      - bash
      - -ec
      - |
        initdb --no-sync -A trust -U app >/dev/null
        printf '%s\n' "include_if_exists '/etc/postgresql/extra.conf'" "port 5544" >>"$PGDATA"/postgresql.conf
        exec postgres -k '' -i --config-file="$PGDATA/postgresql.conf"
    env: [{name: PGDATA, value: /db/15/main}]
    securityContext: {runAsUser: 999, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: db, mountPath: /db, subPath: never/made}]
    readinessProbe: {tcpSocket: {port: 5544}}
  pod: {volumes: [{name: db, emptyDir: {}}]}
