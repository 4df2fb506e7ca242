# The kubelet cannot fill in the variable.
- name: resource-of-an-unknown-container
  truth: fails
  verdict: deny
  rule: pod-refused
  names: controller
  container: {env: [{name: MEMORY, valueFrom: {resourceFieldRef: {containerName: controller, resource: limits.memory}}}]}

# Any container of the pod may be named.
- name: resource-of-a-sibling
  truth: runs
  verdict: allow
  container: {env: [{name: MEMORY, valueFrom: {resourceFieldRef: {containerName: controller, resource: limits.memory}}}]}
  pod: {containers: [{name: controller, image: 'public.test/app:1', args: [--port=9090], resources: {limits: {memory: 64Mi}}}]}

# The image's USER is a name that its /etc/passwd lacks.
- name: image-user-unknown
  truth: fails
  verdict: deny
  rule: pod-refused
  names: nonroot
  needs: image
  container: {image: 'public.test/variant:unknown-user'}

# runAsUser replaces that name.
- name: image-user-unknown-but-replaced
  truth: runs
  verdict: allow
  container: {image: 'public.test/variant:unknown-user', securityContext: {runAsUser: 1000}}

# The runtime refuses a sandbox with a group and no user; the container's own user does not count.
- name: pod-group-without-a-user
  truth: fails
  verdict: deny
  rule: pod-refused
  names: runAsGroup
  container: {securityContext: {runAsUser: 1000}}
  pod: {securityContext: {runAsGroup: 1000}}

# For a container, the image's user fills the gap.
- name: container-group-without-a-user
  truth: runs
  verdict: allow
  container: {securityContext: {runAsGroup: 1000}}

# The kubelet refuses each pod, and the ReplicaSet makes another. The quota only keeps that flood small.
- name: pinned-to-a-node-too-small
  truth: fails
  verdict: deny
  rule: pod-refused
  names: cpu
  needs: cluster
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/pods: '8'}}}]
  container: {resources: {requests: {cpu: '500'}}}
  pod: {nodeName: lab}

# It fits.
- name: pinned-to-a-node-with-room
  truth: runs
  verdict: allow
  container: {resources: {requests: {cpu: 10m}}}
  pod: {nodeName: lab}

# Unless its own settings allow this sysctl, the kubelet refuses each pod, and the ReplicaSet makes another.
- name: unsafe-sysctl
  truth: fails
  verdict: warn
  rule: pod-refused
  names: net.core.somaxconn
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/pods: '8'}}}]
  pod: {securityContext: {sysctls: [{name: net.core.somaxconn, value: '2048'}]}}

# Every kubelet allows this one.
- name: safe-sysctl
  truth: runs
  verdict: allow
  pod: {securityContext: {sysctls: [{name: net.ipv4.tcp_keepalive_time, value: '600'}]}}

# The name and the revision's hash make a label of more than 63 characters, so no pod is accepted.
- name: stateful-name-too-long
  truth: fails
  verdict: deny
  rule: pod-refused
  names: '63'
  kind: StatefulSet
  workloadName: payments-staging-eu-central-metrics-cluster-storage-nodes

# 52 characters always leave room for the hash.
- name: stateful-name-that-just-fits
  truth: runs
  verdict: allow
  kind: StatefulSet
  workloadName: payments-staging-eu-central-metrics-cluster-storages

# vm.max_map_count belongs to the whole node, so no Pod may set it.
- name: node-wide-sysctl-in-a-job
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  kind: Job
  spec: {backoffLimit: 1}
  container: {args: [once]}
  pod:
    securityContext:
      sysctls: [{name: net.ipv4.ip_local_port_range, value: 10240 65000}, {name: vm.max_map_count, value: '262144'}]

# The init container asks for 2048Gi where Mi was meant, and the node that the Pod is pinned to refuses it.
- name: pinned-with-a-huge-init-container
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  kind: Pod
  container: {resources: {requests: {memory: 32Mi}}}
  pod:
    nodeName: lab
    initContainers: [{name: restore, image: 'public.test/app:1', args: [once], resources: {requests: {memory: 2048Gi}}}]

# The container was renamed, and the downward API volume still asks for the limit of "server".
- name: resource-file-of-a-renamed-container
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  container: {resources: {limits: {memory: 64Mi}}, volumeMounts: [{name: podinfo, mountPath: /etc/podinfo}]}
  pod:
    volumes:
      - name: podinfo
        downwardAPI:
          items: [{path: memory_limit, resourceFieldRef: {containerName: server, resource: limits.memory, divisor: 1Mi}}]
