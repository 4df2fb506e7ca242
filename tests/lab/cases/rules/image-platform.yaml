- name: image-for-another-architecture
  truth: fails
  verdict: warn
  rule: image-platform
  names: arm64
  needs: image
  smoke: true
  container: {image: 'public.test/app:arm-only'}

- name: image-architecture-against-selector
  truth: fails
  verdict: deny
  rule: image-platform
  names: arm64
  needs: image
  smoke: true
  container: {image: 'public.test/app:arm-only'}
  pod: {nodeSelector: {kubernetes.io/arch: amd64}}

- name: image-for-several-architectures
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/app:multi-arch'}

- name: registry-unreachable
  truth: fails
  verdict: miss
  smoke: true
  container: {image: 'nowhere.test/app:1'}

- name: laptop-built-sidecar
  truth: fails
  verdict: deny
  rule: image-platform
  names: arm64
  needs: image
  pod:
    containers: [{name: metrics, image: 'public.test/app:arm-only', args: [--port=9102]}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]

- name: chart-allows-more-arches-than-nodes
  truth: runs
  verdict: allow
  needs: image
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - {matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [arm64, amd64, ppc64le, s390x]}]}
