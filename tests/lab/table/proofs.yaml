# With real/, these prove each entry of the program table that can lead to a denial: a failing case, and a working one.

# nginx stops when its configuration is absent.
- name: nginx-config-absent
  truth: fails
  verdict: deny
  needs: image
  names: /etc/nginx/site.conf
  container: {image: &nginx "public.test/real/nginx:1", args: [-c, /etc/nginx/site.conf, -g, daemon off;]}

# A directive lacks its semicolon.
- name: nginx-directive-without-semicolon
  truth: fails
  verdict: deny
  needs: image
  names: semicolon
  given: [{configmap: config, data: {default.conf: "server {\n  listen 80\n}\n"}}]
  container: {image: *nginx, volumeMounts: [&site {name: config, mountPath: /etc/nginx/conf.d}]}
  pod: &config {volumes: [&config-volume {name: config, configMap: {name: config}}]}

# An init container supplies the certificate and its key.
- name: nginx-with-certificate
  truth: runs
  verdict: allow
  needs: image
  given: &tls-site
    - configmap: config
      data: {default.conf: "server { listen 443 ssl; ssl_certificate /tls/tls.crt; ssl_certificate_key /tls/tls.key; return 200; }\n"}
  container: {image: *nginx, readinessProbe: {httpGet: {port: 443, scheme: HTTPS}}, volumeMounts: [*site, &tls {name: tls, mountPath: /tls}]}
  pod:
    volumes: [*config-volume, &tls-volume {name: tls, emptyDir: {}}]
    initContainers: [&copy {name: copy, image: "public.test/web:1", command: [cp, /etc/tls/tls.crt, /etc/tls/tls.key, /tls], volumeMounts: [*tls]}]

# The certificate is there, and its key is not.
- name: nginx-key-absent
  truth: fails
  verdict: deny
  needs: image
  names: /keys/tls.key
  given:
    - configmap: config
      data: {default.conf: "server { listen 443 ssl; ssl_certificate /tls/tls.crt; ssl_certificate_key /keys/tls.key; }\n"}
  container: {image: *nginx, volumeMounts: [*site, *tls]}
  pod: {volumes: [*config-volume, *tls-volume], initContainers: [*copy]}

# Caddy reads valid JSON.
- name: caddy-with-json
  truth: runs
  verdict: allow
  needs: image
  given: &caddy-config
    - configmap: config
      data: {caddy.json: '{"apps": {"http": {"servers": {"site": {"listen": [":8080"]}}}}}'}
  container: &caddy
    image: public.test/real/caddy:1
    command: [caddy, run, --config, /etc/caddy/caddy.json]
    readinessProbe: {tcpSocket: {port: 8080}}
    volumeMounts: [{name: config, mountPath: /etc/caddy}]
  pod: *config

# It stops when that file is absent.
- name: caddy-config-absent
  truth: fails
  verdict: deny
  needs: image
  names: Caddyfile
  given: *caddy-config
  container: {<<: *caddy, command: [caddy, run, --config, /etc/caddy/Caddyfile]}
  pod: *config

# Redis stops when its configuration is absent.
- name: redis-config-absent
  truth: fails
  verdict: deny
  needs: image
  names: /etc/redis/redis.conf
  container: {image: &redis "public.test/real/redis:1", args: [/etc/redis/redis.conf]}

# It stops when its ACL file is absent, too.
- name: redis-acl-file-absent
  truth: fails
  verdict: deny
  needs: image
  names: users.acl
  container: {image: *redis, args: [--aclfile, users.acl]}

# With a certificate it serves TLS.
- name: redis-with-certificate
  truth: runs
  verdict: allow
  needs: image
  container:
    image: *redis
    args: [--port, "0", --tls-port, "6379", --tls-auth-clients, "no", --tls-cert-file, /tls/tls.crt, --tls-key-file, /tls/tls.key]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [*tls]
  pod: {volumes: [*tls-volume], initContainers: [*copy]}

# The mount hides the file that the image's CMD names.
- name: mosquitto-config-absent
  truth: fails
  verdict: deny
  needs: image
  names: mosquitto.conf
  given: [{configmap: config, data: {broker.conf: "listener 1883\n"}}]
  container: &mosquitto
    image: public.test/real/mosquitto:1
    readinessProbe: {tcpSocket: {port: 1883}}
    volumeMounts: [{name: config, mountPath: /mosquitto/config}]
  pod: *config

# Its password file is there.
- name: mosquitto-with-passwords
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {mosquitto.conf: "listener 1883\npassword_file /mosquitto/config/passwd\n", passwd: ""}}]
  container: *mosquitto
  pod: *config

# Prometheus stops when its configuration is absent.
- name: prometheus-config-absent
  truth: fails
  verdict: deny
  needs: image
  names: prometheus.yaml
  container: {image: "public.test/real/prometheus:1", args: [--config.file=prometheus.yaml]}

# Alertmanager stops at a file that is not YAML.
- name: alertmanager-config-is-not-yaml
  truth: fails
  verdict: deny
  needs: image
  names: alertmanager.yml
  given: [{configmap: config, data: {alertmanager.yml: "route:\n  receiver: none\n receivers: [{name: none}]\n"}}]
  container: {image: "public.test/real/alertmanager:1", volumeMounts: [{name: config, mountPath: /etc/alertmanager}]}
  pod: *config

# Python finds a script in its working directory.
- name: python-script
  kind: Job
  truth: runs
  verdict: allow
  needs: image
  container: {image: "public.test/real/python:1", command: [python, -u, shop/migrate.py]}

# This one is not there.
- name: python-script-absent
  kind: Job
  truth: fails
  verdict: deny
  needs: image
  names: manage.py
  container: {image: "public.test/real/python:1", command: [python, -u, manage.py, migrate]}
