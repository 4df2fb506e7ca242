# The kubelet of 1.34 mounts one of the two and waits for the other for ever. Later kubelets mount both.
- name: two-volumes-of-one-claim
  truth: fails
  verdict: flag
  rule: bad-claim
  names: shared
  needs: cluster
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: two-volumes}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: two-volumes
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: two-volumes}
  container: {volumeMounts: [{name: data, mountPath: /data, subPath: data}, {name: logs, mountPath: /logs, subPath: logs}]}
  pod:
    volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}, {name: logs, persistentVolumeClaim: {claimName: shared}}]

# One volume is mounted twice. Its class is only a name that the claim and a ready-made volume share.
- name: two-mounts-of-one-claim
  truth: runs
  verdict: allow
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: two-mounts}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: two-mounts
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: two-mounts}
  container: {volumeMounts: [{name: data, mountPath: /data, subPath: data}, {name: data, mountPath: /logs, subPath: logs}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}

# The claim's volume lies on a node that is gone.
- name: volume-on-a-node-that-is-gone
  truth: fails
  verdict: warn
  rule: bad-claim
  names: worker-7
  needs: cluster
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: node-gone}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: node-gone
        nodeAffinity:
          required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [worker-7]}]}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
        storageClassName: node-gone
        volumeName: node-gone
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}

# A replica on a second node could not attach the disk. One node cannot show that.
- name: single-node-claim-with-replicas
  truth: policy
  verdict: warn
  rule: bad-claim
  names: ReadWriteOnce
  needs: cluster
  given:
    - apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: single-node}
      provisioner: disks.example.com
      volumeBindingMode: WaitForFirstConsumer
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: single-node}
  spec: {replicas: 3}
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}

# Many nodes may write to it.
- name: shared-claim-with-replicas
  truth: runs
  verdict: allow
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: many-nodes}
      spec:
        accessModes: [ReadWriteMany]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: many-nodes
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}, storageClassName: many-nodes}
  spec: {replicas: 3}
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}

# A raw device belongs in volumeDevices; the kubelet will not mount it.
- name: block-claim-mounted-as-a-folder
  truth: fails
  verdict: deny
  rule: bad-claim
  names: Block
  needs: cluster
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: raw-device}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: raw-device
        volumeMode: Block
        local: {path: /var/lib/no-device}
        nodeAffinity:
          required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: shared}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: raw-device, volumeMode: Block}
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: shared}}]}

# The claim leaves out volumeMode, so it is a file system, and the container wants a raw device.
- name: filesystem-claim-used-as-a-device
  truth: fails
  verdict: flag
  rule: bad-claim
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: incident-journal}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: incident-journal
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: journal}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: incident-journal}
  container: {volumeDevices: [{name: journal, devicePath: /dev/xvdj}]}
  pod: {volumes: [{name: journal, persistentVolumeClaim: {claimName: journal}}]}

# The backup mounts a ReadWriteOncePod claim that the database is using.
- name: backup-of-a-single-pod-claim
  truth: fails
  verdict: flag
  rule: bad-claim
  needs: image
  kind: CronJob
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: incident-one-pod}
      spec:
        accessModes: [ReadWriteOncePod]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: incident-one-pod
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: records}
      spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}, storageClassName: incident-one-pod}
    - apiVersion: v1
      kind: Pod
      metadata: {name: database}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: database, image: 'public.test/app:1', volumeMounts: [{name: data, mountPath: /data}]}]
        volumes: [{name: data, persistentVolumeClaim: {claimName: records}}]
  container: {args: [once], volumeMounts: [{name: data, mountPath: /data, readOnly: true}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: records}}]}

# Pods of one node may share a ReadWriteOnce claim, and the backup is sent to the database's node.
- name: backup-on-the-node-of-the-claim
  truth: runs
  verdict: allow
  needs: image
  kind: CronJob
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: incident-one-node}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
        storageClassName: incident-one-node
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: records}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: incident-one-node}
    - apiVersion: v1
      kind: Pod
      metadata: {name: database}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: database, image: 'public.test/app:1', volumeMounts: [{name: data, mountPath: /data}]}]
        volumes: [{name: data, persistentVolumeClaim: {claimName: records}}]
  container: {args: [once], volumeMounts: [{name: data, mountPath: /data, readOnly: true}]}
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: records}}], nodeSelector: {kubernetes.io/hostname: lab}}
