- name: rollout-blocked-by-own-host-port
  truth: fails
  verdict: warn
  rule: rollout-blocked
  names: hostPort
  needs: cluster
  smoke: true
  rollout: true
  container: {ports: [{containerPort: 8080, hostPort: 18080}]}

- name: rollout-blocked-by-own-anti-affinity
  truth: fails
  verdict: warn
  rule: rollout-blocked
  names: maxUnavailable
  needs: cluster
  smoke: true
  rollout: true
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}

- name: rollout-that-frees-the-node-first
  truth: runs
  verdict: allow
  smoke: true
  rollout: true
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}
  spec: {strategy: {type: Recreate}}

# Rollouts
- name: host-network-rollout
  truth: fails
  verdict: warn
  rule: rollout-blocked
  names: '18181'
  needs: cluster
  rollout: true
  container: {args: [--port=18181], ports: [{name: http, containerPort: 18181}]}
  pod: {hostNetwork: true}

- name: host-port-half-rounds-down
  truth: fails
  verdict: warn
  rule: rollout-blocked
  names: hostPort
  needs: cluster
  rollout: true
  container: {ports: [{containerPort: 8080, hostPort: 18182}]}
  spec: {replicas: 1, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 50%}}}

- name: host-port-one-may-be-down
  truth: runs
  verdict: allow
  needs: cluster
  rollout: true
  container: {ports: [{containerPort: 8080, hostPort: 18183}]}
  spec: {replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 1}}}

- name: host-port-on-daemon-set
  truth: runs
  verdict: allow
  needs: cluster
  kind: DaemonSet
  container: {ports: [{name: otlp, containerPort: 8080, hostPort: 18184}]}

- name: zero-downtime-and-apart
  truth: fails
  verdict: warn
  rule: rollout-blocked
  names: maxUnavailable
  needs: cluster
  rollout: true
  spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchExpressions: [{key: app, operator: In, values: [app]}]}}

- name: apart-within-one-revision
  truth: runs
  verdict: allow
  needs: cluster
  rollout: true
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: {matchExpressions: [{key: app, operator: In, values: [app]}]}
            matchLabelKeys: [pod-template-hash]

- name: apart-from-another-workload
  truth: runs
  verdict: allow
  needs: cluster
  rollout: true
  spec: {replicas: 2}
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: postgres}}}
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            podAffinityTerm:
              topologyKey: kubernetes.io/hostname
              labelSelector: {matchExpressions: [{key: app, operator: In, values: [app]}]}

# The volume outlives the namespace. Delete it before `truth` runs again, or the claim stays Pending.
- name: single-writer-claim-rollout
  truth: fails
  verdict: warn
  rule: rollout-blocked
  names: ReadWriteOncePod
  needs: cluster
  rollout: true
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: single-writer}
      spec:
        storageClassName: ''
        capacity: {storage: 1Gi}
        accessModes: [ReadWriteOncePod]
        hostPath: {path: /var/lib/single-writer, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: ledger}
      spec:
        storageClassName: ''
        volumeName: single-writer
        accessModes: [ReadWriteOncePod]
        resources: {requests: {storage: 1Gi}}
  container: {volumeMounts: [{name: ledger, mountPath: /data}]}
  pod: {volumes: [{name: ledger, persistentVolumeClaim: {claimName: ledger}}]}

# Pull secrets, tags and platforms
- name: legacy-dockercfg
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: regcred}
      type: kubernetes.io/dockercfg
      stringData: {.dockercfg: '{"private.test": {"auth": "bGFiOmxhYg==", "email": "ci@example.com"}}'}
  container: {image: 'private.test/team/app:11'}
  pod: {imagePullSecrets: [{name: regcred}]}

- name: stale-login-then-rotated-one
  truth: runs
  verdict: allow
  needs: image
  given: [{pullsecret: regcred-old, password: last-year}, {pullsecret: regcred}]
  container: {image: 'private.test/team/app:12'}
  pod: {imagePullSecrets: [{name: regcred-old}, {name: regcred}]}

- name: glob-host-and-plain-login
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: regcred}
      type: kubernetes.io/dockerconfigjson
      stringData: {.dockerconfigjson: '{"auths": {"*.test": {"username": "lab", "password": "lab"}}}'}
  container: {image: 'private.test/team/app:13'}
  pod: {imagePullSecrets: [{name: regcred}]}

- name: login-scoped-to-this-project
  truth: runs
  verdict: allow
  needs: image
  given: [{pullsecret: regcred, host: private.test/team}]
  container: {image: 'private.test/team/app:14'}
  pod: {imagePullSecrets: [{name: regcred}]}
