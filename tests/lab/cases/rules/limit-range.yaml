- name: limit-range-refuses-the-pods
  truth: fails
  verdict: deny
  rule: limit-range
  names: 256Mi
  needs: cluster
  smoke: true
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: range}
      spec: {limits: [{type: Container, max: {memory: 256Mi}, defaultRequest: {memory: 16Mi}}]}
  container: {resources: {limits: {memory: 1Gi}}}

# LimitRange and quota
- name: request-above-defaulted-limit
  truth: fails
  verdict: deny
  rule: limit-range
  names: 128Mi
  needs: cluster
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: defaults}
      spec: {limits: [{type: Container, default: {memory: 128Mi}, defaultRequest: {memory: 32Mi}}]}
  container: {resources: {requests: {memory: 300Mi}}}

- name: init-container-under-minimum
  truth: fails
  verdict: deny
  rule: limit-range
  names: 32Mi
  needs: cluster
  given: [{apiVersion: v1, kind: LimitRange, metadata: {name: floor}, spec: {limits: [{type: Container, min: {memory: 32Mi}}]}}]
  container: {resources: {requests: {memory: 64Mi}}}
  pod: {initContainers: [{name: prepare, image: 'public.test/shell:1', command: ['true'], resources: {requests: {memory: 16Mi}}}]}

- name: burst-ratio-too-high
  truth: fails
  verdict: deny
  rule: limit-range
  names: memory
  needs: cluster
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: burst}
      spec: {limits: [{type: Container, maxLimitRequestRatio: {memory: '2'}}]}
  container: {resources: {requests: {memory: 64Mi}, limits: {memory: 512Mi}}}

- name: limit-at-maximum-in-other-units
  truth: runs
  verdict: allow
  needs: cluster
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: bounds}
      spec:
        limits:
          - {type: Container, max: {memory: 1Gi}, min: {memory: 16Mi}}
          - {type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 10Gi}}
  container: {resources: {requests: {memory: 17M}, limits: {memory: '1073741824'}}}

- name: sidecar-tips-pod-maximum
  truth: fails
  verdict: deny
  rule: limit-range
  names: 300Mi
  needs: cluster
  given: [{apiVersion: v1, kind: LimitRange, metadata: {name: per-pod}, spec: {limits: [{type: Pod, max: {memory: 300Mi}}]}}]
  container: {resources: {requests: {memory: 16Mi}, limits: {memory: 200Mi}}}
  pod:
    initContainers:
      - name: proxy
        image: 'public.test/app:1'
        args: [--port=15001]
        restartPolicy: Always
        resources: {requests: {memory: 16Mi}, limits: {memory: 200Mi}}

- name: init-container-not-added-to-maximum
  truth: runs
  verdict: allow
  needs: cluster
  given: [{apiVersion: v1, kind: LimitRange, metadata: {name: per-pod}, spec: {limits: [{type: Pod, max: {memory: 300Mi}}]}}]
  container: {resources: {requests: {memory: 16Mi}, limits: {memory: 200Mi}}}
  pod:
    initContainers:
      - {name: migrate, image: 'public.test/app:1', args: [once], resources: {requests: {memory: 16Mi}, limits: {memory: 200Mi}}}

# A paused Deployment makes no pod. Its limit is lowered before it is resumed.
- name: paused-until-it-is-mended
  truth: runs
  verdict: warn
  rule: limit-range
  given: [{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [{type: Container, max: {memory: 256Mi}}]}}]
  spec: {paused: true}
  container: {resources: {limits: {memory: 1Gi}}}
  later:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app}
      spec:
        paused: false
        selector: {matchLabels: {app: app}}
        template: {spec: {containers: [{name: app, resources: {limits: {memory: 128Mi}}}]}}
