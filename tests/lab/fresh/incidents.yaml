# Further instances of the kinds of failure in reported/, some with a twin that runs. Needs more_images.py and real_images.py.
# As in reported/, a flagged case has `truth: runs` where its Pods start and the harm lies elsewhere.

# --- Scheduling

# The chart cut the name to 63 characters, which leaves no room in the Pods' labels for an ordinal or a hash.
- name: stateful-name-cut-to-63
  kind: StatefulSet
  workloadName: review-feature-checkout-saved-baskets-session-store-redis-repli
  truth: fails
  verdict: flag
  needs: image
  spec: {replicas: 2, podManagementPolicy: Parallel, serviceName: redis-headless}
  container: {image: &redis "public.test/real/redis:1"}

# The baseline level forbids the host's process namespace and the host's folders.
- name: node-agent-in-a-baseline-namespace
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  namespace: &baseline {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  container:
    image: public.test/real/node-exporter:1
    args: [--path.procfs=/host/proc]
    volumeMounts: [{name: proc, mountPath: /host/proc, readOnly: true}]
  pod: {hostPID: true, volumes: [{name: proc, hostPath: {path: /proc}}]}

# Baseline allows root, and this added capability.
- name: root-agent-in-a-baseline-namespace
  kind: DaemonSet
  truth: runs
  verdict: allow
  needs: image
  namespace: *baseline
  container:
    image: public.test/real/node-exporter:1
    securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}}

# vm.max_map_count belongs to the whole node, so no Pod may set it.
- name: node-wide-sysctl-in-a-job
  kind: Job
  truth: fails
  verdict: flag
  needs: image
  spec: {backoffLimit: 1}
  container: {args: [once]}
  pod:
    securityContext:
      sysctls: [{name: net.ipv4.ip_local_port_range, value: "10240 65000"}, {name: vm.max_map_count, value: "262144"}]

# The init container asks for 2048Gi where Mi was meant, and the node that the Pod is pinned to refuses it.
- name: pinned-with-a-huge-init-container
  kind: Pod
  truth: fails
  verdict: flag
  needs: image
  container: {resources: {requests: {memory: 32Mi}}}
  pod:
    nodeName: lab
    initContainers: [{name: restore, image: "public.test/app:1", args: [once], resources: {requests: {memory: 2048Gi}}}]

# On the host's network a container's port is a host port, and an older agent holds this one.
- name: host-port-held-by-an-older-agent
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given:
    - apiVersion: v1
      kind: Pod
      metadata: {name: old-agent}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: agent, image: "public.test/app:1", ports: [{containerPort: 8080, hostPort: 18261}]}]
  container: {args: [--port=18261], ports: [{name: metrics, containerPort: 18261}]}
  pod: {hostNetwork: true}

# The other agent holds that number for UDP alone.
- name: host-port-held-for-udp
  kind: DaemonSet
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Pod
      metadata: {name: statsd}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: agent, image: "public.test/app:1", ports: [{containerPort: 8125, hostPort: 18262, protocol: UDP}]}]
  container: {args: [--port=18262], ports: [{name: metrics, containerPort: 18262}]}
  pod: {hostNetwork: true}

# It must run beside the cache, but the topology key is misspelt, so no node has it.
- name: affinity-over-a-misspelt-key
  truth: fails
  verdict: flag
  needs: image
  given: &cache
    - apiVersion: v1
      kind: Pod
      metadata: {name: cache, labels: {app: cache}}
      spec: {terminationGracePeriodSeconds: 0, containers: [{name: cache, image: "public.test/app:1"}]}
  pod:
    affinity:
      podAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/host-name, labelSelector: {matchLabels: {app: cache}}}]

# A node that lacks the key breaks no anti-affinity.
- name: anti-affinity-over-a-key-no-node-has
  truth: runs
  verdict: allow
  needs: image
  given: *cache
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: cache}}}]

# The claim template still names the class of another cloud.
- name: claim-template-of-another-cloud
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  spec:
    volumeClaimTemplates:
      - {metadata: {name: data}, spec: {<<: &asks {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, storageClassName: gp3}}
  container: {image: *redis, volumeMounts: &data [{name: data, mountPath: /data}]}

# The claim leaves out volumeMode, so it is a file system, and the container wants a raw device.
- name: filesystem-claim-used-as-a-device
  truth: fails
  verdict: flag
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: incident-journal}
      spec:
        <<: &disk {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}}
        storageClassName: incident-journal
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: journal}, spec: {<<: *asks, storageClassName: incident-journal}}
  container: {volumeDevices: [{name: journal, devicePath: /dev/xvdj}]}
  pod: {volumes: [{name: journal, persistentVolumeClaim: {claimName: journal}}]}

# The claim kept from the last install is bound to a local disk of a node that was replaced.
- name: kept-claim-on-a-replaced-node
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: incident-nvme}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: incident-nvme
        local: {path: /mnt/disks/nvme0}
        nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [storage-pool-b-4x9k]}]}]}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-app-0}, spec: {<<: *asks, storageClassName: incident-nvme, volumeName: incident-nvme}}
  spec: {volumeClaimTemplates: [{metadata: {name: data}, spec: {<<: *asks, storageClassName: incident-nvme}}]}
  container: {image: *redis, volumeMounts: *data}

# The backup mounts a ReadWriteOncePod claim that the database is using.
- name: backup-of-a-single-pod-claim
  kind: CronJob
  truth: fails
  verdict: flag
  needs: image
  given:
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: incident-one-pod}, spec: {<<: *disk, accessModes: [ReadWriteOncePod], storageClassName: incident-one-pod}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: records}, spec: {<<: *asks, accessModes: [ReadWriteOncePod], storageClassName: incident-one-pod}}
    - &database
      apiVersion: v1
      kind: Pod
      metadata: {name: database}
      spec:
        nodeName: lab
        terminationGracePeriodSeconds: 0
        containers: [{name: database, image: "public.test/app:1", volumeMounts: *data}]
        volumes: &records [{name: data, persistentVolumeClaim: {claimName: records}}]
  container: &backup {args: [once], volumeMounts: [{name: data, mountPath: /data, readOnly: true}]}
  pod: {volumes: *records}

# Pods of one node may share a ReadWriteOnce claim, and the backup is sent to the database's node.
- name: backup-on-the-node-of-the-claim
  kind: CronJob
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: PersistentVolume, metadata: {name: incident-one-node}, spec: {<<: *disk, storageClassName: incident-one-node}}
    - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: records}, spec: {<<: *asks, storageClassName: incident-one-node}}
    - *database
  container: *backup
  pod: {volumes: *records, nodeSelector: {kubernetes.io/hostname: lab}}

# 75% of three rounds up to three, so no Pod may ever be evicted.
- name: budget-that-rounds-up-to-all
  kind: StatefulSet
  truth: runs
  verdict: flag
  needs: image
  given:
    - apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: quorum}
      spec: {minAvailable: "75%", selector: &members {matchExpressions: [{key: app, operator: In, values: [app]}]}}
  spec: &three {replicas: 3, podManagementPolicy: Parallel}

# 25% of three rounds up to one, which may go.
- name: budget-that-rounds-up-to-one
  kind: StatefulSet
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: quorum}, spec: {maxUnavailable: "25%", selector: *members}}]
  spec: *three

# The autoscaler needs a memory request on every container, and the log shipper has none.
- name: autoscaler-with-a-bare-sidecar
  kind: StatefulSet
  truth: runs
  verdict: flag
  needs: image
  given:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: by-memory}
      spec: &scales
        scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: app}
        maxReplicas: 5
        metrics: [{type: Resource, resource: {name: memory, target: &most {type: Utilization, averageUtilization: 80}}}]
  container: &sized {resources: {requests: {cpu: 10m, memory: 32Mi}}}
  pod: &shipper {containers: [{name: shipper, image: "public.test/app:1", args: [--port=2020], resources: {requests: {cpu: 5m}}}]}

# It measures only the container that has the request.
- name: autoscaler-of-one-container
  kind: StatefulSet
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: by-memory}
      spec: {<<: *scales, metrics: [{type: ContainerResource, containerResource: {name: memory, container: app, target: *most}}]}
  container: *sized
  pod: *shipper

# --- Network

# Service "redis" sets REDIS_PORT to a tcp:// address, and the application reads it as a number.
- name: service-link-read-as-a-number
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: redis}, ports: [{port: 6379}]}}]
  container: {image: &python "public.test/real/python:1", env: [{name: REDIS_HOST, value: redis}]}

# A variable from a ConfigMap beats the Service's.
- name: service-link-replaced-by-a-configmap
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: redis}, ports: [{port: 6379}]}}
    - {configmap: settings, data: {REDIS_HOST: redis, REDIS_PORT: "6379"}}
  container: {image: *python, envFrom: [{configMapRef: {name: settings}}]}

# The Service selects a label that is on the Deployment and not on its Pods, so it has no endpoint.
- name: selector-label-on-the-deployment-alone
  truth: runs
  verdict: flag
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: orders}, spec: {selector: {app.kubernetes.io/name: orders}, ports: [{port: 80, targetPort: 8080}]}}
  metadata: {labels: {app: app, app.kubernetes.io/name: orders}}
  container: {ports: [{containerPort: 8080}]}

# With no targetPort the Service sends to port 80, and gunicorn listens on 8000.
- name: target-port-left-out
  truth: runs
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {selector: {app: app}, ports: [{name: http, port: 80}]}}]
  container: {image: *python, ports: [{name: http, containerPort: 8000}]}

# On the host's network ClusterFirst means the node's resolver, which knows no Service. The stand-in looks nothing up.
- name: cluster-name-from-a-configmap-on-the-host
  truth: runs
  verdict: flag
  needs: image
  given: [{configmap: gateway, data: {BROKER_URL: "nats://nats.messaging.svc:4222", APP_PORT: "18263"}}]
  container: {envFrom: [{configMapRef: {name: gateway}}], args: ["--upstream=$(BROKER_URL)"]}
  pod: {hostNetwork: true, dnsPolicy: ClusterFirst}

# The image was changed to the unprivileged one, which listens on 8080, and the startup probe still dials 80.
- name: startup-probe-of-the-privileged-port
  truth: fails
  verdict: flag
  needs: image
  container:
    image: &nginx public.test/real/nginx-unprivileged:1
    ports: [{name: http, containerPort: 80}]
    startupProbe: {tcpSocket: {port: http}, periodSeconds: 3, failureThreshold: 8}

# TLS ends at the ingress and Prometheus speaks plain HTTP, but the probe speaks HTTPS.
- name: tls-probe-of-a-plain-server
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  container:
    image: &prometheus public.test/real/prometheus:1
    ports: [{name: web, containerPort: 9090}]
    readinessProbe: {httpGet: {path: /-/ready, port: web, scheme: HTTPS}, periodSeconds: 2, timeoutSeconds: 5}

# The cache sidecar listens on loopback alone, and its probe dials the Pod's address.
- name: tcp-probe-of-a-loopback-sidecar
  truth: fails
  verdict: flag
  needs: image
  pod:
    containers:
      - &memcached
        name: cache
        image: public.test/real/memcached:1
        args: [-m, "32", -l, 127.0.0.1]
        readinessProbe: {tcpSocket: {port: 11211}, periodSeconds: 2, timeoutSeconds: 5}

# It listens on the Pod's address as well.
- name: tcp-probe-of-a-sidecar-on-two-addresses
  truth: runs
  verdict: allow
  needs: image
  pod:
    containers:
      - <<: *memcached
        args: [-m, "32", -l, "127.0.0.1,$(POD_IP)"]
        env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]

# --- Scripts

# The script asks for bash, and the image has only BusyBox.
- name: bash-script-on-busybox
  kind: CronJob
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {prune.sh: "#!/bin/bash\nset -e\necho pruning old reports\nmkdir -p /tmp/reports\n"}}]
  container: {image: "public.test/shell:1", command: [/scripts/prune.sh], volumeMounts: &scripts [{name: scripts, mountPath: /scripts}]}
  pod: &scripts-pod {volumes: &scripts-volume [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A template left a blank line above the #! line, so the kernel does not know the file's format.
- name: blank-line-above-the-interpreter
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: &blank-line [{configmap: scripts, data: {init.sh: "\n#!/bin/bash\nset -euo pipefail\nmkdir -p /tmp/state\n"}}]
  pod:
    volumes: *scripts-volume
    initContainers:
      - &prepare
        name: prepare
        image: &tools public.test/tools:1
        command: [/usr/local/bin/init.sh]
        volumeMounts: [{name: scripts, mountPath: /usr/local/bin/init.sh, subPath: init.sh}]

# bash is given the file, and takes that line for a comment.
- name: blank-line-in-a-script-given-to-bash
  kind: StatefulSet
  truth: runs
  verdict: allow
  needs: image
  given: *blank-line
  pod: {volumes: *scripts-volume, initContainers: [{<<: *prepare, command: [bash, /usr/local/bin/init.sh]}]}

# The script was saved with CRLF, so sh stops at "set -e" and a carriage return.
- name: crlf-script-given-to-sh
  kind: Job
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {migrate.sh: "set -e\r\ncd /app\r\npython -m shop.migrate\r\n"}}]
  spec: {backoffLimit: 1}
  container: {image: *python, command: [/bin/sh], args: [/scripts/migrate.sh], volumeMounts: *scripts}
  pod: *scripts-pod

# dash has no "source".
- name: source-under-dash
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: environment, data: {env: "export API_PORT=3000\n"}}]
  container:
    image: public.test/real/node:1
    command: [/bin/sh, -c]
    args: ["source /vault/secrets/env && exec node dist/server.js"]
    volumeMounts: [{name: environment, mountPath: /vault/secrets}]
  pod: {volumes: [{name: environment, secret: {secretName: environment}}]}

# The script says #!/bin/sh and builds an array, which dash cannot parse.
- name: array-in-a-mounted-sh-script
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          ARGS=("--port" "6379")
          ARGS+=("--appendonly" "no")
          exec redis-server "${ARGS[@]}"
  container: {image: *redis, command: [/scripts/start.sh], volumeMounts: *scripts}
  pod: *scripts-pod

# The image has no envsubst to fill in the template.
- name: template-filled-by-an-absent-program
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: site, data: {site.template: "server { listen ${PORT}; root /usr/share/nginx/html; }\n"}}]
  container:
    image: *nginx
    env: [{name: PORT, value: "8080"}]
    command:
      - bash
      - -c
      - |
        set -eu
        envsubst '$PORT' < /templates/site.template > /etc/nginx/conf.d/site.conf
        exec nginx -g 'daemon off;'
    volumeMounts: [{name: site, mountPath: /templates}, {name: filled, mountPath: /etc/nginx/conf.d}]
  pod: {volumes: [{name: site, configMap: {name: site}}, {name: filled, emptyDir: {}}]}

# The proxy is up, but the image has no nc, so the wait never ends.
- name: wait-loop-on-an-absent-program
  truth: fails
  verdict: flag
  needs: image
  pod:
    initContainers:
      - {name: sql-proxy, image: "public.test/app:1", restartPolicy: Always, args: [--port=5432]}
      - name: wait
        image: *python
        command: [sh, -c, "until nc -z 127.0.0.1 5432; do echo waiting for the database; sleep 2; done"]

# The migration replaces the shell, so the server on the next line never starts.
- name: exec-of-the-migration
  truth: fails
  verdict: flag
  needs: image
  container:
    image: *python
    command: [bash, -ec]
    args:
      - |
        echo migrating
        exec python -m shop.migrate
        exec gunicorn --bind 0.0.0.0:8000 shop.wsgi:app

# The first exec only redirects, and the second is in a branch that is not taken.
- name: exec-that-strands-nothing
  truth: runs
  verdict: allow
  needs: image
  container:
    image: *python
    command: [bash, -ec]
    args:
      - |
        exec 2>&1
        if [ "${ROLE:-web}" = migrate ]; then
          exec python -m shop.migrate
        fi
        exec gunicorn --bind 0.0.0.0:8000 shop.wsgi:app

# --- Contents

# The container was renamed, and the downward API volume still asks for the limit of "server".
- name: resource-file-of-a-renamed-container
  truth: fails
  verdict: flag
  needs: image
  container: {resources: {limits: {memory: 64Mi}}, volumeMounts: [{name: podinfo, mountPath: /etc/podinfo}]}
  pod:
    volumes:
      - name: podinfo
        downwardAPI: {items: [{path: memory_limit, resourceFieldRef: {containerName: server, resource: limits.memory, divisor: 1Mi}}]}

# PowerShell encoded the password as UTF-16, so every second byte that envFrom takes in is a NUL.
- name: utf-16-password-taken-in-by-env-from
  kind: Job
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: Secret, metadata: {name: kafka}, data: {SASL_USER: YXBw, SASL_PASSWORD: ZQB4AGEAbQBwAGwAZQA=}}]
  spec: {backoffLimit: 1}
  container: {args: [once], envFrom: [{secretRef: {name: kafka}}]}

# The password ends in a line break, which the server's shell strips and the probe's variable keeps.
- name: probe-password-with-a-line-break
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: Secret, metadata: {name: auth}, data: {redis-password: ZXhhbXBsZQo=}}]
  container: &guarded
    image: *redis
    command: [sh, -c, 'exec redis-server --requirepass "$(cat /etc/auth/redis-password)"']
    env: [{name: REDISCLI_AUTH, valueFrom: {secretKeyRef: {name: auth, key: redis-password}}}]
    readinessProbe: {exec: {command: [sh, -c, "redis-cli ping | grep -q PONG"]}, periodSeconds: 3, timeoutSeconds: 10}
    volumeMounts: [{name: auth, mountPath: /etc/auth}]
  pod: &auth {volumes: [{name: auth, secret: {secretName: auth}}]}

# The same password is read only from the file, and both shells strip the line break.
- name: password-file-with-a-line-break
  kind: StatefulSet
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Secret, metadata: {name: auth}, data: {redis-password: ZXhhbXBsZQo=}}]
  container:
    <<: *guarded
    env: []
    readinessProbe:
      exec: {command: [sh, -c, 'REDISCLI_AUTH="$(cat /etc/auth/redis-password)" redis-cli ping | grep -q PONG']}
      periodSeconds: 3
      timeoutSeconds: 10
  pod: *auth

# Helm printed the heap's size in bytes as a float, and Java refuses it.
- name: heap-size-with-an-exponent
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/java:1
    env: [{name: JAVA_TOOL_OPTIONS, value: "-XX:+UseSerialGC -Xmx2.68435456e+08"}]

# The unquoted value begins with *, which YAML takes for an alias.
- name: scrape-config-with-a-bare-star
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: prometheus
      data:
        prometheus.yml: |
          scrape_configs:
            - job_name: self
              static_configs:
                - targets: ["127.0.0.1:9090"]
                  labels:
                    domain: *.shop.example
  container: {image: *prometheus, volumeMounts: [{name: config, mountPath: /etc/prometheus}]}
  pod: {volumes: [{name: config, configMap: {name: prometheus}}]}

# A template's loop left a comma after the last route, so the file is not JSON.
- name: json-config-with-a-trailing-comma
  truth: fails
  verdict: flag
  needs: image
  given:
    - secret: caddy
      data:
        caddy.json: |
          {"apps": {"http": {"servers": {"site": {
            "listen": [":8080"],
            "routes": [
              {"handle": [{"handler": "static_response", "body": "up"}]},
            ]
          }}}}}
  container:
    image: public.test/real/caddy:1
    command: [caddy, run, --config, /etc/caddy/caddy.json]
    volumeMounts: [{name: config, mountPath: /etc/caddy/caddy.json, subPath: caddy.json}]
  pod: {volumes: [{name: config, secret: {secretName: caddy}}]}

# The configuration names an error page that the volume's items leave out.
- name: config-names-a-key-left-out-of-items
  truth: fails
  verdict: flag
  needs: image
  given: &haproxy-files
    - configmap: haproxy
      data:
        503.http: "HTTP/1.0 503 Service Unavailable\r\nContent-Type: text/plain\r\n\r\nback soon\n"
        haproxy.cfg: |
          global
            maxconn 100
          defaults
            mode http
            timeout connect 5s
            timeout client 30s
            timeout server 30s
            errorfile 503 /usr/local/etc/haproxy/errors/503.http
          frontend site
            bind :8080
  container: &haproxy {image: "public.test/real/haproxy:1", volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy}]}
  pod: {volumes: [{name: config, configMap: {name: haproxy, items: [&main {key: haproxy.cfg, path: haproxy.cfg}]}}]}

# An item puts the page in that folder.
- name: config-names-a-key-moved-by-items
  truth: runs
  verdict: allow
  needs: image
  given: *haproxy-files
  container: *haproxy
  pod: {volumes: [{name: config, configMap: {name: haproxy, items: [*main, {key: 503.http, path: errors/503.http}]}}]}

# The item's mode is 0640, there is no fsGroup, and the image's user is nobody.
- name: projected-config-closed-to-the-image-user
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: alertmanager, data: {config: "route: {receiver: team}\nreceivers: [{name: team}]\n"}}]
  container: {image: "public.test/real/alertmanager:1", volumeMounts: [{name: config, mountPath: /etc/alertmanager}]}
  pod: {volumes: [{name: config, projected: {sources: [{secret: {name: alertmanager, items: [{key: config, path: alertmanager.yml, mode: 416}]}}]}}]}

# The init container is root, but has dropped the capability that chown needs.
- name: chown-as-root-without-capabilities
  truth: fails
  verdict: flag
  needs: image
  container: {args: [--data-dir=/data/db], volumeMounts: *data}
  pod:
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: volume-permissions
        image: *tools
        command: [bash, -ec, "mkdir -p /data/db\nchown -R 1000:1000 /data/db\n"]
        securityContext: {runAsUser: 0, capabilities: {drop: [ALL]}}
        volumeMounts: *data

# runAsUser replaces the image's user, who alone may write to the data folder.
- name: data-folder-of-the-replaced-user
  truth: fails
  verdict: flag
  needs: image
  container: {image: *prometheus}
  pod: {securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}}

# The value of 130 KiB is more than the kernel passes in one variable.
- name: feature-flags-too-long-for-a-variable
  truth: fails
  verdict: flag
  needs: image
  container: {env: [{name: FEATURE_FLAGS, valueFrom: {configMapKeyRef: {name: flags, key: flags.json}}}]}
  given:
    - {configmap: flags, sizes: {flags.json: 133120}}
