# fsGroup lets the user read a key of mode 0400.
- name: stunnel-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data:
        stunnel.conf: |
          foreground = yes
          [redis]
          accept = 6380
          connect = 127.0.0.1:6379
          ciphers = kECDHEPSK
          PSKsecrets = /etc/psk/psk.txt
    - {secret: psk, data: {psk.txt: "lab:not-a-secret-not-a-secret-not-a-secret\n"}}
  container:
    image: 'public.test/real/stunnel:1'
    readinessProbe: {tcpSocket: {port: 6380}}
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: psk, mountPath: /etc/psk}]
  pod:
    securityContext: {runAsUser: 100, runAsGroup: 100, fsGroup: 100}
    volumes: [{name: config, configMap: {name: config}}, {name: psk, secret: {secretName: psk, defaultMode: 256}}]

# The key has mode 0400 and belongs to root.
- name: stunnel-key-unreadable
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: config
      data:
        stunnel.conf: |
          foreground = yes
          [redis]
          accept = 6380
          connect = 127.0.0.1:6379
          ciphers = kECDHEPSK
          PSKsecrets = /etc/psk/psk.txt
    - {secret: psk, data: {psk.txt: "lab:not-a-secret-not-a-secret-not-a-secret\n"}}
  container:
    image: 'public.test/real/stunnel:1'
    readinessProbe: {tcpSocket: {port: 6380}}
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: psk, mountPath: /etc/psk}]
  pod:
    securityContext: {runAsUser: 100, runAsGroup: 100}
    volumes: [{name: config, configMap: {name: config}}, {name: psk, secret: {secretName: psk, defaultMode: 256}}]

# The configuration names Debian's account, and the image has another.
- name: stunnel-setuid-user-absent
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: config
      data:
        stunnel.conf: |
          foreground = yes
          setuid = stunnel4
          [redis]
          accept = 6380
          connect = 127.0.0.1:6379
          ciphers = kECDHEPSK
          PSKsecrets = /etc/psk/psk.txt
    - {secret: psk, data: {psk.txt: "lab:not-a-secret-not-a-secret-not-a-secret\n"}}
  container:
    image: 'public.test/real/stunnel:1'
    readinessProbe: {tcpSocket: {port: 6380}}
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: psk, mountPath: /etc/psk}]
  pod: {volumes: [{name: config, configMap: {name: config}}, {name: psk, secret: {secretName: psk, defaultMode: 256}}]}

# The slim build lacks libwrap.
- name: stunnel-library-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: config
      data:
        stunnel.conf: |
          foreground = yes
          [redis]
          accept = 6380
          connect = 127.0.0.1:6379
          ciphers = kECDHEPSK
          PSKsecrets = /etc/psk/psk.txt
    - {secret: psk, data: {psk.txt: "lab:not-a-secret-not-a-secret-not-a-secret\n"}}
  container:
    image: 'public.test/real/stunnel-slim:1'
    readinessProbe: {tcpSocket: {port: 6380}}
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: psk, mountPath: /etc/psk}]
  pod: {volumes: [{name: config, configMap: {name: config}}, {name: psk, secret: {secretName: psk, defaultMode: 256}}]}

# The configuration names stunnel.pem, and the Secret holds tls.crt and tls.key.
- name: stunnel-certificate-misnamed
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: config
      data: {stunnel.conf: "foreground = yes\n[redis]\naccept = 6380\nconnect = 127.0.0.1:6379\ncert = /etc/tls/stunnel.pem\n"}
    - {secret: tls, keys: [tls.crt, tls.key]}
  container:
    image: 'public.test/real/stunnel:1'
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: tls, mountPath: /etc/tls}]
  pod: {volumes: [{name: config, configMap: {name: config}}, {name: tls, secret: {secretName: tls}}]}

# stunnel fronts a queue that listens on loopback alone; the foreground setting is "quiet".
- name: stunnel-before-loopback-queue
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: stunnel
      data:
        stunnel.conf: |
          foreground = quiet
          pid =
          syslog = no
          output = /logs/stunnel.log
          ; cert = /etc/stunnel/stunnel.pem
          [queue]
          accept = 0.0.0.0:11301
          connect = 127.0.0.1:11300
          ciphers = PSK
          PSKsecrets = /etc/stunnel/psk.txt
    - {secret: psk, data: {psk.txt: "shop:example-example-example-example\n"}}
  container:
    image: 'public.test/real/stunnel:1'
    readinessProbe: {tcpSocket: {port: 11301}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/stunnel}, {name: logs, mountPath: /logs}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 100, runAsGroup: 100, fsGroup: 100}
    containers:
      - name: queue
        image: 'public.test/real/beanstalkd:1'
        command: [beanstalkd, -l, 127.0.0.1]
        readinessProbe: {exec: {command: [sh, -c, echo quit | nc 127.0.0.1 11300]}, timeoutSeconds: 5}
    volumes:
      - {name: logs, emptyDir: {}}
      - {name: config, projected: {defaultMode: 288, sources: [{configMap: {name: stunnel}}, {secret: {name: psk}}]}}
