# Short options may share an argument with their value.
- name: memcached-chart
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/memcached:1'
    command: [memcached, -m 64, -o, modern, -v]
    ports: [{name: memcache, containerPort: 11211}]
    readinessProbe: {tcpSocket: {port: memcache}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsUser: 1001, fsGroup: 1001}}

# The image has the C library, and not libevent.
- name: shared-library-absent
  truth: fails
  verdict: deny
  rule: bad-executable
  names: libevent
  needs: image
  container: {image: 'public.test/real/memcached-slim:1', args: [-m, '64']}

# The cache sidecar listens on loopback alone, and its probe dials the Pod's address.
- name: tcp-probe-of-a-loopback-sidecar
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  pod:
    containers:
      - name: cache
        image: 'public.test/real/memcached:1'
        args: [-m, '32', -l, 127.0.0.1]
        readinessProbe: {tcpSocket: {port: 11211}, periodSeconds: 2, timeoutSeconds: 5}

# It listens on the Pod's address as well.
- name: tcp-probe-of-a-sidecar-on-two-addresses
  truth: runs
  verdict: allow
  needs: image
  pod:
    containers:
      - name: cache
        image: 'public.test/real/memcached:1'
        args: [-m, '32', -l, '127.0.0.1,$(POD_IP)']
        readinessProbe: {tcpSocket: {port: 11211}, periodSeconds: 2, timeoutSeconds: 5}
        env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]

# An address in -l carries its own port, and memcached makes the file that -e names.
- name: memcached-port-inside-listen-list
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/memcached:1'
    args: [-vm64, -p, '11211', -l, '127.0.0.1,0.0.0.0:11300', -e, /tmp/cache.mmap, -P, /run/memcached/memcached.pid]
    readinessProbe: {tcpSocket: {port: 11300}}

# The loader runs a copy that has no execute bit.
- name: program-started-through-its-loader
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/memcached:1'
    command: [sh, -ec, cat /usr/bin/memcached >/tmp/mc; chmod 400 /tmp/mc; exec /lib64/ld-linux-x86-64.so.2 /tmp/mc]
    readinessProbe: {tcpSocket: {port: 11211}}

# dash expands aliases in scripts, skips a quoted here-document, and never parses what follows exec.
- name: dash-aliases-and-text-after-exec
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        start: |
          #!/bin/sh
          set -e
          alias info='echo info:' launch=exec
          : <<'NOTES'
          curl is absent ) and $(this is never run)
          NOTES
          info "$(case $HOSTNAME in app*) echo ours ;; (*) echo other ;; esac)"
          info `echo \`id -u\``
          launch mem\
          cached
          fi ) this is not shell "
  container:
    image: 'public.test/real/memcached:1'
    command: [/scripts/start]
    readinessProbe: {tcpSocket: {port: 11211}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files, defaultMode: 493}}]}

# One of two containers was moved to a tag that has not been pushed.
- name: second-container-tag-not-pushed
  truth: fails
  verdict: deny
  rule: image-not-found
  names: 'python:0.5.0'
  needs: image
  container: {image: 'public.test/real/memcached:1'}
  pod: {containers: [{name: trainer, image: 'public.test/real/python:0.5.0'}]}

# Both tags exist.
- name: second-container-tag-pushed
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/memcached:1'}
  pod: {containers: [{name: trainer, image: 'public.test/real/python:1'}]}

# A sidecar's new version was built for one CPU only, which is not the node's.
- name: sidecar-no-longer-multi-arch
  truth: fails
  verdict: flag
  rule: image-platform
  names: arm64
  needs: image
  kind: DaemonSet
  container: {image: 'public.test/real/memcached:1'}
  pod: {containers: [{name: tokens, image: 'public.test/app:arm-only'}]}

# The version before it has both.
- name: sidecar-still-multi-arch
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  container: {image: 'public.test/real/memcached:1'}
  pod: {containers: [{name: tokens, image: 'public.test/app:multi-arch'}]}
