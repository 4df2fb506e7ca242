# Other objects that a workload depends on. An absent object may still arrive, so it only warns.
- name: configmap-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: settings
  needs: cluster
  smoke: true
  container: {volumeMounts: [{name: v, mountPath: /etc/app}]}
  pod: {volumes: [{name: v, configMap: {name: settings}}]}

- name: configmap-arrives-later
  truth: runs
  verdict: warn
  rule: missing-object
  smoke: true
  container: {volumeMounts: [{name: v, mountPath: /etc/app}]}
  pod: {volumes: [{name: v, configMap: {name: settings}}]}
  later: [{configmap: settings, keys: [config.yaml]}]

- name: configmap-optional
  truth: runs
  verdict: allow
  smoke: true
  container: {volumeMounts: [{name: v, mountPath: /etc/app}]}
  pod: {volumes: [{name: v, configMap: {name: settings, optional: true}}]}

- name: secret-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: database
  needs: cluster
  smoke: true
  container: {env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]}

- name: service-account-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: operator
  needs: cluster
  smoke: true
  pod: {serviceAccountName: operator}

- name: priority-class-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: very-high
  needs: cluster
  smoke: true
  pod: {priorityClassName: very-high}

- name: claim-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: data
  needs: cluster
  smoke: true
  container: {volumeMounts: [{name: v, mountPath: /etc/app}]}
  pod: {volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]}

- name: storage-class-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: gp3
  needs: cluster
  smoke: true
  kind: StatefulSet
  container: {volumeMounts: [{name: v, mountPath: /etc/app}]}
  spec:
    volumeClaimTemplates:
      - {metadata: {name: v}, spec: {storageClassName: gp3, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}

- name: pull-secret-named-but-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: registry
  needs: cluster
  smoke: true
  container: {image: 'private.test/team/app:3'}
  pod: {imagePullSecrets: [{name: registry}]}

- name: pull-secret-arrives-later
  truth: runs
  verdict: warn
  rule: missing-object
  smoke: true
  container: {image: 'private.test/team/app:10'}
  pod: {imagePullSecrets: [{name: registry}]}
  later: [{pullsecret: registry}]

- name: spare-pull-secret-absent
  truth: runs
  verdict: warn
  rule: missing-object
  smoke: true
  pod: {imagePullSecrets: [{name: registry}]}

- name: second-env-source-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: billing-credentials
  needs: cluster
  given: [{configmap: billing, data: {REGION: eu}}]
  container: {envFrom: [{configMapRef: {name: billing}}, {secretRef: {name: billing-credentials}}]}

- name: leftover-volume-nothing-mounts
  truth: runs
  verdict: allow
  needs: cluster
  pod: {volumes: [{name: legacy, configMap: {name: legacy-dashboards}}]}

- name: runtime-class-absent
  truth: fails
  verdict: warn
  rule: missing-object
  names: gvisor
  needs: cluster
  kind: Job
  container: {args: [once]}
  pod: {runtimeClassName: gvisor}

- name: built-in-priority-class
  truth: runs
  verdict: allow
  needs: cluster
  kind: DaemonSet
  given: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: node-agent}}]
  pod: {serviceAccount: node-agent, priorityClassName: system-node-critical, tolerations: [{operator: Exists}]}

# The claim exists, but neither a class nor a volume has that name, so it is never bound.
- name: claim-of-an-unknown-class
  truth: fails
  verdict: warn
  rule: missing-object
  names: premium-ssd
  needs: cluster
  given:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: premium-ssd}
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}
