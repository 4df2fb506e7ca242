# The exporter writes nothing, so it needs no scratch directory.
- name: node-exporter-chart
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  container:
    image: 'public.test/real/node-exporter:1'
    args:
      - --path.procfs=/host/proc
      - --path.sysfs=/host/sys
      - --collector.filesystem.mount-points-exclude=^/(dev|proc|sys|var/lib/kubelet/.+)($|/)
      - '--web.listen-address=[$(HOST_IP)]:9100'
    env: [{name: HOST_IP, value: 0.0.0.0}]
    ports: [{name: metrics, containerPort: 9100}]
    readinessProbe: {httpGet: {path: /, port: metrics}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: proc, mountPath: /host/proc, readOnly: true}, {name: sys, mountPath: /host/sys, readOnly: true}]
  pod:
    securityContext: {runAsUser: 65534, runAsGroup: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: proc, hostPath: {path: /proc}}, {name: sys, hostPath: {path: /sys}}]

# The flag moved the server, and the probe stayed.
- name: node-exporter-probed-on-old-port
  truth: fails
  verdict: flag
  rule: probe-port
  names: '9100'
  needs: image
  container:
    image: 'public.test/real/node-exporter:1'
    args: ['--web.listen-address=:9101']
    ports: [{name: metrics, containerPort: 9100}]
    readinessProbe: {httpGet: {path: /, port: metrics}}

# A dynamically linked program was copied into an empty image.
- name: loader-absent
  truth: fails
  verdict: deny
  rule: bad-executable
  names: ld-linux-x86-64.so.2
  needs: image
  container: {image: 'public.test/real/node-exporter-scratch:1'}

# BusyBox's shell knows both pipefail and [[.
- name: script-sets-pipefail-under-busybox
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/sh\nset -euo pipefail\n[[ -d /proc ]]\nexec /bin/node_exporter\n"}}]
  container:
    image: 'public.test/real/node-exporter:1'
    command: [/scripts/start.sh]
    readinessProbe: {httpGet: {path: /, port: 9100}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The baseline level forbids the host's process namespace and the host's folders.
- name: node-agent-in-a-baseline-namespace
  truth: fails
  verdict: flag
  rule: pod-security
  needs: image
  kind: DaemonSet
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  container:
    image: 'public.test/real/node-exporter:1'
    args: [--path.procfs=/host/proc]
    volumeMounts: [{name: proc, mountPath: /host/proc, readOnly: true}]
  pod: {hostPID: true, volumes: [{name: proc, hostPath: {path: /proc}}]}

# Baseline allows root, and this added capability.
- name: root-agent-in-a-baseline-namespace
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  container:
    image: 'public.test/real/node-exporter:1'
    securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}}

# The flag repeats to add a listener, and the collectors' paths are opened only by a scrape.
- name: node-exporter-two-listeners-absent-paths
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/node-exporter:1'
    args:
      - '--web.listen-address=:9200'
      - '--web.listen-address=127.0.0.1:9100'
      - --web.config.file=
      - --collector.textfile.directory=/var/lib/textfile
      - --path.rootfs=/host/root
      - --web.telemetry-path=/etc/metrics.json
    readinessProbe: {httpGet: {path: /, port: 9200}}

# wc, basename and httpd have no links in the image, and BusyBox still supplies them.
- name: busybox-applets-without-links
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        start: |
          set -eo pipefail
          function page { echo "${1//-/_} ${1:0:3}"; }
          busybox mkdir -p /tmp/www /tmp/bin
          busybox --install -s /tmp/bin
          PATH=$PATH:/tmp/bin
          page "$(basename "$HOSTNAME")" | wc -c &>/tmp/www/index.html
          exec httpd -fp8080 -h /tmp/www
  container:
    image: 'public.test/real/node-exporter:1'
    command: [busybox, ash, /scripts/start]
    readinessProbe: {httpGet: {path: /, port: 8080}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# The kubelet expands the program and its flag from variables, one of them from a prefixed ConfigMap.
- name: command-assembled-by-the-kubelet
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: run, data: {DIR: /usr/sbin/../bin, PORT: '9300'}}]
  container:
    image: 'public.test/real/node-exporter:1'
    command: [$(RUN_DIR)/$(PROGRAM), '--web.listen-address=$(POD_IP):$(RUN_PORT)']
    envFrom: [{prefix: RUN_, configMapRef: {name: run}}, {secretRef: {name: absent, optional: true}}]
    env:
      - {name: KIND, value: node}
      - {name: PROGRAM, value: $(KIND)_exporter}
      - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    readinessProbe: {httpGet: {path: /, port: 9300}}

# A policy refused a collector that reads the node's files.
- name: collector-reads-the-nodes-logs
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  container:
    image: 'public.test/real/node-exporter:1'
    args: [--collector.textfile.directory=/host/var/log/audit]
    volumeMounts: [{name: logs, mountPath: /host/var/log, readOnly: true}]
  pod: {volumes: [{name: logs, hostPath: {path: /var/log}}]}
