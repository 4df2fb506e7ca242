# For a cluster that many teams share: each exception has a reason and an end, and the limits are the platform team's to lift.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
annotationWaivers:
  requireReason: true
  maxDays: 30
# With replica-ceiling here, a workload's max-replicas cannot pass its Namespace's.
neverWaiveByAnnotation: [replica-ceiling, pod-storm]
