- name: job-waits-for-ever
  truth: fails
  verdict: warn
  rule: never-ends
  names: activeDeadlineSeconds
  smoke: true
  kind: Job
  container: {image: 'public.test/shell:1', command: [sh, -c, until test -f /tmp/done; do sleep 5; done]}

- name: init-container-never-ends
  truth: fails
  verdict: deny
  rule: never-ends
  names: restartPolicy
  smoke: true
  pod: {initContainers: [{name: watch, image: 'public.test/app:with-shell', command: [sh, -c, while true; do sleep 5; done]}]}

# Jobs that never end, and sidecars
- name: job-loops-for-ever
  truth: fails
  verdict: warn
  rule: never-ends
  names: activeDeadlineSeconds
  needs: spec
  kind: Job
  container:
    image: 'public.test/shell:1'
    command: [/bin/sh, -c]
    args: ["while true; do\n  echo \"syncing\"\n  sleep 60\ndone\n"]

- name: job-init-waits-without-a-deadline
  truth: fails
  verdict: warn
  rule: never-ends
  names: activeDeadlineSeconds
  needs: spec
  kind: Job
  container: {args: [once]}
  pod:
    initContainers:
      - name: wait-for-db
        image: 'public.test/shell:1'
        command: [sh, -c, 'while [ ! -e /tmp/db-ready ]; do echo waiting; sleep 2; done']
