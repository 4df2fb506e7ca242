# The pod gets the node's resolver, which knows no Service. The stand-in never looks the name up, so it runs.
- name: cluster-name-on-the-host-network
  truth: runs
  verdict: warn
  rule: host-network-dns
  names: ClusterFirstWithHostNet
  kind: DaemonSet
  container: {args: [--port=18103, '--upstream=http://collector.metrics.svc.cluster.local:4318']}
  pod: {hostNetwork: true}

# It asks for the cluster's resolver.
- name: cluster-name-with-cluster-dns
  truth: runs
  verdict: allow
  kind: DaemonSet
  container: {args: [--port=18104, '--upstream=http://collector.metrics.svc.cluster.local:4318']}
  pod: {hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet}

# On the host's network ClusterFirst means the node's resolver, which knows no Service. The stand-in looks nothing up.
- name: cluster-name-from-a-configmap-on-the-host
  truth: runs
  verdict: flag
  rule: host-network-dns
  needs: image
  given: [{configmap: gateway, data: {BROKER_URL: 'nats://nats.messaging.svc:4222', APP_PORT: '18263'}}]
  container: {envFrom: [{configMapRef: {name: gateway}}], args: [--upstream=$(BROKER_URL)]}
  pod: {hostNetwork: true, dnsPolicy: ClusterFirst}
