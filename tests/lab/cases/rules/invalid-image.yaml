- name: image-name-malformed
  truth: fails
  verdict: deny
  rule: invalid-image
  names: App
  smoke: true
  container: {image: 'public.test/App:1'}

- name: image-tag-left-unrendered
  truth: fails
  verdict: deny
  rule: invalid-image
  names: TAG
  smoke: true
  container: {image: 'public.test/app:${TAG}'}

# Image names
- name: image-with-url-scheme
  truth: fails
  verdict: deny
  rule: invalid-image
  names: 'https://public.test/app:1'
  needs: spec
  container: {image: 'https://public.test/app:1'}

- name: image-with-empty-tag-in-init
  truth: fails
  verdict: deny
  rule: invalid-image
  names: 'public.test/shell:'
  needs: spec
  pod: {initContainers: [{name: setup, image: 'public.test/shell:', command: ['true']}]}

- name: image-tag-is-a-semver-build
  truth: fails
  verdict: deny
  rule: invalid-image
  names: 1.4.2+build.17
  needs: spec
  kind: StatefulSet
  container: {image: 'public.test/app:1.4.2+build.17'}

- name: image-digest-cut-short
  truth: fails
  verdict: deny
  rule: invalid-image
  names: 4f53cda18c2b
  needs: spec
  kind: Pod
  container: {image: 'public.test/app@sha256:4f53cda18c2b'}

- name: image-with-trailing-space
  truth: fails
  verdict: deny
  rule: invalid-image
  names: 'public.test/app:1'
  needs: spec
  container: {image: 'public.test/app:1 '}

- name: image-tag-with-dash-pulled-always
  truth: runs
  verdict: allow
  needs: spec
  container:
    image: 'public.test/app:multi-arch'
    imagePullPolicy: Always
    env: [{name: WORKER_IMAGE, value: 'public.test/Worker:{{ tag }}'}]

- name: image-host-with-explicit-port
  truth: runs
  verdict: allow
  needs: spec
  container: {image: 'public.test:443/app:1'}
