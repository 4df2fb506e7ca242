# The working directory is on a volume, so the root may be read-only.
- name: varnish-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: varnish
      data:
        default.vcl: |
          vcl 4.1;
          backend default none;
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container:
    image: 'public.test/real/varnish:1'
    env: [{name: VARNISH_HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}
      - {name: work, mountPath: /var/lib/varnish}
  pod: {volumes: [{name: config, configMap: {name: varnish}}, {name: work, emptyDir: {}}]}

# /tmp is mounted, but varnishd compiles and keeps its log under /var/lib/varnish.
- name: varnish-read-only-without-working-directory
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  given:
    - configmap: varnish
      data:
        default.vcl: |
          vcl 4.1;
          backend default none;
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container:
    image: 'public.test/real/varnish:1'
    env: [{name: VARNISH_HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}, {name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: config, configMap: {name: varnish}}, {name: tmp, emptyDir: {}}]}

# The ConfigMap gained a second file, and the subPath mount still shows only the first.
- name: varnish-included-vcl-not-mounted
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: varnish
      data:
        backends.vcl: "backend default { .host = \"127.0.0.1\"; .port = \"3000\"; }\n"
        default.vcl: |
          vcl 4.1;
          include "/etc/varnish/backends.vcl";
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container:
    image: 'public.test/real/varnish:1'
    env: [{name: VARNISH_HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}
      - {name: work, mountPath: /var/lib/varnish}
  pod: {volumes: [{name: config, configMap: {name: varnish}}, {name: work, emptyDir: {}}]}

# The command replaces the entrypoint, which passed -F.
- name: varnish-command-without-foreground
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  given:
    - configmap: varnish
      data:
        default.vcl: |
          vcl 4.1;
          backend default none;
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container:
    image: 'public.test/real/varnish:1'
    env: [{name: VARNISH_HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}
      - {name: work, mountPath: /var/lib/varnish}
    command: [varnishd, -f, /etc/varnish/default.vcl, -a, ':8080', -s, 'malloc,64m']
  pod: {volumes: [{name: config, configMap: {name: varnish}}, {name: work, emptyDir: {}}]}

# The Service sets VARNISH_PROXY_PORT to a tcp:// URL, which the entrypoint takes for a port.
- name: varnish-service-link-replaces-port
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given:
    - {configmap: varnish, data: {default.vcl: "vcl 4.1;\nbackend default none;\nsub vcl_recv { return (synth(200)); }\n"}}
    - apiVersion: v1
      kind: Service
      metadata: {name: varnish-proxy}
      spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}
  container:
    image: 'public.test/real/varnish:1'
    env: [{name: VARNISH_HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}
      - {name: work, mountPath: /var/lib/varnish}
  pod: {volumes: [{name: config, configMap: {name: varnish}}, {name: work, emptyDir: {}}]}

# 512Mi was meant, and no node has this much.
- name: varnish-memory-request-in-wrong-unit
  truth: fails
  verdict: flag
  rule: no-node-fits
  needs: image
  given:
    - configmap: varnish
      data:
        default.vcl: |
          vcl 4.1;
          backend default none;
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container:
    image: 'public.test/real/varnish:1'
    env: [{name: VARNISH_HTTP_PORT, value: '8080'}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - {name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}
      - {name: work, mountPath: /var/lib/varnish}
    resources: {requests: {cpu: 50m, memory: 512Gi}}
  pod: {volumes: [{name: config, configMap: {name: varnish}}, {name: work, emptyDir: {}}]}
