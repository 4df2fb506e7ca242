# The ConfigMap supplies the file that the image's CMD names.
- name: haproxy-chart
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: haproxy
      data:
        haproxy.cfg: |
          global
            maxconn 256
            log stdout format raw local0
            stats socket /var/lib/haproxy/admin.sock mode 660 level admin
          defaults
            mode http
            timeout connect 5s
            timeout client 30s
            timeout server 30s
          frontend web
            bind :8080
            monitor-uri /healthz
            default_backend app
          backend app
            server local 127.0.0.1:9000
  container:
    image: 'public.test/real/haproxy:1'
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy}]
  pod: {volumes: [{name: config, configMap: {name: haproxy}}]}

# haproxy changes to the directory of -C before it reads -f.
- name: haproxy-config-after-chdir
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: haproxy
      data:
        haproxy.cfg: |
          global
            maxconn 256
          frontend web
            mode http
            timeout client 30s
            bind :8080
            monitor-uri /healthz
  container:
    image: 'public.test/real/haproxy:1'
    command: [haproxy, -db, -C, /etc/haproxy, -f, haproxy.cfg]
    readinessProbe: {httpGet: {path: /healthz, port: 8080}}
    volumeMounts: [{name: config, mountPath: /etc/haproxy}]
  pod: {volumes: [{name: config, configMap: {name: haproxy}}]}

# The file is neither in that directory nor anywhere else.
- name: haproxy-config-absent-after-chdir
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: haproxy.conf
  needs: image
  given:
    - configmap: haproxy
      data:
        haproxy.cfg: |
          global
            maxconn 256
          frontend web
            mode http
            timeout client 30s
            bind :8080
            monitor-uri /healthz
  container:
    image: 'public.test/real/haproxy:1'
    command: [haproxy, -db, -C, /etc/haproxy, -f, haproxy.conf]
    readinessProbe: {httpGet: {path: /healthz, port: 8080}}
    volumeMounts: [{name: config, mountPath: /etc/haproxy}]
  pod: {volumes: [{name: config, configMap: {name: haproxy}}]}

# The configuration names an error page that the volume's items leave out.
- name: config-names-a-key-left-out-of-items
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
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
  container: {image: 'public.test/real/haproxy:1', volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy}]}
  pod: {volumes: [{name: config, configMap: {name: haproxy, items: [{key: haproxy.cfg, path: haproxy.cfg}]}}]}

# An item puts the page in that folder.
- name: config-names-a-key-moved-by-items
  truth: runs
  verdict: allow
  needs: image
  given:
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
  container: {image: 'public.test/real/haproxy:1', volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy}]}
  pod:
    volumes:
      - name: config
        configMap: {name: haproxy, items: [{key: haproxy.cfg, path: haproxy.cfg}, {key: 503.http, path: errors/503.http}]}

# The block with the absent certificate is skipped, and the port comes from a variable.
- name: haproxy-conditional-and-variable-port
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        10-web.cfg: |
          global
            maxconn 64
          frontend web
            mode http
            timeout client 5s
          .if defined(TLS_PORT)
            bind ":${TLS_PORT}" ssl crt /etc/tls/site.pem
            errorfile 503 /etc/errors/503.http
          .else
            bind "ipv4@:${WEB_PORT-8080}"
          .endif
            monitor-uri /up
        notes.yaml: "a: [unclosed\n"
  container:
    image: 'public.test/real/haproxy:1'
    args: [-f, /conf]
    env: [{name: WEB_PORT, value: '8405'}]
    readinessProbe: {httpGet: {path: /up, port: 8405}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# The entrypoint's -db overrides daemon, the probe's port is inside a range, and the state file is optional.
- name: haproxy-daemon-overridden-port-range
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        haproxy.cfg: |
          global
            daemon
            maxconn 64
            server-state-file /var/state/haproxy/servers
          defaults
            mode http
            load-server-state-from-file global
            timeout client 5s
            timeout connect 5s
            timeout server 5s
          listen web
            bind 127.0.0.1:8080,:8081-8085
            monitor-uri /up
  container:
    image: 'public.test/real/haproxy:1'
    readinessProbe: {httpGet: {path: /up, port: 8083}}
    volumeMounts: [{name: files, mountPath: /usr/local/etc/haproxy}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# The interpreter line of the configuration starts haproxy on it, as any user may with mode 0555.
- name: config-is-its-own-command
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        web.cfg: |
          #!/usr/sbin/haproxy -f
          global
            maxconn 64
          frontend web
            mode http
            timeout client 5s
            bind :8080
            monitor-uri /up
  container:
    image: 'public.test/real/haproxy:1'
    command: [./web.cfg]
    workingDir: /conf
    readinessProbe: {httpGet: {path: /up, port: 8080}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files, defaultMode: 365}}]}

# A line of the configuration lies in a conditional block that is off.
- name: certificate-in-a-block-that-is-off
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data:
        haproxy.cfg: |
          frontend web
            mode http
            timeout client 5s
            bind :8080
          .if defined(WITH_TLS)
            bind :8443 ssl crt /certs/web.pem
          .endif
  container:
    image: 'public.test/real/haproxy:1'
    readinessProbe: {tcpSocket: {port: 8080}}
    volumeMounts: [{name: config, mountPath: /usr/local/etc/haproxy}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}
