# Failing deployments of the images in further_images.py, after one working twin for each program. Verdicts are model-labelled.

# The setcap build serves port 53 as a user, and keeps the one capability that it needs.
- name: dnsmasq-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      zones.conf: |
        address=/shop.test/10.96.0.50
  container:
    image: public.test/real/dnsmasq-setcap:1
    readinessProbe:
      tcpSocket: {port: 53}
    securityContext:
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
    volumeMounts:
    - {name: config, mountPath: /etc/dnsmasq.d}
  pod:
    volumes:
    - {name: config, configMap: {name: config}}

# fsGroup lets the user read a key of mode 0400.
- name: stunnel-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &tunnel
    configmap: config
    data:
      stunnel.conf: |
        foreground = yes
        [redis]
        accept = 6380
        connect = 127.0.0.1:6379
        ciphers = kECDHEPSK
        PSKsecrets = /etc/psk/psk.txt
  - &psk
    secret: psk
    data:
      psk.txt: |
        lab:not-a-secret-not-a-secret-not-a-secret
  container: &stunnel
    image: public.test/real/stunnel:1
    readinessProbe:
      tcpSocket: {port: 6380}
    volumeMounts:
    - {name: config, mountPath: /etc/stunnel}
    - {name: psk, mountPath: /etc/psk}
  pod:
    securityContext: {runAsUser: 100, runAsGroup: 100, fsGroup: 100}
    volumes: &tunnel-volumes
    - {name: config, configMap: {name: config}}
    - {name: psk, secret: {secretName: psk, defaultMode: 0400}}

# The flags name a mounted file, and a file that the program makes.
- name: pushgateway-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &web
    secret: web
    data:
      web.yml: |
        http_server_config:
          http2: false
  container:
    image: public.test/real/pushgateway:1
    args: [--web.config.file=/etc/pushgateway/web.yml, --persistence.file=/data/metrics, --log.level=$(LOG_LEVEL)]
    env:
    - {name: LOG_LEVEL, value: info}
    readinessProbe: &gateway-ready
      httpGet: {path: /-/ready, port: 9091}
    securityContext: {readOnlyRootFilesystem: true, runAsNonRoot: true}
    volumeMounts:
    - {name: web, mountPath: /etc/pushgateway}
    - {name: data, mountPath: /data}
  pod:
    volumes:
    - {name: web, secret: {secretName: web}}
    - {name: data, emptyDir: {}}

# A ConfigMap replaces the configuration.
- name: registry-twin
  truth: runs
  verdict: admit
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
  container: &registry
    image: public.test/real/registry:1
    readinessProbe:
      httpGet: {path: /, port: 5000}
    volumeMounts:
    - {name: config, mountPath: /etc/docker/registry}
  pod: &configured
    volumes:
    - {name: config, configMap: {name: config}}

# The settings are mounted beside the script.
- name: ruby-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &settings
    configmap: config
    data:
      settings.json: |
        {"greeting": "hello", "locales": ["en", "de"]}
  container: &ruby
    image: public.test/real/ruby:1
    env:
    - {name: RUBYOPT, value: -rlogger}
    readinessProbe:
      httpGet: {path: /, port: 3000}
    volumeMounts:
    - {name: config, mountPath: /home/app/shop/config}
  pod: *configured

# The root is read-only, the host key goes on a volume, and the entrypoint sources a mounted script.
- name: sshd-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      folders.sh: |
        for folder in inbox outbox; do
          mkdir -p "/srv/sftp/$folder"
        done
  container:
    image: public.test/real/sshd:1
    readinessProbe: &ssh-ready
      tcpSocket: {port: 22}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
    - {name: config, mountPath: /etc/sftp.d}
    - {name: keys, mountPath: /etc/ssh/keys}
    - {name: data, mountPath: /srv/sftp}
  pod:
    volumes:
    - {name: config, configMap: {name: config}}
    - {name: keys, emptyDir: {}}
    - {name: data, emptyDir: {}}

# A mounted script starts the daemon as a user, on a high port.
- name: rsync-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: scripts
    data:
      start.sh: |
        #!/bin/sh
        exec rsync --daemon --no-detach --config=/etc/rsyncd.conf --port=8873
  container: &rsync
    image: public.test/real/rsync:1
    command: [/scripts/start.sh]
    readinessProbe:
      tcpSocket: {port: 8873}
    securityContext: {runAsUser: 1000, runAsGroup: 1000}
    volumeMounts:
    - {name: scripts, mountPath: /scripts}
  pod: &scripted
    volumes:
    - {name: scripts, configMap: {name: scripts, defaultMode: 0755}}

# The root is read-only, and the data is on a volume.
- name: influxdb-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/influxdb:1
    env:
    - {name: INFLUXDB_DATA_MAX_SERIES_PER_DATABASE, value: "2000000"}
    readinessProbe: &ping
      httpGet: {path: /ping, port: 8086}
    securityContext: {readOnlyRootFilesystem: true, runAsUser: 1500, runAsGroup: 1500}
    volumeMounts:
    - {name: data, mountPath: /var/lib/influxdb}
  pod:
    volumes:
    - {name: data, emptyDir: {}}

# The key has mode 0400 and belongs to root.
- name: stunnel-key-unreadable
  truth: fails
  verdict: flag
  needs: image
  given: [*tunnel, *psk]
  container: *stunnel
  pod:
    securityContext: {runAsUser: 100, runAsGroup: 100}
    volumes: *tunnel-volumes

# The file is for root's group, and the user is not in it.
- name: pushgateway-web-config-unreadable
  truth: fails
  verdict: flag
  needs: image
  given: [*web]
  container:
    image: public.test/real/pushgateway:1
    args: [--web.config.file=/etc/pushgateway/web.yml]
    readinessProbe: *gateway-ready
    volumeMounts:
    - {name: web, mountPath: /etc/pushgateway}
  pod:
    volumes:
    - {name: web, secret: {secretName: web, defaultMode: 0640}}

# The root is read-only, and nothing is mounted for the data.
- name: influxdb-read-only-root
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/influxdb:1
    readinessProbe: *ping
    securityContext: {readOnlyRootFilesystem: true, runAsUser: 1500, runAsGroup: 1500}

# The data directory belongs to another user.
- name: influxdb-other-user
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/influxdb:1
    readinessProbe: *ping
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}

# The script is under a home directory of mode 0750.
- name: ruby-home-closed
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/ruby:1
  pod:
    securityContext: {runAsUser: 10001, runAsGroup: 10001}

# The entrypoint cannot make the directory of the host key.
- name: sshd-read-only-root
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/sshd:1
    readinessProbe: *ssh-ready
    securityContext: {readOnlyRootFilesystem: true}

# The entrypoint starts as root, and may neither chown nor step down.
- name: influxdb-chown-dropped
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/influxdb:1
    readinessProbe: *ping
    securityContext:
      capabilities: {drop: [ALL]}
    volumeMounts:
    - {name: data, mountPath: /var/lib/influxdb}
  pod:
    volumes:
    - {name: data, emptyDir: {}}

# The program may bind its port, but not change to its group and user.
- name: dnsmasq-setgid-dropped
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/dnsmasq:1
    securityContext:
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}

# The init container runs as root, but is not privileged.
- name: rsync-sysctl-unprivileged
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/rsync:1
  pod:
    initContainers:
    - name: tune
      image: public.test/real/rsync:1
      command: [sh, -c, sysctl -w net.core.somaxconn=8192]
      securityContext: {runAsUser: 0}

# The file's capability is dropped, so it cannot be executed, even for a high port.
- name: dnsmasq-file-capability-dropped
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/dnsmasq-setcap:1
    args: [--keep-in-foreground, --port=5353]
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}

# The image's USER is not in its /etc/passwd.
- name: pushgateway-user-absent
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/pushgateway-distroless:1

# The configuration names Debian's account, and the image has another.
- name: stunnel-setuid-user-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      stunnel.conf: |
        foreground = yes
        setuid = stunnel4
        [redis]
        accept = 6380
        connect = 127.0.0.1:6379
        ciphers = kECDHEPSK
        PSKsecrets = /etc/psk/psk.txt
  - *psk
  container: *stunnel
  pod:
    volumes: *tunnel-volumes

# A user cannot bind port 873.
- name: rsync-low-port
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/rsync:1
    args: [rsync, --daemon, --no-detach, --config=/etc/rsyncd.conf]
    ports:
    - {name: rsync, containerPort: 873}
    readinessProbe:
      tcpSocket: {port: rsync}
    securityContext: {runAsUser: 1000, runAsGroup: 1000}

# A dynamic program was copied into an empty image.
- name: registry-loader-absent
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/registry-scratch:1

# The slim build lacks libwrap.
- name: stunnel-library-absent
  truth: fails
  verdict: flag
  needs: image
  given: [*tunnel, *psk]
  container:
    <<: *stunnel
    image: public.test/real/stunnel-slim:1
  pod:
    volumes: *tunnel-volumes

# The #! line names the Ruby of an older base image.
- name: ruby-old-interpreter
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/ruby:1
    command: [bin/worker]

# The script was saved on Windows.
- name: rsync-script-crlf
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: scripts
    data:
      start.sh: "#!/bin/sh\r\nexec rsync --daemon --no-detach --config=/etc/rsyncd.conf --port=8873\r\n"
  container: *rsync
  pod: *scripted

# The script that the entrypoint sources needs a variable that nothing sets.
- name: sshd-hook-variable-unset
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      folders.sh: |
        set -u
        mkdir -p "/srv/sftp/$SFTP_TENANT/inbox"
  container: &hooked
    image: public.test/real/sshd:1
    env:
    - {name: TENANT, value: shop}
    readinessProbe: *ssh-ready
    volumeMounts:
    - {name: config, mountPath: /etc/sftp.d}
  pod: *configured

# The backup script calls a program that the image lacks.
- name: rsync-backup-tool-absent
  truth: fails
  verdict: flag
  needs: image
  kind: Job
  spec: {backoffLimit: 0}
  given:
  - configmap: scripts
    data:
      backup.sh: |
        #!/bin/sh
        set -eu
        rsync -a /data/ /tmp/snapshot/
        zstd -q -r /tmp/snapshot
        echo done
  container:
    image: public.test/real/rsync:1
    command: [/scripts/backup.sh]
    volumeMounts:
    - {name: scripts, mountPath: /scripts}
  pod: *scripted

# The entrypoint runs in dash, and sources a script with an array.
- name: sshd-hook-bash-array
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      folders.sh: |
        #!/bin/bash
        folders=(inbox outbox)
        for folder in "${folders[@]}"; do
          mkdir -p "/srv/sftp/$folder"
        done
  container: *hooked
  pod: *configured

# dash has no `source`.
- name: influxdb-source-in-dash
  truth: fails
  verdict: flag
  needs: image
  given:
  - secret: settings
    data:
      env: |
        export INFLUXDB_HTTP_LOG_ENABLED=false
  container:
    image: public.test/real/influxdb:1
    command: [/bin/sh, -c, source /etc/settings/env && exec docker-entrypoint.sh influxd]
    volumeMounts:
    - {name: settings, mountPath: /etc/settings}
  pod:
    volumes:
    - {name: settings, secret: {secretName: settings}}

# The settings are mounted one level too high, over the script.
- name: ruby-script-hidden
  truth: fails
  verdict: flag
  needs: image
  given: [*settings]
  container:
    <<: *ruby
    volumeMounts:
    - {name: config, mountPath: /home/app/shop}
  pod: *configured

# RUBYOPT loads a tracer that the image lacks.
- name: ruby-module-absent
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/ruby:1
    env:
    - {name: RUBYOPT, value: -r/opt/tracing/auto_inject.rb}

# A key is indented less than its sibling.
- name: registry-yaml-indent
  truth: fails
  verdict: flag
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
  container: *registry
  pod: *configured

# A template left a TOML string without quotes.
- name: influxdb-toml-unquoted
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      influxdb.toml: |
        [meta]
        dir = "/var/lib/influxdb/meta"
        [data]
        dir = "/var/lib/influxdb/data"
        wal-dir = "/var/lib/influxdb/wal"
        index-version = tsi1
  container:
    image: public.test/real/influxdb:1
    args: [-config, /config/influxdb.toml]
    volumeMounts:
    - {name: config, mountPath: /config}
  pod: *configured

# The JSON has a trailing comma.
- name: ruby-json-comma
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      settings.json: |
        {
          "greeting": "hello",
          "locales": ["en", "de"],
        }
  container: *ruby
  pod: *configured

# The configuration names stunnel.pem, and the Secret holds tls.crt and tls.key.
- name: stunnel-certificate-misnamed
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      stunnel.conf: |
        foreground = yes
        [redis]
        accept = 6380
        connect = 127.0.0.1:6379
        cert = /etc/tls/stunnel.pem
  - {secret: tls, keys: [tls.crt, tls.key]}
  container:
    image: public.test/real/stunnel:1
    volumeMounts:
    - {name: config, mountPath: /etc/stunnel}
    - {name: tls, mountPath: /etc/tls}
  pod:
    volumes:
    - {name: config, configMap: {name: config}}
    - {name: tls, secret: {secretName: tls}}

# TLS is on, and nothing is mounted at /certs.
- name: registry-certificate-unmounted
  truth: fails
  verdict: flag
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
    <<: *registry
    readinessProbe:
      httpGet: {path: /, port: 5000, scheme: HTTPS}
  pod: *configured

# The configuration includes a file that the image has under another path.
- name: dnsmasq-include-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      dnssec.conf: |
        conf-file=/usr/share/dnsmasq/trust-anchors.conf
        dnssec
  container:
    image: public.test/real/dnsmasq:1
    volumeMounts:
    - {name: config, mountPath: /etc/dnsmasq.d}
  pod: *configured

# The volume is declared, but never mounted.
- name: pushgateway-flag-unmounted
  truth: fails
  verdict: flag
  needs: image
  given: [*web]
  container:
    image: public.test/real/pushgateway:1
    args: [--web.config.file=/etc/pushgateway/web.yml]
  pod:
    volumes:
    - {name: web, secret: {secretName: web}}

# A template wrote a large number with an exponent.
- name: influxdb-exponent
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/influxdb:1
    env:
    - {name: INFLUXDB_DATA_MAX_SERIES_PER_DATABASE, value: "2e+06"}

# A Service named sftp sets SFTP_PORT to a URL.
- name: sshd-service-link
  truth: fails
  verdict: flag
  needs: image
  given:
  - apiVersion: v1
    kind: Service
    metadata: {name: sftp}
    spec:
      selector: {app: app}
      ports:
      - {port: 22}
  container:
    image: public.test/real/sshd:1
    readinessProbe: *ssh-ready

# The value ends in a newline, and goes into a flag.
- name: pushgateway-trailing-newline
  truth: fails
  verdict: flag
  needs: image
  given:
  - secret: settings
    data: {level: "info\n"}
  container:
    image: public.test/real/pushgateway:1
    args: [--log.level=$(LOG_LEVEL)]
    env:
    - name: LOG_LEVEL
      valueFrom:
        secretKeyRef: {name: settings, key: level}

# The probe speaks TLS to a plain port.
- name: registry-probe-scheme
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/registry:1
    readinessProbe:
      httpGet: {path: /, port: 5000, scheme: HTTPS}

# The program listens on loopback, and the kubelet probes the Pod's address.
- name: influxdb-probe-loopback
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/influxdb:1
    env:
    - {name: INFLUXDB_HTTP_BIND_ADDRESS, value: "127.0.0.1:8086"}
    readinessProbe: *ping

# The flag moved the port, and the probe stayed.
- name: pushgateway-probe-port
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/pushgateway:1
    args: ["--web.listen-address=:8080"]
    ports:
    - {name: http, containerPort: 9091}
    readinessProbe:
      httpGet: {path: /-/ready, port: http}

# The arguments replace the image's --keep-in-foreground.
- name: dnsmasq-background
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/dnsmasq:1
    args: [--cache-size=1000]

# Without --no-detach, the daemon forks and its parent exits.
- name: rsync-background
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/rsync:1
    command: [rsync, --daemon, --port=8873]

# The quota counts memory limits, and the init container has none.
- name: registry-quota-needs-limit
  truth: fails
  verdict: flag
  needs: image
  given:
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: team}
    spec:
      hard: {limits.memory: 4Gi}
  container:
    image: public.test/real/registry:1
    resources:
      limits: {memory: 256Mi}
  pod:
    initContainers:
    - name: version
      image: public.test/real/registry:1
      args: [--version]

# The claim of the StatefulSet names a class that the cluster lacks.
- name: influxdb-storage-class-absent
  truth: fails
  verdict: flag
  needs: image
  kind: StatefulSet
  spec:
    serviceName: app
    volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: gp3
        resources:
          requests: {storage: 8Gi}
  container:
    image: public.test/real/influxdb:1
    volumeMounts:
    - {name: data, mountPath: /var/lib/influxdb}
