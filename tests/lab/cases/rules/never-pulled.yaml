- name: never-pull-and-on-no-node
  truth: fails
  verdict: warn
  rule: never-pulled
  names: Never
  needs: cluster
  smoke: true
  container: {image: 'public.test/local:dev', imagePullPolicy: Never}
