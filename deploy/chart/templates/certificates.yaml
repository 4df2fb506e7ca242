{{- $name := include "seaworthy.name" . }}
{{- if eq .Values.certificates.source "self" }}
# The replicas fill it. It is here so that an uninstall removes it.
apiVersion: v1
kind: Secret
metadata:
  {{- include "seaworthy.metadata" (list . "-tls") | nindent 2 }}
{{- else if eq .Values.certificates.source "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "seaworthy.certificateSecret" . }}
  dnsNames: [{{ $name }}.{{ .Release.Namespace }}.svc]
  issuerRef: {{ .Values.certificates.issuerRef | default (dict "name" (printf "%s-ca" $name)) | toJson }}
{{- if not .Values.certificates.issuerRef }}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "seaworthy.metadata" (list . "-root") | nindent 2 }}
spec:
  selfSigned: {}
---
# A CA that outlives many serving certificates, so that renewing one does not change the caBundle.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "seaworthy.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: {{ $name }}-ca
  secretName: {{ $name }}-ca
  duration: 87600h
  privateKey: {rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "seaworthy.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
{{- end }}
