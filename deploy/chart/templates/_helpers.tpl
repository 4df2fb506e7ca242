{{- define "seaworthy.name" -}}
{{- ternary .Release.Name (printf "%s-seaworthy" .Release.Name) (contains "seaworthy" .Release.Name) | trunc 53 | trimSuffix "-" -}}
{{- end -}}

{{- define "seaworthy.selector" -}}
app.kubernetes.io/name: seaworthy
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end -}}

{{- define "seaworthy.labels" -}}
{{ include "seaworthy.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- end -}}

{{/* Takes the root context and a suffix for the name. */}}
{{- define "seaworthy.metadata" -}}
name: {{ include "seaworthy.name" (first .) }}{{ last . }}
namespace: {{ (first .).Release.Namespace }}
labels:
  {{- include "seaworthy.labels" (first .) | nindent 2 }}
{{- end -}}

{{- define "seaworthy.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}{{ with .Values.image.digest }}@{{ . }}{{ end }}
{{- end -}}

{{- define "seaworthy.port" -}}
{{ ternary .Values.hostNetworkPort .Values.port .Values.hostNetwork }}
{{- end -}}

{{- define "seaworthy.certificateSecret" -}}
{{- if eq .Values.certificates.source "secret" -}}
{{ required "certificates.secretName is needed with certificates.source=secret" .Values.certificates.secretName }}
{{- else -}}
{{ include "seaworthy.name" . }}-{{ ternary "tls" "cert-manager-tls" (eq .Values.certificates.source "self") }}
{{- end -}}
{{- end -}}

{{/* No runAsUser: OpenShift assigns one, and elsewhere the image's own applies. */}}
{{- define "seaworthy.securityContext" -}}
runAsNonRoot: true
readOnlyRootFilesystem: true
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{/* The policy's custom kinds, and then those of the embedded policy that it does not replace. */}}
{{- define "seaworthy.workloads" -}}
{{- $all := .Values.policy.workloads | default list -}}
{{- $named := list -}}
{{- range $all }}{{ $named = append $named (printf "%s/%s" .group .kind) }}{{ end -}}
{{- range .Files.Get "files/workloads.yaml" | fromYamlArray -}}
{{- if not (has (printf "%s/%s" .group .kind) $named) }}{{ $all = append $all . }}{{ end -}}
{{- end -}}
{{ toYaml $all }}
{{- end -}}

{{/* Takes the root context, a suffix for the names, the kind of role, and its namespace. */}}
{{- define "seaworthy.binding" -}}
{{- $root := index . 0 }}{{ $name := printf "%s%s" (include "seaworthy.name" $root) (index . 1) -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ index . 2 }}Binding
metadata:
  name: {{ $name }}
  {{- with index . 3 }}
  namespace: {{ . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ index . 2 }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ trimSuffix "-canary" $name }}, namespace: {{ $root.Release.Namespace }}}
{{- end -}}

{{- define "seaworthy.rehearses" -}}
{{ ternary "yes" "" (dig "rehearsal" "enabled" false .Values.AsMap) }}
{{- end -}}

{{- define "seaworthy.answers" -}}
{{ ternary "yes" "" (dig "teams" "answers" true .Values.AsMap) }}
{{- end -}}
