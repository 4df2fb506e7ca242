apiVersion: v1
kind: Service
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "seaworthy.selector" . | nindent 4 }}
  ports:
    - {name: https, port: 443, targetPort: https}
{{- if .Values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "seaworthy.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{port: {{ include "seaworthy.port" . }}}]
      from: {{ toJson .Values.networkPolicy.from }}
  egress: {{ .Values.networkPolicy.egress | default (list (dict)) | toJson }}
{{- end }}
