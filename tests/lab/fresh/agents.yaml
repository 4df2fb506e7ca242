# Databases, queues, DNS and mail servers, exporters and agents: a working twin of each, then mistakes. Needs agent_images.py.

# The entrypoint takes over the data volume and steps down.
- name: tarantool-twin
  kind: StatefulSet
  truth: runs
  verdict: admit
  needs: image
  given: [{secret: tarantool, data: {username: shop, password: example}}]
  container:
    <<: &tarantool
      image: public.test/real/tarantool:1
      ports: [{name: iproto, containerPort: 3301}]
      readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    env: &tarantool-login
      - {name: TARANTOOL_USER_NAME, valueFrom: {secretKeyRef: {name: tarantool, key: username}}}
      - {name: TARANTOOL_USER_PASSWORD, valueFrom: {secretKeyRef: {name: tarantool, key: password}}}
    volumeMounts: [&tarantool-data {name: data, mountPath: /var/lib/tarantool}]
  pod: {volumes: [&data {name: data, emptyDir: {}}]}

# The queue is in memory, so nothing is written.
- name: gearmand-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    <<: &gearmand
      image: public.test/real/gearmand:1
      ports: [{name: gearman, containerPort: 4730}]
      readinessProbe: {tcpSocket: {port: gearman}, periodSeconds: 3}
    args: [--threads=2, --job-retries=3]
    securityContext: &hardened {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# A drop-in file moves DNS to a high port and opens the web server to the kubelet.
- name: pdns-twin
  truth: runs
  verdict: admit
  needs: image
  given: &pdns-settings
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-address=0.0.0.0\nwebserver-allow-from=0.0.0.0/0\n"}
  container: &pdns
    image: public.test/real/pdns:1
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}, {name: api, containerPort: 8081}]
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [&pdns-drop-in {name: config, mountPath: /etc/powerdns/pdns.d}]
  pod: &pdns-pod {volumes: [&pdns-volume {name: config, configMap: {name: pdns}}]}

# The master process stays root and starts the others as their own users.
- name: dovecot-twin
  kind: StatefulSet
  truth: runs
  verdict: admit
  needs: image
  given: [{configmap: dovecot, data: {local.conf: "mail_max_userip_connections = 20\nlogin_greeting = Mail is ready.\n"}}]
  container:
    <<: &dovecot
      image: public.test/real/dovecot:1
      ports: [{name: imap, containerPort: 143}]
      readinessProbe: {tcpSocket: {port: imap}, periodSeconds: 3}
    volumeMounts: [&dovecot-drop-in {name: config, mountPath: /etc/dovecot/conf.d}, {name: data, mountPath: /srv/mail}]
  pod: {volumes: [&dovecot-volume {name: config, configMap: {name: dovecot}}, *data]}

# The mounted file replaces the image's, and the probe follows its port.
- name: rsyslog-twin
  truth: runs
  verdict: admit
  needs: image
  given: &rsyslog-settings
    - configmap: rsyslog
      data:
        rsyslog.conf: |
          module(load="imtcp")
          input(type="imtcp" port="10514")
          action(type="omfile" file="/logs/remote.log")
  container: &rsyslog-mounted
    image: public.test/real/rsyslog:1
    ports: [{name: syslog, containerPort: 10514}]
    readinessProbe: &syslog {tcpSocket: {port: syslog}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/rsyslog.conf, subPath: rsyslog.conf}, {name: data, mountPath: /logs}]
  pod: &rsyslog-pod {volumes: [{name: config, configMap: {name: rsyslog}}, *data]}

# The programs come from a ConfigMap, and the log may appear later.
- name: mtail-twin
  truth: runs
  verdict: admit
  needs: image
  given: &mtail-programs [{configmap: mtail, data: {lines.mtail: "counter lines_total\n/$/ {\n  lines_total++\n}\n"}}]
  container: &mtail
    image: public.test/real/mtail:1
    args: [--progs=/etc/mtail, --logs=/var/log/app/*.log, --logtostderr]
    ports: [{name: metrics, containerPort: 3903}]
    readinessProbe: {httpGet: {path: /metrics, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: programs, mountPath: /etc/mtail}, {name: data, mountPath: /var/log/app}]
  pod: &mtail-pod {volumes: [&mtail-volume {name: programs, configMap: {name: mtail}}, *data]}

# fsGroup opens the private password file, and Redis is dialled only for a scrape.
- name: redis-exporter-twin
  truth: runs
  verdict: admit
  needs: image
  given: &redis-passwords [{secret: passwords, data: {passwords.json: '{"redis://cache:6379": "example"}'}}]
  container: &redis-exporter-with-passwords
    <<: &redis-exporter
      image: public.test/real/redis-exporter:1
      ports: [{name: metrics, containerPort: 9121}]
      readinessProbe: {httpGet: {path: /health, port: metrics}, periodSeconds: 3, timeoutSeconds: 5}
      securityContext: *hardened
    args: ["--redis.addr=redis://cache:6379", --redis.password-file=/etc/redis-exporter/passwords.json]
    volumeMounts: [{name: passwords, mountPath: /etc/redis-exporter, readOnly: true}]
  pod:
    securityContext: {fsGroup: 59000}
    volumes: [&private-passwords {name: passwords, secret: {secretName: passwords, defaultMode: 0400}}]

# The modules come from a ConfigMap.
- name: snmp-exporter-twin
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: snmp
      data:
        snmp.yml: |
          switches:
            walk: [1.3.6.1.2.1.2.1]
            metrics:
              - {name: ifNumber, oid: 1.3.6.1.2.1.2.1, type: gauge}
  container: &snmp-exporter-mounted
    <<: &snmp-exporter
      image: public.test/real/snmp-exporter:1
      ports: [{name: http, containerPort: 9116}]
      readinessProbe: {httpGet: {path: /metrics, port: http}, periodSeconds: 3, timeoutSeconds: 5}
    args: [--config.file=/config/snmp.yml]
    securityContext: *hardened
    volumeMounts: [{name: config, mountPath: /config}]
  pod: &snmp-pod {securityContext: {runAsUser: 10001, runAsNonRoot: true}, volumes: [{name: config, configMap: {name: snmp}}]}

# Who may do what.

# Without fsGroup, mode 0400 leaves the file to root, and the image runs as 59000.
- name: redis-exporter-passwords-only-root-can-read
  truth: fails
  verdict: flag
  needs: image
  given: *redis-passwords
  container: *redis-exporter-with-passwords
  pod: {volumes: [*private-passwords]}

# The control socket goes in /var/run/pdns, which is read-only.
- name: pdns-read-only-without-socket-directory
  truth: fails
  verdict: flag
  needs: image
  given: *pdns-settings
  container: {<<: *pdns, securityContext: *hardened}
  pod: *pdns-pod

# The image's user may not bind the default port, 53.
- name: pdns-low-port-as-a-user
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/pdns:1
    ports: [{name: dns-tcp, containerPort: 53}, {name: dns, containerPort: 53, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}

# The port is high, but the server's file still demands NET_BIND_SERVICE, so the entrypoint cannot start it.
- name: pdns-file-capability-dropped
  truth: fails
  verdict: flag
  needs: image
  given: *pdns-settings
  container: {<<: *pdns, image: "public.test/real/pdns-setcap:1", securityContext: {capabilities: {drop: [ALL]}}}
  pod: *pdns-pod

# The master process gives its sockets to other users, which takes CHOWN.
- name: dovecot-without-capabilities
  truth: fails
  verdict: any
  needs: image
  container: {<<: *dovecot, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}

# Nothing is mounted at /var/lib/tarantool, which belongs to user 999.
- name: tarantool-other-user-cannot-write-data
  truth: fails
  verdict: flag
  needs: image
  container: *tarantool
  pod: {securityContext: {runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001, runAsNonRoot: true}}

# The init container inherits the pod's user, who may not take root's volume.
- name: tarantool-init-chown-as-a-user
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *tarantool, volumeMounts: [*tarantool-data]}
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    initContainers:
      - name: volume-permissions
        image: public.test/real/tarantool:1
        command: [sh, -ec, "mkdir -p /var/lib/tarantool/backup\nchown -R tarantool:tarantool /var/lib/tarantool\n"]
        volumeMounts: [*tarantool-data]
    volumes: [*data]

# The mail is on a volume, but /run/dovecot, which the master process makes, is not.
- name: dovecot-read-only-without-run
  kind: StatefulSet
  truth: fails
  verdict: any
  needs: image
  container: {<<: *dovecot, securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [{name: data, mountPath: /srv/mail}]}
  pod: {volumes: [*data]}

# The image says USER mtail, and its /etc/passwd has no such name.
- name: mtail-image-user-unknown
  truth: fails
  verdict: flag
  needs: image
  given: *mtail-programs
  container: {<<: *mtail, image: "public.test/real/mtail-nonroot:1"}
  pod: *mtail-pod

# What is in the files.

# The slim build left out libhiredis, which the server is linked with.
- name: gearmand-library-absent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *gearmand, image: "public.test/real/gearmand-slim:1"}

# The program is dynamically linked, and the image has no loader.
- name: snmp-exporter-loader-absent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *snmp-exporter, image: "public.test/real/snmp-exporter-scratch:1"}

# The script was saved on Windows, so its interpreter's name ends in a carriage return.
- name: dovecot-script-with-crlf
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\r\nchown vmail:vmail /srv/mail\r\nexec dovecot -F\r\n"}}]
  container: {<<: *dovecot, command: [/scripts/start.sh], volumeMounts: [&scripts {name: scripts, mountPath: /scripts}]}
  pod: &scripts-pod {volumes: [&scripts-volume {name: scripts, configMap: {name: scripts, defaultMode: 0755}}]}

# A template left a blank line above the #! line, so the kernel does not see it.
- name: rsyslog-script-starts-with-blank-line
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {start.sh: "\n#!/bin/sh\nrm -f /run/rsyslogd.pid\nexec rsyslogd -n\n"}}]
  container:
    <<: &rsyslog {image: "public.test/real/rsyslog:1", ports: [{name: syslog, containerPort: 514}], readinessProbe: *syslog}
    command: [/scripts/start.sh]
    volumeMounts: [*scripts]
  pod: *scripts-pod

# The image has BusyBox and no bash.
- name: snmp-exporter-script-wants-bash
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -e
          cp /etc/snmp_exporter/snmp.yml /tmp/snmp.yml
          printf '  auth: {community: %s}\n' "${COMMUNITY:-public}" >>/tmp/snmp.yml
          exec snmp_exporter --config.file=/tmp/snmp.yml
  container: {<<: *snmp-exporter, command: [/scripts/start.sh], volumeMounts: [*scripts]}
  pod: *scripts-pod

# The image has no dig, so the liveness probe kills a healthy server.
- name: pdns-liveness-without-dig
  truth: fails
  verdict: flag
  needs: image
  given: *pdns-settings
  container:
    <<: *pdns
    livenessProbe:
      exec: {command: [sh, -c, "dig @127.0.0.1 -p 5353 +short version.bind chaos txt"]}
      periodSeconds: 3
      timeoutSeconds: 10
  pod: *pdns-pod

# /bin/sh is dash, which has no source.
- name: tarantool-source-under-dash
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: settings, data: {env: "export TARANTOOL_USER_NAME=shop\nexport TARANTOOL_USER_PASSWORD=example\n"}}]
  container:
    <<: *tarantool
    command: [/bin/sh, -c]
    args: ["source /etc/secrets/env && exec docker-entrypoint.sh tarantool /opt/tarantool/init.lua"]
    volumeMounts: [{name: settings, mountPath: /etc/secrets}, *tarantool-data]
  pod: {volumes: [{name: settings, secret: {secretName: settings}}, *data]}

# The shell becomes the configuration check, so the server never starts.
- name: rsyslog-exec-strands-the-server
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *rsyslog
    command:
      - /bin/sh
      - -c
      - |
        set -e
        exec rsyslogd -N1
        exec rsyslogd -n

# The ConfigMap covers /opt/tarantool, and with it the script that CMD names.
- name: tarantool-mount-hides-script
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: settings, data: {settings.lua: "return {cart_ttl = 3600}\n"}}]
  container: {<<: *tarantool, volumeMounts: [{name: settings, mountPath: /opt/tarantool}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# The ConfigMap's key is main.lua, and the arguments name app.lua.
- name: tarantool-script-absent
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: code, data: {main.lua: "box.cfg{listen = 3301, work_dir = '/var/lib/tarantool'}\n"}}]
  container: {<<: *tarantool, args: [tarantool, /opt/app/app.lua], volumeMounts: [{name: code, mountPath: /opt/app}]}
  pod: {volumes: [{name: code, configMap: {name: code}}]}

# The unquoted help text holds a colon and a space, so the file is not YAML.
- name: snmp-exporter-config-is-not-yaml
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: snmp
      data:
        snmp.yml: |
          switches:
            walk: [1.3.6.1.2.1.2.1]
            metrics:
              - name: ifNumber
                oid: 1.3.6.1.2.1.2.1
                type: gauge
                help: Interfaces: how many the device has
  container: *snmp-exporter-mounted
  pod: *snmp-pod

# A comma is missing between the two members.
- name: redis-exporter-passwords-are-not-json
  truth: fails
  verdict: flag
  needs: image
  given:
    - secret: passwords
      data:
        passwords.json: |
          {
            "redis://cache:6379": "example"
            "redis://queue:6379": "example"
          }
  container: *redis-exporter-with-passwords
  pod: {volumes: [{name: passwords, secret: {secretName: passwords}}]}

# The Secret holds tls.crt and tls.key, and the configuration asks for Certbot's names.
- name: dovecot-config-names-absent-certificate
  truth: fails
  verdict: flag
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: dovecot
      data: {ssl.conf: "ssl = required\nssl_cert = </etc/ssl/mail/fullchain.pem\nssl_key = </etc/ssl/mail/privkey.pem\n"}
  container: {<<: *dovecot, volumeMounts: [*dovecot-drop-in, {name: tls, mountPath: /etc/ssl/mail, readOnly: true}]}
  pod: {volumes: [*dovecot-volume, {name: tls, secret: {secretName: tls}}]}

# The ConfigMap covers all of /etc/powerdns, and with it the directory that the file includes.
- name: pdns-mount-hides-included-directory
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: pdns
      data:
        named.conf: "# no zones yet\n"
        pdns.conf: |
          launch=bind
          bind-config=/etc/powerdns/named.conf
          local-address=0.0.0.0
          local-port=5353
          socket-dir=/var/run/pdns
          security-poll-suffix=
          webserver=yes
          webserver-address=0.0.0.0
          webserver-allow-from=0.0.0.0/0
          include-dir=/etc/powerdns/pdns.d
  container: {<<: *pdns, volumeMounts: [{name: config, mountPath: /etc/powerdns}]}
  pod: *pdns-pod

# The variable names a CA file, and the volume that held it was left out.
- name: redis-exporter-variable-names-absent-ca
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *redis-exporter
    env:
      - {name: REDIS_ADDR, value: "rediss://cache:6379"}
      - {name: REDIS_EXPORTER_TLS_CA_CERT_FILE, value: /etc/redis/certs/ca.crt}

# The programs are mounted at /etc/mtail, and the flag looks in /progs.
- name: mtail-programs-mounted-elsewhere
  truth: fails
  verdict: any
  needs: image
  given: *mtail-programs
  container: {<<: *mtail, args: [-progs, /progs, -logs, /var/log/app/*.log, -logtostderr]}
  pod: *mtail-pod

# Both values end in the line break that echo adds, and a user's name may not hold one.
- name: tarantool-login-with-line-breaks
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: tarantool, data: {username: "shop\n", password: "example\n"}}]
  container: {<<: *tarantool, env: *tarantool-login, volumeMounts: [*tarantool-data]}
  pod: {volumes: [*data]}

# Helm printed 1048576 as a float, and the option takes a whole number.
- name: gearmand-number-with-an-exponent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *gearmand, args: [--threads=2, --hashtable-buckets=1.048576e+06]}

# Its own Service sets GEARMAND_PORT to a tcp:// URL, which the entrypoint passes on as the port.
- name: gearmand-service-link-replaces-port
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: gearmand}, spec: {selector: {app: app}, ports: [{port: 4730}]}}]
  container: *gearmand

# The image has no ENTRYPOINT, so the first option is taken as the program.
- name: dovecot-args-replace-the-program
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *dovecot, args: [-F, -c, /etc/dovecot/dovecot.conf]}

# Whether it can be reached.

# The port is the one that the chart's skeleton came with, and the exporter listens on 9116.
- name: snmp-exporter-probed-on-80
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *snmp-exporter, ports: [{name: http, containerPort: 80}]}

# The flag moved the server, and the probe stayed.
- name: mtail-probed-on-old-port
  truth: fails
  verdict: flag
  needs: image
  given: *mtail-programs
  container: {<<: *mtail, args: [--progs=/etc/mtail, --logs=/var/log/app/*.log, --logtostderr, --port=9197]}
  pod: *mtail-pod

# TLS is on only towards Redis; the exporter itself speaks plain HTTP.
- name: redis-exporter-plain-probed-with-https
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *redis-exporter
    args: ["--redis.addr=rediss://cache:6379", --skip-tls-verification, "--web.listen-address=:9121"]
    readinessProbe: {httpGet: {path: /health, port: metrics, scheme: HTTPS}, periodSeconds: 3, timeoutSeconds: 5}

# The web server listens on loopback unless it is given an address.
- name: pdns-web-server-on-default-loopback
  truth: fails
  verdict: any
  needs: image
  given: [{configmap: pdns, data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-port=8081\nwebserver-allow-from=0.0.0.0/0\n"}}]
  container: *pdns
  pod: *pdns-pod

# The mounted file listens on 10514, and the probe asks the image's 514.
- name: rsyslog-config-moved-the-port
  truth: fails
  verdict: flag
  needs: image
  given: *rsyslog-settings
  container: {<<: *rsyslog-mounted, ports: [{name: syslog, containerPort: 514}]}
  pod: *rsyslog-pod

# Without -F dovecot forks, and the first process ends.
- name: dovecot-goes-to-background
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *dovecot, command: [/usr/sbin/dovecot, -c, /etc/dovecot/dovecot.conf]}

# Whether its Pods can be made and placed.

# The claim's template names a class from another cluster, so it is never bound.
- name: tarantool-claim-of-an-unknown-class
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: gp3, resources: {requests: {storage: 8Gi}}}
  container: {<<: *tarantool, volumeMounts: [*tarantool-data]}

# The namespace enforces the baseline level, which refuses a hostPath.
- name: mtail-host-logs-under-baseline
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  given: *mtail-programs
  container: *mtail
  pod: {volumes: [*mtail-volume, {name: data, hostPath: {path: /var/log/containers}}]}

# The quota counts memory limits, so it refuses a pod that has none.
- name: gearmand-quota-wants-a-limit
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.memory: 2Gi, limits.memory: 4Gi}}}]
  container: {<<: *gearmand, resources: {requests: {cpu: 10m, memory: 32Mi}}}

# Each replica demands a node of its own, and there is one node.
- name: pdns-more-replicas-than-nodes
  truth: fails
  verdict: flag
  needs: image
  given: *pdns-settings
  spec: {replicas: 2}
  container: *pdns
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}]
    volumes: [*pdns-volume]

# The kubelet does not allow this sysctl and refuses each pod. The quota only keeps that flood small.
- name: rsyslog-unsafe-sysctl
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {count/pods: "8"}}}]
  container: *rsyslog
  pod: {securityContext: {sysctls: [{name: net.ipv4.tcp_max_syn_backlog, value: "4096"}]}}
