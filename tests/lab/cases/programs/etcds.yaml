# The init container can be pulled, but the Job's own repository has a letter too many.
- name: upgrade-job-repository-absent
  truth: fails
  verdict: deny
  rule: image-not-found
  names: etcds
  needs: image
  kind: Job
  container: {image: 'public.test/real/etcds:1', command: [etcd, --version]}
  pod: {initContainers: [{name: prepare, image: 'public.test/shell:1', command: [echo, prepared]}]}
