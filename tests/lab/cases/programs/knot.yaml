- name: knot-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: knot, data: {knot.conf: "server:\n  rundir: /rundir\n  listen: 0.0.0.0@5353\ndatabase:\n  storage: /storage\n"}}
  container:
    image: 'public.test/real/knot:1'
    readinessProbe: {tcpSocket: {port: 5353}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: [{name: config, configMap: {name: knot}}]}

# On the node's network, only root may bind port 53.
- name: knot-non-root-on-host-port-53
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  kind: DaemonSet
  given:
    - {configmap: knot, data: {knot.conf: "server:\n  rundir: /rundir\n  listen: 0.0.0.0@53\ndatabase:\n  storage: /storage\n"}}
  container:
    image: 'public.test/real/knot:1'
    readinessProbe: {tcpSocket: {port: dns}}
    volumeMounts: [{name: config, mountPath: /config}]
    ports: [{name: dns, containerPort: 53}]
  pod: {hostNetwork: true, securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: [{name: config, configMap: {name: knot}}]}

# The configuration includes the TSIG keys, and no volume holds them.
- name: knot-included-keys-not-mounted
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - {secret: tsig, data: {keys.conf: "key:\n  - id: transfer\n    algorithm: hmac-sha256\n    secret: ZXhhbXBsZQ==\n"}}
    - {configmap: knot, data: {knot.conf: "include: /secrets/keys.conf\nserver:\n  rundir: /rundir\n  listen: 0.0.0.0@5353\n"}}
  container:
    image: 'public.test/real/knot:1'
    readinessProbe: {tcpSocket: {port: 5353}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: [{name: config, configMap: {name: knot}}]}

# The image has no ENTRYPOINT, so the first option is taken for the program.
- name: knot-args-without-program
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - {configmap: knot, data: {knot.conf: "server:\n  rundir: /rundir\n  listen: 0.0.0.0@5353\ndatabase:\n  storage: /storage\n"}}
  container:
    image: 'public.test/real/knot:1'
    readinessProbe: {tcpSocket: {port: 5353}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
    args: [-c, /config/knot.conf]
  pod: {securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: [{name: config, configMap: {name: knot}}]}

# The configuration moved the server to 5353, and the probe still asks 53.
- name: knot-probed-on-53
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - {configmap: knot, data: {knot.conf: "server:\n  rundir: /rundir\n  listen: 0.0.0.0@5353\ndatabase:\n  storage: /storage\n"}}
  container:
    image: 'public.test/real/knot:1'
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    volumeMounts: [{name: config, mountPath: /config}]
    ports: [{name: dns-tcp, containerPort: 53}]
  pod: {securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: [{name: config, configMap: {name: knot}}]}

# With -d, as in an init script, the first process forks and ends.
- name: knot-daemonizes
  truth: fails
  verdict: miss
  needs: image
  given:
    - {configmap: knot, data: {knot.conf: "server:\n  rundir: /rundir\n  listen: 0.0.0.0@5353\ndatabase:\n  storage: /storage\n"}}
  container:
    image: 'public.test/real/knot:1'
    readinessProbe: {tcpSocket: {port: 5353}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
    command: [knotd, -d, -c, /config/knot.conf]
  pod: {securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: [{name: config, configMap: {name: knot}}]}
