# Written by scripts/generate. Do not edit.
- {group: argoproj.io, version: v1alpha1, kind: Rollout, resource: rollouts, replicas: spec.replicas, template: spec.template}
- {group: apps.kruise.io, version: v1alpha1, kind: CloneSet, resource: clonesets, replicas: spec.replicas, template: spec.template}
- {group: actions.summerwind.dev, version: v1alpha1, kind: RunnerDeployment, resource: runnerdeployments, replicas: spec.replicas,
   owns: [runnerreplicasets, runners]}
- {group: actions.summerwind.dev, version: v1alpha1, kind: RunnerSet, resource: runnersets, replicas: spec.replicas}
- {group: actions.summerwind.dev, version: v1alpha1, kind: HorizontalRunnerAutoscaler, resource: horizontalrunnerautoscalers,
   replicas: spec.maxReplicas, target: {field: spec.scaleTargetRef, apiVersion: actions.summerwind.dev/v1alpha1, kind: RunnerDeployment}}
- {group: actions.github.com, version: v1alpha1, kind: AutoscalingRunnerSet, resource: autoscalingrunnersets,
   replicas: spec.maxRunners, unlimitedByDefault: true, template: spec.template, restartPolicy: OnFailure,
   owns: [ephemeralrunnersets, ephemeralrunners], variables: [ACTIONS_RUNNER_INPUT_JITCONFIG, ACTIONS_RUNNER_RETURN_VERSION_DEPRECATED_EXIT_CODE]}
- {group: keda.sh, version: v1alpha1, kind: ScaledObject, resource: scaledobjects, replicas: spec.maxReplicaCount, defaultReplicas: 100,
   target: {field: spec.scaleTargetRef, apiVersion: apps/v1, kind: Deployment}, autoscalerOwner: ScaledObject,
   minReplicas: spec.minReplicaCount}
- {group: keda.sh, version: v1alpha1, kind: ScaledJob, resource: scaledjobs, replicas: spec.maxReplicaCount, defaultReplicas: 100,
   template: spec.jobTargetRef.template, restartPolicy: OnFailure, parallelism: spec.jobTargetRef.parallelism}
- {group: serving.knative.dev, version: v1, kind: Service, resource: services, template: spec.template,
   replicasAnnotations: [autoscaling.knative.dev/max-scale, autoscaling.knative.dev/maxScale], unlimitedByDefault: true,
   defaultFrom: {namespace: knative-serving, configMap: config-autoscaler, key: max-scale},
   minReplicasAnnotations: [autoscaling.knative.dev/min-scale, autoscaling.knative.dev/minScale,
                            autoscaling.knative.dev/initial-scale, autoscaling.knative.dev/initialScale],
   proxiesReadiness: true, autoscalerOwner: PodAutoscaler, variables: [PORT, K_SERVICE, K_CONFIGURATION, K_REVISION]}
- {group: serving.knative.dev, version: v1, kind: Configuration, resource: configurations, template: spec.template,
   replicasAnnotations: [autoscaling.knative.dev/max-scale, autoscaling.knative.dev/maxScale], unlimitedByDefault: true,
   defaultFrom: {namespace: knative-serving, configMap: config-autoscaler, key: max-scale},
   minReplicasAnnotations: [autoscaling.knative.dev/min-scale, autoscaling.knative.dev/minScale,
                            autoscaling.knative.dev/initial-scale, autoscaling.knative.dev/initialScale],
   proxiesReadiness: true, autoscalerOwner: PodAutoscaler, variables: [PORT, K_SERVICE, K_CONFIGURATION, K_REVISION]}
