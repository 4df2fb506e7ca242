# VictoriaMetrics takes its storage path and port from prefixed variables.
- name: victoria-metrics-envflags
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/victoria-metrics:1'
    args: [--envflag.enable=true, --envflag.prefix=VM_, --loggerFormat=json]
    env: [{name: VM_storageDataPath, value: /storage}, {name: VM_httpListenAddr, value: ':8429'}]
    resources: {requests: {memory: 64Mi}, limits: {memory: 512Mi}}
    readinessProbe: {httpGet: {path: /health, port: 8429}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /storage}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
    volumes: [{name: data, emptyDir: {}}]

# VictoriaMetrics keeps its default relative data folder, and the working directory is the volume.
- name: victoria-metrics-in-working-dir
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/victoria-metrics:1'
    workingDir: /srv/metrics
    args: [-storageDataPath=victoria-metrics-data, '-graphiteListenAddr=:2003']
    ports: [{name: http, containerPort: 8428}, {name: graphite, containerPort: 2003}]
    readinessProbe: {tcpSocket: {port: graphite}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /srv/metrics}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: data, emptyDir: {}}]

# A user writes to a volume, and the server listens and is probed on a port of its own choosing.
- name: victoria-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/victoria-metrics:1'
    args: [-storageDataPath=/storage, '-httpListenAddr=:8480', -retentionPeriod=2w]
    env: [{name: GOMAXPROCS, valueFrom: {resourceFieldRef: {containerName: app, resource: limits.cpu}}}]
    ports: [{name: http, containerPort: 8480}]
    readinessProbe: {httpGet: {path: /health, port: http}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /storage}]
  pod: {securityContext: {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}, volumes: [{name: data, emptyDir: {}}]}

# The volume is at /storage, and the flag names a directory that the user would have to make in /var/lib.
- name: victoria-data-beside-volume
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/victoria-metrics:1'
    readinessProbe: {httpGet: {path: /health, port: 8428}, periodSeconds: 3}
    args: [-storageDataPath=/var/lib/victoria-metrics]
    volumeMounts: [{name: data, mountPath: /storage}]
  pod: {securityContext: {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}, volumes: [{name: data, emptyDir: {}}]}

# The wrapper asks for bash in a BusyBox image.
- name: victoria-wrapper-wants-bash
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/usr/bin/env bash\nexec /victoria-metrics-prod -retentionPeriod=\"${RETENTION:-2w}\"\n"}
  container:
    image: 'public.test/real/victoria-metrics:1'
    readinessProbe: {httpGet: {path: /health, port: 8428}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The flag moved the server, and the probe stayed on the usual port.
- name: victoria-probe-old-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/victoria-metrics:1'
    readinessProbe: {httpGet: {path: /health, port: 8428}, periodSeconds: 3}
    args: ['-httpListenAddr=:8480']
    ports: [{name: http, containerPort: 8428}]

# The name and the revision's hash do not fit in a label.
- name: victoria-name-too-long
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  kind: StatefulSet
  workloadName: observability-production-victoria-metrics-single-server
  spec: {serviceName: metrics}
  container:
    image: 'public.test/real/victoria-metrics:1'
    readinessProbe: {httpGet: {path: /health, port: 8428}, periodSeconds: 3}

# The container was renamed, and the reference was not.
- name: victoria-resource-of-nobody
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  container:
    image: 'public.test/real/victoria-metrics:1'
    readinessProbe: {httpGet: {path: /health, port: 8428}, periodSeconds: 3}
    resources: {limits: {memory: 256Mi}}
    env: [{name: GOMEMLIMIT, valueFrom: {resourceFieldRef: {containerName: vmsingle, resource: limits.memory}}}]
