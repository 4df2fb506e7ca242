# Written by scripts/generate. Do not edit.
- {group: argoproj.io, version: v1alpha1, kind: Rollout, resource: rollouts, replicas: spec.replicas, template: spec.template}
- {group: apps.kruise.io, version: v1alpha1, kind: CloneSet, resource: clonesets, replicas: spec.replicas, template: spec.template}
- {group: actions.summerwind.dev, version: v1alpha1, kind: RunnerDeployment, resource: runnerdeployments, replicas: spec.replicas}
