# JetStream stores its data on a volume.
- name: nats-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {nats-server.conf: "port: 4222\nhttp_port: 8222\njetstream {\n  store_dir: /data\n}\n"}}]
  container:
    image: 'public.test/real/nats:1'
    readinessProbe: {httpGet: {path: /healthz, port: 8222}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: config, mountPath: /etc/nats}, {name: data, mountPath: /data}]
  pod:
    volumes: [{name: config, configMap: {name: config}}, {name: data, emptyDir: {}}]
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# The configuration includes a Secret file that only root can read.
- name: nats-include-unreadable
  truth: fails
  verdict: miss
  needs: image
  given:
    - {configmap: config, data: {nats-server.conf: "port: 4222\nhttp_port: 8222\ninclude \"../nats-auth/auth.conf\"\n"}}
    - {secret: private, data: {auth.conf: "authorization { token: example }\n"}}
  container:
    image: 'public.test/real/nats:1'
    readinessProbe: {httpGet: {path: /healthz, port: 8222}}
    volumeMounts: [{name: config, mountPath: /etc/nats}, {name: private, mountPath: /etc/nats-auth}]
  pod:
    volumes: [{name: config, configMap: {name: config}}, {name: private, secret: {secretName: private, defaultMode: 384}}]
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}

# JetStream must create /data/jetstream as user 1000, and nothing is mounted there.
- name: nats-jetstream-no-volume
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/nats:1'
    args: [--jetstream, --store_dir, /data, --http_port, '8222']
    readinessProbe: {httpGet: {path: /healthz, port: 8222}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000}}

# A dynamically linked binary was copied into an empty image.
- name: nats-scratch-no-loader
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/real/nats-scratch:1', readinessProbe: {httpGet: {path: /healthz, port: 8222}}}

# The mounted script starts with #!/bin/bash, and the image has only BusyBox.
- name: nats-script-wants-bash
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: config, data: {start.sh: "#!/bin/bash\nexec nats-server --name \"$HOSTNAME\" -m 8222\n"}}]
  container:
    image: 'public.test/real/nats:1'
    args: [/scripts/start.sh]
    readinessProbe: {httpGet: {path: /healthz, port: 8222}}
    volumeMounts: [{name: config, mountPath: /scripts}]
  pod: {volumes: [{name: config, configMap: {name: config, defaultMode: 493}}]}

# The mounted configuration opens no monitoring port, which the probe asks.
- name: nats-monitor-port-not-enabled
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given: [{configmap: config, data: {nats-server.conf: "port: 4222\nmax_payload: 4MB\n"}}]
  container:
    image: 'public.test/real/nats:1'
    readinessProbe: {httpGet: {path: /healthz, port: 8222}}
    volumeMounts: [{name: config, mountPath: /etc/nats}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# NATS in the layout of its chart: an include, variables in the file, a pid file and a stream store on volumes.
- name: nats-chart-layout
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: nats
      data:
        nats.conf: |
          server_name: $POD_NAME
          port: 4222
          http: $MONITOR_PORT
          pid_file: "/var/run/nats/nats.pid"
          include ./streams.conf
          // tls { cert_file: "/etc/nats-certs/tls.crt", key_file: "/etc/nats-certs/tls.key" }
        streams.conf: "jetstream { store_dir: \"/data\", max_memory_store: 0, max_file_store: 64MB }\n"
    - {apiVersion: v1, kind: Service, metadata: {name: nats}, spec: {selector: {app: app}, ports: [{port: 4222}]}}
  container:
    image: 'public.test/real/nats:1'
    args: [-c, /etc/nats-config/nats.conf]
    env: [{name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}, {name: MONITOR_PORT, value: '8223'}]
    readinessProbe: {httpGet: {path: '/healthz?js-enabled-only=true', port: 8223}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts:
      - {name: config, mountPath: /etc/nats-config}
      - {name: pid, mountPath: /var/run/nats}
      - {name: data, mountPath: /data}
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: config, configMap: {name: nats}}, {name: pid, emptyDir: {}}, {name: data, emptyDir: {}}]

# NATS without streams needs no volume, and flags override both ports of the image's file.
- name: nats-flags-over-file
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/nats:1'
    args: [--config, /etc/nats/nats-server.conf, -p, '14222', -m, '18222']
    ports: [{name: client, containerPort: 14222}, {name: monitor, containerPort: 18222}]
    readinessProbe: {httpGet: {path: /healthz, port: monitor}, timeoutSeconds: 5}
    livenessProbe: {tcpSocket: {port: client}, initialDelaySeconds: 30}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, fsGroup: 65532}}
