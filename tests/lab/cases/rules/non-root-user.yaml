- name: non-root-with-user-zero
  truth: fails
  verdict: deny
  rule: non-root-user
  names: runAsNonRoot
  smoke: true
  container: {securityContext: {runAsUser: 0}}
  pod: {securityContext: {runAsNonRoot: true}}

- name: non-root-with-root-image
  truth: fails
  verdict: deny
  rule: non-root-user
  names: runAsNonRoot
  needs: image
  smoke: true
  container: {image: 'public.test/app:root'}
  pod: {securityContext: {runAsNonRoot: true}}

- name: non-root-with-named-user
  truth: fails
  verdict: deny
  rule: non-root-user
  names: runAsUser
  needs: image
  smoke: true
  container: {image: 'public.test/app:named-user'}
  pod: {securityContext: {runAsNonRoot: true}}

- name: non-root-with-explicit-user
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/app:root', securityContext: {runAsUser: 1000}}
  pod: {securityContext: {runAsNonRoot: true}}

# The image's USER
- name: hardened-pod-root-init-image
  truth: fails
  verdict: deny
  rule: non-root-user
  names: runAsNonRoot
  needs: image
  pod:
    securityContext: {runAsNonRoot: true}
    initContainers: [{name: wait, image: 'public.test/shell:1', command: [sleep, '1']}]

- name: hardened-pod-init-opts-out
  truth: runs
  verdict: allow
  needs: image
  pod:
    securityContext: {runAsNonRoot: true}
    initContainers: [{name: wait, image: 'public.test/shell:1', command: [sleep, '1'], securityContext: {runAsNonRoot: false}}]

- name: named-user-with-only-groups-set
  truth: fails
  verdict: deny
  rule: non-root-user
  names: '1000'
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/app:named-user'
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsGroup: 3000, fsGroup: 2000}}

- name: named-user-with-pod-uid
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/app:named-user'
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsUser: 65532, runAsGroup: 65532}}

# runAsNonRoot
- name: root-init-in-a-non-root-pod
  truth: fails
  verdict: deny
  rule: non-root-user
  names: runAsNonRoot
  needs: spec
  kind: StatefulSet
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
    initContainers:
      - {name: volume-permissions, image: 'public.test/shell:1', command: [mkdir, -p, /tmp/data], securityContext: {runAsUser: 0}}

- name: non-root-container-inherits-user-zero
  truth: fails
  verdict: deny
  rule: non-root-user
  names: runAsNonRoot
  needs: spec
  container: {securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false}}
  pod: {securityContext: {runAsUser: 0}}

- name: root-init-opts-out-of-non-root
  truth: runs
  verdict: allow
  needs: spec
  kind: StatefulSet
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
    initContainers:
      - name: volume-permissions
        image: 'public.test/shell:1'
        command: [mkdir, -p, /tmp/data]
        securityContext: {runAsUser: 0, runAsNonRoot: false}

- name: container-overrides-user-zero
  truth: runs
  verdict: allow
  needs: spec
  container: {securityContext: {runAsUser: 65532, runAsGroup: 0}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 0}}
