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
    image: 'public.test/real/squid:1'
    command: [squid, --foreground, -d, '1', -f, /config/squid.conf]
    readinessProbe: {tcpSocket: {port: 8080}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 13, runAsGroup: 13, fsGroup: 13}
    volumes: [{name: config, configMap: {name: squid}}]

# A ConfigMap adds rules to the image's configuration.
- name: squid-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: squid, data: {rules.conf: "max_filedescriptors 1024\nacl pods src 10.244.0.0/16\nhttp_access allow pods\n"}}
  container:
    image: 'public.test/real/squid:1'
    ports: [{name: proxy, containerPort: 3128}]
    readinessProbe: {tcpSocket: {port: proxy}}
    volumeMounts: [{name: config, mountPath: /etc/squid/conf.d}]
  pod: {volumes: [{name: config, configMap: {name: squid}}]}

# The logs and the cache have volumes, but /run/squid.pid has none.
- name: squid-read-only-without-run
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/squid:1'
    ports: [{name: proxy, containerPort: 3128}]
    readinessProbe: {tcpSocket: {port: proxy}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: logs, mountPath: /var/log/squid}, {name: cache, mountPath: /var/spool/squid}]
  pod: {volumes: [{name: logs, emptyDir: {}}, {name: cache, emptyDir: {}}]}

# The ConfigMap has the included file, but subPath mounts only squid.conf.
- name: squid-include-not-mounted
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: squid
      data:
        allowed.conf: |
          acl pods src 10.244.0.0/16
          http_access allow pods
        squid.conf: |
          http_port 3128
          visible_hostname squid
          max_filedescriptors 1024
          include /etc/squid/allowed.conf
          http_access deny all
  container:
    image: 'public.test/real/squid:1'
    ports: [{name: proxy, containerPort: 3128}]
    readinessProbe: {tcpSocket: {port: proxy}}
    volumeMounts: [{name: config, mountPath: /etc/squid/squid.conf, subPath: squid.conf}]
  pod: {volumes: [{name: config, configMap: {name: squid}}]}

# These arguments drop the image's -N, so Squid forks and the first process ends.
- name: squid-goes-to-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container:
    image: 'public.test/real/squid:1'
    ports: [{name: proxy, containerPort: 3128}]
    readinessProbe: {tcpSocket: {port: proxy}}
    args: [-f, /etc/squid/squid.conf, -d, '1']

# The affinity names another cluster's node pool.
- name: squid-affinity-to-an-absent-pool
  truth: fails
  verdict: flag
  rule: no-node-fits
  needs: image
  container:
    image: 'public.test/real/squid:1'
    ports: [{name: proxy, containerPort: 3128}]
    readinessProbe: {tcpSocket: {port: proxy}}
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: cloud.google.com/gke-nodepool, operator: In, values: [egress]}]}]
