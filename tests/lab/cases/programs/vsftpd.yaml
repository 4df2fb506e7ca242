# Root keeps what it needs to confine each session, and serves a high port.
- name: vsftpd-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: vsftpd
      data: {vsftpd.conf: "listen=YES\nlisten_port=2121\nanonymous_enable=YES\nanon_root=/srv/ftp\nseccomp_sandbox=NO\n"}
  container:
    image: 'public.test/real/vsftpd:1'
    ports: [{name: ftp, containerPort: 2121}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [{name: config, mountPath: /etc/vsftpd}]
  pod: {volumes: [{name: config, configMap: {name: vsftpd}}]}

# Passive transfers put it on the node's network, where port 21 takes NET_BIND_SERVICE, even for root.
- name: vsftpd-host-port-21-without-capability
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  given:
    - configmap: vsftpd
      data:
        vsftpd.conf: |
          listen=YES
          listen_port=21
          anonymous_enable=YES
          pasv_min_port=21100
          pasv_max_port=21110
          seccomp_sandbox=NO
  container:
    image: 'public.test/real/vsftpd:1'
    ports: [{name: ftp, containerPort: 21}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [{name: config, mountPath: /etc/vsftpd}]
  pod: {volumes: [{name: config, configMap: {name: vsftpd}}], hostNetwork: true}

# The file was saved on Windows, and vsftpd takes the carriage return for part of the value.
- name: vsftpd-config-with-crlf
  truth: fails
  verdict: miss
  needs: image
  given:
    - {configmap: vsftpd, data: {vsftpd.conf: "listen=YES\r\nlisten_port=2121\r\nanonymous_enable=YES\r\nseccomp_sandbox=NO\r\n"}}
  container:
    image: 'public.test/real/vsftpd:1'
    ports: [{name: ftp, containerPort: 2121}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [{name: config, mountPath: /etc/vsftpd}]
  pod: {volumes: [{name: config, configMap: {name: vsftpd}}]}

# No shell splits the item, so all of it is taken for the program's name.
- name: vsftpd-command-line-in-one-item
  truth: fails
  verdict: flag
  rule: joined-arguments
  needs: image
  given:
    - configmap: vsftpd
      data: {vsftpd.conf: "listen=YES\nlisten_port=2121\nanonymous_enable=YES\nanon_root=/srv/ftp\nseccomp_sandbox=NO\n"}
  container:
    image: 'public.test/real/vsftpd:1'
    ports: [{name: ftp, containerPort: 2121}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [{name: config, mountPath: /etc/vsftpd}]
    args: [/usr/sbin/vsftpd /etc/vsftpd/vsftpd.conf -opasv_min_port=21100]
  pod: {volumes: [{name: config, configMap: {name: vsftpd}}]}

# /bin/sh is dash, which has no source.
- name: vsftpd-script-sources-under-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - configmap: vsftpd
      data: {vsftpd.conf: "listen=YES\nlisten_port=2121\nanonymous_enable=YES\nanon_root=/srv/ftp\nseccomp_sandbox=NO\n"}
    - configmap: scripts
      data:
        passive.env: |
          PASV_MIN=21100
          PASV_MAX=21110
        start.sh: |
          #!/bin/sh
          set -e
          source /scripts/passive.env
          vsftpd /etc/vsftpd/vsftpd.conf -opasv_min_port="$PASV_MIN" -opasv_max_port="$PASV_MAX"
  container:
    image: 'public.test/real/vsftpd:1'
    ports: [{name: ftp, containerPort: 2121}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [{name: config, mountPath: /etc/vsftpd}, {name: scripts, mountPath: /scripts}]
    command: [/scripts/start.sh]
  pod: {volumes: [{name: config, configMap: {name: vsftpd}}, {name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The quota counts memory limits, so it refuses a pod that has none.
- name: vsftpd-without-the-limit-that-quota-counts
  truth: fails
  verdict: flag
  rule: resource-quota
  needs: image
  given:
    - configmap: vsftpd
      data: {vsftpd.conf: "listen=YES\nlisten_port=2121\nanonymous_enable=YES\nanon_root=/srv/ftp\nseccomp_sandbox=NO\n"}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: '2', limits.memory: 4Gi}}}
  container:
    image: 'public.test/real/vsftpd:1'
    ports: [{name: ftp, containerPort: 2121}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [{name: config, mountPath: /etc/vsftpd}]
    resources: {requests: {cpu: 10m, memory: 32Mi}}
  pod: {volumes: [{name: config, configMap: {name: vsftpd}}]}
