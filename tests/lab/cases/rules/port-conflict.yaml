- name: two-containers-on-one-port
  truth: fails
  verdict: warn
  rule: port-conflict
  names: 8080
  smoke: true
  container: {ports: [{name: http, containerPort: 8080}]}
  pod: {containers: [{name: other, image: 'public.test/app:1', ports: [{containerPort: 8080}]}]}
