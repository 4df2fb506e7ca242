# The namespace for rehearsals and its guards. The chart and `seaworthy rehearse` fill in the words that begin with a dollar sign.
apiVersion: v1
kind: Namespace
metadata:
  name: seaworthy-rehearsal
  labels:
    # The seal needs NET_ADMIN. The policy below holds every other container to the baseline.
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
    seaworthy.dev/mode: audit
    istio-injection: disabled
  annotations:
    seaworthy.dev/rehearsal-image: "$IMAGE"
    seaworthy.dev/rehearsal-pull-secrets: "$PULL_SECRETS"
    seaworthy.dev/rehearsal-made-by: "$MAKER"
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: seaworthy-rehearsal, namespace: seaworthy-rehearsal}
spec:
  hard: {count/jobs.batch: "$JOBS", count/pods: "$PODS", count/secrets: "500", count/configmaps: "500",
         requests.cpu: "$JOBS", requests.memory: "$JOBSGi"}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: seaworthy-rehearsal, namespace: seaworthy-rehearsal}
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: seaworthy-rehearsal}
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: seaworthy-rehearsal}}
    resourceRules:
      - {apiGroups: [batch], apiVersions: [v1], operations: [CREATE], resources: [jobs]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods, secrets, configmaps]}
  variables:
    - {name: kind, expression: request.kind.kind}
    - {name: isData, expression: "variables.kind in ['Secret', 'ConfigMap']"}
    - {name: template, expression: "variables.kind == 'Job' ? dyn(object).spec.template : dyn(object)"}
    - {name: pod, expression: variables.template.spec}
    - {name: all, expression: "variables.pod.?initContainers.orValue([]) + variables.pod.containers"}
    - {name: seal, expression: "variables.all[0]"}
    - {name: contexts, expression: "variables.all.map(c, c.?securityContext.orValue({})) + [variables.pod.?securityContext.orValue({})]"}
  validations:
    - message: The first init container must be the seal, of the image $IMAGE, with nothing added.
      expression: >-
        variables.isData || has(variables.pod.initContainers) && variables.seal.name == 'seaworthy-seal' &&
        variables.seal.image == '$IMAGE' && variables.seal.?args.orValue([]) == ['rehearsal-seal'] &&
        variables.seal.all(key, key in ['name', 'image', 'imagePullPolicy', 'args', 'resources', 'securityContext',
        'terminationMessagePath', 'terminationMessagePolicy']) &&
        variables.seal.?terminationMessagePath.orValue('/dev/termination-log') == '/dev/termination-log' &&
        variables.seal.securityContext.capabilities.add == ['NET_ADMIN'] &&
        variables.seal.securityContext.seccompProfile.type == 'RuntimeDefault'
    - message: A Secret here is only a copy.
      expression: "variables.kind != 'Secret' || dyn(object).type in ['Opaque', 'kubernetes.io/dockerconfigjson', 'kubernetes.io/dockercfg']"
    - message: A copy must go with its Job.
      expression: >-
        !variables.isData || request.userInfo.username != '$SERVER' || !has(object.metadata.finalizers) &&
        object.metadata.?ownerReferences.orValue([]).map(owner, owner.apiVersion + ' ' + owner.kind) == ['batch/v1 Job']
    - message: A Pod must end within 120 s, even if it loses its Job.
      expression: "variables.isData || variables.pod.?activeDeadlineSeconds.orValue(121) <= 120"
    - message: A Job must run one Pod, end within 120 s and then be removed.
      expression: >-
        variables.kind != 'Job' || dyn(object).spec.?activeDeadlineSeconds.orValue(121) <= 120 &&
        dyn(object).spec.?ttlSecondsAfterFinished.orValue(61) <= 60 && dyn(object).spec.?parallelism.orValue(1) == 1 &&
        !dyn(object).spec.?suspend.orValue(false) && !has(dyn(object).spec.managedBy) && !has(object.metadata.finalizers) &&
        !has(variables.template.metadata.annotations) && !has(variables.template.metadata.finalizers) &&
        !has(variables.pod.priorityClassName) && variables.pod.terminationGracePeriodSeconds <= 5
    - message: The Pod may use nothing of its node, and no identity.
      expression: >-
        variables.isData || !variables.pod.?hostNetwork.orValue(false) && !variables.pod.?hostPID.orValue(false) &&
        !variables.pod.?hostIPC.orValue(false) && !has(variables.pod.nodeName) && !has(variables.pod.resourceClaims) &&
        variables.pod.?serviceAccountName.orValue('default') == 'default' && !variables.pod.?automountServiceAccountToken.orValue(true)
    - message: The Pod may have only emptyDirs, image volumes, and projections of ConfigMaps, Secrets and its own fields.
      expression: >-
        variables.isData || variables.pod.?volumes.orValue([]).all(volume,
        volume.all(key, key in ['name', 'emptyDir', 'image', 'projected']) &&
        volume.?projected.?sources.orValue([]).all(source, source.all(key, key in ['configMap', 'secret', 'downwardAPI'])))
    - message: Every container but the seal must meet the baseline Pod Security Standard.
      expression: >-
        variables.isData || variables.contexts.all(context, !context.?privileged.orValue(false) &&
        context.?procMount.orValue('Default') == 'Default' && !has(context.windowsOptions) &&
        context.?seccompProfile.?type.orValue('') != 'Unconfined' && context.?appArmorProfile.?type.orValue('') != 'Unconfined' &&
        !context.?seLinuxOptions.?user.hasValue() && !context.?seLinuxOptions.?role.hasValue() &&
        context.?seLinuxOptions.?type.orValue('') in ['', 'container_t', 'container_init_t', 'container_kvm_t', 'container_engine_t'] &&
        context.?sysctls.orValue([]).all(sysctl, sysctl.name.matches('^(kernel.shm_rmid_forced|net.ipv4.(tcp|ip_local|ip_unprivileged|ping)_[a-z_]+)$'))) &&
        variables.all.all(c, c.name == 'seaworthy-seal' || c.?securityContext.?capabilities.?add.orValue([]).all(name, name in
        ['AUDIT_WRITE', 'CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID', 'KILL', 'MKNOD', 'NET_BIND_SERVICE', 'SETFCAP', 'SETGID', 'SETPCAP',
        'SETUID', 'SYS_CHROOT']))
    - message: Every container must have limits, no ports and no devices, and the kubelet must not dial for it.
      expression: >-
        variables.isData || variables.all.all(c, !has(c.ports) && !has(c.volumeDevices) && !has(c.livenessProbe) &&
        has(c.resources.limits) && size(c.resources.limits) == 3 &&
        c.resources.limits.all(name, name in ['cpu', 'memory', 'ephemeral-storage']) &&
        [c.?startupProbe.orValue({}), c.?readinessProbe.orValue({}), c.?lifecycle.?postStart.orValue({}), c.?lifecycle.?preStop.orValue({})].all(
        handler, !has(handler.httpGet) && !has(handler.tcpSocket) && !has(handler.grpc)))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: seaworthy-rehearsal}
spec:
  policyName: seaworthy-rehearsal
  validationActions: [Deny]
