- name: image-tag-not-in-registry
  truth: fails
  verdict: deny
  rule: image-not-found
  names: v9.9.9
  needs: image
  smoke: true
  container: {image: 'public.test/app:v9.9.9'}

- name: good-login-tag-never-pushed
  truth: fails
  verdict: deny
  rule: image-not-found
  names: main-4f2c9e1
  needs: image
  given: [{pullsecret: regcred}]
  container: {image: 'private.test/team/app:main-4f2c9e1'}
  pod: {imagePullSecrets: [{name: regcred}]}

- name: no-tag-given
  truth: fails
  verdict: deny
  rule: image-not-found
  names: public.test/app
  needs: image
  container: {image: public.test/app}

- name: good-tag-stale-digest
  truth: fails
  verdict: deny
  rule: image-not-found
  names: 'sha256:7d1f'
  needs: image
  container: {image: 'public.test/app:1@sha256:7d1f0c3a9b5e48d2a6c4e8f01b3d5a7c9e2f4061835a7b9cd0e1f2a3b4c5d6e7'}

- name: never-pull-image-on-node
  truth: runs
  verdict: allow
  needs: cluster
  container: {image: 'public.test/pause:1', imagePullPolicy: Never}
