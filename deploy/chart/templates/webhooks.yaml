{{- $name := include "seaworthy.name" . }}
{{- range $hook, $kind := dict "mutate" "Mutating" "validate" "Validating" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: {{ $kind }}WebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "seaworthy.labels" $ | nindent 4 }}
  {{- if eq $.Values.certificates.source "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ $.Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: {{ $hook }}.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ $.Release.Namespace }}, path: /{{ $hook }}, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: {{ ternary "Fail" "Ignore" $.Values.failClosed }}
    timeoutSeconds: {{ $.Values.timeoutSeconds }}
    {{- if eq $hook "mutate" }}
    reinvocationPolicy: IfNeeded
    {{- end }}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ concat (list "kube-system" $.Release.Namespace) $.Values.excludedNamespaces | uniq | toJson }}
    rules:
      {{- $write := "operations: [CREATE, UPDATE], scope: Namespaced" }}
      - {apiGroups: [""], apiVersions: [v1], {{ $write }},
         resources: [pods, replicationcontrollers, replicationcontrollers/scale]}
      - {apiGroups: [apps], apiVersions: [v1], {{ $write }},
         resources: [deployments, deployments/scale, statefulsets, statefulsets/scale, replicasets, replicasets/scale, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], {{ $write }},
         resources: [jobs, cronjobs]}
      - {apiGroups: [autoscaling], apiVersions: [v2], {{ $write }},
         resources: [horizontalpodautoscalers]}
      {{- range include "seaworthy.workloads" $ | fromYamlArray }}
      - {apiGroups: [{{ .group }}], apiVersions: [{{ .version }}], {{ $write }},
         resources: [{{ .resource }}, {{ .resource }}/scale]}
      {{- end }}
    matchConditions:
      - name: not-being-deleted
        expression: "!has(object.metadata.deletionTimestamp)"
      - name: not-a-pod-with-the-same-spec
        expression: "request.operation == 'CREATE' || request.resource.resource != 'pods' || object.spec != oldObject.spec"
      - name: not-from-a-node
        expression: "!request.userInfo.username.startsWith('system:node:')"
      - name: not-from-the-deployment-controller
        expression: "request.userInfo.username != 'system:serviceaccount:kube-system:deployment-controller'"
{{- end }}
