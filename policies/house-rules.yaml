# Opinions that many teams share, as rules in CEL. Copy those that you want into your own policy,
# and run `seaworthy test` on it.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
rules:
  required-probes: warn
  job-deadline: warn
customRules:
  - name: allowed-registries
    forEach: container
    # Without this, an object that is too large to read would pass.
    failurePolicy: Fail
    variables:
      - {name: allowed, expression: "['registry.example.com/', 'registry.k8s.io/']"}
    expression: variables.allowed.exists(prefix, container.image.startsWith(prefix))
    message: The image is not from an allowed registry.
    messageExpression: "container.image + ' is not from ' + variables.allowed.join(' or ') + '.'"
    fix: copy the image to an allowed registry, and name it there.
    examples:
      fails:
        - podSpec: {containers: [{name: app, image: "nginx:1.27"}]}
        - podSpec: {containers: [{name: app, image: "registry.example.com.test/app:1"}]}
      passes:
        - podSpec: {containers: [{name: app, image: "registry.example.com/team/app:1"}]}

  - name: no-latest
    forEach: container
    expression: |
      container.image.contains('@') ||
      container.image.matches(':[^/]+$') && !container.image.endsWith(':latest')
    message: The image has the tag latest, or none, so two pods may run different code.
    fix: name a version or a digest.
    examples:
      fails:
        - podSpec: {containers: [{name: app, image: "app:latest"}]}
        - podSpec: {containers: [{name: app, image: "registry.example.com:5000/app"}]}
      passes:
        - podSpec: {containers: [{name: app, image: "app:1"}]}

  - name: required-requests
    forEach: container
    # A lone limit is copied to the request.
    expression: |
      ['cpu', 'memory'].all(resource,
        ['requests', 'limits'].exists(side, side in container.resources && resource in container.resources[side]))
    message: The container does not request both CPU and memory, so the scheduler cannot place it well.
    fix: set resources.requests.cpu and resources.requests.memory.
    examples:
      fails:
        - podSpec: {containers: [{name: app, image: "app:1"}]}
        - podSpec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 10m}}}]}
      passes:
        - podSpec: {containers: [{name: app, image: "app:1", resources: {requests: {cpu: 10m}, limits: {memory: 64Mi}}}]}

  - name: required-probes
    kinds: [Deployment, StatefulSet, DaemonSet]
    forEach: ordinaryContainer
    expression: "!has(container.ports) || has(container.readinessProbe)"
    message: The container has ports but no readiness probe, so it gets traffic before it can answer.
    fix: add a readinessProbe.
    examples:
      fails:
        - podSpec: {containers: [{name: app, image: "app:1", ports: [{containerPort: 80}]}]}
      passes:
        - podSpec: {containers: [{name: app, image: "app:1"}]}
        - podSpec: {containers: [{name: app, image: "app:1", ports: [{containerPort: 80}], readinessProbe: {tcpSocket: {port: 80}}}]}

  - name: job-deadline
    kinds: [Job, CronJob]
    variables:
      - {name: job, expression: "object.kind == 'CronJob' ? object.spec.jobTemplate.spec : object.spec"}
    expression: has(variables.job.activeDeadlineSeconds) || has(podSpec.activeDeadlineSeconds)
    message: The Job has no deadline, so it never fails if it hangs.
    fix: set activeDeadlineSeconds.
    examples:
      fails:
        - object:
            apiVersion: batch/v1
            kind: CronJob
            spec: {jobTemplate: {spec: {template: {spec: {containers: [{name: app, image: "app:1"}]}}}}}
      passes:
        - object:
            apiVersion: batch/v1
            kind: Job
            spec: {activeDeadlineSeconds: 600, template: {spec: {containers: [{name: app, image: "app:1"}]}}}

  # This one needs image evidence, and is skipped without it.
  - name: no-root-image
    forEach: container
    expression: |
      container.?securityContext.?runAsUser.hasValue() || has(podSpec.securityContext.runAsUser) ||
      !(imageConfig(container.image).user.split(':')[0] in ['', '0', 'root'])
    message: The image runs as root, and no runAsUser says otherwise.
    fix: set runAsUser, or give the image a USER.
    examples:
      fails:
        - podSpec: {containers: [{name: app, image: "app:1"}]}
          images: {"app:1": {config: {User: root}}}
      passes:
        - podSpec: {containers: [{name: app, image: "app:1"}]}
          images: {"app:1": {config: {User: "1000:1000"}}}
        - podSpec: {containers: [{name: app, image: "app:1"}]}
