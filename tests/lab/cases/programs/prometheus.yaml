# The console directories are absent, and Prometheus opens them only when a console is asked for.
- name: prometheus-chart
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: prometheus
      data:
        prometheus.yml: |
          global: {scrape_interval: 1m}
          rule_files: [/etc/config/alerting_rules.yml]
          scrape_configs:
            - job_name: apiserver
              scheme: https
              tls_config: {ca_file: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt}
              bearer_token_file: /var/run/secrets/kubernetes.io/serviceaccount/token
        alerting_rules.yml: "{}\n"
  container:
    image: 'public.test/real/prometheus:1'
    args:
      - --config.file=/etc/config/prometheus.yml
      - --storage.tsdb.path=/data
      - --storage.tsdb.retention.time=15d
      - --web.console.libraries=/etc/prometheus/console_libraries
      - --web.console.templates=/etc/prometheus/consoles
      - --web.enable-lifecycle
    ports: [{containerPort: 9090}]
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: config, mountPath: /etc/config}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsUser: 65534, runAsGroup: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [{name: config, configMap: {name: prometheus}}, {name: data, emptyDir: {}}]

# The client for remote_write is made at the start, from a CA file that nothing mounts.
- name: prometheus-config-names-absent-ca
  truth: fails
  verdict: flag
  rule: unmounted-path
  names: /etc/prometheus/certs/ca.crt
  needs: image
  given:
    - configmap: config
      data:
        prometheus.yml: |
          remote_write:
            - url: https://metrics.test/api/v1/push
              tls_config: {ca_file: /etc/prometheus/certs/ca.crt}
  container:
    image: 'public.test/real/prometheus:1'
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}}
    volumeMounts: [{name: config, mountPath: /etc/prometheus}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# Prometheus reads each of rule_files as a pattern, so an absent one matches nothing.
- name: prometheus-config-names-absent-rules
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {prometheus.yml: "rule_files:\n  - /etc/prometheus/rules/alerts.yml\n"}}]
  container:
    image: 'public.test/real/prometheus:1'
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}}
    volumeMounts: [{name: config, mountPath: /etc/prometheus}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# static_configs is indented by one space too few.
- name: prometheus-config-is-not-yaml
  truth: fails
  verdict: deny
  rule: bad-config
  names: prometheus.yml
  needs: image
  given:
    - configmap: config
      data: {prometheus.yml: "scrape_configs:\n  - job_name: self\n   static_configs:\n      - targets: [localhost:9090]\n"}
  container:
    image: 'public.test/real/prometheus:1'
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}}
    volumeMounts: [{name: config, mountPath: /etc/prometheus}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The mounted file is not YAML either, but only sed reads it.
- name: prometheus-config-rendered-from-template
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {prometheus.yml: "global:\n  external_labels:\n    replica: @POD@\n"}}]
  container:
    image: 'public.test/real/prometheus:1'
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}}
    volumeMounts: [{name: config, mountPath: /etc/prometheus}]
  pod:
    initContainers:
      - name: render
        image: 'public.test/real/prometheus:1'
        command: [sh, -c, sed "s/@POD@/$HOSTNAME/" /template/prometheus.yml > /etc/prometheus/prometheus.yml]
        volumeMounts: [{name: template, mountPath: /template}, {name: config, mountPath: /etc/prometheus}]
    volumes: [{name: template, configMap: {name: config}}, {name: config, emptyDir: {}}]

# /prometheus belongs to nobody, and fsGroup changes only mounted volumes.
- name: prometheus-other-user-cannot-write-data
  truth: fails
  verdict: flag
  rule: no-permission
  names: /prometheus
  needs: image
  container: {image: 'public.test/real/prometheus:1', readinessProbe: {httpGet: {path: /-/ready, port: 9090}}}
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 2000, fsGroup: 2000}}

# The flag went with version 1.
- name: prometheus-removed-flag
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/prometheus:1'
    args: [--config.file=/etc/prometheus/prometheus.yml, --storage.local.retention=24h]

# Prometheus stops when its configuration is absent.
- name: prometheus-config-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: prometheus.yaml
  needs: image
  container: {image: 'public.test/real/prometheus:1', args: [--config.file=prometheus.yaml]}

# TLS ends at the ingress and Prometheus speaks plain HTTP, but the probe speaks HTTPS.
- name: tls-probe-of-a-plain-server
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/prometheus:1'
    ports: [{name: web, containerPort: 9090}]
    readinessProbe: {httpGet: {path: /-/ready, port: web, scheme: HTTPS}, periodSeconds: 2, timeoutSeconds: 5}

# The unquoted value begins with *, which YAML takes for an alias.
- name: scrape-config-with-a-bare-star
  truth: fails
  verdict: flag
  rule: bad-config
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
  container: {image: 'public.test/real/prometheus:1', volumeMounts: [{name: config, mountPath: /etc/prometheus}]}
  pod: {volumes: [{name: config, configMap: {name: prometheus}}]}

# runAsUser replaces the image's user, who alone may write to the data folder.
- name: data-folder-of-the-replaced-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/real/prometheus:1'}
  pod: {securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}}

# An @ argument names a file of flags, which moves the port; discovery and password files may be absent.
- name: prometheus-flags-from-at-file
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        flags: |
          --config.file=/conf/config.json
          --web.listen-address=:9191
          --web.route-prefix=/m
          --storage.tsdb.path=a/b/c
        config.json: |
          # YAML, whatever the name says.
          scrape_configs:
          - &job
            ? job_name
            : !!str 1
            file_sd_configs: [{files: [/etc/targets/nodes.json]},]
            basic_auth: {username: me, password_file: /etc/secrets/password}
          ...
  container:
    image: 'public.test/real/prometheus:1'
    args: ['@/conf/flags']
    readinessProbe: {httpGet: {path: /m/-/ready, port: 9191}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# /prometheus is 0775 and a supplemental group owns it, so another user may write there.
- name: prometheus-writes-by-supplemental-group
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/prometheus:1'
    securityContext: {runAsUser: 2000, runAsGroup: 2000, capabilities: {drop: [ALL]}}
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}}
  pod: {securityContext: {supplementalGroups: [65534]}}

# In a rolling update the new Prometheus finds its data locked by the old one (Debian's build locks only when told to).
- name: prometheus-rolls-onto-its-own-lock
  truth: fails
  verdict: flag
  rule: rollout-blocked
  names: series
  needs: cluster
  rollout: true
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: series-rolled}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: series-rolled
        hostPath: {path: /var/lib/series-rolled, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: series}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: series-rolled}
  container:
    image: 'public.test/real/prometheus:1'
    args: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus, --storage.tsdb.use-lockfile]
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}, periodSeconds: 3}
    volumeMounts: [{name: series, mountPath: /prometheus}]
  pod: {securityContext: {runAsUser: 0}, volumes: [{name: series, persistentVolumeClaim: {claimName: series}}]}

# The old pod goes first.
- name: prometheus-is-recreated
  truth: runs
  verdict: allow
  needs: image
  rollout: true
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: series-recreated}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: series-recreated
        hostPath: {path: /var/lib/series-recreated, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: series}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: series-recreated}
  spec: {strategy: {type: Recreate}}
  container:
    image: 'public.test/real/prometheus:1'
    args: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus, --storage.tsdb.use-lockfile]
    readinessProbe: {httpGet: {path: /-/ready, port: 9090}, periodSeconds: 3}
    volumeMounts: [{name: series, mountPath: /prometheus}]
  pod: {securityContext: {runAsUser: 0}, volumes: [{name: series, persistentVolumeClaim: {claimName: series}}]}

# A newer chart writes a key that the pinned program's strict parser does not know.
- name: chart-newer-than-its-program
  truth: fails
  verdict: miss
  given:
    - configmap: scrape
      data: {prometheus.yml: "global: {scrape_interval: 1m}\notlp: {keep_identifying_resource_attributes: true}\n"}
  container: {image: 'public.test/real/prometheus:1', volumeMounts: [{name: scrape, mountPath: /etc/prometheus}]}
  pod: {volumes: [{name: scrape, configMap: {name: scrape}}]}

# Only keys that this version knows.
- name: chart-as-old-as-its-program
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: scrape, data: {prometheus.yml: "global: {scrape_interval: 1m}\n"}}]
  container: {image: 'public.test/real/prometheus:1', volumeMounts: [{name: scrape, mountPath: /etc/prometheus}]}
  pod: {volumes: [{name: scrape, configMap: {name: scrape}}]}
