{{- if .Values.test.enabled }}
{{- $name := include "seaworthy.name" . -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "seaworthy.metadata" (list . "-test") | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}-test
rules:
  - {apiGroups: [admissionregistration.k8s.io], resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations], verbs: [list]}
  - {apiGroups: [""], resources: [namespaces], resourceNames: [seaworthy-rehearsal, {{ .Values.test.namespace }}], verbs: [get]}
  - {apiGroups: [seaworthy.dev], resources: [policies], verbs: [list]}
---
{{ include "seaworthy.binding" (list . "-test" "ClusterRole" "") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "seaworthy.metadata" (list . "-test") | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [services, services/proxy], resourceNames: [{{ $name }}, "https:{{ $name }}:443"], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], resourceNames: [{{ $name }}], verbs: [get]}
  - {apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list]}
---
{{ include "seaworthy.binding" (list . "-test" "Role" .Release.Namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}-test-canary
  namespace: {{ .Values.test.namespace }}
rules:
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [create]}
---
{{ include "seaworthy.binding" (list . "-test-canary" "Role" .Values.test.namespace) }}
---
apiVersion: v1
kind: Pod
metadata:
  name: {{ $name }}-test
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  serviceAccountName: {{ $name }}-test
  restartPolicy: Never
  {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
  {{- with get $.Values $field }}
  {{ $field }}: {{ toJson . }}
  {{- end }}
  {{- end }}
  containers:
    - name: doctor
      image: {{ include "seaworthy.image" . | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args: [doctor, --namespace={{ .Values.test.namespace }}]
      resources:
        {{- toYaml .Values.resources | nindent 8 }}
      securityContext:
        {{- include "seaworthy.securityContext" . | nindent 8 }}
{{- end }}
