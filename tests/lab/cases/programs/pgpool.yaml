# The entrypoint copies the file from /config and adds its own settings.
- name: pgpool-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          listen_addresses = '*'
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container:
    image: 'public.test/real/pgpool:1'
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {tcpSocket: {port: pgpool}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: pgpool}}]}

# The entrypoint writes into a directory of user 70.
- name: pgpool-other-user-cannot-write-config
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          listen_addresses = '*'
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container:
    image: 'public.test/real/pgpool:1'
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {tcpSocket: {port: pgpool}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {securityContext: {runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}, volumes: [{name: config, configMap: {name: pgpool}}]}

# The ConfigMap is mounted where pgpool reads it, which is also where the entrypoint writes.
- name: pgpool-configmap-where-entrypoint-writes
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          listen_addresses = '*'
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container:
    image: 'public.test/real/pgpool:1'
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {tcpSocket: {port: pgpool}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /opt/pgpool-II/etc}]
  pod: {volumes: [{name: config, configMap: {name: pgpool}}]}

# The file sets no listen_addresses, and the default is localhost.
- name: pgpool-listens-on-default-localhost
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container:
    image: 'public.test/real/pgpool:1'
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {tcpSocket: {port: pgpool}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: pgpool}}]}

# The probe comes from a PostgreSQL chart, and this image has no client programs.
- name: pgpool-probe-calls-absent-client
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          listen_addresses = '*'
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container:
    image: 'public.test/real/pgpool:1'
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {exec: {command: [bash, -ec, pg_isready -h 127.0.0.1 -p 9999]}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: pgpool}}]}

# Each replica wants a node to itself, and there is one node.
- name: pgpool-more-replicas-than-nodes
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          listen_addresses = '*'
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  spec: {replicas: 2}
  container:
    image: 'public.test/real/pgpool:1'
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {tcpSocket: {port: pgpool}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}
    volumes: [{name: config, configMap: {name: pgpool}}]
