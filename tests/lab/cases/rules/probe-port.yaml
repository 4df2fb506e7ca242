# Probes, ports and resources.
- name: readiness-names-an-unknown-port
  truth: fails
  verdict: deny
  rule: probe-port
  names: web
  smoke: true
  container: {ports: [{name: http, containerPort: 8080}], readinessProbe: {httpGet: {port: web}, periodSeconds: 2}}

- name: liveness-names-an-unknown-port
  truth: runs
  verdict: warn
  rule: probe-port
  names: web
  smoke: true
  container: {ports: [{name: http, containerPort: 8080}], livenessProbe: {httpGet: {port: web}, periodSeconds: 2}}

- name: probe-port-differs-from-port-flag
  truth: fails
  verdict: warn
  rule: probe-port
  names: 8080
  smoke: true
  container: {args: [--port=9090], ports: [{containerPort: 9090}], livenessProbe: {httpGet: {port: 8080}, periodSeconds: 2}}

- name: probe-port-simply-undeclared
  truth: runs
  verdict: allow
  smoke: true
  container: {readinessProbe: {httpGet: {port: 8080}, periodSeconds: 2}}

- name: post-start-names-an-unknown-port
  truth: fails
  verdict: deny
  rule: probe-port
  names: web
  smoke: true
  container: {lifecycle: {postStart: {httpGet: {port: web}}}}

- name: job-with-a-broken-readiness-probe
  truth: runs
  verdict: warn
  rule: probe-port
  names: web
  smoke: true
  kind: Job
  container: {args: [once], readinessProbe: {httpGet: {port: web}}}

# Probe ports
- name: startup-probe-port-renamed
  truth: fails
  verdict: deny
  rule: probe-port
  names: client
  needs: spec
  kind: StatefulSet
  container:
    ports: [{name: tcp-client, containerPort: 8080}]
    startupProbe: {tcpSocket: {port: client}, periodSeconds: 2, failureThreshold: 30}

- name: probe-names-the-sidecars-port
  truth: fails
  verdict: deny
  rule: probe-port
  names: metrics
  needs: spec
  container:
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /ready, port: metrics}, periodSeconds: 2}
  pod:
    containers: [{name: exporter, image: 'public.test/app:1', args: [--port=9102], ports: [{name: metrics, containerPort: 9102}]}]

- name: tcp-liveness-with-no-ports-declared
  truth: runs
  verdict: warn
  rule: probe-port
  names: healthz
  needs: spec
  kind: DaemonSet
  container: {livenessProbe: {tcpSocket: {port: healthz}, periodSeconds: 2}}

- name: port-moved-but-probe-left-behind
  truth: fails
  verdict: warn
  rule: probe-port
  names: 8080
  needs: spec
  container:
    args: [--port, '3000']
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}

- name: probe-reaches-the-sidecar-by-number
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--port=8080]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /ready, port: 9102}, periodSeconds: 2}
  pod:
    containers: [{name: exporter, image: 'public.test/app:1', args: [--port=9102], ports: [{name: metrics, containerPort: 9102}]}]

- name: one-port-number-for-tcp-and-udp
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--port=8125]
    ports: [{name: statsd-tcp, containerPort: 8125, protocol: TCP}]
    readinessProbe: {tcpSocket: {port: statsd-tcp}, periodSeconds: 2}
  pod:
    containers:
      - name: udp
        image: 'public.test/shell:1'
        command: [sleep, '2147483647']
        ports: [{name: statsd-udp, containerPort: 8125, protocol: UDP}]

# The flag moved the server, while the declared port and the probe stayed.
- name: probe-left-on-the-old-port
  truth: fails
  verdict: warn
  rule: probe-port
  names: 9090
  container:
    ports: [{name: http, containerPort: 8080}]
    image: 'public.test/web:1'
    args: ['--listen-address=0.0.0.0:9090']
    readinessProbe: {httpGet: {port: http}, periodSeconds: 2, timeoutSeconds: 5}

# The other port is one that the server would dial, not one that it listens on.
- name: probe-beside-an-upstream-port
  truth: runs
  verdict: allow
  container:
    ports: [{name: http, containerPort: 8080}]
    args: ['--upstream=127.0.0.1:9090']
    readinessProbe: {httpGet: {port: http}, periodSeconds: 2, timeoutSeconds: 5}

# The kubelet dials the pod's address, and the server listens on loopback alone.
- name: probe-of-a-loopback-server
  truth: fails
  verdict: warn
  rule: probe-port
  names: 127.0.0.1
  container:
    ports: [{name: http, containerPort: 8080}]
    image: 'public.test/web:1'
    args: ['--listen-address=127.0.0.1:8080']
    readinessProbe: {httpGet: {port: http}, periodSeconds: 2, timeoutSeconds: 5}

# The probe's host is the node's loopback, not the pod's.
- name: probe-of-localhost
  truth: fails
  verdict: flag
  rule: probe-port
  names: localhost
  container: {args: [--port=18101], readinessProbe: {httpGet: {host: localhost, port: 18101}, periodSeconds: 2}}

# On the host's network the kubelet shares that loopback.
- name: probe-of-loopback-on-the-host-network
  truth: runs
  verdict: allow
  kind: DaemonSet
  container:
    image: 'public.test/web:1'
    args: ['--listen-address=127.0.0.1:18102']
    readinessProbe: {httpGet: {host: 127.0.0.1, port: 18102}, periodSeconds: 2, timeoutSeconds: 5}
  pod: {hostNetwork: true}

# The server speaks only TLS there.
- name: plain-probe-of-a-tls-port
  truth: fails
  verdict: warn
  rule: probe-port
  names: HTTPS
  container:
    image: 'public.test/web:1'
    args: ['--listen-address=0.0.0.0:8443', --tls-cert-file=/etc/tls/tls.crt, --tls-private-key-file=/etc/tls/tls.key]
    ports: [{name: https, containerPort: 8443}]
    readinessProbe: {httpGet: {port: https}, periodSeconds: 2, timeoutSeconds: 5}

# The probe speaks it too.
- name: tls-probe-of-a-tls-port
  truth: runs
  verdict: allow
  container:
    image: 'public.test/web:1'
    args: ['--listen-address=0.0.0.0:8443', --tls-cert-file=/etc/tls/tls.crt, --tls-private-key-file=/etc/tls/tls.key]
    ports: [{name: https, containerPort: 8443}]
    readinessProbe: {httpGet: {port: https, scheme: HTTPS}, periodSeconds: 2, timeoutSeconds: 5}
