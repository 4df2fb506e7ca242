- name: no-node-has-the-label
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: gpu
  needs: cluster
  smoke: true
  pod: {nodeSelector: {pool: gpu}}

- name: no-node-is-large-enough
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: cpu
  needs: cluster
  smoke: true
  container: {resources: {requests: {cpu: '500'}}}

- name: service-link-overwrites-a-setting
  truth: fails
  verdict: miss
  smoke: true
  given: [{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: 8080}]}}]

# Node fit
- name: affinity-to-a-cloud-zone
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: topology.kubernetes.io/zone
  needs: cluster
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions:
                - {key: kubernetes.io/os, operator: In, values: [linux]}
                - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}

- name: affinity-second-term-fits
  truth: runs
  verdict: allow
  needs: cluster
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}]}
            - matchExpressions:
                - {key: kubernetes.io/os, operator: In, values: [linux]}
                - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, preference: {matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}}

- name: accelerator-on-no-node
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: nvidia.com/gpu
  needs: cluster
  kind: Job
  container: {args: [once], resources: {limits: {nvidia.com/gpu: 1}}}
  pod: {tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}

- name: huge-limit-becomes-the-request
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: memory
  needs: cluster
  container: {resources: {limits: {memory: 512Gi}}}

- name: huge-limit-small-request
  truth: runs
  verdict: allow
  needs: cluster
  container: {resources: {requests: {memory: 32Mi}, limits: {memory: 512Gi}}}

# The pod would fit an empty node, but others have taken the room (on a node of 2 to 16 cores).
- name: node-already-full
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: cpu
  needs: cluster
  given:
    - apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: filler}
      spec:
        replicas: 13
        selector: {matchLabels: {app: filler}}
        template:
          metadata: {labels: {app: filler}}
          spec:
            terminationGracePeriodSeconds: 0
            containers: [{name: filler, image: 'public.test/app:1', resources: {requests: {cpu: 1150m}}}]
  container: {resources: {requests: {cpu: 1150m}}}

# No node has the label, and DoNotSchedule passes such nodes over.
- name: spread-over-a-label-no-node-has
  truth: fails
  verdict: warn
  rule: no-node-fits
  names: topology.kubernetes.io/zone
  needs: cluster
  pod:
    topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: app}}

# It is only a preference.
- name: spread-as-a-preference
  truth: runs
  verdict: allow
  pod:
    topologySpreadConstraints:
      - topologyKey: topology.kubernetes.io/zone
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector: {matchLabels: {app: app}}

# On the host's network a container's port is a host port, and an older agent holds this one.
- name: host-port-held-by-an-older-agent
  truth: fails
  verdict: flag
  rule: no-node-fits
  needs: image
  kind: DaemonSet
  given:
    - apiVersion: v1
      kind: Pod
      metadata: {name: old-agent}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: agent, image: 'public.test/app:1', ports: [{containerPort: 8080, hostPort: 18261}]}]
  container: {args: [--port=18261], ports: [{name: metrics, containerPort: 18261}]}
  pod: {hostNetwork: true}

# The other agent holds that number for UDP alone.
- name: host-port-held-for-udp
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  given:
    - apiVersion: v1
      kind: Pod
      metadata: {name: statsd}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: agent, image: 'public.test/app:1', ports: [{containerPort: 8125, hostPort: 18262, protocol: UDP}]}]
  container: {args: [--port=18262], ports: [{name: metrics, containerPort: 18262}]}
  pod: {hostNetwork: true}

# It must run beside the cache, but the topology key is misspelt, so no node has it.
- name: affinity-over-a-misspelt-key
  truth: fails
  verdict: flag
  rule: no-node-fits
  needs: image
  given:
    - apiVersion: v1
      kind: Pod
      metadata: {name: cache, labels: {app: cache}}
      spec: {terminationGracePeriodSeconds: 0, containers: [{name: cache, image: 'public.test/app:1'}]}
  pod:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/host-name, labelSelector: {matchLabels: {app: cache}}}

# A node that lacks the key breaks no anti-affinity.
- name: anti-affinity-over-a-key-no-node-has
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Pod
      metadata: {name: cache, labels: {app: cache}}
      spec: {terminationGracePeriodSeconds: 0, containers: [{name: cache, image: 'public.test/app:1'}]}
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: cache}}}
