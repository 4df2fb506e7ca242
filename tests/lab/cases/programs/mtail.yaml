# The programs come from a ConfigMap, and the log may appear later.
- name: mtail-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: mtail, data: {lines.mtail: "counter lines_total\n/$/ {\n  lines_total++\n}\n"}}]
  container:
    image: 'public.test/real/mtail:1'
    args: [--progs=/etc/mtail, --logs=/var/log/app/*.log, --logtostderr]
    ports: [{name: metrics, containerPort: 3903}]
    readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: programs, mountPath: /etc/mtail}, {name: data, mountPath: /var/log/app}]
  pod: {volumes: [{name: programs, configMap: {name: mtail}}, {name: data, emptyDir: {}}]}

# The image says USER mtail, and its /etc/passwd has no such name.
- name: mtail-image-user-unknown
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  given: [{configmap: mtail, data: {lines.mtail: "counter lines_total\n/$/ {\n  lines_total++\n}\n"}}]
  container:
    image: 'public.test/real/mtail-nonroot:1'
    args: [--progs=/etc/mtail, --logs=/var/log/app/*.log, --logtostderr]
    ports: [{name: metrics, containerPort: 3903}]
    readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: programs, mountPath: /etc/mtail}, {name: data, mountPath: /var/log/app}]
  pod: {volumes: [{name: programs, configMap: {name: mtail}}, {name: data, emptyDir: {}}]}

# The programs are mounted at /etc/mtail, and the flag looks in /progs.
- name: mtail-programs-mounted-elsewhere
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: mtail, data: {lines.mtail: "counter lines_total\n/$/ {\n  lines_total++\n}\n"}}]
  container:
    image: 'public.test/real/mtail:1'
    args: [-progs, /progs, -logs, /var/log/app/*.log, -logtostderr]
    ports: [{name: metrics, containerPort: 3903}]
    readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: programs, mountPath: /etc/mtail}, {name: data, mountPath: /var/log/app}]
  pod: {volumes: [{name: programs, configMap: {name: mtail}}, {name: data, emptyDir: {}}]}

# The flag moved the server, and the probe stayed.
- name: mtail-probed-on-old-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given: [{configmap: mtail, data: {lines.mtail: "counter lines_total\n/$/ {\n  lines_total++\n}\n"}}]
  container:
    image: 'public.test/real/mtail:1'
    args: [--progs=/etc/mtail, --logs=/var/log/app/*.log, --logtostderr, --port=9197]
    ports: [{name: metrics, containerPort: 3903}]
    readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: programs, mountPath: /etc/mtail}, {name: data, mountPath: /var/log/app}]
  pod: {volumes: [{name: programs, configMap: {name: mtail}}, {name: data, emptyDir: {}}]}

# The namespace enforces the baseline level, which refuses a hostPath.
- name: mtail-host-logs-under-baseline
  truth: fails
  verdict: flag
  rule: pod-security
  needs: image
  kind: DaemonSet
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  given: [{configmap: mtail, data: {lines.mtail: "counter lines_total\n/$/ {\n  lines_total++\n}\n"}}]
  container:
    image: 'public.test/real/mtail:1'
    args: [--progs=/etc/mtail, --logs=/var/log/app/*.log, --logtostderr]
    ports: [{name: metrics, containerPort: 3903}]
    readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: programs, mountPath: /etc/mtail}, {name: data, mountPath: /var/log/app}]
  pod: {volumes: [{name: programs, configMap: {name: mtail}}, {name: data, hostPath: {path: /var/log/containers}}]}
