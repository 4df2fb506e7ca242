# The server runs as its own user on a read-only root, with a volume wherever it writes.
- name: mariadb-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}]
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
    args: [--max-allowed-packet=67108864]
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /var/lib/mysql}, {name: run, mountPath: /run/mysqld}, {name: tmp, mountPath: /tmp}]
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    volumes: [{name: data, emptyDir: {}}, {name: run, emptyDir: {}}, {name: tmp, emptyDir: {}}]

# The data and /tmp have volumes, but the socket's directory is on the read-only root.
- name: mariadb-socket-read-only
  truth: fails
  verdict: miss
  needs: image
  given: [{secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}]
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: data, mountPath: /var/lib/mysql}, {name: tmp, mountPath: /tmp}]
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    volumes: [{name: data, emptyDir: {}}, {name: tmp, emptyDir: {}}]

# The entrypoint may change user, but first gives a new volume to mysql, which takes CHOWN.
- name: mariadb-chown-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}]
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [SETUID, SETGID]}}
    volumeMounts: [{name: data, mountPath: /var/lib/mysql}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The password has another name than the one that the entrypoint demands.
- name: mariadb-password-misnamed
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given: [{secret: db, data: {mariadb-root-password: only-for-the-lab}}]
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}

# The configuration turns TLS on, and no volume brings the certificate.
- name: mariadb-certificate-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - {secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}
    - configmap: config
      data:
        tls.cnf: |
          [mariadbd]
          ssl_cert = /etc/mysql/tls/tls.crt
          ssl_key = /etc/mysql/tls/tls.key
          require_secure_transport = ON
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/mysql/conf.d}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The password was encoded as UTF-16, so every second byte is NUL.
- name: mariadb-password-utf16
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {MARIADB_ROOT_PASSWORD: bABhAGIALQBvAG4AbAB5AA==}}]
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}

# This sysctl belongs to the node, and no Pod may set it.
- name: mariadb-node-sysctl
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  given: [{secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}]
  kind: StatefulSet
  spec: {serviceName: db}
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
  pod: {securityContext: {sysctls: [{name: fs.aio-max-nr, value: '1048576'}]}}

# The claim's class is from another cloud.
- name: mariadb-class-absent
  truth: fails
  verdict: flag
  rule: missing-object
  needs: image
  given: [{secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}]
  kind: StatefulSet
  spec:
    serviceName: db
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: premium-rwo, resources: {requests: {storage: 1Gi}}}
  container:
    image: 'public.test/real/mariadb:1'
    envFrom: [{secretRef: {name: db}}]
    readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/mysql}]
