{{- /* A bad policy must fail the upgrade before anything is changed. Names are checked here, and the rest by the new program. */ -}}
{{- $names := .Files.Get "files/names.yaml" | fromYaml }}
{{- $rules := $names.rules }}
{{- range .Values.policy.customRules }}{{ $rules = append $rules .name }}{{ end }}
{{- range $key, $_ := .Values.policy }}
{{- if not (has $key $names.keys) }}{{ fail (printf "policy: unknown key %q. Valid keys: %s" $key (join ", " $names.keys)) }}{{ end }}
{{- end }}
{{- range $rule, $action := .Values.policy.rules }}
{{- if not (has $rule $rules) }}{{ fail (printf "policy.rules: unknown rule %q. `seaworthy rules` lists them" $rule) }}{{ end }}
{{- if not (has (toString $action) (list "deny" "patch" "warn" "audit" "off" "false")) }}
{{- fail (printf "policy.rules.%s: %q is none of deny, patch, warn, audit and off" $rule (toString $action)) }}
{{- end }}
{{- end }}
{{- if omit .Values.policy "rules" }}
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ include "seaworthy.name" . | trunc 50 }}-policy-check
  namespace: {{ .Release.Namespace }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
    helm.sh/hook-output-log-policy: hook-failed
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 3600
  template:
    metadata:
      annotations:
        policy: {{ toYaml .Values.policy | quote }}
        sidecar.istio.io/inject: "false"
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      {{- range $field := list "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: check
          image: {{ include "seaworthy.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args: [rules, --policy=/values/policy]
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "seaworthy.securityContext" . | nindent 12 }}
          volumeMounts: [{name: values, mountPath: /values}]
      volumes:
        - name: values
          downwardAPI:
            items: [{path: policy, fieldRef: {fieldPath: "metadata.annotations['policy']"}}]
{{- end }}
