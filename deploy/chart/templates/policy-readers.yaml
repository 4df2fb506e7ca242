{{- $name := include "seaworthy.name" . }}
{{- $groups := dig "teams" "policyReaders" (list "system:authenticated") .Values.AsMap }}
{{- if or (contains "-gke" .Capabilities.KubeVersion.Version) (.Capabilities.APIVersions.Has "networking.gke.io/v1") }}{{ $groups = without $groups "system:authenticated" }}{{ end }}
{{- range $kind := ternary (list) (list "ClusterRole" "Role") (empty $groups) }}
{{- $place := ternary (printf ", namespace: %s" $.Release.Namespace) "" (eq $kind "Role") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {name: {{ $name }}-policy-reader{{ $place }}}
rules:
  {{- if eq $kind "Role" }}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $name }}], verbs: [get]}
  {{- else }}
  - {apiGroups: [seaworthy.dev], resources: [policies], verbs: [get, list]}
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {name: {{ $name }}-policy-reader{{ $place }}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}-policy-reader}
subjects:
  {{- range $groups }}
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: {{ quote . }}}
  {{- end }}
{{- end }}
