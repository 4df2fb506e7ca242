# The root is read-only, and the data is on a volume.
- name: influxdb-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/influxdb:1'
    env: [{name: INFLUXDB_DATA_MAX_SERIES_PER_DATABASE, value: '2000000'}]
    readinessProbe: {httpGet: {path: /ping, port: 8086}}
    securityContext: {readOnlyRootFilesystem: true, runAsUser: 1500, runAsGroup: 1500}
    volumeMounts: [{name: data, mountPath: /var/lib/influxdb}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The root is read-only, and nothing is mounted for the data.
- name: influxdb-read-only-root
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/influxdb:1'
    readinessProbe: {httpGet: {path: /ping, port: 8086}}
    securityContext: {readOnlyRootFilesystem: true, runAsUser: 1500, runAsGroup: 1500}

# The data directory belongs to another user.
- name: influxdb-other-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/real/influxdb:1', readinessProbe: {httpGet: {path: /ping, port: 8086}}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}}

# The entrypoint starts as root, and may neither chown nor step down.
- name: influxdb-chown-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/influxdb:1'
    readinessProbe: {httpGet: {path: /ping, port: 8086}}
    securityContext: {capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /var/lib/influxdb}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# dash has no `source`.
- name: influxdb-source-in-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{secret: settings, data: {env: "export INFLUXDB_HTTP_LOG_ENABLED=false\n"}}]
  container:
    image: 'public.test/real/influxdb:1'
    command: [/bin/sh, -c, source /etc/settings/env && exec docker-entrypoint.sh influxd]
    volumeMounts: [{name: settings, mountPath: /etc/settings}]
  pod: {volumes: [{name: settings, secret: {secretName: settings}}]}

# A template left a TOML string without quotes.
- name: influxdb-toml-unquoted
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - configmap: config
      data:
        influxdb.toml: |
          [meta]
          dir = "/var/lib/influxdb/meta"
          [data]
          dir = "/var/lib/influxdb/data"
          wal-dir = "/var/lib/influxdb/wal"
          index-version = tsi1
  container:
    image: 'public.test/real/influxdb:1'
    args: [-config, /config/influxdb.toml]
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# A template wrote a large number with an exponent.
- name: influxdb-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container: {image: 'public.test/real/influxdb:1', env: [{name: INFLUXDB_DATA_MAX_SERIES_PER_DATABASE, value: 2e+06}]}

# The program listens on loopback, and the kubelet probes the Pod's address.
- name: influxdb-probe-loopback
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/influxdb:1'
    env: [{name: INFLUXDB_HTTP_BIND_ADDRESS, value: '127.0.0.1:8086'}]
    readinessProbe: {httpGet: {path: /ping, port: 8086}}

# The claim of the StatefulSet names a class that the cluster lacks.
- name: influxdb-storage-class-absent
  truth: fails
  verdict: flag
  rule: missing-object
  needs: image
  kind: StatefulSet
  spec:
    serviceName: app
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: gp3, resources: {requests: {storage: 8Gi}}}
  container: {image: 'public.test/real/influxdb:1', volumeMounts: [{name: data, mountPath: /var/lib/influxdb}]}

# Variables move all three InfluxDB folders and its HTTP port; the backup port stays on loopback.
- name: influxdb-folders-by-variable
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{apiVersion: v1, kind: Service, metadata: {name: influxdb}, spec: {selector: {app: app}, ports: [{port: 8087}]}}]
  container:
    image: 'public.test/real/influxdb:1'
    env:
      - {name: DATA_ROOT, value: /data}
      - {name: INFLUXDB_META_DIR, value: $(DATA_ROOT)/meta}
      - {name: INFLUXDB_DATA_DIR, value: $(DATA_ROOT)/data}
      - {name: INFLUXDB_DATA_WAL_DIR, value: $(DATA_ROOT)/wal}
      - {name: INFLUXDB_HTTP_BIND_ADDRESS, value: ':8087'}
      - {name: INFLUXDB_BIND_ADDRESS, value: '127.0.0.1:8088'}
      - {name: INFLUXDB_HTTP_HTTPS_ENABLED, value: 'false'}
      - {name: INFLUXDB_HTTP_HTTPS_CERTIFICATE, value: /etc/ssl/influxdb.pem}
    readinessProbe: {httpGet: {path: /ping, port: 8087}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /data}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: data, emptyDir: {}}]
