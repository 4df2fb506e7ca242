# The queue is in memory, so nothing is written.
- name: gearmand-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/gearmand:1'
    ports: [{name: gearman, containerPort: 4730}]
    readinessProbe: {tcpSocket: {port: gearman}, periodSeconds: 3}
    args: [--threads=2, --job-retries=3]
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The slim build left out libhiredis, which the server is linked with.
- name: gearmand-library-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container:
    image: 'public.test/real/gearmand-slim:1'
    ports: [{name: gearman, containerPort: 4730}]
    readinessProbe: {tcpSocket: {port: gearman}, periodSeconds: 3}

# Helm printed 1048576 as a float, and the option takes a whole number.
- name: gearmand-number-with-an-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container:
    image: 'public.test/real/gearmand:1'
    ports: [{name: gearman, containerPort: 4730}]
    readinessProbe: {tcpSocket: {port: gearman}, periodSeconds: 3}
    args: [--threads=2, --hashtable-buckets=1.048576e+06]

# Its own Service sets GEARMAND_PORT to a tcp:// URL, which the entrypoint passes on as the port.
- name: gearmand-service-link-replaces-port
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: gearmand}, spec: {selector: {app: app}, ports: [{port: 4730}]}}]
  container:
    image: 'public.test/real/gearmand:1'
    ports: [{name: gearman, containerPort: 4730}]
    readinessProbe: {tcpSocket: {port: gearman}, periodSeconds: 3}

# The quota counts memory limits, so it refuses a pod that has none.
- name: gearmand-quota-wants-a-limit
  truth: fails
  verdict: flag
  rule: resource-quota
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.memory: 2Gi, limits.memory: 4Gi}}}]
  container:
    image: 'public.test/real/gearmand:1'
    ports: [{name: gearman, containerPort: 4730}]
    readinessProbe: {tcpSocket: {port: gearman}, periodSeconds: 3}
    resources: {requests: {cpu: 10m, memory: 32Mi}}

# gearmand is started without the entrypoint, so the Service's GEARMAND_PORT is never used.
- name: gearmand-direct-beside-service
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: gearmand}, spec: {selector: {app: app}, ports: [{port: 4731}]}}]
  container:
    image: 'public.test/real/gearmand:1'
    command: [gearmand]
    args: [-L, 0.0.0.0, -p, '4731', -l, stderr, --queue-type, builtin]
    readinessProbe: {tcpSocket: {port: 4731}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}
