- name: memory-limit-in-millibytes
  truth: fails
  verdict: deny
  rule: resource-unit
  names: 128Mi
  smoke: true
  container: {resources: {limits: {memory: 128m}}}

- name: memory-limit-without-a-unit
  truth: fails
  verdict: deny
  rule: resource-unit
  names: '512'
  smoke: true
  container: {resources: {limits: {memory: '512'}}}

- name: memory-limit-as-the-api-prints-it
  truth: runs
  verdict: allow
  smoke: true
  container: {resources: {requests: {memory: 1Mi}, limits: {memory: 1288490188800m}}}

- name: memory-request-in-millibytes
  truth: runs
  verdict: warn
  rule: resource-unit
  names: 128Mi
  smoke: true
  container: {resources: {requests: {memory: 128m}, limits: {memory: 128Mi}}}

- name: memory-limit-zero
  truth: runs
  verdict: allow
  smoke: true
  container: {resources: {limits: {memory: '0'}}}

- name: memory-limit-in-kibibytes
  truth: fails
  verdict: deny
  rule: resource-unit
  names: 512Mi
  smoke: true
  container: {resources: {limits: {memory: 512Ki}}}

# Memory units
- name: init-memory-limit-in-millibytes
  truth: fails
  verdict: deny
  rule: resource-unit
  names: 256Mi
  needs: spec
  pod:
    initContainers: [{name: migrate, image: 'public.test/app:1', args: [once], resources: {limits: {cpu: 250m, memory: 256m}}}]

- name: memory-limit-a-bare-number
  truth: fails
  verdict: deny
  rule: resource-unit
  names: '768'
  needs: spec
  kind: Job
  container: {args: [once], resources: {requests: {cpu: 10m, memory: 384}, limits: {memory: 768}}}
  spec: {backoffLimit: 0}

- name: sidecar-request-in-millibytes
  truth: runs
  verdict: warn
  rule: resource-unit
  names: 64Mi
  needs: spec
  pod:
    containers:
      - {name: exporter, image: 'public.test/app:1', args: [--port=9102], resources: {requests: {cpu: 10m, memory: 64m}}}

- name: memory-in-plain-bytes-and-exponent
  truth: runs
  verdict: allow
  needs: spec
  container: {resources: {requests: {cpu: 5m, memory: 16e6}, limits: {cpu: 500m, memory: 134217728}}}

- name: memory-as-a-fraction-of-a-gibibyte
  truth: runs
  verdict: allow
  needs: spec
  container: {resources: {requests: {memory: 16M}, limits: {memory: 0.1Gi}}}

# Very few servers fit in it, and this one takes 16 MiB. A tiny program can run, so it only warns.
- name: memory-limit-of-four-mebibytes
  truth: fails
  verdict: warn
  rule: resource-unit
  names: 4Mi
  container: {args: [--heap-mb=16], resources: {limits: {memory: 4Mi}}}

# A request that small limits nothing.
- name: memory-request-of-four-mebibytes
  truth: runs
  verdict: allow
  container: {args: [--heap-mb=16], resources: {requests: {memory: 4Mi}, limits: {memory: 64Mi}}}
