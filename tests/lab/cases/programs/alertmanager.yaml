# The template pattern matches nothing, which is allowed.
- name: alertmanager-chart
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: alertmanager
      data:
        alertmanager.yml: |
          route: {receiver: default, group_wait: 10s}
          receivers: [{name: default}]
          templates: [/etc/alertmanager/*.tmpl]
  container:
    image: 'public.test/real/alertmanager:1'
    args: [--storage.path=/alertmanager, --config.file=/etc/alertmanager/alertmanager.yml, --cluster.listen-address=]
    ports: [{name: http, containerPort: 9093}]
    readinessProbe: {httpGet: {path: /-/ready, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/alertmanager}, {name: data, mountPath: /alertmanager}]
  pod:
    securityContext: {runAsUser: 65534, runAsGroup: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: config, configMap: {name: alertmanager}}, {name: data, emptyDir: {}}]

# The Secret's files belong to root, and the image runs as nobody.
- name: alertmanager-secret-only-root-can-read
  truth: fails
  verdict: deny
  rule: no-permission
  names: alertmanager.yaml
  needs: image
  given: [{secret: alertmanager, data: {alertmanager.yaml: "route: {receiver: none}\nreceivers: [{name: none}]\n"}}]
  container:
    image: 'public.test/real/alertmanager:1'
    args: [--config.file=/etc/secrets/alertmanager.yaml, --storage.path=/alertmanager, --cluster.listen-address=]
    readinessProbe: {httpGet: {path: /-/ready, port: 9093}}
    volumeMounts: [{name: config, mountPath: /etc/secrets, readOnly: true}]
  pod: {volumes: [{name: config, secret: {secretName: alertmanager, defaultMode: 256}}]}

# With fsGroup the kubelet lets the group read them, whatever the mode.
- name: alertmanager-private-secret-with-fs-group
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: alertmanager, data: {alertmanager.yaml: "route: {receiver: none}\nreceivers: [{name: none}]\n"}}]
  container:
    image: 'public.test/real/alertmanager:1'
    args: [--config.file=/etc/secrets/alertmanager.yaml, --storage.path=/alertmanager, --cluster.listen-address=]
    readinessProbe: {httpGet: {path: /-/ready, port: 9093}}
    volumeMounts: [{name: config, mountPath: /etc/secrets, readOnly: true}]
  pod: {securityContext: {fsGroup: 65534}, volumes: [{name: config, secret: {secretName: alertmanager, defaultMode: 256}}]}

# Alertmanager stops at a file that is not YAML.
- name: alertmanager-config-is-not-yaml
  truth: fails
  verdict: deny
  rule: bad-config
  names: alertmanager.yml
  needs: image
  given: [{configmap: config, data: {alertmanager.yml: "route:\n  receiver: none\n receivers: [{name: none}]\n"}}]
  container: {image: 'public.test/real/alertmanager:1', volumeMounts: [{name: config, mountPath: /etc/alertmanager}]}
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The item's mode is 0640, there is no fsGroup, and the image's user is nobody.
- name: projected-config-closed-to-the-image-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  kind: StatefulSet
  given: [{secret: alertmanager, data: {config: "route: {receiver: team}\nreceivers: [{name: team}]\n"}}]
  container: {image: 'public.test/real/alertmanager:1', volumeMounts: [{name: config, mountPath: /etc/alertmanager}]}
  pod:
    volumes:
      - name: config
        projected: {sources: [{secret: {name: alertmanager, items: [{key: config, path: alertmanager.yml, mode: 416}]}}]}

# The Secret is 0040 and root's group owns it; the process has that group, and reads the password file only to send.
- name: alertmanager-reads-secret-by-root-group
  truth: runs
  verdict: allow
  needs: image
  given:
    - secret: am
      data:
        am.yml: |
          %YAML 1.1
          ---
          global: {smtp_auth_password_file: /etc/smtp/password}
          route: {receiver: &r none}
          receivers: [{name: *r}]
  container:
    image: 'public.test/real/alertmanager:1'
    args: [--config.file, ../secret/..data/am.yml, --storage.path, /tmp/new/state, --cluster.listen-address=]
    securityContext: {runAsGroup: 0, runAsUser: 65534}
    volumeMounts: [{name: secret, mountPath: /secret}]
    readinessProbe: {httpGet: {path: /-/ready, port: 9093}}
  pod: {volumes: [{name: secret, secret: {secretName: am, defaultMode: 32}}]}

# A subPath of a new claim becomes a folder, which cannot cover the image's file.
- name: new-claim-subpath-over-a-file
  truth: fails
  verdict: flag
  rule: bad-mount
  names: alertmanager.yml
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: subpath-on-file}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: subpath-on-file
        hostPath: {path: /var/lib/subpath-on-file, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: settings}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: subpath-on-file}
  spec: {strategy: {type: Recreate}}
  container:
    image: 'public.test/real/alertmanager:1'
    volumeMounts: [{name: settings, mountPath: /etc/alertmanager/alertmanager.yml, subPath: alertmanager.yml}]
  pod: {volumes: [{name: settings, persistentVolumeClaim: {claimName: settings}}]}

# The claim's subPath is a folder beside the file.
- name: new-claim-subpath-beside-a-file
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: subpath-by-file}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: subpath-by-file
        hostPath: {path: /var/lib/subpath-by-file, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: settings}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: subpath-by-file}
  spec: {strategy: {type: Recreate}}
  container:
    image: 'public.test/real/alertmanager:1'
    volumeMounts: [{name: settings, mountPath: /etc/alertmanager/templates, subPath: templates}]
  pod: {volumes: [{name: settings, persistentVolumeClaim: {claimName: settings}}]}

# A root init container gives the claim to the server's user, but every capability is dropped.
- name: claim-chowned-without-capabilities
  truth: fails
  verdict: flag
  rule: no-permission
  names: CHOWN
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: chown-refused}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: chown-refused
        hostPath: {path: /var/lib/chown-refused, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: chown-refused}
  spec: {strategy: {type: Recreate}}
  container: {image: 'public.test/real/alertmanager:1', volumeMounts: [{name: state, mountPath: /alertmanager}]}
  pod:
    initContainers:
      - name: own-data
        image: 'public.test/real/alertmanager:1'
        command: [chown, -R, '65534:65534', /alertmanager]
        securityContext: {runAsUser: 0, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: state, mountPath: /alertmanager}]
    volumes: [{name: state, persistentVolumeClaim: {claimName: state}}]

# It keeps the one capability that it needs.
- name: claim-chowned-with-the-capability
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: chown-allowed}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: chown-allowed
        hostPath: {path: /var/lib/chown-allowed, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: state}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: chown-allowed}
  spec: {strategy: {type: Recreate}}
  container: {image: 'public.test/real/alertmanager:1', volumeMounts: [{name: state, mountPath: /alertmanager}]}
  pod:
    initContainers:
      - name: own-data
        image: 'public.test/real/alertmanager:1'
        command: [chown, -R, '65534:65534', /alertmanager]
        securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [CHOWN]}}
        volumeMounts: [{name: state, mountPath: /alertmanager}]
    volumes: [{name: state, persistentVolumeClaim: {claimName: state}}]
