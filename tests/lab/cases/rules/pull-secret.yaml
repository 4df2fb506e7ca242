# Images and pull secrets. Each case has its own private tag, so none finds its image on the node.
- name: pull-secret-nowhere
  truth: fails
  verdict: deny
  rule: pull-secret
  names: private.test
  needs: image
  smoke: true
  container: {image: 'private.test/team/app:1'}

- name: pull-secret-in-namespace-not-named
  truth: fails
  verdict: fix
  rule: pull-secret
  needs: image
  smoke: true
  given: [{pullsecret: registry}]
  container: {image: 'private.test/team/app:2', imagePullPolicy: Always}

- name: pull-secret-of-wrong-type
  truth: fails
  verdict: deny
  rule: pull-secret
  names: Opaque
  needs: image
  smoke: true
  given: [{pullsecret: registry, type: Opaque}]
  container: {image: 'private.test/team/app:4'}
  pod: {imagePullSecrets: [{name: registry}]}

- name: pull-secret-for-another-host
  truth: fails
  verdict: deny
  rule: pull-secret
  names: other.test
  needs: image
  smoke: true
  given: [{pullsecret: registry, host: other.test}]
  container: {image: 'private.test/team/app:5'}
  pod: {imagePullSecrets: [{name: registry}]}

- name: pull-secret-with-wrong-password
  truth: fails
  verdict: deny
  rule: pull-secret
  names: registry
  needs: image
  smoke: true
  given: [{pullsecret: registry, password: expired}]
  container: {image: 'private.test/team/app:6'}
  pod: {imagePullSecrets: [{name: registry}]}

- name: pull-secret-on-pod
  truth: runs
  verdict: allow
  smoke: true
  given: [{pullsecret: registry}]
  container: {image: 'private.test/team/app:7'}
  pod: {imagePullSecrets: [{name: registry}]}

- name: pull-secret-on-service-account
  truth: runs
  verdict: allow
  smoke: true
  given:
    - {pullsecret: registry}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: app}, imagePullSecrets: [{name: registry}]}
  container: {image: 'private.test/team/app:8'}
  pod: {serviceAccountName: app}

- name: pull-secret-host-written-as-url
  truth: runs
  verdict: allow
  smoke: true
  given: [{pullsecret: registry, host: 'https://private.test/v1/'}]
  container: {image: 'private.test/team/app:9'}
  pod: {imagePullSecrets: [{name: registry}]}

- name: login-scoped-to-another-project
  truth: fails
  verdict: deny
  rule: pull-secret
  names: private.test
  needs: image
  given: [{pullsecret: regcred, host: private.test/platform}]
  container: {image: 'private.test/team/app:15'}
  pod: {imagePullSecrets: [{name: regcred}]}

- name: pod-list-shadows-account-login
  truth: fails
  verdict: fix
  rule: pull-secret
  needs: image
  given:
    - {pullsecret: regcred}
    - {pullsecret: vendor, host: vendor.test}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}, imagePullSecrets: [{name: regcred}]}
  container: {image: 'private.test/team/app:16', imagePullPolicy: Always}
  pod: {serviceAccountName: worker, imagePullSecrets: [{name: vendor}]}

- name: login-for-another-port
  truth: fails
  verdict: deny
  rule: pull-secret
  names: 'private.test:5000'
  needs: image
  given: [{pullsecret: regcred, host: 'private.test:5000'}]
  container: {image: 'private.test/team/app:17'}
  pod: {imagePullSecrets: [{name: regcred}]}

- name: login-on-default-account
  truth: runs
  verdict: allow
  needs: image
  kind: CronJob
  given:
    - {pullsecret: regcred}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: regcred}]}
  container: {image: 'private.test/team/app:18', args: [once]}

- name: only-init-image-needs-login
  truth: fails
  verdict: deny
  rule: pull-secret
  names: private.test
  needs: image
  pod: {initContainers: [{name: migrate, image: 'private.test/team/app:19', args: [once]}]}

- name: auth-field-not-encoded
  truth: fails
  verdict: deny
  rule: pull-secret
  names: regcred
  needs: image
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: regcred}
      type: kubernetes.io/dockerconfigjson
      stringData: {.dockerconfigjson: '{"auths": {"private.test": {"auth": "lab:lab"}}}'}
  container: {image: 'private.test/team/app:20'}
  pod: {imagePullSecrets: [{name: regcred}]}
