# It runs, but its only pod may never be evicted, so no drain of its node ends.
- name: budget-that-blocks-every-drain
  truth: runs
  verdict: warn
  rule: drain-blocked
  names: keep-one
  needs: cluster
  given:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: keep-one}
      spec: {minAvailable: 1, selector: {matchLabels: {app: app}}}

# One of two may go.
- name: budget-with-a-spare-replica
  truth: runs
  verdict: allow
  given:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: keep-one}
      spec: {minAvailable: 1, selector: {matchLabels: {app: app}}}
  spec: {replicas: 2}

# 75% of three rounds up to three, so no Pod may ever be evicted.
- name: budget-that-rounds-up-to-all
  truth: runs
  verdict: flag
  rule: drain-blocked
  needs: image
  kind: StatefulSet
  given:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: quorum}
      spec: {minAvailable: 75%, selector: {matchExpressions: [{key: app, operator: In, values: [app]}]}}
  spec: {replicas: 3, podManagementPolicy: Parallel}

# 25% of three rounds up to one, which may go.
- name: budget-that-rounds-up-to-one
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: quorum}
      spec: {maxUnavailable: 25%, selector: {matchExpressions: [{key: app, operator: In, values: [app]}]}}
  spec: {replicas: 3, podManagementPolicy: Parallel}
