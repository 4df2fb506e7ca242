# An explicit BEANSTALKD_PORT wins over the variable that the Service of the same name adds.
- name: beanstalkd-port-over-service-link
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: queue, data: {BEANSTALKD_PORT: '11400'}}
    - {apiVersion: v1, kind: Service, metadata: {name: beanstalkd}, spec: {selector: {app: app}, ports: [{port: 11400}]}}
  container:
    image: 'public.test/real/beanstalkd:1'
    args: [-b, /wal, -f, '1000']
    envFrom: [{configMapRef: {name: queue}}]
    readinessProbe: {tcpSocket: {port: 11400}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: wal, mountPath: /wal}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 3000, runAsGroup: 3000, fsGroup: 3000}
    volumes: [{name: wal, emptyDir: {}}]

# A Service has the program's name, but its links are off.
- name: beanstalkd-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: beanstalkd}, spec: {selector: {app: app}, ports: [{port: 11300}]}}]
  container:
    image: 'public.test/real/beanstalkd:1'
    readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}
    args: [-b, /var/lib/beanstalkd, -z, '1048576']
  pod: {enableServiceLinks: false}

# NET_ADMIN does not make /proc/sys writable.
- name: beanstalkd-sysctl-unprivileged
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/real/beanstalkd:1', readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}}
  pod:
    initContainers:
      - name: backlog
        image: 'public.test/real/beanstalkd:1'
        command: [sysctl, -w, net.core.somaxconn=8192]
        securityContext: {runAsUser: 0, capabilities: {add: [NET_ADMIN]}}

# The entrypoint's program needs libsystemd, which needs the absent libgcrypt.
- name: beanstalkd-library-of-library
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/real/beanstalkd-slim:1', readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}}

# A template printed 10485760 as a float.
- name: beanstalkd-size-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container:
    image: 'public.test/real/beanstalkd:1'
    readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}
    args: [-z, '1.048576e+07']

# The Service's link sets BEANSTALKD_PORT to a URL, and the entrypoint passes it to -p.
- name: beanstalkd-service-link
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: beanstalkd}, spec: {selector: {app: app}, ports: [{port: 11300}]}}]
  container: {image: 'public.test/real/beanstalkd:1', readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}}

# Two replicas want one port of the only node.
- name: beanstalkd-host-port-twice
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  spec: {replicas: 2}
  container:
    image: 'public.test/real/beanstalkd:1'
    readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}
    ports: [{containerPort: 11300, hostPort: 11300}]
