- name: quota-demands-a-limit
  truth: fails
  verdict: deny
  rule: resource-quota
  names: limits.memory
  needs: cluster
  smoke: true
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {limits.memory: 1Gi}}}]

- name: quota-met-by-limit-range-defaults
  truth: runs
  verdict: allow
  smoke: true
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: range}
      spec: {limits: [{type: Container, max: {memory: 256Mi}, defaultRequest: {memory: 16Mi}}]}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {limits.memory: 1Gi}}}

- name: claim-template-larger-than-the-quota
  truth: fails
  verdict: deny
  rule: resource-quota
  names: 10Gi
  needs: cluster
  smoke: true
  kind: StatefulSet
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {requests.storage: 10Gi}}}]
  spec:
    volumeClaimTemplates:
      - {metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 100Gi}}}}

- name: quota-and-exporter-without-request
  truth: fails
  verdict: deny
  rule: resource-quota
  names: requests.memory
  needs: cluster
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: team}
      spec: {hard: {requests.memory: 768Mi, requests.ephemeral-storage: 4Gi, pods: '10'}}
  container: {resources: {requests: {memory: 64Mi}}}
  pod: {containers: [{name: exporter, image: 'public.test/app:1', args: [--port=9102]}]}

- name: quota-request-taken-from-limit
  truth: runs
  verdict: allow
  needs: cluster
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: team}
      spec: {hard: {requests.memory: 768Mi, requests.ephemeral-storage: 4Gi, pods: '10'}}
  container: {resources: {limits: {memory: 64Mi}}}

- name: one-pod-larger-than-quota
  truth: fails
  verdict: deny
  rule: resource-quota
  names: requests.memory
  needs: cluster
  kind: StatefulSet
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: team}
      spec: {hard: {requests.memory: 768Mi, requests.ephemeral-storage: 4Gi, pods: '10'}}
  container: {resources: {requests: {memory: 1Gi}}}

- name: terminating-quota-pod-deadline
  truth: fails
  verdict: deny
  rule: resource-quota
  names: limits.memory
  needs: cluster
  kind: Job
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: time-bound}
      spec: {hard: {limits.memory: 2Gi}, scopes: [Terminating]}
  container: {args: [once]}
  pod: {activeDeadlineSeconds: 900}

- name: terminating-quota-job-deadline
  truth: runs
  verdict: allow
  needs: cluster
  kind: Job
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: time-bound}
      spec: {hard: {limits.memory: 2Gi}, scopes: [Terminating]}
  container: {args: [once]}
  spec: {activeDeadlineSeconds: 900}

- name: quota-for-another-priority
  truth: runs
  verdict: allow
  needs: cluster
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: no-critical-pods}
      spec:
        hard: {pods: '0', limits.cpu: '0'}
        scopeSelector: {matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]}
