{{- $name := include "seaworthy.name" . }}
{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  selector:
    matchLabels:
      {{- include "seaworthy.selector" . | nindent 6 }}
  endpoints:
    - port: https
      scheme: https
      {{- if dig "metrics" "namespaces" 0 .Values.AsMap }}
      # Or Prometheus renames a finding's namespace to exported_namespace.
      honorLabels: true
      {{- end }}
      tlsConfig:
        serverName: {{ $name }}.{{ .Release.Namespace }}.svc
        ca: {secret: {name: {{ include "seaworthy.certificateSecret" . }}, key: ca.crt}}
{{- end }}
{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
    {{- with .Values.prometheusRule.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "seaworthy.metadata" (list . "-dashboard") | nindent 2 }}
    grafana_dashboard: "1"
data:
  seaworthy.json: {{ .Files.Get "files/dashboard.json" | quote }}
{{- end }}
