{{- $name := include "seaworthy.name" . }}
{{- $source := .Values.certificates.source }}
{{- /* An upgrade with --reuse-values has no defaults for newer keys. */}}
{{- $cacheSize := dig "imageCache" "size" "1Gi" .Values.AsMap }}
{{- $logins := .Values.registryLogins | default dict }}
{{- $hasClaims := dig "imageCache" "claim" "enabled" false .Values.AsMap -}}
apiVersion: apps/v1
kind: {{ ternary "StatefulSet" "Deployment" $hasClaims }}
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: 3
  {{- if $hasClaims }}
  serviceName: {{ $name }}
  podManagementPolicy: Parallel
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete, whenScaled: Delete}
  volumeClaimTemplates:
    - metadata: {name: image-cache}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: {{ $cacheSize }}}}
        {{- with .Values.imageCache.claim.storageClassName }}
        storageClassName: {{ . }}
        {{- end }}
  {{- else }}
  strategy:
    # On the host's network, a new pod cannot start beside an old one.
    rollingUpdate: {{ ternary "{maxSurge: 0, maxUnavailable: 1}" "{maxSurge: 1, maxUnavailable: 0}" .Values.hostNetwork }}
  {{- end }}
  selector:
    matchLabels:
      {{- include "seaworthy.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "seaworthy.labels" . | fromYaml | mustMergeOverwrite (deepCopy .Values.podLabels) | toYaml | nindent 8 }}
        {{- if and $logins.acr (not (hasKey .Values.podLabels "azure.workload.identity/use")) }}
        azure.workload.identity/use: "true"
        {{- end }}
      annotations:
        # The cache is no reason to keep a node.
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: image-cache
        # These are read only at start-up.
        checksum/registry-trust: {{ list .Values.extraCAs (dig "images" "caFiles" "" .Values.policy) (dig "images" "cacheSize" "" .Values.policy) | toJson | sha256sum }}
        {{- with dig "serviceAccount" "annotations" dict .Values.AsMap }}
        checksum/cloud-identity: {{ toJson . | sha256sum }}
        {{- end }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      enableServiceLinks: false
      {{- if and $hasClaims (not (.Capabilities.APIVersions.Has "security.openshift.io/v1")) }}
      securityContext: {fsGroup: 65532, fsGroupChangePolicy: OnRootMismatch}
      {{- end }}
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      {{- range $field := list "imagePullSecrets" "hostAliases" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- with get $.Values $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        {{- range list "kubernetes.io/hostname" "topology.kubernetes.io/zone" }}
        - topologyKey: {{ . }}
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "seaworthy.selector" $ | nindent 14 }}
        {{- end }}
      containers:
        - name: seaworthy
          image: {{ include "seaworthy.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=:{{ include "seaworthy.port" . }}
            - --policy=/etc/seaworthy/policy.yaml
            - --drain=8
            - --history={{ $name }}-history
            - --cache-dir=/var/cache/seaworthy
            - --cache-dir-size={{ $cacheSize }}
            {{- if eq $source "self" }}
            - --cert-secret={{ include "seaworthy.certificateSecret" . }}
            - --service={{ $name }}
            {{- else }}
            - --cert-dir=/etc/seaworthy-tls
            {{- end }}
            {{- if ne $source "cert-manager" }}
            - --configuration={{ $name }}
            {{- end }}
            {{- if include "seaworthy.hasExtension" . }}
            - --extend={{ $name }}
            {{- end }}
            {{- range .Values.excludedNamespaces }}
            - --audit-exclude={{ . }}
            {{- end }}
            {{- if .Values.backgroundAudit }}
            - --audit-lease={{ $name }}
            {{- else }}
            - --no-audit
            {{- end }}
            {{- if include "seaworthy.rehearses" . }}
            - --rehearse-for={{ $name }}
            - --rehearsal-image={{ include "seaworthy.image" . }}
            - --rehearsal-slots={{ .Values.rehearsal.slots | default 4 }}
            {{- range .Values.rehearsal.imagePullSecrets }}
            - --rehearsal-pull-secret={{ . }}
            {{- end }}
            {{- end }}
            {{- if not .Values.secretAccess }}
            - --no-secrets
            {{- else }}
            {{- range .Values.secretNamespaces }}
            - --secrets-in={{ . }}
            {{- end }}
            {{- end }}
            {{- range $cloud := list "ecr" "gar" "acr" }}
            {{- if get $logins $cloud }}
            - --registry-login={{ $cloud }}
            {{- end }}
            {{- end }}
            {{- if $logins.secretName }}
            - --registry-auth=/etc/seaworthy-logins/.dockerconfigjson
            {{- end }}
            {{- if include "seaworthy.answers" . }}
            - --answer-for={{ $name }}
            {{- end }}
            {{- with dig "metrics" "namespaces" 0 .Values.AsMap }}
            - --metric-namespaces={{ . }}
            {{- end }}
            {{- if not .Values.registryAccess }}
            - --no-images
            {{- end }}
          env:
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
            {{- if .Values.extraCAs }}
            - {name: SSL_CERT_FILE, value: /etc/seaworthy/extra-ca.crt}
            {{- end }}
            {{- range $variable, $value := dict "HTTPS_PROXY" .Values.proxy.https "HTTP_PROXY" .Values.proxy.http "NO_PROXY" .Values.proxy.noProxy }}
            {{- if $value }}
            - {name: {{ $variable }}, value: {{ quote $value }}}
            {{- end }}
            {{- end }}
          ports:
            - {name: https, containerPort: {{ include "seaworthy.port" . }}}
          startupProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /readyz, port: https, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            {{- include "seaworthy.securityContext" . | nindent 12 }}
          volumeMounts:
            - {name: policy, mountPath: /etc/seaworthy, readOnly: true}
            - {name: image-cache, mountPath: /var/cache/seaworthy}
            {{- if $logins.secretName }}
            - {name: logins, mountPath: /etc/seaworthy-logins, readOnly: true}
            {{- end }}
            {{- if ne $source "self" }}
            - {name: tls, mountPath: /etc/seaworthy-tls, readOnly: true}
            {{- end }}
      volumes:
        - {name: policy, configMap: {name: {{ $name }}}}
        {{- with $logins.secretName }}
        - {name: logins, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- if not $hasClaims }}
        - {name: image-cache, emptyDir: {sizeLimit: {{ $cacheSize }}}}
        {{- end }}
        {{- if ne $source "self" }}
        - {name: tls, secret: {secretName: {{ include "seaworthy.certificateSecret" . }}}}
        {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "seaworthy.metadata" (list . "") | nindent 2 }}
spec:
  maxUnavailable: 1
  # A broken replica must never hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "seaworthy.selector" . | nindent 6 }}
{{- end }}
