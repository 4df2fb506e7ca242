# Written by scripts/generate. Do not edit.
apiVersion: v1
kind: Namespace
metadata:
  name: seaworthy-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
# Source: seaworthy/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
spec:
  maxUnavailable: 1
  # A broken replica must never hold up a node's drain.
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: seaworthy
      app.kubernetes.io/instance: seaworthy
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
---
# Source: seaworthy/templates/certificates.yaml
# The replicas fill it. It is here so that an uninstall removes it.
apiVersion: v1
kind: Secret
metadata:
  name: seaworthy-tls
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
---
# Source: seaworthy/templates/history.yaml
# The server writes the record of outcomes here. Leaving the data out is what lets it survive an upgrade.
apiVersion: v1
kind: ConfigMap
metadata:
  name: seaworthy-history
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
    seaworthy.dev/holds: history
---
# Source: seaworthy/templates/policy.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
data:
  policy.yaml: |
    apiVersion: seaworthy.dev/v1alpha1
    kind: Policy
    mode: enforce
---
# Source: seaworthy/templates/crd.yaml
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: policies.seaworthy.dev
  annotations:
    # Deleting it would delete every team's Policy.
    helm.sh/resource-policy: keep
spec:
  group: seaworthy.dev
  scope: Cluster
  names: {kind: Policy, plural: policies, singular: policy, shortNames: [swpol], categories: [seaworthy]}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          description: Has the keys of a policy file, which `seaworthy schema` prints, and may have a namespaceSelector.
          type: object
          # The webhook checks the keys, and names the nearest valid one. Pruning would drop a misspelt key in silence.
          x-kubernetes-preserve-unknown-fields: true
      additionalPrinterColumns:
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Mode, type: string, jsonPath: .mode}
        - {name: Namespaces, type: string, jsonPath: .status.namespaces}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
---
# Source: seaworthy/templates/policy-readers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: seaworthy-policy-reader}
rules:
  - {apiGroups: [seaworthy.dev], resources: [policies], verbs: [get, list]}
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: seaworthy
rules:
  - apiGroups: [""]
    resources: [configmaps, serviceaccounts, persistentvolumeclaims, persistentvolumes, limitranges, resourcequotas, services, namespaces]
    verbs: [get, list, watch]
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods, nodes], verbs: [list, watch]}
  - {apiGroups: [batch], resources: [jobs, cronjobs], verbs: [get, list, watch]}
  - {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [get, list, watch]}
  - {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [get, list, watch]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list]}
  - {apiGroups: [apps], resources: [replicasets], verbs: [get, list]}
  - {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, list]}
  - {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, list]}
  - {apiGroups: [actions.summerwind.dev], resources: [runnerdeployments], verbs: [get, list]}
  - {apiGroups: [actions.summerwind.dev], resources: ["runnerreplicasets","runners"], verbs: [get]}
  - {apiGroups: [actions.summerwind.dev], resources: [runnersets], verbs: [get, list]}
  - {apiGroups: [actions.summerwind.dev], resources: [horizontalrunnerautoscalers], verbs: [get, list]}
  - {apiGroups: [actions.github.com], resources: [autoscalingrunnersets], verbs: [get, list]}
  - {apiGroups: [actions.github.com], resources: ["ephemeralrunnersets","ephemeralrunners"], verbs: [get]}
  - {apiGroups: [keda.sh], resources: [scaledobjects], verbs: [get, list]}
  - {apiGroups: [keda.sh], resources: [scaledjobs], verbs: [get, list]}
  - {apiGroups: [serving.knative.dev], resources: [services], verbs: [get, list]}
  - {apiGroups: [serving.knative.dev], resources: [configurations], verbs: [get, list]}
  - {apiGroups: [external-secrets.io], resources: [externalsecrets], verbs: [list, watch]}
  - {apiGroups: [bitnami.com], resources: [sealedsecrets], verbs: [list, watch]}
  - {apiGroups: [cert-manager.io], resources: [certificates], verbs: [list, watch]}
  - {apiGroups: [karpenter.sh], resources: [nodepools], verbs: [list, watch]}
  - {apiGroups: [seaworthy.dev], resources: [policies], verbs: [list, watch]}
  - {apiGroups: [seaworthy.dev], resources: [policies/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [seaworthy]
    verbs: [get, list, watch, patch]
  - {apiGroups: [admissionregistration.k8s.io], resources: [validatingwebhookconfigurations], resourceNames: [seaworthy], verbs: [get, patch]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [seaworthy-discovered]
    verbs: [get, list, watch, patch]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [seaworthy]
    verbs: [get]
  - {apiGroups: [openreports.io], resources: [reports], verbs: [list, create, patch, delete]}
  - {apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, create, patch, delete]}
---
# Source: seaworthy/templates/policy-readers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: seaworthy-policy-reader}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: seaworthy-policy-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: seaworthy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: seaworthy}
subjects:
  - {kind: ServiceAccount, name: seaworthy, namespace: seaworthy-system}
---
# Source: seaworthy/templates/policy-readers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: seaworthy-policy-reader, namespace: seaworthy-system}
rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [seaworthy], verbs: [get]}
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [seaworthy-history, seaworthy-history-0, seaworthy-history-1, seaworthy-history-2, seaworthy-history-3, seaworthy-history-4, seaworthy-history-5, seaworthy-history-6, seaworthy-history-7, seaworthy-history-8, seaworthy-history-9, seaworthy-history-10, seaworthy-history-11, seaworthy-history-12, seaworthy-history-13, seaworthy-history-14, seaworthy-history-15, seaworthy-history-16, seaworthy-history-17, seaworthy-history-18, seaworthy-history-19, seaworthy-history-20, seaworthy-history-21, seaworthy-history-22, seaworthy-history-23, seaworthy-history-24, seaworthy-history-25, seaworthy-history-26, seaworthy-history-27, seaworthy-history-28, seaworthy-history-29, seaworthy-history-30]
    verbs: [update]
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [seaworthy-tls], verbs: [get, list, watch, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [seaworthy], verbs: [get, update, delete]}
  # Argo CD 3 leaves the Lease below out.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
---
# Source: seaworthy/templates/policy-readers.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: seaworthy-policy-reader, namespace: seaworthy-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: seaworthy-policy-reader}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:authenticated"}
---
# Source: seaworthy/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: seaworthy
  namespace: seaworthy-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: seaworthy}
subjects:
  - {kind: ServiceAccount, name: seaworthy, namespace: seaworthy-system}
---
# Source: seaworthy/templates/network.yaml
apiVersion: v1
kind: Service
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
  ports:
    - {name: https, port: 443, targetPort: https}
---
# Source: seaworthy/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
spec:
  replicas: 2
  minReadySeconds: 3
  strategy:
    # On the host's network, a new pod cannot start beside an old one.
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  selector:
    matchLabels:
      app.kubernetes.io/name: seaworthy
      app.kubernetes.io/instance: seaworthy
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: seaworthy
        app.kubernetes.io/name: seaworthy
        app.kubernetes.io/version: 0.2.0
      annotations:
        # The cache is no reason to keep a node.
        cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: image-cache
        # These are read only at start-up.
        checksum/registry-trust: 799c55d702efedb7750db18b36386fc3a3f4be7dddcfb649adeb41a3ed0da228
    spec:
      serviceAccountName: seaworthy
      enableServiceLinks: false
      nodeSelector: {"kubernetes.io/os":"linux"}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seaworthy
              app.kubernetes.io/instance: seaworthy
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: seaworthy
              app.kubernetes.io/instance: seaworthy
      containers:
        - name: seaworthy
          image: "seaworthy:0.2.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            - --listen=:10250
            - --policy=/etc/seaworthy/policy.yaml
            - --drain=8
            - --history=seaworthy-history
            - --cache-dir=/var/cache/seaworthy
            - --cache-dir-size=1Gi
            - --cert-secret=seaworthy-tls
            - --service=seaworthy
            - --configuration=seaworthy
            - --extend=seaworthy
            - --audit-lease=seaworthy
            - --answer-for=seaworthy
          env:
            - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: https, containerPort: 10250}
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
            limits:
              memory: 512Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: policy, mountPath: /etc/seaworthy, readOnly: true}
            - {name: image-cache, mountPath: /var/cache/seaworthy}
      volumes:
        - {name: policy, configMap: {name: seaworthy}}
        - {name: image-cache, emptyDir: {sizeLimit: 1Gi}}
---
# Source: seaworthy/templates/rbac.yaml
# The replica that holds it runs the background audit. It is here so that an uninstall removes it.
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  name: seaworthy
  namespace: seaworthy-system
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
---
# Source: seaworthy/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
  annotations:
    # Or AKS rewrites the namespaceSelector, and each server-side apply then conflicts.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: mutate.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, path: /mutate, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","seaworthy-system"]
    reinvocationPolicy: IfNeeded
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], scope: "*", resources: [pods]}
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE], scope: "*", resources: [horizontalpodautoscalers]}
---
# Source: seaworthy/templates/webhooks.yaml
# The server fills in the rules, for the kinds that it discovers and those that Policy objects add.
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: seaworthy-discovered
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
  annotations:
    # Or AKS rewrites the namespaceSelector, and each server-side apply then conflicts.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: mutate.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, path: /mutate, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","seaworthy-system"]
    reinvocationPolicy: IfNeeded
    matchConditions:
      - name: may-be-refused-or-patched
        expression: "!request.userInfo.username.startsWith('system:node:') && request.userInfo.username != 'system:serviceaccount:kube-system:deployment-controller' && !has(object.metadata.deletionTimestamp)"
---
# Source: seaworthy/templates/webhooks.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: seaworthy
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
  annotations:
    # Or AKS rewrites the namespaceSelector, and each server-side apply then conflicts.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: validate.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, path: /validate, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","seaworthy-system"]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*", resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*",
         resources: [replicationcontrollers, replicationcontrollers/scale]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*",
         resources: [deployments, deployments/scale, statefulsets, statefulsets/scale, replicasets, replicasets/scale, daemonsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*",
         resources: [jobs, cronjobs]}
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE, UPDATE], scope: "*",
         resources: [horizontalpodautoscalers]}
      - {apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [rollouts, rollouts/scale]}
      - {apiGroups: [apps.kruise.io], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [clonesets, clonesets/scale]}
      - {apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [runnerdeployments, runnerdeployments/scale]}
      - {apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [runnersets, runnersets/scale]}
      - {apiGroups: [actions.summerwind.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [horizontalrunnerautoscalers, horizontalrunnerautoscalers/scale]}
      - {apiGroups: [actions.github.com], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [autoscalingrunnersets, autoscalingrunnersets/scale]}
      - {apiGroups: [keda.sh], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [scaledobjects, scaledobjects/scale]}
      - {apiGroups: [keda.sh], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*",
         resources: [scaledjobs, scaledjobs/scale]}
      - {apiGroups: [serving.knative.dev], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*",
         resources: [services, services/scale]}
      - {apiGroups: [serving.knative.dev], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*",
         resources: [configurations, configurations/scale]}
    matchConditions:
      - name: may-be-refused-or-patched
        expression: "(request.resource.resource != 'pods' || !(request.userInfo.username in ['system:kube-controller-manager', 'system:serviceaccount:kube-system:replicaset-controller', 'system:serviceaccount:kube-system:replication-controller', 'system:serviceaccount:kube-system:statefulset-controller', 'system:serviceaccount:kube-system:daemon-set-controller', 'system:serviceaccount:kube-system:job-controller']) && (request.operation == 'CREATE' || object.spec != oldObject.spec)) && !request.userInfo.username.startsWith('system:node:') && request.userInfo.username != 'system:serviceaccount:kube-system:deployment-controller' && !has(object.metadata.deletionTimestamp)"
  # An edit is never held up because seaworthy is down.
  - name: edits.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, path: /validate, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","seaworthy-system"]
    rules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], scope: "*",
         resources: [configmaps, secrets]}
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
  - name: settings.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, path: /validate, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","seaworthy-system"]
    rules:
      - {apiGroups: [seaworthy.dev], apiVersions: [v1alpha1], operations: [CREATE, UPDATE], scope: "*", resources: [policies]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], scope: "*", resources: [namespaces]}
    matchConditions:
      - name: has-a-setting
        expression: >-
          request.resource.resource == 'policies' ||
          has(object.metadata.labels) && object.metadata.labels.exists(key, key.startsWith('seaw')) ||
          has(object.metadata.annotations) && object.metadata.annotations.exists(key, key.startsWith('seaw'))
  - name: questions.seaworthy.dev
    # The server fills in the path, which holds a secret, so that nobody can ask in another's name.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 15
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: ["kube-system","seaworthy-system"]}
    objectSelector:
      matchExpressions: [{key: seaworthy.dev/question, operator: Exists}]
    rules:
      - {apiGroups: [autoscaling], apiVersions: [v2], operations: [CREATE], scope: "*", resources: [horizontalpodautoscalers]}
---
# Source: seaworthy/templates/webhooks.yaml
# The server fills in the rules, for the kinds that it discovers and those that Policy objects add.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: seaworthy-discovered
  labels:
    app.kubernetes.io/name: seaworthy
    app.kubernetes.io/instance: seaworthy
    app.kubernetes.io/version: "0.2.0"
  annotations:
    # Or AKS rewrites the namespaceSelector, and each server-side apply then conflicts.
    admissions.enforcer/disabled: "true"
webhooks:
  - name: validate.seaworthy.dev
    # The caBundle is filled in at run time. Leaving it out here is what lets it survive an upgrade.
    clientConfig:
      service: {name: seaworthy, namespace: seaworthy-system, path: /validate, port: 443}
    admissionReviewVersions: [v1]
    sideEffects: NoneOnDryRun
    failurePolicy: Ignore
    timeoutSeconds: 5
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: ["kube-system","seaworthy-system"]
    matchConditions:
      - name: may-be-refused-or-patched
        expression: "!request.userInfo.username.startsWith('system:node:') && request.userInfo.username != 'system:serviceaccount:kube-system:deployment-controller' && !has(object.metadata.deletionTimestamp)"
