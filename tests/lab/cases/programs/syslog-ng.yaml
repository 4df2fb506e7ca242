- name: syslog-ng-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/syslog-ng:1'
    args: [--no-caps]
    readinessProbe: {tcpSocket: {port: 601}, periodSeconds: 3}

# The persist file goes in /var/lib/syslog-ng, and only /var/log is writable.
- name: syslog-ng-read-only-without-state
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/syslog-ng:1'
    args: [--no-caps]
    readinessProbe: {tcpSocket: {port: 601}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: data, mountPath: /var/log}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The init container is not privileged, so /proc/sys is read-only.
- name: syslog-ng-init-sysctl-without-privilege
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/syslog-ng:1'
    args: [--no-caps]
    readinessProbe: {tcpSocket: {port: 601}, periodSeconds: 3}
  pod:
    initContainers:
      - {name: tune, image: 'public.test/real/syslog-ng:1', command: [sh, -c, echo 4096 > /proc/sys/net/core/somaxconn]}

# The args repeat the program that ENTRYPOINT already names, and it takes no operand.
- name: syslog-ng-args-repeat-program
  truth: fails
  verdict: flag
  rule: joined-arguments
  needs: image
  container:
    image: 'public.test/real/syslog-ng:1'
    args: [syslog-ng, -F, --no-caps]
    readinessProbe: {tcpSocket: {port: 601}, periodSeconds: 3}

# The quota counts memory limits, and the container sets none.
- name: syslog-ng-quota-needs-limits
  truth: fails
  verdict: flag
  rule: resource-quota
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute}, spec: {hard: {limits.memory: 2Gi}}}]
  container:
    image: 'public.test/real/syslog-ng:1'
    args: [--no-caps]
    readinessProbe: {tcpSocket: {port: 601}, periodSeconds: 3}
    resources: {requests: {cpu: 10m, memory: 32Mi}}
