# Started as its own user, so the entrypoint needs no capability.
- name: radicale-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: radicale
      data: {config: "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
  container:
    image: 'public.test/real/radicale:1'
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsUser: 2999, runAsGroup: 2999, fsGroup: 2999}
    volumes: [{name: config, configMap: {name: radicale}}, {name: data, emptyDir: {}}]

# Started as root, the entrypoint must change the owner of /data.
- name: radicale-entrypoint-without-capabilities
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: radicale
      data: {config: "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
  container:
    image: 'public.test/real/radicale:1'
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
  pod: {volumes: [{name: config, configMap: {name: radicale}}, {name: data, emptyDir: {}}]}

# The key is radicale.conf, and the mount hides the /config/config that CMD names.
- name: radicale-config-under-another-key
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: radicale
      data: {radicale.conf: "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
  container:
    image: 'public.test/real/radicale:1'
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsUser: 2999, runAsGroup: 2999, fsGroup: 2999}
    volumes: [{name: config, configMap: {name: radicale}}, {name: data, emptyDir: {}}]

# The script asks for bash, and the image has only BusyBox's shell.
- name: radicale-script-needs-bash
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: radicale
      data: {config: "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -euo pipefail
          mkdir -p /data/collections
          exec radicale --config /config/config
  container:
    image: 'public.test/real/radicale:1'
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}, {name: scripts, mountPath: /scripts}]
    command: [/scripts/start.sh]
  pod:
    securityContext: {runAsUser: 2999, runAsGroup: 2999, fsGroup: 2999}
    volumes:
      - {name: config, configMap: {name: radicale}}
      - {name: data, emptyDir: {}}
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}

# The init container inherits the pod's user, who does not own the volume's top directory.
- name: radicale-init-chown-as-plain-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: radicale
      data: {config: "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
  container:
    image: 'public.test/real/radicale:1'
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsUser: 2999, runAsGroup: 2999, fsGroup: 2999}
    volumes: [{name: config, configMap: {name: radicale}}, {name: data, emptyDir: {}}]
    initContainers:
      - name: permissions
        image: 'public.test/real/radicale:1'
        command: [sh, -c, 'chown -R 2999:2999 /data']
        volumeMounts: [{name: data, mountPath: /data}]

# The claim template names a class of another cluster.
- name: radicale-claim-template-of-unknown-class
  truth: fails
  verdict: flag
  rule: missing-object
  needs: image
  kind: StatefulSet
  given:
    - configmap: radicale
      data: {config: "[server]\nhosts = 0.0.0.0:5232\n\n[storage]\nfilesystem_folder = /data/collections\n"}
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: gp3, resources: {requests: {storage: 1Gi}}}
  container:
    image: 'public.test/real/radicale:1'
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsUser: 2999, runAsGroup: 2999, fsGroup: 2999}
    volumes: [{name: config, configMap: {name: radicale}}]
