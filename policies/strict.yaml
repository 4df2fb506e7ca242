# Also refuses what probably fails and what is wrong but runs, so it can refuse a working workload.
# What only waits for another object still gets a warning, because apply order fixes it.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
mode: enforce
alsoDeny: [probable, flawed]
neverWaiveByAnnotation: [replica-ceiling, pod-storm]
rules:
  pull-secret: deny
  unexpanded-variable: deny
  port-conflict: deny
  heap-over-limit: deny
  job-sidecar: deny
replicas:
  max: 50
  hardMax: 500
