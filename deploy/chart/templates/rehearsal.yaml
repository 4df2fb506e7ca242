{{- if include "seaworthy.rehearses" . }}
{{- $name := include "seaworthy.name" . }}
{{- $jobs := mul (dig "rehearsal" "slots" 4 .Values.AsMap) (max .Values.replicas 1) }}
{{- $guards := .Files.Get "files/rehearsal.yaml" | replace "$IMAGE" (include "seaworthy.image" .) | replace "$MAKER" "chart" }}
{{- $guards = $guards | replace "$PULL_SECRETS" (dig "rehearsal" "imagePullSecrets" list .Values.AsMap | join ",") }}
{{- $guards = $guards | replace "$SERVER" (printf "system:serviceaccount:%s:%s" .Release.Namespace $name) }}
{{ $guards | replace "$JOBS" (toString $jobs) | replace "$PODS" (toString (mul $jobs 2)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: {{ $name }}, namespace: seaworthy-rehearsal}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [get, create, delete]}
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [create]}
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
{{ include "seaworthy.binding" (list . "" "Role" "seaworthy-rehearsal") }}
{{- end }}
