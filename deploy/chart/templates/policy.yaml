apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
data:
  policy.yaml: |
    {{- merge (deepCopy .Values.policy) (dict "apiVersion" "seaworthy.dev/v1alpha1" "kind" "Policy" "mode" .Values.mode) | toYaml | nindent 4 }}
  {{- with .Values.extraCAs }}
  extra-ca.crt: {{ quote . }}
  {{- end }}
