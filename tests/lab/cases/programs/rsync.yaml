# A mounted script starts the daemon as a user, on a high port.
- name: rsync-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: scripts, data: {start.sh: "#!/bin/sh\nexec rsync --daemon --no-detach --config=/etc/rsyncd.conf --port=8873\n"}}
  container:
    image: 'public.test/real/rsync:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 8873}}
    securityContext: {runAsUser: 1000, runAsGroup: 1000}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The init container runs as root, but is not privileged.
- name: rsync-sysctl-unprivileged
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/real/rsync:1'}
  pod:
    initContainers:
      - name: tune
        image: 'public.test/real/rsync:1'
        command: [sh, -c, sysctl -w net.core.somaxconn=8192]
        securityContext: {runAsUser: 0}

# A user cannot bind port 873.
- name: rsync-low-port
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/rsync:1'
    args: [rsync, --daemon, --no-detach, --config=/etc/rsyncd.conf]
    ports: [{name: rsync, containerPort: 873}]
    readinessProbe: {tcpSocket: {port: rsync}}
    securityContext: {runAsUser: 1000, runAsGroup: 1000}

# The script was saved on Windows.
- name: rsync-script-crlf
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/sh\r\nexec rsync --daemon --no-detach --config=/etc/rsyncd.conf --port=8873\r\n"}
  container:
    image: 'public.test/real/rsync:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 8873}}
    securityContext: {runAsUser: 1000, runAsGroup: 1000}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The backup script calls a program that the image lacks.
- name: rsync-backup-tool-absent
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  kind: Job
  spec: {backoffLimit: 0}
  given:
    - configmap: scripts
      data: {backup.sh: "#!/bin/sh\nset -eu\nrsync -a /data/ /tmp/snapshot/\nzstd -q -r /tmp/snapshot\necho done\n"}
  container:
    image: 'public.test/real/rsync:1'
    command: [/scripts/backup.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# Without --no-detach, the daemon forks and its parent exits.
- name: rsync-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container: {image: 'public.test/real/rsync:1', command: [rsync, --daemon, --port=8873]}

# An rsync daemon whose port, pid file and lock file are set in its own configuration.
- name: rsync-port-in-config
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: rsync
      data:
        rsyncd.conf: |
          port = 1873
          lock file = /scratch/rsyncd.lock
          pid file = /scratch/rsyncd.pid
          log file = /dev/stdout
          use chroot = false
          reverse lookup = no
          [mirror]
          path = /srv/mirror
          read only = true
          # secrets file = /etc/rsyncd.secrets
  container:
    image: 'public.test/real/rsync:1'
    readinessProbe: {tcpSocket: {port: 1873}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: config, mountPath: /etc/rsyncd.conf, subPath: rsyncd.conf}
      - {name: scratch, mountPath: /scratch}
      - {name: data, mountPath: /srv/mirror, readOnly: true}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 873, runAsGroup: 873, fsGroup: 873}
    volumes: [{name: config, configMap: {name: rsync}}, {name: scratch, emptyDir: {}}, {name: data, emptyDir: {}}]
