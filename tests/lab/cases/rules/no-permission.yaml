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

# containerd puts CAP_ before each name, so CAP_CHOWN adds nothing and chown fails.
- name: capability-with-prefix
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/loader:group-root', command: [sh, -ec, busybox chown 5 /data; exec /app/server], securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [CAP_CHOWN]}}, volumeMounts: [{name: v, mountPath: /data}]}
  pod: {volumes: [{name: v, emptyDir: {}}]}

# The runtime makes the missing parent of a mount point as root with mode 0755, so the user cannot write beside the mount.
- name: mount-point-parent
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{apiVersion: v1, kind: ConfigMap, metadata: {name: tool}, data: {settings.json: '{}'}}]
  container: {image: 'public.test/real/node:1', command: [sh, -ec, mkdir /home/node/.config/state; exec node dist/server.js], volumeMounts: [{name: tool, mountPath: /home/node/.config/tool}]}
  pod: {securityContext: {runAsUser: 1000}, volumes: [{name: tool, configMap: {name: tool}}]}

# runAsGroup takes the place of group 0, so the user can no longer write a directory that is open to that group.
- name: run-as-group-replaces-root-group
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/loader:group-root', command: [sh, -ec, echo up > /data/state; exec /app/server]}
  pod: {securityContext: {runAsUser: 1001, runAsGroup: 1001}}

# With runAsGroup and no fsGroup the user is not in group 0, so it cannot read a Secret of mode 0440.
- name: secret-0440-other-group
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: x}}]
  container: {image: 'public.test/loader:group-root', args: [--token-file=/t/token], volumeMounts: [{name: v, mountPath: /t}]}
  pod: {securityContext: {runAsUser: 1001, runAsGroup: 1001}, volumes: [{name: v, secret: {secretName: token, defaultMode: 288}}]}

# This chown has the file capability CHOWN, so it works for any user.
- name: chown-with-file-capability
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:capable-chown', command: [sh, -ec, /usr/bin/chown 2000 /data; exec /app/server], volumeMounts: [{name: v, mountPath: /data}]}
  pod: {volumes: [{name: v, emptyDir: {}}], securityContext: {runAsUser: 1000}}

# The kernel ignores a version 3 file capability whose root ID is not that of the container's user namespace.
- name: file-capability-of-a-user-namespace
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:capability-v3'}

# containerd ignores a layer's entry for the root directory, so its mode shuts nobody out.
- name: root-entry-0700
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:root-0700', args: [--config=/app/config.yaml]}
  pod: {securityContext: {runAsUser: 1000}}

# su-exec is set-user-ID root here, so any user may change to another.
- name: setuid-su-exec
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:setuid-su-exec', command: [su-exec, '0', /app/server]}
  pod: {securityContext: {runAsUser: 1000}}
