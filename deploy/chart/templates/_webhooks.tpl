{{/* Takes the root context, Mutating or Validating, and a name. */}}
{{- define "seaworthy.configuration" -}}
{{- $root := first . -}}
apiVersion: admissionregistration.k8s.io/v1
kind: {{ index . 1 }}WebhookConfiguration
metadata:
  name: {{ last . }}
  labels:
    {{- include "seaworthy.labels" $root | nindent 4 }}
  annotations:
    # Or AKS rewrites the namespaceSelector, and each server-side apply then conflicts.
    admissions.enforcer/disabled: "true"
  {{- if eq $root.Values.certificates.source "cert-manager" }}
    cert-manager.io/inject-ca-from: {{ $root.Release.Namespace }}/{{ include "seaworthy.name" $root }}
  {{- end }}
{{- end -}}

{{/* Takes the root context, the first word of the webhook's name, its path, and whether it fails closed. */}}
{{- define "seaworthy.webhook" -}}
{{- $root := first . -}}
name: {{ index . 1 }}.seaworthy.dev
# The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
clientConfig:
  service: {name: {{ include "seaworthy.name" $root }}, namespace: {{ $root.Release.Namespace }}, path: /{{ index . 2 }}, port: 443}
admissionReviewVersions: [v1]
sideEffects: NoneOnDryRun
failurePolicy: {{ ternary "Fail" "Ignore" (last .) }}
timeoutSeconds: {{ $root.Values.timeoutSeconds }}
namespaceSelector:
  matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: NotIn
      values: {{ include "seaworthy.excluded" $root }}
{{- end -}}

{{- define "seaworthy.excluded" -}}
{{- $own := list "kube-system" .Release.Namespace (ternary "seaworthy-rehearsal" "kube-system" (eq (include "seaworthy.rehearses" .) "yes")) -}}
{{ concat $own .Values.excludedNamespaces | uniq | toJson }}
{{- end -}}

{{/* For every kind that asks for Pods, but not for Pods. */}}
{{- define "seaworthy.workloadRules" -}}
{{- $write := `operations: [CREATE, UPDATE], scope: "*"` -}}
- {apiGroups: [""], apiVersions: [v1], {{ $write }},
   resources: [replicationcontrollers, replicationcontrollers/scale]}
- {apiGroups: [apps], apiVersions: [v1], {{ $write }},
   resources: [deployments, deployments/scale, statefulsets, statefulsets/scale, replicasets, replicasets/scale, daemonsets]}
- {apiGroups: [batch], apiVersions: [v1], {{ $write }},
   resources: [jobs, cronjobs]}
- {apiGroups: [autoscaling], apiVersions: [v2], {{ $write }},
   resources: [horizontalpodautoscalers]}
{{- range include "seaworthy.workloads" . | fromYamlArray }}
- {apiGroups: [{{ .group }}], apiVersions: [{{ .version }}], {{ $write }},
   resources: [{{ .resource }}, {{ .resource }}/scale]}
{{- end }}
{{- end -}}

{{/* What would pass anyway is not sent. It is one condition, which ends as soon as it is decided. Takes the terms that go first. */}}
{{- define "seaworthy.workloadConditions" -}}
{{- $terms := list
  "!request.userInfo.username.startsWith('system:node:')"
  "request.userInfo.username != 'system:serviceaccount:kube-system:deployment-controller'"
  "!has(object.metadata.deletionTimestamp)" -}}
- name: may-be-refused-or-patched
  expression: {{ concat . $terms | join " && " | quote }}
{{- end -}}

{{/* The mutating webhook patches a built-in controller's Pod and counts it in one call. */}}
{{- define "seaworthy.podCondition" -}}
(request.resource.resource != 'pods' || !(request.userInfo.username in ['system:kube-controller-manager'
{{- range list "replicaset" "replication" "statefulset" "daemon-set" "job" }}, 'system:serviceaccount:kube-system:{{ . }}-controller'{{ end -}}
]) && (request.operation == 'CREATE' || object.spec != oldObject.spec))
{{- end -}}

{{- define "seaworthy.hasExtension" -}}
{{ ternary "yes" "" (dig "discoveredKinds" true .Values.AsMap) }}
{{- end -}}
