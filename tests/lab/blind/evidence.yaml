# Cases that need cluster or image evidence. Each private one has a tag of its own, from 11 to 20.

# Keys and objects
- name: env-key-in-other-case
  truth: fails
  verdict: deny
  needs: cluster
  names: LOG_LEVEL
  given: [{configmap: checkout-env, data: {log_level: info, region: eu}}]
  container:
    args: ["--log-level=$(LOG_LEVEL)"]
    env:
      - name: LOG_LEVEL
        valueFrom: {configMapKeyRef: {name: checkout-env, key: LOG_LEVEL}}

- name: optional-env-key-missing
  truth: runs
  verdict: allow
  needs: cluster
  given: [{secret: checkout, keys: [stripe-key]}]
  container:
    env:
      - name: STRIPE_KEY
        valueFrom: {secretKeyRef: {name: checkout, key: stripe-key}}
      - name: SENTRY_DSN
        valueFrom: {secretKeyRef: {name: checkout, key: sentry-dsn, optional: true}}

- name: cron-init-container-lacks-key
  kind: CronJob
  truth: fails
  verdict: deny
  needs: cluster
  names: jdbc-uri
  given: [{secret: orders-db-app, keys: [username, password, uri]}]
  container: {args: [once]}
  pod:
    initContainers:
      - name: migrate
        image: public.test/app:1
        args: [once]
        env:
          - name: FLYWAY_URL
            valueFrom: {secretKeyRef: {name: orders-db-app, key: jdbc-uri}}

- name: env-from-binary-data
  truth: fails
  verdict: deny
  needs: cluster
  names: truststore.p12
  given:
    - &trust
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: trust}
      data: {type: PKCS12}
      binaryData: {truststore.p12: MIIBAA==}
  container:
    env:
      - name: TRUSTSTORE
        valueFrom: {configMapKeyRef: {name: trust, key: truststore.p12}}

- name: file-from-binary-data
  truth: runs
  verdict: allow
  needs: cluster
  given: [*trust]
  container:
    args: [--ca-file=/etc/pki/java/truststore.p12]
    volumeMounts: [{name: trust, mountPath: /etc/pki/java, readOnly: true}]
  pod: {volumes: [{name: trust, configMap: {name: trust}}]}

- name: tls-flags-use-pem-names
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: cluster
  names: cert.pem
  given: [{secret: broker-tls, keys: [tls.crt, tls.key]}]
  container:
    args: [--tls-cert-file, /certs/cert.pem, --tls-private-key-file, /certs/key.pem]
    volumeMounts: [{name: certs, mountPath: /certs, readOnly: true}]
  pod: {volumes: [{name: certs, secret: {secretName: broker-tls}}]}

- name: tls-keys-renamed-into-subfolder
  kind: StatefulSet
  truth: runs
  verdict: allow
  needs: cluster
  given: [{secret: broker-tls, keys: [tls.crt, tls.key]}]
  container:
    args: [--tls-cert-file, /certs/server/cert.pem, --tls-private-key-file, /certs/server/key.pem, --cert-dir=/certs/server]
    volumeMounts: [{name: certs, mountPath: /certs, readOnly: true}]
  pod:
    volumes:
      - name: certs
        secret:
          secretName: broker-tls
          items: [{key: tls.crt, path: server/cert.pem}, {key: tls.key, path: server/key.pem}]

- name: projected-item-in-wrong-source
  truth: fails
  verdict: deny
  needs: cluster
  names: webhook-token
  given: &gateway [{configmap: gateway, keys: [gateway.yaml]}, {secret: gateway, keys: [webhook-token]}]
  container: {volumeMounts: [{name: all, mountPath: /etc/gateway}]}
  pod:
    volumes:
      - name: all
        projected:
          sources:
            - configMap:
                name: gateway
                items: [{key: gateway.yaml, path: gateway.yaml}, {key: webhook-token, path: token}]

- name: projected-sources-add-up
  truth: runs
  verdict: allow
  needs: cluster
  given: *gateway
  container:
    args: [--config=/etc/gateway/gateway.yaml, --token-file=/etc/gateway/webhook-token, --ca-file=/etc/gateway/ca.crt]
    volumeMounts: [{name: all, mountPath: /etc/gateway}]
  pod:
    volumes:
      - name: all
        projected:
          sources:
            - configMap: {name: gateway}
            - secret: {name: gateway}
            - secret: {name: gateway-overrides, optional: true}
            - configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}

- name: secret-nested-in-configmap-mount
  truth: runs
  verdict: allow
  needs: cluster
  given: *gateway
  container:
    args: [--config=/etc/gateway/gateway.yaml, --token-file=/etc/gateway/secrets/webhook-token]
    volumeMounts:
      - {name: secrets, mountPath: /etc/gateway/secrets, readOnly: true}
      - {name: config, mountPath: /etc/gateway}
  pod:
    volumes:
      - {name: config, configMap: {name: gateway}}
      - {name: secrets, secret: {secretName: gateway}}

- name: subpath-uses-key-after-rename
  truth: fails
  verdict: deny
  needs: cluster
  names: production.yaml
  given: &profiles [{configmap: profiles, keys: [production.yaml, staging.yaml]}]
  container:
    args: [-c, /etc/service.yaml]
    volumeMounts: [{name: profile, mountPath: /etc/service.yaml, subPath: production.yaml}]
  pod: &profile-pod
    volumes: [{name: profile, configMap: {name: profiles, items: [{key: production.yaml, path: active.yaml}]}}]

- name: subpath-uses-renamed-item
  truth: runs
  verdict: allow
  needs: cluster
  given: *profiles
  container:
    args: [-c, /etc/service.yaml]
    volumeMounts: [{name: profile, mountPath: /etc/service.yaml, subPath: active.yaml}]
  pod: *profile-pod

- name: placeholder-secret-still-empty
  truth: fails
  verdict: warn
  needs: cluster
  names: client-secret
  given: [{apiVersion: v1, kind: Secret, metadata: {name: oidc}}]
  container:
    env:
      - name: OIDC_SECRET
        valueFrom: {secretKeyRef: {name: oidc, key: client-secret}}

- name: second-env-source-absent
  truth: fails
  verdict: warn
  needs: cluster
  names: billing-credentials
  given: [{configmap: billing, data: {REGION: eu}}]
  container:
    envFrom: [{configMapRef: {name: billing}}, {secretRef: {name: billing-credentials}}]

- name: leftover-volume-nothing-mounts
  truth: runs
  verdict: admit
  needs: cluster
  pod: {volumes: [{name: legacy, configMap: {name: legacy-dashboards}}]}

- name: runtime-class-absent
  kind: Job
  truth: fails
  verdict: warn
  needs: cluster
  names: gvisor
  container: {args: [once]}
  pod: {runtimeClassName: gvisor}

- name: built-in-priority-class
  kind: DaemonSet
  truth: runs
  verdict: allow
  needs: cluster
  given: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: node-agent}}]
  pod:
    serviceAccount: node-agent
    priorityClassName: system-node-critical
    tolerations: [{operator: Exists}]

# LimitRange and quota
- name: request-above-defaulted-limit
  truth: fails
  verdict: deny
  needs: cluster
  names: 128Mi
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: defaults}
      spec: {limits: [{type: Container, default: {memory: 128Mi}, defaultRequest: {memory: 32Mi}}]}
  container: {resources: {requests: {memory: 300Mi}}}

- name: init-container-under-minimum
  truth: fails
  verdict: deny
  needs: cluster
  names: 32Mi
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: floor}
      spec: {limits: [{type: Container, min: {memory: 32Mi}}]}
  container: {resources: {requests: {memory: 64Mi}}}
  pod:
    initContainers:
      - {name: prepare, image: "public.test/shell:1", command: ["true"], resources: {requests: {memory: 16Mi}}}

- name: burst-ratio-too-high
  truth: fails
  verdict: deny
  needs: cluster
  names: memory
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: burst}
      spec: {limits: [{type: Container, maxLimitRequestRatio: {memory: "2"}}]}
  container: {resources: {requests: {memory: 64Mi}, limits: {memory: 512Mi}}}

- name: limit-at-maximum-in-other-units
  truth: runs
  verdict: allow
  needs: cluster
  given:
    - apiVersion: v1
      kind: LimitRange
      metadata: {name: bounds}
      spec:
        limits:
          - {type: Container, max: {memory: 1Gi}, min: {memory: 16Mi}}
          - {type: PersistentVolumeClaim, min: {storage: 1Gi}, max: {storage: 10Gi}}
  container: {resources: {requests: {memory: 17M}, limits: {memory: "1073741824"}}}

- name: sidecar-tips-pod-maximum
  truth: fails
  verdict: deny
  needs: cluster
  names: 300Mi
  given:
    - &pod-max
      apiVersion: v1
      kind: LimitRange
      metadata: {name: per-pod}
      spec: {limits: [{type: Pod, max: {memory: 300Mi}}]}
  container: {resources: &two-hundred {requests: {memory: 16Mi}, limits: {memory: 200Mi}}}
  pod:
    initContainers:
      - {name: proxy, image: "public.test/app:1", args: [--port=15001], restartPolicy: Always, resources: *two-hundred}

- name: init-container-not-added-to-maximum
  truth: runs
  verdict: allow
  needs: cluster
  given: [*pod-max]
  container: {resources: *two-hundred}
  pod:
    initContainers: [{name: migrate, image: "public.test/app:1", args: [once], resources: *two-hundred}]

- name: quota-and-exporter-without-request
  truth: fails
  verdict: deny
  needs: cluster
  names: requests.memory
  given:
    - &requests-quota
      apiVersion: v1
      kind: ResourceQuota
      metadata: {name: team}
      spec: {hard: {requests.memory: 768Mi, requests.ephemeral-storage: 4Gi, pods: "10"}}
  container: {resources: {requests: {memory: 64Mi}}}
  pod: {containers: [{name: exporter, image: "public.test/app:1", args: [--port=9102]}]}

- name: quota-request-taken-from-limit
  truth: runs
  verdict: allow
  needs: cluster
  given: [*requests-quota]
  container: {resources: {limits: {memory: 64Mi}}}

- name: one-pod-larger-than-quota
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: cluster
  names: requests.memory
  given: [*requests-quota]
  container: {resources: {requests: {memory: 1Gi}}}

- name: terminating-quota-pod-deadline
  kind: Job
  truth: fails
  verdict: deny
  needs: cluster
  names: limits.memory
  given:
    - &terminating
      apiVersion: v1
      kind: ResourceQuota
      metadata: {name: time-bound}
      spec: {hard: {limits.memory: 2Gi}, scopes: [Terminating]}
  container: {args: [once]}
  pod: {activeDeadlineSeconds: 900}

- name: terminating-quota-job-deadline
  kind: Job
  truth: runs
  verdict: allow
  needs: cluster
  given: [*terminating]
  container: {args: [once]}
  spec: {activeDeadlineSeconds: 900}

- name: quota-for-another-priority
  truth: runs
  verdict: allow
  needs: cluster
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: no-critical-pods}
      spec:
        hard: {pods: "0", limits.cpu: "0"}
        scopeSelector:
          matchExpressions: [{scopeName: PriorityClass, operator: In, values: [system-cluster-critical]}]

# Node fit
- name: affinity-to-a-cloud-zone
  truth: fails
  verdict: warn
  needs: cluster
  names: topology.kubernetes.io/zone
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions:
                - &linux {key: kubernetes.io/os, operator: In, values: [linux]}
                - &zone {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}

- name: affinity-second-term-fits
  truth: runs
  verdict: allow
  needs: cluster
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [*zone]
            - matchExpressions:
                - *linux
                - {key: eks.amazonaws.com/compute-type, operator: NotIn, values: [fargate]}
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 100
            preference: {matchExpressions: [{key: karpenter.sh/capacity-type, operator: In, values: [spot]}]}

- name: accelerator-on-no-node
  kind: Job
  truth: fails
  verdict: warn
  needs: cluster
  names: nvidia.com/gpu
  container: {args: [once], resources: {limits: {nvidia.com/gpu: 1}}}
  pod: {tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]}

- name: huge-limit-becomes-the-request
  truth: fails
  verdict: warn
  needs: cluster
  names: memory
  container: {resources: {limits: {memory: 512Gi}}}

- name: huge-limit-small-request
  truth: runs
  verdict: allow
  needs: cluster
  container: {resources: {requests: {memory: 32Mi}, limits: {memory: 512Gi}}}

# Rollouts
- name: host-network-rollout
  truth: fails
  verdict: warn
  needs: cluster
  names: "18181"
  rollout: true
  container: {args: [--port=18181], ports: [{name: http, containerPort: 18181}]}
  pod: {hostNetwork: true}

- name: host-port-half-rounds-down
  truth: fails
  verdict: warn
  needs: cluster
  names: hostPort
  rollout: true
  container: {ports: [{containerPort: 8080, hostPort: 18182}]}
  spec: {replicas: 1, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 50%}}}

- name: host-port-one-may-be-down
  truth: runs
  verdict: allow
  needs: cluster
  rollout: true
  container: {ports: [{containerPort: 8080, hostPort: 18183}]}
  spec: {replicas: 1, strategy: {rollingUpdate: {maxUnavailable: 1}}}

- name: host-port-on-daemon-set
  kind: DaemonSet
  truth: runs
  verdict: allow
  needs: cluster
  container: {ports: [{name: otlp, containerPort: 8080, hostPort: 18184}]}

- name: zero-downtime-and-apart
  truth: fails
  verdict: warn
  needs: cluster
  names: maxUnavailable
  rollout: true
  spec: {strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - topologyKey: kubernetes.io/hostname
            labelSelector: &self {matchExpressions: [{key: app, operator: In, values: [app]}]}

- name: apart-within-one-revision
  truth: runs
  verdict: allow
  needs: cluster
  rollout: true
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: *self, matchLabelKeys: [pod-template-hash]}

- name: apart-from-another-workload
  truth: runs
  verdict: allow
  needs: cluster
  rollout: true
  spec: {replicas: 2}
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: postgres}}}
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: *self}}

# The volume outlives the namespace. Delete it before `truth` runs again, or the claim stays Pending.
- name: single-writer-claim-rollout
  truth: fails
  verdict: warn
  needs: cluster
  names: ReadWriteOncePod
  rollout: true
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: single-writer}
      spec:
        storageClassName: ""
        capacity: {storage: 1Gi}
        accessModes: [ReadWriteOncePod]
        hostPath: {path: /var/lib/single-writer, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: ledger}
      spec:
        storageClassName: ""
        volumeName: single-writer
        accessModes: [ReadWriteOncePod]
        resources: {requests: {storage: 1Gi}}
  container: {volumeMounts: [{name: ledger, mountPath: /data}]}
  pod: {volumes: [{name: ledger, persistentVolumeClaim: {claimName: ledger}}]}

# Pull secrets, tags and platforms
- name: legacy-dockercfg
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: regcred}
      type: kubernetes.io/dockercfg
      stringData: {.dockercfg: '{"private.test": {"auth": "bGFiOmxhYg==", "email": "ci@example.com"}}'}
  container: {image: "private.test/team/app:11"}
  pod: &regcred {imagePullSecrets: [{name: regcred}]}

- name: stale-login-then-rotated-one
  truth: runs
  verdict: admit
  needs: image
  given: [{pullsecret: regcred-old, password: last-year}, {pullsecret: regcred}]
  container: {image: "private.test/team/app:12"}
  pod: {imagePullSecrets: [{name: regcred-old}, {name: regcred}]}

- name: glob-host-and-plain-login
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: regcred}
      type: kubernetes.io/dockerconfigjson
      stringData: {.dockerconfigjson: '{"auths": {"*.test": {"username": "lab", "password": "lab"}}}'}
  container: {image: "private.test/team/app:13"}
  pod: *regcred

- name: login-scoped-to-this-project
  truth: runs
  verdict: allow
  needs: image
  given: [{pullsecret: regcred, host: private.test/team}]
  container: {image: "private.test/team/app:14"}
  pod: *regcred

- name: login-scoped-to-another-project
  truth: fails
  verdict: deny
  needs: image
  names: private.test
  given: [{pullsecret: regcred, host: private.test/platform}]
  container: {image: "private.test/team/app:15"}
  pod: *regcred

- name: pod-list-shadows-account-login
  truth: fails
  verdict: fix
  needs: image
  given:
    - {pullsecret: regcred}
    - {pullsecret: vendor, host: vendor.test}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: worker}, imagePullSecrets: [{name: regcred}]}
  container: {image: "private.test/team/app:16", imagePullPolicy: Always}
  pod: {serviceAccountName: worker, imagePullSecrets: [{name: vendor}]}

- name: login-for-another-port
  truth: fails
  verdict: deny
  needs: image
  names: private.test:5000
  given: [{pullsecret: regcred, host: "private.test:5000"}]
  container: {image: "private.test/team/app:17"}
  pod: *regcred

- name: login-on-default-account
  kind: CronJob
  truth: runs
  verdict: allow
  needs: image
  given:
    - {pullsecret: regcred}
    - {apiVersion: v1, kind: ServiceAccount, metadata: {name: default}, imagePullSecrets: [{name: regcred}]}
  container: {image: "private.test/team/app:18", args: [once]}

- name: only-init-image-needs-login
  truth: fails
  verdict: deny
  needs: image
  names: private.test
  pod: {initContainers: [{name: migrate, image: "private.test/team/app:19", args: [once]}]}

- name: auth-field-not-encoded
  truth: fails
  verdict: deny
  needs: image
  names: regcred
  given:
    - apiVersion: v1
      kind: Secret
      metadata: {name: regcred}
      type: kubernetes.io/dockerconfigjson
      stringData: {.dockerconfigjson: '{"auths": {"private.test": {"auth": "lab:lab"}}}'}
  container: {image: "private.test/team/app:20"}
  pod: *regcred

- name: good-login-tag-never-pushed
  truth: fails
  verdict: deny
  needs: image
  names: main-4f2c9e1
  given: [{pullsecret: regcred}]
  container: {image: "private.test/team/app:main-4f2c9e1"}
  pod: *regcred

- name: no-tag-given
  truth: fails
  verdict: deny
  needs: image
  names: public.test/app
  container: {image: public.test/app}

- name: good-tag-stale-digest
  truth: fails
  verdict: deny
  needs: image
  names: sha256:7d1f
  container: {image: "public.test/app:1@sha256:7d1f0c3a9b5e48d2a6c4e8f01b3d5a7c9e2f4061835a7b9cd0e1f2a3b4c5d6e7"}

- name: never-pull-image-on-node
  truth: runs
  verdict: admit
  needs: cluster
  container: {image: "public.test/pause:1", imagePullPolicy: Never}

- name: laptop-built-sidecar
  truth: fails
  verdict: deny
  needs: image
  names: arm64
  pod:
    containers: [{name: metrics, image: "public.test/app:arm-only", args: [--port=9102]}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64]}]}]

- name: chart-allows-more-arches-than-nodes
  truth: runs
  verdict: allow
  needs: image
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms:
            - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [arm64, amd64, ppc64le, s390x]}]

# Commands, probes and hooks
- name: script-wants-another-shell
  kind: CronJob
  truth: fails
  verdict: deny
  needs: image
  names: /bin/bash
  container: {image: "public.test/shell:1", command: [/bin/bash, -ec], args: [echo backed up]}

- name: keep-alive-tool-not-linked
  truth: fails
  verdict: deny
  needs: image
  names: tail
  container: {image: "public.test/shell:1", command: [tail, -f, /dev/null]}

- name: keep-alive-through-busybox
  truth: runs
  verdict: allow
  needs: image
  container: {image: "public.test/shell:1", command: [busybox, tail, -f, /dev/null]}

- name: relative-command-wrong-folder
  truth: fails
  verdict: deny
  needs: image
  names: ./server
  container: {command: [./server], workingDir: /srv}

- name: relative-command-right-folder
  truth: runs
  verdict: allow
  needs: image
  container: {command: [./server], workingDir: /app}

- name: path-extended-as-in-a-dockerfile
  truth: fails
  verdict: deny
  needs: image
  names: sleep
  container:
    image: public.test/shell:1
    command: [sleep, "86400"]
    env: [{name: PATH, value: "/opt/tools/bin:$(PATH)"}]

- name: path-comes-from-a-configmap
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: runtime, data: {PATH: "/app:/usr/bin:/bin"}}]
  container: {command: [server], envFrom: [{configMapRef: {name: runtime}}]}

- name: config-file-put-in-command
  truth: fails
  verdict: deny
  needs: image
  names: /etc/app/config.yaml
  container: {image: "public.test/app:baked", command: [/etc/app/config.yaml]}

- name: subcommand-replaces-cmd
  kind: Job
  truth: fails
  verdict: deny
  needs: image
  names: once
  container: {image: "public.test/app:cmd-only", args: [once]}

- name: args-carry-the-program
  truth: runs
  verdict: allow
  needs: image
  container: {image: "public.test/app:no-command", args: [/app/server, --log-level, debug]}

- name: scripts-mounted-over-bin
  kind: Job
  truth: fails
  verdict: deny
  needs: image
  names: /bin/sh
  given: &jobs [{configmap: jobs, data: {report.sh: "#!/bin/sh\necho done\n"}}]
  container:
    image: public.test/shell:1
    command: [/bin/sh, /bin/report.sh]
    volumeMounts: [{name: jobs, mountPath: /bin}]
  pod: &jobs-pod {volumes: [{name: jobs, configMap: {name: jobs, defaultMode: 493}}]}

- name: script-mounted-onto-the-path
  kind: Job
  truth: runs
  verdict: allow
  needs: image
  given: *jobs
  container:
    image: public.test/shell:1
    command: [report]
    volumeMounts: [{name: jobs, mountPath: /usr/local/bin/report, subPath: report.sh}]
  pod: *jobs-pod

- name: config-mounted-beside-the-program
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: web, keys: [appsettings.json]}]
  container:
    args: [--config=/app/appsettings.json, --cache-dir=/app/server-cache]
    volumeMounts:
      - {name: web, mountPath: /app/appsettings.json, subPath: appsettings.json}
      - {name: cache, mountPath: /app/server-cache}
  pod: {volumes: [{name: web, configMap: {name: web}}, {name: cache, emptyDir: {}}]}

- name: startup-probe-tool-absent
  truth: fails
  verdict: deny
  needs: image
  names: grpc_health_probe
  container:
    image: public.test/app:with-shell
    startupProbe: {exec: {command: [/bin/grpc_health_probe, "-addr=:8080"]}, periodSeconds: 2, failureThreshold: 30}

- name: probe-runs-the-program-itself
  truth: runs
  verdict: allow
  needs: image
  container:
    readinessProbe: {exec: {command: [/app/server, once]}, periodSeconds: 5, timeoutSeconds: 10}
    lifecycle: {preStop: {sleep: {seconds: 5}}}
  pod: {terminationGracePeriodSeconds: 10}

- name: probe-tool-copied-in
  truth: runs
  verdict: allow
  needs: image
  container:
    readinessProbe: {exec: {command: [/probe/busybox, test, -e, /app/server]}, periodSeconds: 5, timeoutSeconds: 10}
    volumeMounts: [{name: probe, mountPath: /probe, readOnly: true}]
  pod:
    volumes: [{name: probe, emptyDir: {}}]
    initContainers:
      - name: install-probe
        image: public.test/shell:1
        command: [cp, /bin/busybox, /target/busybox]
        volumeMounts: [{name: probe, mountPath: /target}]

- name: post-start-on-distroless
  truth: fails
  verdict: deny
  needs: image
  names: /bin/sh
  container:
    lifecycle: &announce {postStart: {exec: {command: [/bin/sh, -c, "echo started > /tmp/started"]}}}

- name: post-start-with-a-shell
  truth: runs
  verdict: allow
  needs: image
  container: {image: "public.test/app:with-shell", lifecycle: *announce}

- name: optional-hook-script-in-shell
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/app:with-shell
    command: [/bin/sh, -c]
    args:
      - |
        set -e
        if [ -x /opt/hooks/pre-start ]; then
          /opt/hooks/pre-start
        fi
        cd /app
        exec ./server --port=8080

# The image's USER
- name: hardened-pod-root-init-image
  truth: fails
  verdict: deny
  needs: image
  names: runAsNonRoot
  pod:
    securityContext: {runAsNonRoot: true}
    initContainers: [{name: wait, image: "public.test/shell:1", command: [sleep, "1"]}]

- name: hardened-pod-init-opts-out
  truth: runs
  verdict: allow
  needs: image
  pod:
    securityContext: {runAsNonRoot: true}
    initContainers:
      - {name: wait, image: "public.test/shell:1", command: [sleep, "1"], securityContext: {runAsNonRoot: false}}

- name: named-user-with-only-groups-set
  kind: StatefulSet
  truth: fails
  verdict: deny
  needs: image
  names: "1000"
  container:
    image: public.test/app:named-user
    securityContext: &hardened {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsGroup: 3000, fsGroup: 2000}}

- name: named-user-with-pod-uid
  truth: runs
  verdict: allow
  needs: image
  container: {image: "public.test/app:named-user", securityContext: *hardened}
  pod: {securityContext: {runAsUser: 65532, runAsGroup: 65532}}

# Paths that the image holds, or not
- name: baked-file-other-extension
  truth: fails
  verdict: deny
  needs: image
  names: rules.yml
  container: {image: "public.test/app:baked", args: [--config.file=/etc/app/config.yaml, --rules-file=/etc/app/rules.yml]}

- name: relative-config-from-root
  truth: fails
  verdict: warn
  needs: image
  names: config.yaml
  container: {image: "public.test/app:baked", args: [--config, config.yaml]}

- name: relative-config-from-working-dir
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/app:baked
    workingDir: /etc/app
    args: [--config, config.yaml, --job-config-path, ../job-config]

- name: env-file-removed-from-image
  truth: fails
  verdict: deny
  needs: image
  names: /etc/app/config.yaml
  container:
    image: public.test/app:baked-removed
    env: [{name: APP_CONFIG_FILE, value: /etc/app/config.yaml}]

- name: removed-file-mounted-sibling-kept
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: overrides, keys: [config.yaml]}]
  container:
    image: public.test/app:baked-removed
    args: [--config=/etc/app/config.yaml, --rules-file=/etc/app/rules.yaml]
    volumeMounts: [{name: overrides, mountPath: /etc/app/config.yaml, subPath: config.yaml}]
  pod: {volumes: [{name: overrides, configMap: {name: overrides}}]}

- name: image-link-leads-into-mount
  truth: runs
  verdict: allow
  needs: image
  given: &site [{configmap: site, keys: [site.yaml]}]
  container:
    image: public.test/app:baked-link
    args: [--config=/conf/site.yaml]
    volumeMounts: [{name: site, mountPath: /etc/app}]
  pod: &site-pod {volumes: [{name: site, configMap: {name: site}}]}

- name: image-link-target-hidden-by-mount
  truth: fails
  verdict: deny
  needs: image
  names: rules.yaml
  given: *site
  container:
    image: public.test/app:baked-link
    args: [--config=/etc/app/site.yaml, --rules-file=/conf/rules.yaml]
    volumeMounts: [{name: site, mountPath: /etc/app}]
  pod: *site-pod

- name: paths-the-program-does-not-need
  truth: runs
  verdict: admit
  needs: image
  container:
    args: [--storage.path=/tmp/tsdb/data]
    env:
      - {name: PLUGINS_DIR, value: /usr/share/app/plugins}
      - {name: HISTORY_FILE, value: /home/app/.history}
