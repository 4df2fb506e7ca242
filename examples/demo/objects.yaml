# What the demo's workloads refer to. Its cluster has no controller to make the default ServiceAccount.
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}}
  - {apiVersion: v1, kind: Secret, metadata: {name: oauth-token}, stringData: {oauth: example}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {config.yaml: "{}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: plugins}, data: {plugins.yaml: "{}"}}
  - apiVersion: v1
    kind: Secret
    metadata: {name: team-pull}
    type: kubernetes.io/dockerconfigjson
    stringData:
      .dockerconfigjson: '{"auths": {"registry.example.com": {"username": "example", "password": "example"}}}'
