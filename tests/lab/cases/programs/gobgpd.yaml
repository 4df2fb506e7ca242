# GoBGP with a YAML file, BGP on a high port and its API on loopback.
- name: gobgpd-yaml-and-local-api
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: gobgp, data: {gobgpd.yaml: "global:\n  config: {as: 64700, router-id: 192.0.2.9, port: 1790}\n"}}]
  container:
    image: 'public.test/real/gobgpd:1'
    command: [gobgpd]
    args: [-t, yaml, -f, /config/gobgpd.yaml, '--api-hosts=127.0.0.1:50051', --pprof-disable]
    ports: [{name: bgp, containerPort: 1790}]
    readinessProbe: {tcpSocket: {port: bgp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 179, runAsGroup: 179, fsGroup: 179}
    volumes: [{name: config, configMap: {name: gobgp}}]

# The setcap build keeps both of its file's capabilities, and reads a Secret through its group.
- name: gobgpd-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: peering, data: {gobgpd.toml: "[global.config]\nas = 64600\nrouter-id = \"192.0.2.7\"\n"}}]
  container:
    image: 'public.test/real/gobgpd-setcap:1'
    readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, NET_RAW]}}
    volumeMounts: [{name: peering, mountPath: /etc/gobgp}]
  pod: {securityContext: {fsGroup: 179}, volumes: [{name: peering, secret: {secretName: peering, defaultMode: 288}}]}

# The Secret is for root and its group, and there is no fsGroup.
- name: gobgpd-secret-unreadable
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: peering, data: {gobgpd.toml: "[global.config]\nas = 64600\nrouter-id = \"192.0.2.7\"\n"}}]
  container:
    image: 'public.test/real/gobgpd-setcap:1'
    readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}
    volumeMounts: [{name: peering, mountPath: /etc/gobgp}]
  pod: {volumes: [{name: peering, secret: {secretName: peering, defaultMode: 288}}]}

# The program's file also asks for NET_RAW, so the kernel will not start it.
- name: gobgpd-file-capability-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/gobgpd-setcap:1'
    readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [NET_RAW]}}

# A dynamically linked program was copied into an empty image.
- name: gobgpd-no-loader
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/real/gobgpd-scratch:1', readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}}

# The router's id has lost its quotes.
- name: gobgpd-toml-unquoted
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given: [{configmap: config, data: {gobgpd.toml: "[global.config]\nas = 64600\nrouter-id = 192.0.2.7\n"}}]
  container:
    image: 'public.test/real/gobgpd:1'
    readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/gobgp}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The namespace enforces the baseline level, which does not allow NET_ADMIN.
- name: gobgpd-above-baseline
  truth: fails
  verdict: flag
  rule: pod-security
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  container:
    image: 'public.test/real/gobgpd:1'
    readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}
    securityContext: {capabilities: {add: [NET_ADMIN]}}

# The Pod is pinned to a node of another cluster.
- name: gobgpd-pinned-elsewhere
  truth: fails
  verdict: flag
  rule: no-node-fits
  needs: image
  container: {image: 'public.test/real/gobgpd:1', readinessProbe: {tcpSocket: {port: 179}, periodSeconds: 3}}
  pod: {nodeSelector: {kubernetes.io/hostname: edge-router-02}}
