# It runs, but there is no request to take a percentage of, so it is never scaled.
- name: autoscaler-without-a-request
  truth: runs
  verdict: warn
  rule: autoscaler-blind
  names: cpu
  needs: cluster
  given:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: scaler}
      spec:
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
        maxReplicas: 4
        metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]

# A limit alone becomes the request too.
- name: autoscaler-with-a-limit-alone
  truth: runs
  verdict: allow
  given:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: scaler}
      spec:
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: app}
        maxReplicas: 4
        metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  container: {resources: {limits: {cpu: 200m}}}

# The role goes to a namesake in another namespace. The stand-in never calls the API, so it runs.
- name: binding-to-another-namespace
  truth: runs
  verdict: allow
  names: read-pods
  needs: cluster
  given:
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: watcher}}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: read-pods}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
      subjects: [{kind: ServiceAccount, name: watcher, namespace: default}]
  pod: {serviceAccountName: watcher}

# A subject with no namespace is in the binding's own.
- name: binding-to-its-own-namespace
  truth: runs
  verdict: allow
  given:
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: watcher}}
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: read-pods}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
      subjects: [{kind: ServiceAccount, name: watcher}]
  pod: {serviceAccountName: watcher}

# The policy judges only Pods, so the Deployment is accepted and its pods are refused.
- name: policy-refuses-the-pods
  truth: fails
  verdict: miss
  names: memory-limit-required
  needs: cluster
  namespace: {labels: {lab-policy: memory-limit-required}}
  given:
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: memory-limit-required}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
        validations: [{expression: 'object.spec.containers.all(c, has(c.resources.limits) && ''memory'' in c.resources.limits)'}]
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: memory-limit-required}
      spec:
        policyName: memory-limit-required
        validationActions: [Deny]
        matchResources: {namespaceSelector: {matchLabels: {lab-policy: memory-limit-required}}}

# The template is the same, but a LimitRange gives each pod a limit before the policy sees it.
- name: policy-met-by-a-default
  truth: runs
  verdict: allow
  namespace: {labels: {lab-policy: memory-limit-defaulted}}
  given:
    - {apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [{type: Container, default: {memory: 64Mi}}]}}
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: memory-limit-defaulted}
      spec:
        matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
        validations: [{expression: 'object.spec.containers.all(c, has(c.resources.limits) && ''memory'' in c.resources.limits)'}]
    - apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicyBinding
      metadata: {name: memory-limit-defaulted}
      spec:
        policyName: memory-limit-defaulted
        validationActions: [Deny]
        matchResources: {namespaceSelector: {matchLabels: {lab-policy: memory-limit-defaulted}}}

# The autoscaler needs a memory request on every container, and the log shipper has none.
- name: autoscaler-with-a-bare-sidecar
  truth: runs
  verdict: flag
  rule: autoscaler-blind
  needs: image
  kind: StatefulSet
  given:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: by-memory}
      spec:
        scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: app}
        maxReplicas: 5
        metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}]
  container: {resources: {requests: {cpu: 10m, memory: 32Mi}}}
  pod: {containers: [{name: shipper, image: 'public.test/app:1', args: [--port=2020], resources: {requests: {cpu: 5m}}}]}

# It measures only the container that has the request.
- name: autoscaler-of-one-container
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: by-memory}
      spec:
        scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: app}
        maxReplicas: 5
        metrics:
          - type: ContainerResource
            containerResource: {name: memory, container: app, target: {type: Utilization, averageUtilization: 80}}
  container: {resources: {requests: {cpu: 10m, memory: 32Mi}}}
  pod: {containers: [{name: shipper, image: 'public.test/app:1', args: [--port=2020], resources: {requests: {cpu: 5m}}}]}
