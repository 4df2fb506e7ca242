# Cases that the spec alone decides.

# Paths: faults
- name: short-flag-volume-never-mounted
  truth: fails
  verdict: deny
  needs: spec
  names: /etc/gateway/gateway.toml
  given: &gateway [&gateway-cm {configmap: gateway, keys: [gateway.toml]}]
  container: {args: [-c, /etc/gateway/gateway.toml, -log-level, info]}
  pod: &gateway-pod {volumes: [&gateway-volume {name: gateway-config, configMap: {name: gateway}}]}

- name: go-style-flags-in-command
  kind: DaemonSet
  truth: fails
  verdict: deny
  needs: spec
  names: /etc/alerting/rules.yml
  given: *gateway
  container:
    command: [/app/server, -config.file=/etc/gateway/gateway.toml, -rules-file=/etc/alerting/rules.yml]
    volumeMounts: &gateway-mounts [&gateway-mount {name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: *gateway-pod

- name: flag-in-command-value-in-args
  truth: fails
  verdict: deny
  needs: spec
  names: /credentials/admin.conf
  given: *gateway
  container:
    command: [/app/server, --config-file, /etc/gateway/gateway.toml, --kubeconfig]
    args: [/credentials/admin.conf]
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: init-container-lacks-the-mount
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: spec
  names: /etc/gateway/gateway.toml
  given: *gateway
  container: {args: [--config=/etc/gateway/gateway.toml], volumeMounts: *gateway-mounts}
  pod:
    volumes: [*gateway-volume]
    initContainers: [{name: migrate, image: "public.test/app:1", args: [--config=/etc/gateway/gateway.toml, once]}]

- name: env-credentials-volume-not-mounted
  kind: Job
  truth: fails
  verdict: deny
  needs: spec
  names: /var/secrets/gcp/sa.json
  given: [*gateway-cm, {secret: gcp, keys: [sa.json]}]
  container:
    args: [--config=/etc/gateway/gateway.toml, once]
    env: [{name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/secrets/gcp/sa.json}]
    volumeMounts: *gateway-mounts
  pod: {volumes: [*gateway-volume, {name: gcp, secret: {secretName: gcp}}]}
  spec: {backoffLimit: 0}

- name: chained-variables-miss-the-mount
  truth: fails
  verdict: deny
  needs: spec
  names: /opt/gateway/conf/gateway.toml
  given: *gateway
  container:
    env: &chained
      - {name: GATEWAY_HOME, value: /opt/gateway}
      - {name: CONF_DIR, value: $(GATEWAY_HOME)/conf}
    args: [--config, $(CONF_DIR)/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /opt/gateway/config}]
  pod: *gateway-pod

- name: multi-line-script-unmounted-key
  truth: fails
  verdict: deny
  needs: spec
  names: /etc/serving/tls.key
  given: *gateway
  container:
    image: public.test/app:with-shell
    command: [/bin/sh, -ec]
    args:
      - |
        # Start the gateway; it's PID 1 from here on.
        echo "starting gateway"
        exec /app/server \
          --config "/etc/gateway/gateway.toml" \
          --tls-private-key-file "/etc/serving/tls.key"
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: subpath-sibling-not-mounted
  truth: fails
  verdict: deny
  needs: spec
  names: /certs/tls.key
  given: &tls [&tls-secret {secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container:
    args: &tls-args [--tls-cert-file=/certs/tls.crt, --tls-private-key-file=/certs/tls.key]
    volumeMounts: [{name: cert, mountPath: /certs/tls.crt, subPath: tls.crt}]
  pod: {volumes: [{name: cert, secret: {secretName: serving-cert}}]}

- name: projected-items-in-a-subfolder
  truth: fails
  verdict: deny
  needs: spec
  names: tls.crt
  given: [*gateway-cm, *tls-secret]
  container:
    args: [--config=/bundle/gateway.toml, --tls-cert-file=/bundle/tls.crt]
    volumeMounts: &bundle-mounts [{name: bundle, mountPath: /bundle}]
  pod: &bundle-pod
    volumes:
      - name: bundle
        projected:
          sources:
            - configMap: {name: gateway, items: [{key: gateway.toml, path: gateway.toml}]}
            - secret: {name: serving-cert, items: [{key: tls.crt, path: tls/tls.crt}, {key: tls.key, path: tls/tls.key}]}

- name: projected-token-has-another-name
  truth: fails
  verdict: deny
  needs: spec
  names: /var/run/tokens/token
  container:
    args: [--token-file=/var/run/tokens/token]
    volumeMounts: [{name: oidc, mountPath: /var/run/tokens}]
  pod:
    volumes: [{name: oidc, projected: {sources: [{serviceAccountToken: {path: oidc-token, expirationSeconds: 3600}}]}}]

- name: cluster-ca-with-automount-off
  kind: Pod
  truth: fails
  verdict: deny
  needs: spec
  names: automountServiceAccountToken
  container: {args: [--ca-file, /var/run/secrets/kubernetes.io/serviceaccount/ca.crt]}
  pod: {automountServiceAccountToken: false}

- name: init-fills-a-different-volume
  truth: fails
  verdict: warn
  needs: spec
  names: /rendered/gateway.toml
  container: {args: [--config=/rendered/gateway.toml], volumeMounts: [{name: rendered, mountPath: /rendered}]}
  pod:
    volumes: [{name: rendered, emptyDir: {medium: Memory}}, {name: scratch, emptyDir: {}}]
    initContainers:
      - name: render
        image: public.test/shell:1
        command: [sh, -c, "echo 'a = 1' > /work/gateway.toml"]
        volumeMounts: [{name: scratch, mountPath: /work}]

# Paths: working twins
- name: chained-variables-reach-the-mount
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container:
    env: *chained
    args: [--config, $(CONF_DIR)/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /opt/gateway/conf}]
  pod: *gateway-pod

- name: projected-subfolder-named-rightly
  truth: runs
  verdict: allow
  needs: spec
  given: [*gateway-cm, *tls-secret]
  container:
    args: [--config=/bundle/gateway.toml, --cert-dir=/bundle/tls, --tls-cert-file=/bundle/tls/tls.crt]
    volumeMounts: *bundle-mounts
  pod: *bundle-pod

- name: projected-source-without-items
  truth: runs
  verdict: allow
  needs: spec
  given: [*gateway-cm, *tls-secret]
  container: {args: [--config=/bundle/gateway.toml, --ca-file=/bundle/ca.crt], volumeMounts: *bundle-mounts}
  pod:
    volumes:
      - name: bundle
        projected:
          sources:
            - configMap: {name: gateway, items: [{key: gateway.toml, path: gateway.toml}]}
            - secret: {name: serving-cert}

- name: secret-nested-in-itemised-configmap
  truth: runs
  verdict: allow
  needs: spec
  given: [*gateway-cm, *tls-secret]
  container:
    args: [--config=/etc/gateway/main.toml, --tls-cert-file=/etc/gateway/tls/tls.crt]
    volumeMounts: [{name: cert, mountPath: /etc/gateway/tls}, *gateway-mount]
  pod:
    volumes:
      - {name: gateway-config, configMap: {name: gateway, items: [{key: gateway.toml, path: main.toml}]}}
      - {name: cert, secret: {secretName: serving-cert}}

- name: folder-flag-is-parent-of-mounts
  truth: runs
  verdict: allow
  needs: spec
  given: [*gateway-cm, {configmap: routes, keys: [routes.toml]}]
  container:
    args: [--config=/etc/gateway/gateway.toml, --config-dir=/etc/gateway.d]
    volumeMounts: [*gateway-mount, {name: routes, mountPath: /etc/gateway.d/routes}]
  pod: {volumes: [*gateway-volume, {name: routes, configMap: {name: routes}}]}

- name: relative-path-from-working-dir
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container: {workingDir: /etc/gateway, args: [-c, ./gateway.toml, --rules-file=../gateway/gateway.toml], volumeMounts: *gateway-mounts}
  pod: *gateway-pod

- name: subpath-selects-a-folder-of-items
  truth: runs
  verdict: allow
  needs: spec
  given: [*gateway-cm, *tls-secret]
  container: {args: *tls-args, volumeMounts: [{name: bundle, mountPath: /certs, subPath: tls}]}
  pod: *bundle-pod

- name: automount-off-but-projected-by-hand
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--token-file=/var/run/secrets/kubernetes.io/serviceaccount/token]
    volumeMounts: [{name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
  pod:
    automountServiceAccountToken: false
    volumes: [{name: api-access, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3607}}]}}]

- name: here-document-writes-the-file
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container:
    image: public.test/app:with-shell
    command: [sh, -c]
    args:
      - |
        set -eu
        mkdir -p /tmp/generated
        cat <<EOF >/tmp/generated/rules.yml
        # was: --rules-file=/etc/alerting/rules.yml
        host: ${HOSTNAME:-unknown}
        EOF
        exec /app/server --config=/etc/gateway/gateway.toml --rules-file=/tmp/generated/rules.yml
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: optional-file-guarded-by-a-test
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container:
    image: public.test/app:with-shell
    command:
      - /bin/sh
      - -c
      - |
        if [ -f /etc/custom-ca/ca.crt ]; then
          exec /app/server --config=/etc/gateway/gateway.toml --ca-file=/etc/custom-ca/ca.crt
        fi
        exec /app/server --config=/etc/gateway/gateway.toml
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: later-env-entry-overrides-the-path
  truth: runs
  verdict: admit
  needs: spec
  given: *gateway
  container:
    env:
      - {name: APP_CONFIG_FILE, value: /etc/gateways/gateway.toml}
      - {name: APP_CONFIG_FILE, value: /etc/gateway/gateway.toml}
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: url-paths-that-look-like-files
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container:
    args: [--config, /etc/gateway/gateway.toml, --web.telemetry-path, /gateway/metrics, --health-path, /status/health.json,
           --base-path, /config, --web.route-prefix, /gateway/]
    env: [{name: OAUTH_CALLBACK_PATH, value: /oauth2/token}, {name: CONTEXT_PATH, value: /gateway}]
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: baked-rules-declared-by-annotation
  truth: runs
  verdict: allow
  needs: spec
  annotations: {seaworthy.dev/image-paths: /etc/app/rules.yaml}
  given: *gateway
  container:
    image: public.test/app:baked
    args: [--config=/etc/gateway/gateway.toml, --rules-file=/etc/app/rules.yaml]
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

# Image names
- name: image-with-url-scheme
  truth: fails
  verdict: deny
  needs: spec
  names: https://public.test/app:1
  container: {image: "https://public.test/app:1"}

- name: image-with-empty-tag-in-init
  truth: fails
  verdict: deny
  needs: spec
  names: "public.test/shell:"
  pod: {initContainers: [{name: setup, image: "public.test/shell:", command: ["true"]}]}

- name: image-tag-is-a-semver-build
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: spec
  names: 1.4.2+build.17
  container: {image: "public.test/app:1.4.2+build.17"}

- name: image-digest-cut-short
  kind: Pod
  truth: fails
  verdict: deny
  needs: spec
  names: 4f53cda18c2b
  container: {image: "public.test/app@sha256:4f53cda18c2b"}

- name: image-with-trailing-space
  truth: fails
  verdict: deny
  needs: spec
  names: public.test/app:1
  container: {image: "public.test/app:1 "}

- name: image-tag-with-dash-pulled-always
  truth: runs
  verdict: allow
  needs: spec
  container:
    image: public.test/app:multi-arch
    imagePullPolicy: Always
    env: [{name: WORKER_IMAGE, value: "public.test/Worker:{{ tag }}"}]

- name: image-host-with-explicit-port
  truth: runs
  verdict: allow
  needs: spec
  container: {image: "public.test:443/app:1"}

# Probe ports
- name: startup-probe-port-renamed
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: spec
  names: client
  container:
    ports: [{name: tcp-client, containerPort: 8080}]
    startupProbe: {tcpSocket: {port: client}, periodSeconds: 2, failureThreshold: 30}

- name: probe-names-the-sidecars-port
  truth: fails
  verdict: deny
  needs: spec
  names: metrics
  container:
    ports: &http [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /ready, port: metrics}, periodSeconds: 2}
  pod: &exporter-pod
    containers: [{name: exporter, image: "public.test/app:1", args: [--port=9102], ports: [{name: metrics, containerPort: 9102}]}]

- name: tcp-liveness-with-no-ports-declared
  kind: DaemonSet
  truth: runs
  verdict: warn
  needs: spec
  names: healthz
  container: {livenessProbe: {tcpSocket: {port: healthz}, periodSeconds: 2}}

- name: port-moved-but-probe-left-behind
  truth: fails
  verdict: warn
  needs: spec
  names: 8080
  container:
    args: [--port, "3000"]
    ports: [{name: http, containerPort: 3000}]
    readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 2}

- name: probe-reaches-the-sidecar-by-number
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--port=8080]
    ports: *http
    readinessProbe: {httpGet: {path: /ready, port: 9102}, periodSeconds: 2}
  pod: *exporter-pod

- name: one-port-number-for-tcp-and-udp
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--port=8125]
    ports: [{name: statsd-tcp, containerPort: 8125, protocol: TCP}]
    readinessProbe: {tcpSocket: {port: statsd-tcp}, periodSeconds: 2}
  pod:
    containers: [{name: udp, image: "public.test/shell:1", command: [sleep, "2147483647"], ports: [{name: statsd-udp, containerPort: 8125, protocol: UDP}]}]

# Memory units
- name: init-memory-limit-in-millibytes
  truth: fails
  verdict: deny
  needs: spec
  names: 256Mi
  pod:
    initContainers: [{name: migrate, image: "public.test/app:1", args: [once], resources: {limits: {cpu: 250m, memory: 256m}}}]

- name: memory-limit-a-bare-number
  kind: Job
  truth: fails
  verdict: deny
  needs: spec
  names: "768"
  container: {args: [once], resources: {requests: {cpu: 10m, memory: 384}, limits: {memory: 768}}}
  spec: {backoffLimit: 0}

- name: sidecar-request-in-millibytes
  truth: runs
  verdict: warn
  needs: spec
  names: 64Mi
  pod:
    containers: [{name: exporter, image: "public.test/app:1", args: [--port=9102], resources: {requests: {cpu: 10m, memory: 64m}}}]

- name: memory-in-plain-bytes-and-exponent
  truth: runs
  verdict: allow
  needs: spec
  container: {resources: {requests: {cpu: 5m, memory: "16e6"}, limits: {cpu: 500m, memory: 134217728}}}

- name: memory-as-a-fraction-of-a-gibibyte
  truth: runs
  verdict: admit
  needs: spec
  container: {resources: {requests: {memory: 16M}, limits: {memory: 0.1Gi}}}

# Joined and unexpanded arguments
- name: short-flag-joined-to-its-value
  truth: fails
  verdict: warn
  needs: spec
  names: -c /etc/gateway/gateway.toml
  given: *gateway
  container:
    args:
      - --log-level=debug
      - -c /etc/gateway/gateway.toml
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

- name: shell-and-its-flag-in-one-word
  kind: Job
  truth: fails
  verdict: deny
  needs: spec
  names: /bin/sh -c
  container: {image: "public.test/shell:1", command: ["/bin/sh -c"], args: ["echo backup done"]}
  spec: {backoffLimit: 0}

- name: variable-name-misspelt
  truth: fails
  verdict: warn
  needs: spec
  names: HTTP_PORT
  container: {env: [{name: HTTPPORT, value: "8080"}], args: [--port, $(HTTP_PORT)]}

- name: bare-dollar-variable-in-command
  truth: fails
  verdict: warn
  needs: spec
  names: LISTEN_PORT
  container: {env: [{name: LISTEN_PORT, value: "8080"}], command: [/app/server, --port, $LISTEN_PORT]}

- name: env-refers-to-a-later-entry
  truth: fails
  verdict: warn
  needs: spec
  names: BASE_PORT
  container: {env: [{name: APP_PORT, value: $(BASE_PORT)}, {name: BASE_PORT, value: "8080"}]}

- name: values-that-hold-spaces
  truth: runs
  verdict: allow
  needs: spec
  container: {args: ["--name=Orders API (EU west)", --log-level, "info, access=warn"]}

- name: downward-and-secret-variables
  truth: runs
  verdict: allow
  needs: spec
  given: [{secret: listen, data: {port: "8080"}}]
  container:
    args: ["--name=$(POD_NAME).$(POD_NAMESPACE)", "--port=$(PORT)"]
    env:
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
      - {name: PORT, valueFrom: {secretKeyRef: {name: listen, key: port}}}

- name: kubernetes-service-link-variables
  truth: runs
  verdict: allow
  needs: spec
  container: {args: ["--name=$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)"]}
  pod: {enableServiceLinks: false}

- name: shell-forwards-its-arguments
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container:
    image: public.test/app:with-shell
    command: [/bin/sh, -c, 'exec /app/server --port=$((8000 + 80)) --name="$(cat /etc/gateway/gateway.toml)" "$@"', --]
    args: [--config=/etc/gateway/gateway.toml]
    volumeMounts: *gateway-mounts
  pod: *gateway-pod

# Commands that end at once
- name: set-up-script-as-a-daemonset
  kind: DaemonSet
  truth: fails
  verdict: deny
  needs: spec
  names: node-setup
  container:
    name: node-setup
    image: public.test/shell:1
    command: [/bin/sh, -c, "mkdir -p /tmp/state && touch /tmp/state/done && echo configured"]

- name: explicit-shell-without-stdin
  kind: Pod
  truth: fails
  verdict: deny
  needs: spec
  names: sh
  container: {image: "public.test/shell:1", command: [/bin/sh]}

- name: placeholder-sidecar-runs-true
  truth: fails
  verdict: deny
  needs: spec
  names: placeholder
  pod: {containers: [{name: placeholder, image: "public.test/shell:1", command: [/bin/true]}]}

- name: server-sent-to-the-background
  truth: fails
  verdict: deny
  needs: spec
  names: gateway
  container: {name: gateway, image: "public.test/app:with-shell", command: [sh, -c, "/app/server --port=8080 & echo started"]}

- name: background-server-then-wait
  truth: runs
  verdict: allow
  needs: spec
  container:
    image: public.test/app:with-shell
    command: [sh, -c, "trap 'exit 0' TERM; /app/server --port=8080 & echo started; wait"]

- name: cat-held-open-by-a-terminal
  kind: Pod
  truth: runs
  verdict: allow
  needs: spec
  container: {image: "public.test/shell:1", command: [cat], tty: true}

- name: echo-in-an-endless-loop
  truth: runs
  verdict: allow
  needs: spec
  container: {image: "public.test/shell:1", args: [/bin/sh, -c, "echo up; while true; do echo tick; sleep 30; done"]}

- name: one-shot-pod-restarts-on-failure
  kind: Pod
  truth: runs
  verdict: allow
  needs: spec
  container: {image: "public.test/shell:1", command: [sh, -c, "echo smoke test passed; exit 0"]}
  pod: {restartPolicy: OnFailure}

# Execute bits
- name: subpath-entrypoint-mode-0644
  truth: fails
  verdict: deny
  needs: spec
  names: entrypoint.sh
  given: &scripts
    - configmap: scripts
      data: {entrypoint.sh: "#!/bin/sh\nexec sleep 99999\n", migrate.sh: "#!/bin/sh\necho migrated\n"}
  container:
    image: public.test/shell:1
    command: [/entrypoint.sh]
    volumeMounts: [{name: scripts, mountPath: /entrypoint.sh, subPath: entrypoint.sh}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 0644}}]}

- name: script-run-through-dash-c
  kind: Job
  truth: fails
  verdict: deny
  needs: spec
  names: migrate.sh
  given: *scripts
  container:
    image: public.test/shell:1
    command: [/bin/sh, -c, /opt/scripts/migrate.sh]
    volumeMounts: &script-mounts [{name: scripts, mountPath: /opt/scripts}]
  pod: &script-pod {volumes: [{name: scripts, configMap: {name: scripts}}]}
  spec: {backoffLimit: 0}

- name: item-mode-takes-the-bit-away
  truth: fails
  verdict: deny
  needs: spec
  names: entrypoint.sh
  given: *scripts
  container: &entrypoint {image: "public.test/shell:1", command: [/opt/scripts/entrypoint.sh], volumeMounts: *script-mounts}
  pod:
    volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 0755, items: [{key: entrypoint.sh, path: entrypoint.sh, mode: 0444}]}}]

- name: item-mode-grants-the-bit
  truth: runs
  verdict: allow
  needs: spec
  given: *scripts
  container: *entrypoint
  pod:
    volumes:
      - name: scripts
        projected: {sources: [{configMap: {name: scripts, items: [{key: entrypoint.sh, path: entrypoint.sh, mode: 0555}]}}]}

- name: scripts-sourced-and-interpreted
  truth: runs
  verdict: allow
  needs: spec
  given: *scripts
  container:
    image: public.test/shell:1
    command: [sh, -c, ". /opt/scripts/migrate.sh && exec sh /opt/scripts/entrypoint.sh"]
    volumeMounts: *script-mounts
  pod: *script-pod

# runAsNonRoot
- name: root-init-in-a-non-root-pod
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: spec
  names: runAsNonRoot
  pod:
    securityContext: &hardened {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
    initContainers: [{name: volume-permissions, image: "public.test/shell:1", command: [mkdir, -p, /tmp/data], securityContext: {runAsUser: 0}}]

- name: non-root-container-inherits-user-zero
  truth: fails
  verdict: deny
  needs: spec
  names: runAsNonRoot
  container: {securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false}}
  pod: {securityContext: {runAsUser: 0}}

- name: root-init-opts-out-of-non-root
  kind: StatefulSet
  truth: runs
  verdict: allow
  needs: spec
  pod:
    securityContext: *hardened
    initContainers:
      - {name: volume-permissions, image: "public.test/shell:1", command: [mkdir, -p, /tmp/data], securityContext: {runAsUser: 0, runAsNonRoot: false}}

- name: container-overrides-user-zero
  truth: runs
  verdict: allow
  needs: spec
  container: {securityContext: {runAsUser: 65532, runAsGroup: 0}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 0}}

# Writes to a read-only place
- name: storage-beside-the-writable-volume
  kind: StatefulSet
  truth: fails
  verdict: warn
  needs: spec
  names: /var/lib/tsdb
  container:
    args: [--storage.path, /var/lib/tsdb]
    securityContext: &read-only {readOnlyRootFilesystem: true}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: &tmp-pod {volumes: [{name: tmp, emptyDir: {}}]}

- name: pid-file-on-read-only-root-in-script
  truth: fails
  verdict: warn
  needs: spec
  names: /tmp/gateway.pid
  container:
    image: public.test/app:with-shell
    command: [sh, -c, "exec /app/server --pid-file /tmp/gateway.pid"]
    securityContext: *read-only

- name: read-only-root-with-scratch-space
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--cache-dir=/tmp/cache/http, --pid-file=/dev/shm/gateway.pid, --log-file=/dev/null]
    securityContext: *read-only
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: *tmp-pod

- name: writable-volume-inside-a-configmap
  truth: runs
  verdict: allow
  needs: spec
  given: *gateway
  container:
    args: [--config=/etc/gateway/gateway.toml, --data-dir=/etc/gateway/data]
    securityContext: *read-only
    volumeMounts: [*gateway-mount, {name: data, mountPath: /etc/gateway/data}]
  pod: {volumes: [*gateway-volume, {name: data, emptyDir: {}}]}

# Jobs that never end, and sidecars
- name: job-loops-for-ever
  kind: Job
  truth: fails
  verdict: warn
  needs: spec
  names: activeDeadlineSeconds
  container:
    image: public.test/shell:1
    command: [/bin/sh, -c]
    args:
      - |
        while true; do
          echo "syncing"
          sleep 60
        done

- name: job-init-waits-without-a-deadline
  kind: Job
  truth: fails
  verdict: warn
  needs: spec
  names: activeDeadlineSeconds
  container: {args: [once]}
  pod:
    initContainers:
      - {name: wait-for-db, image: "public.test/shell:1", command: [sh, -c, "while [ ! -e /tmp/db-ready ]; do echo waiting; sleep 2; done"]}

- name: job-held-open-by-a-sql-proxy
  kind: Job
  truth: fails
  verdict: warn
  needs: spec
  names: cloud-sql-proxy
  container: {name: migrate, args: [once]}
  pod:
    restartPolicy: OnFailure
    containers:
      - name: cloud-sql-proxy
        image: public.test/app:1
        args: [--port=5432]
        ports: [{name: postgres, containerPort: 5432}]
        livenessProbe: {tcpSocket: {port: postgres}}

- name: job-retries-a-bounded-number-of-times
  kind: Job
  truth: runs
  verdict: allow
  needs: spec
  container:
    image: public.test/shell:1
    command: [sh, -c, 'n=0; until [ "$n" -ge 2 ]; do test -f /tmp/ready && break; n=$((n + 1)); sleep 1; done; echo done']

- name: job-sidecar-leaves-when-told
  kind: Job
  truth: runs
  verdict: admit
  needs: spec
  container:
    image: public.test/app:with-shell
    command: [sh, -c, "/app/server once; touch /signal/done"]
    volumeMounts: &signal [{name: signal, mountPath: /signal}]
  pod:
    volumes: [{name: signal, emptyDir: {}}]
    containers:
      - name: proxy
        image: public.test/app:with-shell
        command: [sh, -c, "/app/server --port=5432 & until [ -f /signal/done ]; do sleep 1; done; kill $!; exit 0"]
        ports: [{containerPort: 5432}]
        volumeMounts: *signal
  spec: {activeDeadlineSeconds: 600}

- name: job-native-sidecar-loops-for-ever
  kind: Job
  truth: runs
  verdict: allow
  needs: spec
  container: {args: [once]}
  pod:
    initContainers:
      - {name: log-shipper, image: "public.test/shell:1", restartPolicy: Always, command: [sh, -c, "trap 'exit 0' TERM; while true; do sleep 1; done"]}

- name: job-with-two-finishing-containers
  kind: Job
  truth: runs
  verdict: allow
  needs: spec
  container: {name: export-orders, args: [once]}
  pod: {containers: [{name: export-users, image: "public.test/app:1", args: [--name=users, once]}]}

# Replica ceilings
- name: statefulset-one-over-the-ceiling
  kind: StatefulSet
  truth: policy
  verdict: deny
  needs: spec
  names: "101"
  spec: {replicas: 101}

- name: annotation-above-the-hard-maximum
  truth: policy
  verdict: deny
  needs: spec
  names: "2500"
  annotations: {seaworthy.dev/max-replicas: "5000"}
  spec: {replicas: 2500}

- name: cronjob-parallelism-over-the-ceiling
  kind: CronJob
  truth: policy
  verdict: deny
  needs: spec
  names: "800"
  spec:
    jobTemplate:
      spec:
        parallelism: 800
        template: {spec: {restartPolicy: Never, containers: [{name: app, image: "public.test/app:1", args: [once]}]}}

- name: replicas-exactly-at-the-ceiling
  truth: policy
  verdict: allow
  needs: spec
  spec: {replicas: 100}

- name: many-completions-little-parallelism
  kind: Job
  truth: policy
  verdict: allow
  needs: spec
  container: {args: [once]}
  spec: {completions: 5000, parallelism: 2, completionMode: Indexed}
