{{- /* docs/install.md explains each permission. */ -}}
{{- $name := include "seaworthy.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
  {{- with dig "serviceAccount" "annotations" dict .Values.AsMap }}
  annotations: {{ toJson . }}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
rules:
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts, persistentvolumeclaims, persistentvolumes, limitranges, resourcequotas, services, namespaces]
    verbs: [get, list, watch]
  {{- if and .Values.secretAccess (not .Values.secretNamespaces) }}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
  {{- end }}
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
  {{- $read := ternary "[get, list]" "[get]" .Values.backgroundAudit }}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: {{ $read }}}
  - {apiGroups: [apps], resources: [replicasets], verbs: {{ $read }}}
  {{- range include "seaworthy.workloads" . | fromYamlArray }}
  - {apiGroups: [{{ .group }}], resources: [{{ .resource }}], verbs: [get, list]}
  {{- if .owns }}
  - {apiGroups: [{{ .group }}], resources: {{ toJson .owns }}, verbs: [get]}
  {{- end }}
  {{- end }}
  - {apiGroups: [external-secrets.io], resources: [externalsecrets], verbs: [list, watch]}
  - {apiGroups: [bitnami.com], resources: [sealedsecrets], verbs: [list, watch]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [list, watch]}
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
  - {apiGroups: [seaworthy.dev], resources: [policies], verbs: [list, watch]}
  - {apiGroups: [seaworthy.dev], resources: [policies/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  {{- if ne .Values.certificates.source "cert-manager" }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get, list, watch, patch]
  {{- end }}
  {{- if include "seaworthy.rehearses" . }}
  - {apiGroups: [apps], resources: [replicasets, controllerrevisions], verbs: [list]}
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, mutatingadmissionpolicies], verbs: [list]}
  {{- end }}
  {{- if or (include "seaworthy.rehearses" .) (include "seaworthy.answers" .) }}
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [{{ $name }}], verbs: [get, patch]}
  {{- end }}
  {{- if include "seaworthy.hasExtension" . }}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}-discovered]
    verbs: [get, list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [{{ $name }}]
    verbs: [get]
  {{- end }}
  {{- if .Values.backgroundAudit }}
  - {apiGroups: [openreports.io], resources: [reports], verbs: [list, create, patch, delete]}
  - {apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, create, patch, delete]}
  {{- end }}
---
{{ include "seaworthy.binding" (list . "" "ClusterRole" "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-history{{ range until 31 }}, {{ $name }}-history-{{ . }}{{ end }}]
    verbs: [update]
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  {{- if eq .Values.certificates.source "self" }}
  - {apiGroups: [""], resources: [secrets], resourceNames: [{{ $name }}-tls], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  {{- end }}
  {{- if .Values.backgroundAudit }}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [{{ $name }}], verbs: [get, update, delete]}
  # Argo CD 3 leaves the Lease below out.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  {{- end }}
---
{{ include "seaworthy.binding" (list . "" "Role" .Release.Namespace) }}
{{- if .Values.backgroundAudit }}
---
# The replica that holds it runs the background audit. It is here so that an uninstall removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
{{- end }}
{{- if and .Values.secretAccess .Values.secretNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-secrets
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
{{- range uniq .Values.secretNamespaces }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: {{ $name }}-secrets, namespace: {{ quote . }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}-secrets}
subjects:
  - {kind: ServiceAccount, name: {{ $name }}, namespace: {{ $.Release.Namespace }}}
{{- end }}
{{- end }}
