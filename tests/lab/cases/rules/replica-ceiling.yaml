- name: replicas-over-the-ceiling
  truth: policy
  verdict: deny
  rule: replica-ceiling
  names: '4000'
  smoke: true
  spec: {replicas: 4000}

- name: replicas-with-a-raised-ceiling
  truth: policy
  verdict: allow
  smoke: true
  annotations: {seaworthy.dev/max-replicas: '500'}
  spec: {replicas: 300}

- name: job-parallelism-over-the-ceiling
  truth: policy
  verdict: deny
  rule: replica-ceiling
  names: '5000'
  smoke: true
  kind: Job
  container: {args: [once]}
  spec: {parallelism: 5000}

# Replica ceilings
- name: statefulset-one-over-the-ceiling
  truth: policy
  verdict: deny
  rule: replica-ceiling
  names: '101'
  needs: spec
  kind: StatefulSet
  spec: {replicas: 101}

- name: annotation-above-the-hard-maximum
  truth: policy
  verdict: deny
  rule: replica-ceiling
  names: '2500'
  needs: spec
  annotations: {seaworthy.dev/max-replicas: '5000'}
  spec: {replicas: 2500}

- name: cronjob-parallelism-over-the-ceiling
  truth: policy
  verdict: deny
  rule: replica-ceiling
  names: '800'
  needs: spec
  kind: CronJob
  spec:
    jobTemplate:
      spec:
        parallelism: 800
        template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'public.test/app:1', args: [once]}]}}

- name: replicas-exactly-at-the-ceiling
  truth: policy
  verdict: allow
  needs: spec
  spec: {replicas: 100}

- name: many-completions-little-parallelism
  truth: policy
  verdict: allow
  needs: spec
  kind: Job
  container: {args: [once]}
  spec: {completions: 5000, parallelism: 2, completionMode: Indexed}
