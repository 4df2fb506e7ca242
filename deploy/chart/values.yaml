# Copy the release's image to your registry, and name it here.
image:
  repository: seaworthy
  # Defaults to the chart's appVersion.
  tag: ""
  # Such as sha256:…, to pin the image whatever the tag comes to mean.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# enforce, warn or audit. A namespace's label seaworthy.dev/mode overrides it.
mode: enforce
# Laid over the embedded policy, and reloaded without a restart. See docs/policy.md.
policy: {}
# The CRD for Policy objects, which an uninstall leaves. Turn it off if another release has installed it.
policyCRD: true

# Left out as well as kube-system and the release's own namespace.
excludedNamespaces: []
# Refuse workloads while seaworthy cannot be reached.
failClosed: false
timeoutSeconds: 5

# A second pair of webhook configurations, whose rules the server keeps: for kinds with a scale subresource, and for
# what Policy objects add. Without it the server gets no right to patch them.
discoveredKinds: true

# Without it, what Secrets hold and whether they exist is unknown.
secretAccess: true
# If any are listed, it reads Secrets only there. Each namespace must exist.
secretNamespaces: []
# Without it, no registry is contacted and what images hold is unknown.
registryAccess: true
# seaworthy's own logins, for registries that only the nodes can open. See docs/registries.md.
registryLogins:
  # Each uses the cloud identity of seaworthy's ServiceAccount.
  ecr: false
  gar: false
  acr: false
  # A kubernetes.io/dockerconfigjson Secret in the release's namespace.
  secretName: ""
serviceAccount:
  annotations: {}
# Where each replica keeps the lists of files in image layers. policy.images.warming says how it is filled.
imageCache:
  size: 1Gi
  # A claim for each replica, in place of an emptyDir, so that a new pod downloads nothing again. It makes a StatefulSet.
  claim:
    enabled: false
    storageClassName: ""
# PEM certificates to trust for registries and proxies, besides the usual ones.
extraCAs: ""
# For registries only; the API server is reached directly.
proxy:
  https: ""
  http: ""
  noProxy: ""

# Start each new Pod template with no network, and refuse it if it dies. See docs/rehearsal.md.
rehearsal:
  enabled: false
  # Where. Empty means the namespaces with the label seaworthy.dev/rehearse=true.
  namespaceSelector: {}
  # How many each replica runs at once. One namespace gets at most half.
  slots: 4
  # It must be a few seconds above the policy's rehearsal.deadline.
  timeoutSeconds: 20
  # Names of pull secrets for seaworthy's own image, which you put in the namespace seaworthy-rehearsal.
  imagePullSecrets: []

teams:
  # The groups that may read the policy. On GKE system:authenticated is left out, since it holds every Google account.
  policyReaders: ["system:authenticated"]
  # Tell a team the policy and its own history, when the command line asks. The server then writes a path into its webhook configuration.
  answers: true

# Check workloads again as the cluster changes, and write Reports and Events.
backgroundAudit: true

certificates:
  # self, cert-manager or secret. See certs/README.md.
  source: self
  # With `secret`: a kubernetes.io/tls Secret of yours in the release's namespace.
  secretName: ""
  # With `cert-manager`: an issuer of yours, as {name, kind}. By default the chart makes one.
  issuerRef: {}

replicas: 2
# Private GKE clusters let the control plane through on 10250. On EKS Fargate the kubelet has that port, so choose another.
port: 10250
# For control planes that cannot reach pod addresses. The kubelet holds 10250 there.
hostNetwork: false
hostNetworkPort: 10262
hostAliases: []
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 512Mi}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
affinity: {}
podAnnotations: {}
podLabels: {}

networkPolicy:
  enabled: false
  # Who may call us. Empty means anyone, since the API server is no pod that a selector could name.
  from: []
  # Where we may call. Empty means anywhere. It must cover the API server, DNS and your registries.
  egress: []

metrics:
  # Label the metrics of findings with their namespace, for up to so many namespaces.
  namespaces: 0

# These three need the Prometheus Operator, or Grafana's dashboard sidecar.
serviceMonitor:
  enabled: false
  labels: {}
prometheusRule:
  enabled: false
  labels: {}
dashboard:
  enabled: false

test:
  enabled: true
  # Where `helm test` sends its dry run. The test gets the right to create HPAs there.
  namespace: default
