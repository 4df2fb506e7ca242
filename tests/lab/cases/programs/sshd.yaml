# The root is read-only, the host key goes on a volume, and the entrypoint sources a mounted script.
- name: sshd-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {folders.sh: "for folder in inbox outbox; do\n  mkdir -p \"/srv/sftp/$folder\"\ndone\n"}}]
  container:
    image: 'public.test/real/sshd:1'
    readinessProbe: {tcpSocket: {port: 22}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/sftp.d}
      - {name: keys, mountPath: /etc/ssh/keys}
      - {name: data, mountPath: /srv/sftp}
  pod: {volumes: [{name: config, configMap: {name: config}}, {name: keys, emptyDir: {}}, {name: data, emptyDir: {}}]}

# The entrypoint cannot make the directory of the host key.
- name: sshd-read-only-root
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/sshd:1'
    readinessProbe: {tcpSocket: {port: 22}}
    securityContext: {readOnlyRootFilesystem: true}

# The script that the entrypoint sources needs a variable that nothing sets.
- name: sshd-hook-variable-unset
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given: [{configmap: config, data: {folders.sh: "set -u\nmkdir -p \"/srv/sftp/$SFTP_TENANT/inbox\"\n"}}]
  container:
    image: 'public.test/real/sshd:1'
    env: [{name: TENANT, value: shop}]
    readinessProbe: {tcpSocket: {port: 22}}
    volumeMounts: [{name: config, mountPath: /etc/sftp.d}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The entrypoint runs in dash, and sources a script with an array.
- name: sshd-hook-bash-array
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: config
      data:
        folders.sh: |
          #!/bin/bash
          folders=(inbox outbox)
          for folder in "${folders[@]}"; do
            mkdir -p "/srv/sftp/$folder"
          done
  container:
    image: 'public.test/real/sshd:1'
    env: [{name: TENANT, value: shop}]
    readinessProbe: {tcpSocket: {port: 22}}
    volumeMounts: [{name: config, mountPath: /etc/sftp.d}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# A Service named sftp sets SFTP_PORT to a URL.
- name: sshd-service-link
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: sftp}, spec: {selector: {app: app}, ports: [{port: 22}]}}]
  container: {image: 'public.test/real/sshd:1', readinessProbe: {tcpSocket: {port: 22}}}

# sshd on a moved port, with its host key made by an init container and then mounted read-only.
- name: sshd-key-from-init-container
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: sftp}, spec: {selector: {app: app}, ports: [{port: 2222}]}}]
  container:
    image: 'public.test/real/sshd:1'
    env: [{name: SFTP_PORT, value: '2222'}]
    readinessProbe: {tcpSocket: {port: 2222}}
    securityContext:
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL], add: [SETUID, SETGID, SYS_CHROOT, CHOWN, AUDIT_WRITE, KILL]}
    volumeMounts: [{name: keys, mountPath: /etc/ssh/keys, readOnly: true}]
  pod:
    initContainers:
      - name: keygen
        image: 'public.test/real/sshd:1'
        command: [sh, -c, test -f /keys/host_key || ssh-keygen -q -t ed25519 -N '' -f /keys/host_key]
        volumeMounts: [{name: keys, mountPath: /keys}]
    volumes: [{name: keys, emptyDir: {}}]
