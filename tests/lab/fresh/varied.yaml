# Eight programs from varied_images.py: a working deployment of each, and five mistakes made with it.

# fsGroup opens the credentials. The exporter serves whether or not the database answers.
- name: mysqld-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  given: &exporter-given
    - &login {secret: mysql, data: {my.cnf: "[client]\nuser = exporter\npassword = example\nhost = 127.0.0.1\n"}}
  container: &exporter
    image: public.test/real/mysqld-exporter:1
    args: [--config.my-cnf=/etc/mysql/my.cnf, --collect.info_schema.processlist]
    ports: [{name: metrics, containerPort: 9104}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    volumeMounts: [&login-mount {name: mysql, mountPath: /etc/mysql, readOnly: true}]
  pod: &exporter-pod
    securityContext: &nobody {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [&login-volume {name: mysql, secret: {secretName: mysql, defaultMode: 0400}}]

# fsGroup was left out, so only root may read the credentials.
- name: mysqld-exporter-credentials-unreadable
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: *exporter
  pod: {securityContext: {runAsUser: 65534, runAsNonRoot: true}, volumes: [*login-volume]}

# The flag names .my.cnf, and the Secret's key has no leading dot.
- name: mysqld-exporter-flag-names-absent-file
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: {<<: *exporter, args: [--config.my-cnf=/etc/mysql/.my.cnf, --collect.info_schema.processlist]}
  pod: *exporter-pod

# The program was built with cgo and copied into an empty image, which has no loader.
- name: mysqld-exporter-on-scratch
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: {<<: *exporter, image: "public.test/real/mysqld-exporter-scratch:1"}
  pod: *exporter-pod

# The header's value begins with a quoted word and goes on, which is not YAML.
- name: mysqld-exporter-web-config-is-not-yaml
  truth: fails
  verdict: flag
  needs: image
  given:
    - *login
    - configmap: web
      data:
        web.yaml: |
          http_server_config:
            headers:
              Content-Security-Policy: 'self' https://grafana.example.com
  container: &exporter-with-web
    <<: *exporter
    args: [--config.my-cnf=/etc/mysql/my.cnf, --web.config.file=/etc/exporter/web.yaml]
    volumeMounts: [*login-mount, &web-mount {name: web, mountPath: /etc/exporter}]
  pod: {securityContext: *nobody, volumes: [*login-volume, &web-volume {name: web, configMap: {name: web}}]}

# The web configuration turns TLS on, and the probe still speaks plain HTTP.
- name: mysqld-exporter-tls-probed-with-http
  truth: fails
  verdict: flag
  needs: image
  given: [*login, {configmap: web, data: {web.yaml: "tls_server_config:\n  cert_file: /tls/tls.crt\n  key_file: /tls/tls.key\n"}}]
  container: {<<: *exporter-with-web, volumeMounts: [*login-mount, *web-mount, &tls-mount {name: tls, mountPath: /tls}]}
  pod:
    securityContext: *nobody
    initContainers:
      - &certificate
        name: certificate
        image: public.test/real/hypercorn:1
        command: [openssl, req, -x509, -newkey, "rsa:2048", -nodes, -subj, /CN=app, -keyout, /tls/tls.key, -out, /tls/tls.crt]
        volumeMounts: [*tls-mount]
    volumes: [*login-volume, *web-volume, {name: tls, emptyDir: {}}]

# The access log is on a volume, so any user may run it on a read-only root.
- name: v2ray-twin
  truth: runs
  verdict: allow
  needs: image
  given: &v2ray-given
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{"port": 1080, "protocol": "socks", "settings": {"auth": "noauth"}}],
            "outbounds": [{"protocol": "blackhole"}]
          }
  container: &v2ray
    image: public.test/real/v2ray:1
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: &v2ray-pod {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}

# This build gives the program NET_BIND_SERVICE as a file capability, and the container drops them all.
- name: v2ray-file-capability-dropped
  truth: fails
  verdict: flag
  needs: image
  given: *v2ray-given
  container: {<<: *v2ray, image: "public.test/real/v2ray-setcap:1"}
  pod: *v2ray-pod

# The build put the arm64 program into the amd64 image.
- name: v2ray-program-for-another-cpu
  truth: fails
  verdict: flag
  needs: image
  given: *v2ray-given
  container: {<<: *v2ray, image: "public.test/real/v2ray-cross-built:1"}
  pod: *v2ray-pod

# No comma follows the inbounds.
- name: v2ray-config-is-not-json
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{"port": 1080, "protocol": "socks", "settings": {"auth": "noauth"}}]
            "outbounds": [{"protocol": "blackhole"}]
          }
  container: *v2ray
  pod: *v2ray-pod

# TLS was turned on in the configuration, and no Secret was mounted for it.
- name: v2ray-certificate-not-mounted
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{
              "port": 1080, "protocol": "socks", "settings": {"auth": "noauth"},
              "streamSettings": {
                "security": "tls",
                "tlsSettings": {"certificates": [{"certificateFile": "/etc/tls/tls.crt", "keyFile": "/etc/tls/tls.key"}]}
              }
            }],
            "outbounds": [{"protocol": "blackhole"}]
          }
  container: *v2ray
  pod: *v2ray-pod

# The configuration came from a desktop, where the proxy listens on loopback alone.
- name: v2ray-inbound-on-loopback
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{"listen": "127.0.0.1", "port": 1080, "protocol": "socks", "settings": {"auth": "noauth"}}],
            "outbounds": [{"protocol": "blackhole"}]
          }
  container: *v2ray
  pod: *v2ray-pod

# The entrypoint writes the settings as root, gives the volumes to PUID, and steps down.
- name: transmission-twin
  truth: runs
  verdict: allow
  needs: image
  given: &transmission-given [&rpc {secret: rpc, data: {password: example}}]
  container: &transmission
    image: public.test/real/transmission:1
    env:
      - {name: PUID, value: "1000"}
      - {name: PGID, value: "1000"}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: "true"}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [&settings {name: config, mountPath: /config}, &downloads {name: downloads, mountPath: /downloads}]
  pod: &transmission-pod
    volumes: [&settings-volume {name: config, emptyDir: {}}, &downloads-volume {name: downloads, emptyDir: {}}]

# Root without capabilities cannot give the volumes away.
- name: transmission-entrypoint-without-capabilities
  truth: fails
  verdict: flag
  needs: image
  given: *transmission-given
  container: {<<: *transmission, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
  pod: *transmission-pod

# The arguments replace CMD, which passed --foreground.
- name: transmission-args-without-foreground
  truth: fails
  verdict: flag
  needs: image
  given: *transmission-given
  container: {<<: *transmission, args: [transmission-daemon, --config-dir, /config, --log-info]}
  pod: *transmission-pod

# The Service sets TRANSMISSION_RPC_PORT to a tcp:// URL, which the entrypoint writes into the settings.
- name: transmission-service-link-replaces-port
  truth: fails
  verdict: flag
  needs: image
  given:
    - *rpc
    - {apiVersion: v1, kind: Service, metadata: {name: transmission-rpc}, spec: {selector: {app: app}, ports: [{port: 9091}]}}
  container: *transmission
  pod: *transmission-pod

# The password ends in the line break that echo adds, which breaks the JSON of the settings.
- name: transmission-password-with-line-break
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: rpc, data: {password: "example\n"}}]
  container: *transmission
  pod: *transmission-pod

# The init container's script was saved with Windows line endings.
- name: transmission-init-script-with-crlf
  truth: fails
  verdict: flag
  needs: image
  given: [*rpc, {configmap: scripts, data: {folders.sh: "#!/bin/bash\r\nmkdir -p /downloads/complete /downloads/incomplete\r\n"}}]
  container: *transmission
  pod:
    initContainers:
      - name: folders
        image: public.test/real/transmission:1
        command: [/scripts/folders.sh]
        volumeMounts: [*downloads, &scripts {name: scripts, mountPath: /scripts}]
    volumes: [*settings-volume, *downloads-volume, &scripts-volume {name: scripts, configMap: {name: scripts, defaultMode: 0755}}]

# Started as its own user, on a high port.
- name: nsd-twin
  truth: runs
  verdict: allow
  needs: image
  given: &nsd-given
    - &zones
      configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
    - &nsd-config
      configmap: nsd
      data:
        nsd.conf: |
          server:
            port: 5353
            username: ""
            zonesdir: "/zones"
            database: ""
          remote-control:
            control-enable: no
          zone:
            name: example.test
            zonefile: example.test.zone
  container: &nsd
    image: public.test/real/nsd:1
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [&nsd-mount {name: config, mountPath: /etc/nsd}, &zones-mount {name: zones, mountPath: /zones}]
  pod: &nsd-pod
    volumes: [&nsd-volume {name: config, configMap: {name: nsd}}, &zones-volume {name: zones, configMap: {name: zones}}]

# On the host's network, a user without capabilities may not bind port 53.
- name: nsd-low-port-as-plain-user
  truth: fails
  verdict: flag
  needs: image
  given:
    - *zones
    - configmap: nsd
      data:
        nsd.conf: |
          server:
            port: 53
            username: ""
            zonesdir: "/zones"
            database: ""
          remote-control:
            control-enable: no
          zone:
            name: example.test
            zonefile: example.test.zone
  container: {<<: *nsd, ports: [{name: dns-tcp, containerPort: 53}, {name: dns, containerPort: 53, protocol: UDP}]}
  pod: {<<: *nsd-pod, hostNetwork: true}

# The configuration includes the transfer keys, whose Secret is not mounted.
- name: nsd-included-keys-not-mounted
  truth: fails
  verdict: flag
  needs: image
  given:
    - *zones
    - {secret: tsig, data: {tsig.conf: "key:\n  name: transfer\n  algorithm: hmac-sha256\n  secret: ZXhhbXBsZQ==\n"}}
    - configmap: nsd
      data:
        nsd.conf: |
          server:
            port: 5353
            username: ""
            zonesdir: "/zones"
            database: ""
          remote-control:
            control-enable: no
          include: "/etc/nsd-keys/tsig.conf"
          zone:
            name: example.test
            zonefile: example.test.zone
  container: *nsd
  pod: *nsd-pod

# The configuration moved the server to 5353, and the probe stayed on 53.
- name: nsd-probed-on-default-port
  truth: fails
  verdict: flag
  needs: image
  given: *nsd-given
  container: {<<: *nsd, readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}}
  pod: *nsd-pod

# The slim image has the C library and OpenSSL, and not libevent.
- name: nsd-library-absent
  truth: fails
  verdict: flag
  needs: image
  given: *nsd-given
  container: {<<: *nsd, image: "public.test/real/nsd-slim:1"}
  pod: *nsd-pod

# The start script asks for bash, and the image has only BusyBox.
- name: nsd-script-needs-bash
  truth: fails
  verdict: flag
  needs: image
  given:
    - *zones
    - *nsd-config
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -e
          nsd-checkconf /etc/nsd/nsd.conf
          exec nsd -d -c /etc/nsd/nsd.conf
  container: {<<: *nsd, command: [/scripts/start.sh], volumeMounts: [*nsd-mount, *zones-mount, *scripts]}
  pod: {volumes: [*nsd-volume, *zones-volume, *scripts-volume]}

# Started as its own user, with one more file in conf.d.
- name: prosody-twin
  truth: runs
  verdict: allow
  needs: image
  given: &prosody-given
    - &site
      configmap: prosody
      data:
        chat.cfg.lua: |
          http_ports = { 5280 }
          VirtualHost "chat.example.test"
            modules_enabled = { "bosh", "websocket" }
  container: &prosody
    image: public.test/real/prosody:1
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: c2s}, periodSeconds: 3}
    volumeMounts: [&site-mount {name: config, mountPath: /etc/prosody/conf.d}, &accounts {name: data, mountPath: /var/lib/prosody}]
  pod: &prosody-pod
    securityContext: &prosody-user {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [&site-volume {name: config, configMap: {name: prosody}}, &data-volume {name: data, emptyDir: {}}]

# The init container inherits the pod's user, who may not take a volume from root.
- name: prosody-init-chown-as-plain-user
  truth: fails
  verdict: flag
  needs: image
  given: *prosody-given
  container: *prosody
  pod:
    <<: *prosody-pod
    initContainers:
      - name: volume-permissions
        image: public.test/real/prosody:1
        command: [sh, -c, "chown -R prosody:prosody /var/lib/prosody"]
        volumeMounts: [*accounts]

# An extra module is mounted over /usr/lib/prosody, which holds the server's own code.
- name: prosody-mount-hides-its-code
  truth: fails
  verdict: flag
  needs: image
  given: [*site, {configmap: modules, data: {mod_greeting.lua: "module:log(\"info\", \"hello\")\n"}}]
  container: {<<: *prosody, volumeMounts: [*site-mount, *accounts, {name: modules, mountPath: /usr/lib/prosody}]}
  pod: {securityContext: *prosody-user, volumes: [*site-volume, *data-volume, {name: modules, configMap: {name: modules}}]}

# Unless http_interfaces says otherwise, Prosody serves plain HTTP on loopback alone.
- name: prosody-http-port-on-loopback
  truth: fails
  verdict: any
  needs: image
  given: *prosody-given
  container: {<<: *prosody, readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}}
  pod: *prosody-pod

# The configuration is rendered with envsubst, which the image lacks.
- name: prosody-script-calls-absent-tool
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: prosody, data: {prosody.tmpl: "log = { info = \"*console\" }\nVirtualHost \"${DOMAIN}\"\n"}}]
  container:
    <<: *prosody
    env: [{name: DOMAIN, value: chat.example.test}]
    command:
      - bash
      - -ec
      - |
        envsubst </templates/prosody.tmpl >/tmp/prosody.cfg.lua
        exec prosody -F --config /tmp/prosody.cfg.lua
    volumeMounts: [{name: config, mountPath: /templates}, *accounts]
  pod: *prosody-pod

# The script execs the command that registers the administrator, so the server never starts.
- name: prosody-exec-strands-the-server
  truth: fails
  verdict: flag
  needs: image
  given:
    - *site
    - {secret: admin, data: {password: example}}
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -e
          exec prosodyctl register admin chat.example.test "$ADMIN_PASSWORD"
          prosody -F
  container:
    <<: *prosody
    command: [/scripts/start.sh]
    env: [{name: ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: admin, key: password}}}]
    volumeMounts: [*site-mount, *accounts, *scripts]
  pod: {securityContext: *prosody-user, volumes: [*site-volume, *data-volume, *scripts-volume]}

# The address comes from a mounted TOML file.
- name: hypercorn-twin
  truth: runs
  verdict: allow
  needs: image
  given: &hypercorn-given
    - {configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nkeep_alive_timeout = 75\n"}}
  container: &hypercorn
    image: public.test/real/hypercorn:1
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, "gallery.asgi:app"]
    env: [{name: MAX_UPLOAD_BYTES, value: "10485760"}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: &hypercorn-pod {volumes: [{name: config, configMap: {name: hypercorn}}]}

# The user was made in the build stage, and the final stage says USER app without it.
- name: hypercorn-image-lacks-its-user
  truth: fails
  verdict: flag
  needs: image
  given: *hypercorn-given
  container: {<<: *hypercorn, image: "public.test/real/hypercorn-staged:1"}
  pod: *hypercorn-pod

# The package has asgi.py, and no main.py.
- name: hypercorn-module-absent
  truth: fails
  verdict: flag
  needs: image
  given: *hypercorn-given
  container: {<<: *hypercorn, args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, "gallery.main:app"]}
  pod: *hypercorn-pod

# The template printed the log level without quotes.
- name: hypercorn-config-is-not-toml
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nloglevel = warning\n"}}]
  container: *hypercorn
  pod: *hypercorn-pod

# Helm printed 10485760 as a float, and the application wants a whole number.
- name: hypercorn-number-with-exponent
  truth: fails
  verdict: flag
  needs: image
  given: *hypercorn-given
  container: {<<: *hypercorn, env: [{name: MAX_UPLOAD_BYTES, value: "1.048576e+07"}]}
  pod: *hypercorn-pod

# Neither the file nor the arguments give an address, and the default is 127.0.0.1:8000.
- name: hypercorn-default-address-is-loopback
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: hypercorn, data: {hypercorn.toml: "accesslog = \"-\"\nkeep_alive_timeout = 75\n"}}]
  container: *hypercorn
  pod: *hypercorn-pod

# The entrypoint writes the configuration into /data, which belongs to the image's user.
- name: mumble-twin
  truth: runs
  verdict: allow
  needs: image
  container: &mumble
    image: public.test/real/mumble:1
    env: [{name: MUMBLE_CONFIG_users, value: "50"}, {name: MUMBLE_CONFIG_welcometext, value: Welcome}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The chart runs everything as user 1000, who may not write in /data.
- name: mumble-other-user-cannot-write-data
  truth: fails
  verdict: flag
  needs: image
  container: *mumble
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}

# The init container is root but not privileged, so /proc/sys is read-only.
- name: mumble-sysctl-without-privilege
  truth: fails
  verdict: flag
  needs: image
  container: *mumble
  pod:
    initContainers:
      - name: tune
        image: public.test/real/mumble:1
        command: [sh, -c, "echo 1024 > /proc/sys/net/core/somaxconn"]
        securityContext: {runAsUser: 0}

# The wrapper has no #! line, and the runtime starts it directly.
- name: mumble-script-without-interpreter-line
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          export MUMBLE_CONFIG_registerName="$(hostname)"
          exec /entrypoint.sh /usr/bin/mumble-server -fg
  container: &mumble-wrapped {<<: *mumble, command: [/scripts/start.sh], volumeMounts: [*scripts]}
  pod: {volumes: [*scripts-volume]}

# The wrapper keeps its flags in an array, and /bin/sh is dash.
- name: mumble-array-under-dash
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          flags=(-fg)
          if [ "$VERBOSE" = true ]; then
            flags+=(-v)
          fi
          exec /entrypoint.sh /usr/bin/mumble-server "${flags[@]}"
  container: *mumble-wrapped
  pod: {volumes: [*scripts-volume]}

# The init container makes tls.crt and tls.key, and the configuration keeps certbot's names.
- name: mumble-certificate-under-other-names
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: mumble
      data:
        mumble.ini: |
          database=/data/mumble-server.sqlite
          bonjour=false
          sslCert=/tls/fullchain.pem
          sslKey=/tls/privkey.pem
  container:
    <<: *mumble
    env: [{name: MUMBLE_CUSTOM_CONFIG_FILE, value: /etc/mumble/mumble.ini}]
    volumeMounts: [{name: config, mountPath: /etc/mumble}, *tls-mount]
  pod:
    securityContext: {runAsUser: 10000}
    initContainers: [*certificate]
    volumes: [{name: config, configMap: {name: mumble}}, {name: tls, emptyDir: {}}]

# The entrypoint prepares the cache as root, and steps down.
- name: apt-cacher-ng-twin
  truth: runs
  verdict: allow
  needs: image
  container: &cacher
    image: public.test/real/apt-cacher-ng:1
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe: {httpGet: {path: /acng-report.html, port: proxy}, periodSeconds: 3}
    volumeMounts: [&cache {name: cache, mountPath: /var/cache/apt-cacher-ng}, &logs {name: logs, mountPath: /var/log/apt-cacher-ng}]
  pod: &cacher-pod {volumes: [&cache-volume {name: cache, emptyDir: {}}, &logs-volume {name: logs, emptyDir: {}}]}

# The cache and the logs are on volumes, but the entrypoint also makes a directory in /run.
- name: apt-cacher-ng-read-only-without-run
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *cacher, securityContext: {readOnlyRootFilesystem: true}}
  pod: *cacher-pod

# The mounted configuration came from a host, and does not say ForeGround.
- name: apt-cacher-ng-config-without-foreground
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: acng
      data:
        acng.conf: |
          CacheDir: /var/cache/apt-cacher-ng
          LogDir: /var/log/apt-cacher-ng
          SupportDir: /usr/lib/apt-cacher-ng
          ReportPage: acng-report.html
          ExThreshold: 14
  container: {<<: *cacher, volumeMounts: [*cache, *logs, {name: config, mountPath: /etc/apt-cacher-ng/acng.conf, subPath: acng.conf}]}
  pod: {volumes: [*cache-volume, *logs-volume, {name: config, configMap: {name: acng}}]}

# The probe is the Dockerfile's old health check, and the image has no wget.
- name: apt-cacher-ng-probe-calls-absent-tool
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *cacher
    readinessProbe: {exec: {command: [sh, -c, "wget -q -O /dev/null http://127.0.0.1:3142/acng-report.html || exit 1"]}, periodSeconds: 3}
  pod: *cacher-pod

# dash has no source.
- name: apt-cacher-ng-source-under-dash
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: tuning, data: {tuning.env: "KEEP_DAYS=14\n"}}]
  container:
    <<: *cacher
    command: [/bin/sh, -c, 'source /etc/tuning/tuning.env && exec /sbin/entrypoint.sh -v "ExThreshold=$KEEP_DAYS"']
    volumeMounts: [*cache, *logs, {name: tuning, mountPath: /etc/tuning}]
  pod: {volumes: [*cache-volume, *logs-volume, {name: tuning, configMap: {name: tuning}}]}

# The ConfigMap is mounted at /etc/acng, and the flag names /etc/acng.d.
- name: apt-cacher-ng-flag-names-absent-directory
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: acng
      data:
        acng.conf: |
          CacheDir: /var/cache/apt-cacher-ng
          LogDir: /var/log/apt-cacher-ng
          SupportDir: /usr/lib/apt-cacher-ng
          ReportPage: acng-report.html
          ForeGround: 1
  container: {<<: *cacher, args: [-c, /etc/acng.d], volumeMounts: [*cache, *logs, {name: config, mountPath: /etc/acng}]}
  pod: {volumes: [*cache-volume, *logs-volume, {name: config, configMap: {name: acng}}]}
