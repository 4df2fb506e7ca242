# Mode 0400 leaves the file to root, and the server is user 1000.
- name: secret-that-only-root-can-read
  truth: fails
  verdict: deny
  rule: no-permission
  names: /etc/token
  given: [{secret: token, keys: [token]}]
  container: {args: [--token-file=/etc/token/token], volumeMounts: [{name: token, mountPath: /etc/token}]}
  pod: {securityContext: {runAsUser: 1000}, volumes: [{name: token, secret: {secretName: token, defaultMode: 256}}]}

# fsGroup gives the file to that group and lets it read.
- name: secret-opened-by-fs-group
  truth: runs
  verdict: allow
  given: [{secret: token, keys: [token]}]
  container: {args: [--token-file=/etc/token/token], volumeMounts: [{name: token, mountPath: /etc/token}]}
  pod:
    securityContext: {runAsUser: 1000, fsGroup: 2000}
    volumes: [{name: token, secret: {secretName: token, defaultMode: 256}}]

# The init container inherits the pod's user, who may not take root's folder.
- name: chown-as-a-plain-user
  truth: fails
  verdict: deny
  rule: no-permission
  names: chown
  pod:
    securityContext: {runAsUser: 1000}
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: own
        image: 'public.test/tools:1'
        command: [chown, -R, '1000:1000', /data]
        volumeMounts: [{name: data, mountPath: /data}]

# A ConfigMap volume is read-only, even for root.
- name: chown-of-a-configmap
  truth: fails
  verdict: deny
  rule: no-permission
  names: /data
  given: [{configmap: settings, keys: [config.yaml]}]
  pod:
    volumes: [{name: data, configMap: {name: settings}}]
    initContainers:
      - name: own
        image: 'public.test/tools:1'
        command: [chown, -R, '1000:1000', /data]
        volumeMounts: [{name: data, mountPath: /data}]

# The init container alone is root, and keeps the one capability that it needs.
- name: chown-as-root
  truth: runs
  verdict: allow
  pod:
    securityContext: {runAsUser: 1000}
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: own
        image: 'public.test/tools:1'
        command: [chown, -R, '1000:1000', /data]
        volumeMounts: [{name: data, mountPath: /data}]
        securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [CHOWN]}}

# The kernel refuses to run a file that demands a capability which the container may not have.
- name: file-capability-dropped
  truth: fails
  verdict: deny
  rule: no-permission
  names: NET_BIND_SERVICE
  needs: image
  container: {image: 'public.test/variant:net-bind', securityContext: {capabilities: {drop: [ALL]}}}

# It is added back.
- name: file-capability-added-back
  truth: runs
  verdict: allow
  container: {image: 'public.test/variant:net-bind', securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}

# /proc/sys is read-only in a container that is not privileged.
- name: sysctl-command-without-privilege
  truth: fails
  verdict: deny
  rule: no-permission
  names: sysctl
  pod: {initContainers: [{name: tune, image: 'public.test/shell:1', command: [sh, -c, sysctl -w net.core.somaxconn=2048]}]}

# The script ignores the same failure.
- name: sysctl-command-whose-failure-is-ignored
  truth: runs
  verdict: allow
  pod:
    initContainers: [{name: tune, image: 'public.test/shell:1', command: [sh, -c, sysctl -w net.core.somaxconn=2048 || true]}]

# The kubelet does not fill a volume that nobody mounts.
- name: unmounted-resource-file-of-no-container
  truth: runs
  verdict: allow
  needs: image
  pod:
    volumes: [{name: limits, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: gone, resource: limits.cpu}}]}}]

# An init container's resources can be asked for too.
- name: resource-file-of-an-init-container
  truth: runs
  verdict: allow
  needs: image
  container: {volumeMounts: [{name: limits, mountPath: /etc/limits}]}
  pod:
    initContainers: [{name: prepare, image: 'public.test/app:1', args: [once]}]
    volumes:
      - {name: limits, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: prepare, resource: limits.cpu}}]}}

# The init container is root, but has dropped the capability that chown needs.
- name: chown-as-root-without-capabilities
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {args: [--data-dir=/data/db], volumeMounts: [{name: data, mountPath: /data}]}
  pod:
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: volume-permissions
        image: 'public.test/tools:1'
        command: [bash, -ec, "mkdir -p /data/db\nchown -R 1000:1000 /data/db\n"]
        securityContext: {runAsUser: 0, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: data, mountPath: /data}]
