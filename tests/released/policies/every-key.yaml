apiVersion: seaworthy.dev/v1alpha1
kind: Policy
metadata: {name: every-key}
mode: enforce
warnOnlyNamespaces: ["probe-*"]
rules: {replica-ceiling: patch, port-conflict: "off", invalid-image: audit, overdue-job: warn}
alsoDeny: [waiting]
replicas: {max: 10, hardMax: 200}
storms: {maxOwners: 5, maxPodsPerOwner: 6, maxPods: 7, maxFailed: 8, maxCronRuns: 9}
images: {deadline: 1s, cacheSize: 8Mi, only: [public.test], caFiles: [], pullBandwidth: 10Mi}
registries:
  - {host: private.test, credentials: required, attach: team-pull, mirrors: [mirror.test], plainHttp: true}
injectors:
  - name: agent
    selector: {annotations: {a: b}, labels: {app: "*"}, namespaceAnnotations: {a: b}, namespaceLabels: {a: b}, resources: [a], runtimeClasses: [a]}
    paths: [/etc/job-config]
    pathAnnotations: [a]
    images: [injected]
    variables: [PORT]
    user: true
    resources: true
workloads:
  - {group: example.com, version: v1, kind: Fleet, resource: fleets, replicas: spec.size, template: spec.template}
neverWaiveByAnnotation: [replica-ceiling]
waivers:
  - {name: units, reason: A test., expires: 2999-01-01, rules: [resource-unit], containers: [app], namespaces: ["*"], labels: {app: app}, images: ["*"]}
  - {reason: A test., users: [a], groups: [b]}
customRules:
  # A later release may give this name to a built-in rule.
  - name: overdue-job
    kinds: [Job]
    variables: [{name: spec, expression: object.spec}]
    expression: has(variables.spec.activeDeadlineSeconds)
    message: It has no deadline.
    messageExpression: "'Job ' + object.metadata.name + ' has no deadline.'"
    fix: set activeDeadlineSeconds.
