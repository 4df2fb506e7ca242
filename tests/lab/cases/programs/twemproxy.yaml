# twemproxy with moved statistics, before a Redis on loopback that an exporter also watches.
- name: twemproxy-with-redis-and-exporter
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: twemproxy
      data: {pools.yml: "cache:\n  listen: 0.0.0.0:6380\n  redis: true\n  servers:\n    - 127.0.0.1:6379:1\n"}
    - {apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: app}, ports: [{port: 6380}]}}
  container:
    image: 'public.test/real/twemproxy:1'
    args: [--conf-file=/config/pools.yml, --stats-port=9222, --stats-addr=0.0.0.0, --output=/dev/stderr]
    ports: [{name: redis, containerPort: 6380}, {name: stats, containerPort: 9222}]
    readinessProbe: {tcpSocket: {port: redis}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    containers:
      - name: redis
        image: 'public.test/real/redis:1'
        args: [--bind, 127.0.0.1, --save, '', --appendonly, 'no']
        readinessProbe: {exec: {command: [redis-cli, ping]}, timeoutSeconds: 5}
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      - name: metrics
        image: 'public.test/real/redis-exporter:1'
        env: [{name: REDIS_ADDR, value: 'redis://127.0.0.1:6379'}, {name: REDIS_EXPORTER_WEB_LISTEN_ADDRESS, value: ':9122'}]
        readinessProbe: {httpGet: {path: /health, port: 9122}, timeoutSeconds: 5}
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumes: [{name: config, configMap: {name: twemproxy}}]

# The pool holds a password, so it is in a Secret, which fsGroup opens.
- name: twemproxy-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - secret: twemproxy
      data:
        nutcracker.yml: |
          sessions:
            listen: 0.0.0.0:22121
            redis: true
            redis_auth: example
            servers:
              - 127.0.0.1:6379:1
  container:
    image: 'public.test/real/twemproxy:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}
    volumeMounts: [{name: config, mountPath: /etc/nutcracker}]
  pod: {securityContext: {fsGroup: 65534}, volumes: [{name: config, secret: {secretName: twemproxy, defaultMode: 256}}]}

# Mode 0400 leaves the file to root, and the image runs as 65534.
- name: twemproxy-pool-only-root-can-read
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - secret: twemproxy
      data:
        nutcracker.yml: |
          sessions:
            listen: 0.0.0.0:22121
            redis: true
            redis_auth: example
            servers:
              - 127.0.0.1:6379:1
  container:
    image: 'public.test/real/twemproxy:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}
    volumeMounts: [{name: config, mountPath: /etc/nutcracker}]
  pod: {volumes: [{name: config, secret: {secretName: twemproxy, defaultMode: 256}}]}

# The last stage of the build has the C library, and not libyaml.
- name: twemproxy-without-libyaml
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container:
    image: 'public.test/real/twemproxy-distroless:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}

# The program is dynamically linked, and the empty image has no loader.
- name: twemproxy-in-an-empty-image
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container:
    image: 'public.test/real/twemproxy-scratch:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}

# The script asks env for bash, and the image has only BusyBox.
- name: twemproxy-script-wants-bash
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -e
          sed "s/127.0.0.1/${REDIS_ADDRESS:-127.0.0.1}/" /etc/nutcracker/nutcracker.yml > /tmp/pool.yml
          exec nutcracker -c /tmp/pool.yml
  container:
    image: 'public.test/real/twemproxy:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The line with redis is indented too far, so the file is not YAML.
- name: twemproxy-pool-is-not-yaml
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - configmap: twemproxy
      data:
        nutcracker.yml: |
          sessions:
            listen: 0.0.0.0:22121
            hash: fnv1a_64
              redis: true
            servers:
              - 127.0.0.1:6379:1
  container:
    image: 'public.test/real/twemproxy:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}
    volumeMounts: [{name: config, mountPath: /etc/nutcracker}]
  pod: {volumes: [{name: config, configMap: {name: twemproxy}}]}

# The pool listens on loopback, and the kubelet dials the pod's address.
- name: twemproxy-pool-on-loopback
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given:
    - configmap: twemproxy
      data: {nutcracker.yml: "sessions:\n  listen: 127.0.0.1:22121\n  redis: true\n  servers:\n    - 127.0.0.1:6379:1\n"}
  container:
    image: 'public.test/real/twemproxy:1'
    ports: [{name: redis, containerPort: 22121}]
    readinessProbe: {tcpSocket: {port: redis}}
    volumeMounts: [{name: config, mountPath: /etc/nutcracker}]
  pod: {volumes: [{name: config, configMap: {name: twemproxy}}]}
