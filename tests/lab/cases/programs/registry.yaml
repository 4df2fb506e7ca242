# A ConfigMap replaces the configuration.
- name: registry-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data: {config.yml: "version: 0.1\nstorage:\n  filesystem:\n    rootdirectory: /var/lib/registry\nhttp:\n  addr: :5000\n"}
  container:
    image: 'public.test/real/registry:1'
    readinessProbe: {httpGet: {path: /, port: 5000}}
    volumeMounts: [{name: config, mountPath: /etc/docker/registry}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# A dynamic program was copied into an empty image.
- name: registry-loader-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/real/registry-scratch:1'}

# A key is indented less than its sibling.
- name: registry-yaml-indent
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - configmap: config
      data:
        config.yml: |
          version: 0.1
          storage:
              filesystem:
                rootdirectory: /var/lib/registry
            delete:
              enabled: true
          http:
            addr: :5000
  container:
    image: 'public.test/real/registry:1'
    readinessProbe: {httpGet: {path: /, port: 5000}}
    volumeMounts: [{name: config, mountPath: /etc/docker/registry}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# TLS is on, and nothing is mounted at /certs.
- name: registry-certificate-unmounted
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: config
      data:
        config.yml: |
          version: 0.1
          storage:
            filesystem:
              rootdirectory: /var/lib/registry
          http:
            addr: :5000
            tls:
              certificate: /certs/tls.crt
              key: /certs/tls.key
  container:
    image: 'public.test/real/registry:1'
    readinessProbe: {httpGet: {path: /, port: 5000, scheme: HTTPS}}
    volumeMounts: [{name: config, mountPath: /etc/docker/registry}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The probe speaks TLS to a plain port.
- name: registry-probe-scheme
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container: {image: 'public.test/real/registry:1', readinessProbe: {httpGet: {path: /, port: 5000, scheme: HTTPS}}}

# The quota counts memory limits, and the init container has none.
- name: registry-quota-needs-limit
  truth: fails
  verdict: flag
  rule: resource-quota
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {limits.memory: 4Gi}}}]
  container: {image: 'public.test/real/registry:1', resources: {limits: {memory: 256Mi}}}
  pod: {initContainers: [{name: version, image: 'public.test/real/registry:1', args: [--version]}]}

# Variables move the registry's storage and port, and add the debug port that the probe asks.
- name: registry-moved-by-envfrom
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: registry
      data:
        REGISTRY_HTTP_ADDR: ':8080'
        REGISTRY_HTTP_DEBUG_ADDR: ':5001'
        REGISTRY_STORAGE_FILESYSTEM_ROOTDIRECTORY: /storage/images
    - {secret: registry, data: {REGISTRY_HTTP_SECRET: example}}
    - {apiVersion: v1, kind: Service, metadata: {name: docker-registry}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: 'public.test/real/registry:1'
    envFrom: [{configMapRef: {name: registry}}, {secretRef: {name: registry}}]
    ports: [{name: http, containerPort: 8080}, {name: debug, containerPort: 5001}]
    readinessProbe: {httpGet: {path: /debug/health, port: debug}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /storage}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: data, emptyDir: {}}]

# A throwaway registry in memory, beside a Service called registry whose variables are switched off.
- name: registry-in-memory
  truth: runs
  verdict: allow
  needs: image
  given:
    - secret: registry
      data:
        config.yml: |
          version: 0.1
          storage:
            inmemory: {}
            delete: {enabled: true}
          http:
            addr: 0.0.0.0:5000
            secret: example
            debug: {addr: "localhost:5001"}
    - {apiVersion: v1, kind: Service, metadata: {name: registry}, spec: {selector: {app: app}, ports: [{port: 5000}]}}
  container:
    image: 'public.test/real/registry:1'
    args: [serve, /config/config.yml]
    readinessProbe: {httpGet: {path: /v2/, port: 5000}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod:
    enableServiceLinks: false
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: config, secret: {secretName: registry}}]
