# The master process stays root and starts the others as their own users.
- name: dovecot-twin
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{configmap: dovecot, data: {local.conf: "mail_max_userip_connections = 20\nlogin_greeting = Mail is ready.\n"}}]
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/dovecot/conf.d}, {name: data, mountPath: /srv/mail}]
  pod: {volumes: [{name: config, configMap: {name: dovecot}}, {name: data, emptyDir: {}}]}

# The master process gives its sockets to other users, which takes CHOWN.
- name: dovecot-without-capabilities
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}

# The mail is on a volume, but /run/dovecot, which the master process makes, is not.
- name: dovecot-read-only-without-run
  truth: fails
  verdict: miss
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: data, mountPath: /srv/mail}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The script was saved on Windows, so its interpreter's name ends in a carriage return.
- name: dovecot-script-with-crlf
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\r\nchown vmail:vmail /srv/mail\r\nexec dovecot -F\r\n"}}]
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The Secret holds tls.crt and tls.key, and the configuration asks for Certbot's names.
- name: dovecot-config-names-absent-certificate
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: dovecot
      data: {ssl.conf: "ssl = required\nssl_cert = </etc/ssl/mail/fullchain.pem\nssl_key = </etc/ssl/mail/privkey.pem\n"}
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/dovecot/conf.d}, {name: tls, mountPath: /etc/ssl/mail, readOnly: true}]
  pod: {volumes: [{name: config, configMap: {name: dovecot}}, {name: tls, secret: {secretName: tls}}]}

# The image has no ENTRYPOINT, so the first option is taken as the program.
- name: dovecot-args-replace-the-program
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    args: [-F, -c, /etc/dovecot/dovecot.conf]

# Without -F dovecot forks, and the first process ends.
- name: dovecot-goes-to-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container:
    image: 'public.test/real/dovecot:1'
    ports: [{name: imap, containerPort: 143}]
    readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    command: [/usr/sbin/dovecot, -c, /etc/dovecot/dovecot.conf]

# Dovecot's run and state folders and its IMAP port are moved by an added file.
- name: dovecot-moved-by-drop-in
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: dovecot
      data:
        10-pod.conf: |
          base_dir = /scratch/run
          state_dir = /scratch/state
          service imap-login {
            inet_listener imap {
              port = 10143
            }
            inet_listener imaps {
              port = 0
            }
          }
          #ssl_cert = </etc/dovecot/tls/tls.crt
          !include_try /etc/dovecot/secrets/*.conf
  container:
    image: 'public.test/real/dovecot:1'
    args: [dovecot, -F, -c, /etc/dovecot/dovecot.conf]
    readinessProbe: {tcpSocket: {port: 10143}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/dovecot/conf.d}
      - {name: scratch, mountPath: /scratch}
      - {name: mail, mountPath: /srv/mail}
      - {name: tmp, mountPath: /tmp}
  pod:
    volumes:
      - {name: config, configMap: {name: dovecot}}
      - {name: scratch, emptyDir: {}}
      - {name: mail, emptyDir: {}}
      - {name: tmp, emptyDir: {}}
