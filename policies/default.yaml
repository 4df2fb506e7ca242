# The policy that is built into the program. A policy of your own overlays it:
# see docs/policy.md.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
mode: enforce

# Namespaces that a platform fills, where a refusal would only break its upgrades. `enforce` warns there.
warnOnlyNamespaces: [openshift, "openshift-*", "gke-*", "gmp-*", "aks-*", "azure-arc*", "amazon-*", "kube-*", "cattle-*"]

# deny | patch | warn | audit | off. `deny` refuses only what is sure to fail, and warns of the rest.
rules:
  unmounted-path: deny
  pull-secret: patch
  replica-ceiling: deny
  invalid-image: deny
  joined-arguments: deny
  unexpanded-variable: warn
  exits-at-once: deny
  not-executable: deny
  non-root-user: deny
  bad-mount: deny
  read-only-write: deny
  missing-key: deny
  probe-port: deny
  port-conflict: warn
  resource-unit: deny
  heap-over-limit: warn
  never-ends: deny
  job-sidecar: warn
  missing-object: warn
  limit-range: deny
  resource-quota: deny
  no-node-fits: warn
  rollout-blocked: warn
  oom-limit: warn
  required-crd: deny
  never-pulled: warn
  pod-storm: deny
  image-not-found: deny
  image-platform: deny
  command-not-found: deny
  pull-stall: warn
  dead-webhook: warn
  stuck-terminating: warn
  relies-on-patch: warn
  overdue-job: warn
  bad-executable: deny
  script-error: deny
  bad-config: deny
  no-permission: deny
  bad-variable: deny
  service-mismatch: warn
  host-network-dns: warn
  pod-refused: deny
  pod-security: warn
  bad-claim: deny
  drain-blocked: warn
  autoscaler-blind: warn
  breaking-edit: warn
  crashes-elsewhere: warn
  mistyped-setting: warn
  fails-to-start: deny
  invalid-object: deny
  broken-reference: warn

replicas:
  max: 100
  hardMax: 1000

# Any other kind with a scale subresource warns above replicas.max, and is denied above hardMax.
discovery: {enabled: true, exclude: []}

# The pod-storm breaker. 0 turns a limit off. maxPodsPerOwner is replicas.hardMax unless it is set.
storms:
  maxOwners: 100
  maxPods: 0
  maxFailed: 50
  maxCronRuns: 100
  # Each of these is one piece of work, which a refusal would fail for good. They are held to replicas.hardMax.
  oneShotOwners: [TaskRun.tekton.dev, Workflow.argoproj.io, SparkApplication.sparkoperator.k8s.io, Job.batch.volcano.sh,
                  Build.build.openshift.io, Build.kpack.io]

# Custom kinds that are checked as workloads.
workloads:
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

images:
  deadline: 2s
  cacheSize: 64Mi
  warming: {enabled: true, bandwidth: 20M, bytesPerDay: 50G}

# For `seaworthy rehearse`, and for the webhook where the chart turns rehearsal on.
rehearsal: {deadline: 15s, maxMemory: 2Gi}

# Cloud registries that nodes usually log in to by themselves.
registries:
  - {host: "*.dkr.ecr.*.amazonaws.com", credentials: node}
  - {host: "*.dkr.ecr.*.amazonaws.com.cn", credentials: node}
  - {host: "*.dkr.ecr-fips.*.amazonaws.com", credentials: node}
  - {host: "*.dkr.ecr.*.amazonaws.eu", credentials: node}
  - {host: "*.dkr.ecr.*.c2s.ic.gov", credentials: node}
  - {host: "*.dkr.ecr.*.sc2s.sgov.gov", credentials: node}
  - {host: "*.dkr.ecr.*.cloud.adc-e.uk", credentials: node}
  - {host: "*.dkr.ecr.*.csp.hci.ic.gov", credentials: node}
  - {host: "*.dkr.ecr-fips.*.amazonaws.com.cn", credentials: node}
  - {host: "*.dkr.ecr-fips.*.amazonaws.eu", credentials: node}
  - {host: "*.dkr.ecr-fips.*.c2s.ic.gov", credentials: node}
  - {host: "*.dkr.ecr-fips.*.sc2s.sgov.gov", credentials: node}
  - {host: "*.dkr.ecr-fips.*.cloud.adc-e.uk", credentials: node}
  - {host: "*.dkr.ecr-fips.*.csp.hci.ic.gov", credentials: node}
  - {host: "*.dkr-ecr.*.on.aws", credentials: node}
  - {host: "*.dkr-ecr.*.on.amazonwebservices.com.cn", credentials: node}
  - {host: "*.dkr-ecr-fips.*.on.aws", credentials: node}
  - {host: "*.dkr-ecr-fips.*.on.amazonwebservices.com.cn", credentials: node}
  - {host: gcr.io, credentials: node}
  - {host: "*.gcr.io", credentials: node}
  - {host: "*.pkg.dev", credentials: node}
  - {host: "*.azurecr.io", credentials: node}
  - {host: "*.azurecr.cn", credentials: node}
  - {host: "*.azurecr.us", credentials: node}
  - {host: "*.ocir.io", credentials: node}
  - {host: registry.redhat.io, credentials: node}
  - {host: registry.connect.redhat.com, credentials: node}
  - {host: quay.io/openshift-release-dev, credentials: node}
  - {host: "image-registry.openshift-image-registry.svc:5000", credentials: node}

# Provisioners of disks that are formatted anew, so that they belong to root and hold lost+found.
blockProvisioners: [ebs.csi.aws.com, ebs.csi.eks.amazonaws.com, kubernetes.io/aws-ebs, pd.csi.storage.gke.io, kubernetes.io/gce-pd,
                    disk.csi.azure.com, kubernetes.io/azure-disk, cinder.csi.openstack.org, csi.vsphere.vmware.com,
                    dobs.csi.digitalocean.com, linodebs.csi.linode.com, csi.hetzner.cloud, blockvolume.csi.oraclecloud.com,
                    driver.longhorn.io, "*rbd.csi.ceph.com", topolvm.io]

# What other admission steps and runtimes add after we have seen a template.
injectors:
  - name: vault
    selector: {annotations: {vault.hashicorp.com/agent-inject: "true"}}
    paths: [/vault/secrets]
    pathAnnotations: ["vault.hashicorp.com/secret-volume-path*"]
  - name: openbao
    selector: {annotations: {"*openbao.org/agent-inject": "true"}}
    paths: [/openbao/secrets, /vault/secrets]
    pathAnnotations: ["*openbao.org/secret-volume-path*"]
  - name: infisical
    selector: {annotations: {org.infisical.com/inject: "true"}}
    paths: [/shared]
  - name: autocert
    selector: {annotations: {autocert.step.sm/name: "*"}}
    paths: [/var/run/autocert.step.sm]
  - name: bank-vaults
    selector: {annotations: {"vault.security.banzaicloud.io/*": "*"}}
    paths: [/vault]
  - name: istio
    images: [auto]
    resources: true
    paths: [/etc/istio/proxy, /var/lib/istio]
  - name: cloud-identity
    paths: [/var/run/secrets, /run/secrets/eks.amazonaws.com, /run/secrets/pods.eks.amazonaws.com, /run/secrets/azure]
    variables: [AWS_ROLE_ARN, AWS_WEB_IDENTITY_TOKEN_FILE, AWS_REGION, AWS_DEFAULT_REGION, "AWS_CONTAINER_*",
                AZURE_CLIENT_ID, AZURE_TENANT_ID, AZURE_FEDERATED_TOKEN_FILE, AZURE_AUTHORITY_HOST]
  - name: consul
    selector: {annotations: {consul.hashicorp.com/connect-inject: "true"}}
    paths: [/consul/connect-inject]
    probes: true
    variables: ["*_CONNECT_SERVICE_*"]
  - name: opentelemetry
    selector:
      annotations: {"instrumentation.opentelemetry.io/inject-*": "*"}
    paths: ["/otel-auto-instrumentation*"]
    variables: ["OTEL_*"]
  - name: openshift-image-triggers
    selector:
      annotations: {image.openshift.io/triggers: "*", alpha.image.policy.openshift.io/resolve-names: "*"}
    images: ["*"]
  - name: openshift-user-ids
    selector: {namespaceAnnotations: {openshift.io/sa.scc.uid-range: "*"}}
    user: true
  - name: openshift-resource-overrides
    selector: {namespaceLabels: {clusterresourceoverrides.admission.autoscaling.openshift.io/enabled: "true"}}
    resources: true
  - name: gpu-runtime
    selector:
      resources: ["nvidia.com/*", "amd.com/*", "gpu.intel.com/*"]
      runtimeClasses: ["nvidia*"]
      resourceClaims: true
      variables: [NVIDIA_VISIBLE_DEVICES]
      annotations: {gpu-fraction: "*", gpu-memory: "*"}
    libraries: true
    paths: [/usr/local/nvidia, "/usr/bin/nvidia-*"]

# The users and field managers of tools that show no warnings. A warning on their apply also becomes an Event.
gitOps: ["*argocd*", "*openshift-gitops*", "*kustomize-controller", "*helm-controller", "*fleet-agent", fleetagent]

waivers:
  - name: velero
    reason: A restore puts back what was running, in an order of its own.
    users: ["system:serviceaccount:velero:*", "system:serviceaccount:openshift-adp:velero"]
