{{- /* It is a template, since Helm installs what is in crds/ only with a new release and never on an upgrade. */ -}}
{{- if dig "policyCRD" true .Values.AsMap }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.seaworthy.dev
  annotations:
    # Deleting it would delete every team's Policy.
    helm.sh/resource-policy: keep
spec:
  group: seaworthy.dev
  scope: Cluster
  names: {kind: Policy, plural: policies, singular: policy, shortNames: [swpol], categories: [seaworthy]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: Has the keys of a policy file, which `seaworthy schema` prints, and may have a namespaceSelector.
          type: object
          # The webhook checks the keys, and names the nearest valid one. Pruning would drop a misspelt key in silence.
          x-kubernetes-preserve-unknown-fields: true
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Mode, type: string, jsonPath: .mode}
        - {name: Namespaces, type: string, jsonPath: .status.namespaces}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
{{- end }}
