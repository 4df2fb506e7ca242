# The admin endpoint is on loopback; the site is not.
- name: caddy-chart
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: caddy
      data:
        Caddyfile: |
          {
            admin localhost:2019
            auto_https off
          }
          :8080 {
            respond /healthz 200
            root * /srv
            file_server
          }
  container:
    image: 'public.test/real/caddy:1'
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: config, mountPath: /etc/caddy/Caddyfile, subPath: Caddyfile}, {name: data, mountPath: /data}]
  pod: {volumes: [{name: config, configMap: {name: caddy}}, {name: data, emptyDir: {}}]}

# A comma follows the last member.
- name: caddy-config-is-not-json
  truth: fails
  verdict: deny
  rule: bad-config
  names: caddy.json
  needs: image
  given:
    - configmap: config
      data:
        caddy.json: |
          {"apps": {"http": {"servers": {"site": {
            "listen": [":8080"],
            "routes": [{"handle": [{"handler": "static_response", "body": "up"}]}],
          }}}}}
  container:
    image: 'public.test/real/caddy:1'
    command: [caddy, run, --config, /etc/caddy/caddy.json]
    volumeMounts: [{name: config, mountPath: /etc/caddy}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# Caddy reads valid JSON.
- name: caddy-with-json
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {caddy.json: '{"apps": {"http": {"servers": {"site": {"listen": [":8080"]}}}}}'}}]
  container:
    image: 'public.test/real/caddy:1'
    command: [caddy, run, --config, /etc/caddy/caddy.json]
    readinessProbe: {tcpSocket: {port: 8080}}
    volumeMounts: [{name: config, mountPath: /etc/caddy}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# It stops when that file is absent.
- name: caddy-config-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: Caddyfile
  needs: image
  given: [{configmap: config, data: {caddy.json: '{"apps": {"http": {"servers": {"site": {"listen": [":8080"]}}}}}'}}]
  container:
    image: 'public.test/real/caddy:1'
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    readinessProbe: {tcpSocket: {port: 8080}}
    volumeMounts: [{name: config, mountPath: /etc/caddy}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# A template's loop left a comma after the last route, so the file is not JSON.
- name: json-config-with-a-trailing-comma
  truth: fails
  verdict: flag
  rule: bad-config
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
    image: 'public.test/real/caddy:1'
    command: [caddy, run, --config, /etc/caddy/caddy.json]
    volumeMounts: [{name: config, mountPath: /etc/caddy/caddy.json, subPath: caddy.json}]
  pod: {volumes: [{name: config, secret: {secretName: caddy}}]}

# The adapter decides the syntax, not the file's name; the snippet with the certificate is never imported.
- name: caddy-json-name-with-caddyfile-adapter
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        caddy.json: |
          {
            admin off
          }
          (secure) {
            tls /tls/tls.crt /tls/tls.key
          }
          import sites/*
          :{$SITE_PORT:8088} {
            respond `{"open": "{"` 200
          }
  container:
    image: 'public.test/real/caddy:1'
    args: [caddy, run, --config=../conf/caddy.json, --adapter=caddyfile]
    readinessProbe: {httpGet: {path: /, port: 8088}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# caddy finds the Caddyfile in its working directory, makes the log, and serves though it cannot autosave.
- name: caddy-finds-caddyfile-and-makes-log
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        Caddyfile: |
          {
            admin :2020
          }
          :8080 {
            bind 127.0.0.1
            root * /absent/www
            file_server
            log {
              output file /tmp/logs/caddy/access.log
            }
          }
  container:
    image: 'public.test/real/caddy:1'
    command: [caddy, run]
    workingDir: /site
    securityContext: {runAsUser: 1234}
    readinessProbe: {httpGet: {path: /config/, port: 2020}}
    volumeMounts: [{name: files, mountPath: /site}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}
