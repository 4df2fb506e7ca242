# The mounted file replaces the image's, and the probe follows its port.
- name: rsyslog-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: rsyslog
      data:
        rsyslog.conf: |
          module(load="imtcp")
          input(type="imtcp" port="10514")
          action(type="omfile" file="/logs/remote.log")
  container:
    image: 'public.test/real/rsyslog:1'
    ports: [{name: syslog, containerPort: 10514}]
    readinessProbe: {tcpSocket: {port: syslog}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/rsyslog.conf, subPath: rsyslog.conf}, {name: data, mountPath: /logs}]
  pod: {volumes: [{name: config, configMap: {name: rsyslog}}, {name: data, emptyDir: {}}]}

# A template left a blank line above the #! line, so the kernel does not see it.
- name: rsyslog-script-starts-with-blank-line
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {start.sh: "\n#!/bin/sh\nrm -f /run/rsyslogd.pid\nexec rsyslogd -n\n"}}]
  container:
    image: 'public.test/real/rsyslog:1'
    ports: [{name: syslog, containerPort: 514}]
    readinessProbe: {tcpSocket: {port: syslog}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The shell becomes the configuration check, so the server never starts.
- name: rsyslog-exec-strands-the-server
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/rsyslog:1'
    ports: [{name: syslog, containerPort: 514}]
    readinessProbe: {tcpSocket: {port: syslog}, periodSeconds: 3}
    command: [/bin/sh, -c, "set -e\nexec rsyslogd -N1\nexec rsyslogd -n\n"]

# The mounted file listens on 10514, and the probe asks the image's 514.
- name: rsyslog-config-moved-the-port
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: rsyslog
      data:
        rsyslog.conf: |
          module(load="imtcp")
          input(type="imtcp" port="10514")
          action(type="omfile" file="/logs/remote.log")
  container:
    image: 'public.test/real/rsyslog:1'
    ports: [{name: syslog, containerPort: 514}]
    readinessProbe: {tcpSocket: {port: syslog}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/rsyslog.conf, subPath: rsyslog.conf}, {name: data, mountPath: /logs}]
  pod: {volumes: [{name: config, configMap: {name: rsyslog}}, {name: data, emptyDir: {}}]}

# The kubelet does not allow this sysctl and refuses each pod. The quota only keeps that flood small.
- name: rsyslog-unsafe-sysctl
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/pods: '8'}}}]
  container:
    image: 'public.test/real/rsyslog:1'
    ports: [{name: syslog, containerPort: 514}]
    readinessProbe: {tcpSocket: {port: syslog}, periodSeconds: 3}
  pod: {securityContext: {sysctls: [{name: net.ipv4.tcp_max_syn_backlog, value: '4096'}]}}

# rsyslog without a pid file writes to a shared folder, where an mtail sidecar counts the lines.
- name: rsyslog-no-pid-with-mtail
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: logging
      data:
        rsyslog.conf: |
          $ModLoad imtcp
          $InputTCPServerRun 5514
          include(file="/etc/rsyslog.d/site.conf" mode="optional")
          *.* -/var/log/remote/all.log
        lines.mtail: |
          counter received_total
          /./ {
            received_total++
          }
  container:
    image: 'public.test/real/rsyslog:1'
    args: [rsyslogd, -n, -iNONE, -f, /config/rsyslog.conf]
    readinessProbe: {tcpSocket: {port: 5514}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: logs, mountPath: /var/log/remote}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    containers:
      - name: mtail
        image: 'public.test/real/mtail:1'
        args: [-progs, /config/lines.mtail, -logs, /var/log/remote/all.log, -port, '9197', -logtostderr]
        readinessProbe: {httpGet: {path: /metrics, port: 9197}, timeoutSeconds: 5}
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: config, mountPath: /config}, {name: logs, mountPath: /var/log/remote, readOnly: true}]
    volumes: [{name: config, configMap: {name: logging}}, {name: logs, emptyDir: {}}]
