{{- $name := include "seaworthy.name" . -}}
{{ include "seaworthy.configuration" (list . "Mutating" $name) }}
webhooks:
  - {{ include "seaworthy.webhook" (list . "mutate" "mutate" .Values.failClosed) | nindent 4 | trim }}
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], scope: "*", resources: [pods]}
    {{- if has "patch" (omit (.Values.policy.rules | default dict) "pull-secret" | values) }}
      {{- include "seaworthy.workloadRules" . | nindent 6 }}
    matchConditions:
      {{- include "seaworthy.workloadConditions" (list) | nindent 6 }}
    {{- else }}
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE], scope: "*", resources: [horizontalpodautoscalers]}
    {{- /* A match condition slows every Pod, so it is there only where a node's request could otherwise be refused. */}}
    {{- if .Values.failClosed }}
    matchConditions:
      {{- include "seaworthy.workloadConditions" (list) | nindent 6 }}
    {{- end }}
    {{- end }}
---
{{ include "seaworthy.configuration" (list . "Validating" $name) }}
webhooks:
  - {{ include "seaworthy.webhook" (list . "validate" "validate" .Values.failClosed) | nindent 4 | trim }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*", resources: [pods]}
      {{- include "seaworthy.workloadRules" . | nindent 6 }}
    matchConditions:
      {{- include "seaworthy.workloadConditions" (list (include "seaworthy.podCondition" .)) | nindent 6 }}
  # An edit is never held up because seaworthy is down.
  - {{ include "seaworthy.webhook" (list . "edits" "validate" false) | nindent 4 | trim }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], scope: "*",
         resources: {{ ternary "[configmaps, secrets]" "[configmaps]" .Values.secretAccess }}}
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE], scope: "*", resources: [serviceaccounts]}
    objectSelector:
      matchExpressions: [{key: owner, operator: NotIn, values: [helm]}]
    matchConditions:
      - name: not-a-clean-up
        expression: >-
          !(request.userInfo.username in ['system:kube-controller-manager', 'system:serviceaccount:kube-system:namespace-controller',
          'system:serviceaccount:kube-system:generic-garbage-collector'])
      # Leader election changes only annotations.
      - name: changes-what-pods-read
        expression: >-
          request.operation == 'DELETE' ||
          has(object.data) != has(oldObject.data) || has(object.data) && object.data != oldObject.data ||
          has(object.binaryData) != has(oldObject.binaryData) || has(object.binaryData) && object.binaryData != oldObject.binaryData ||
          has(object.imagePullSecrets) != has(oldObject.imagePullSecrets) || has(object.imagePullSecrets) && object.imagePullSecrets != oldObject.imagePullSecrets
      {{- if and .Values.secretAccess .Values.secretNamespaces }}
      - name: may-be-read
        expression: {{ printf "request.resource.resource != 'secrets' || request.namespace in %s" (toJson .Values.secretNamespaces) | quote }}
      {{- end }}
  - {{ include "seaworthy.webhook" (list . "settings" "validate" false) | nindent 4 | trim }}
    rules:
      - {apiGroups: [seaworthy.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*", resources: [policies]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*", resources: [namespaces]}
    matchConditions:
      - name: has-a-setting
        expression: >-
          request.resource.resource == 'policies' ||
          has(object.metadata.labels) && object.metadata.labels.exists(key, key.startsWith('seaw')) ||
          has(object.metadata.annotations) && object.metadata.annotations.exists(key, key.startsWith('seaw'))
  {{- if include "seaworthy.answers" . }}
  - name: questions.seaworthy.dev
    # The server fills in the path, which holds a secret, so that nobody can ask in another's name.
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ .Release.Namespace }}, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 15
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ include "seaworthy.excluded" . }}}
    objectSelector:
      matchExpressions: [{key: seaworthy.dev/question, operator: Exists}]
    rules:
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE], scope: "*", resources: [horizontalpodautoscalers]}
  {{- end }}
  {{- if include "seaworthy.rehearses" . }}
  {{- $selector := .Values.rehearsal.namespaceSelector | default (dict "matchLabels" (dict "seaworthy.dev/rehearse" "true")) }}
  - name: rehearse.seaworthy.dev
    # The server fills in the path, which holds a secret, so that only the API server can ask for a rehearsal.
    clientConfig:
      service: {name: {{ $name }}, namespace: {{ .Release.Namespace }}, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.rehearsal.timeoutSeconds | default 20 }}
    namespaceSelector:
      {{- with $selector.matchLabels }}
      matchLabels: {{ toJson . }}
      {{- end }}
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: {{ include "seaworthy.excluded" . }}}
        {{- range $selector.matchExpressions }}
        - {{ toJson . }}
        {{- end }}
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], scope: "*", resources: [pods]}
      {{- include "seaworthy.workloadRules" . | nindent 6 }}
    matchConditions:
      {{- include "seaworthy.workloadConditions" (list "!has(request.subResource)" (include "seaworthy.podCondition" .)) | nindent 6 }}
  {{- end }}
{{- if include "seaworthy.hasExtension" . }}
{{- range $hook, $kind := dict "mutate" "Mutating" "validate" "Validating" }}
---
# The server fills in the rules, for the kinds that it discovers and those that Policy objects add.
{{ include "seaworthy.configuration" (list $ $kind (printf "%s-discovered" $name)) }}
webhooks:
  - {{ include "seaworthy.webhook" (list $ $hook $hook $.Values.failClosed) | nindent 4 | trim }}
    {{- if eq $hook "mutate" }}
    reinvocationPolicy: IfNeeded
    {{- end }}
    matchConditions:
      {{- include "seaworthy.workloadConditions" (list) | nindent 6 }}
{{- end }}
{{- end }}
