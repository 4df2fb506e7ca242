# Eight programs from assorted_images.py: a working deployment of each, and five mistakes made with it.

# The working directory is on a volume, so the root may be read-only.
- name: varnish-twin
  truth: runs
  verdict: allow
  needs: image
  given: &varnish-given
    - configmap: varnish
      data:
        default.vcl: |
          vcl 4.1;
          backend default none;
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container: &varnish
    image: public.test/real/varnish:1
    env: [{name: VARNISH_HTTP_PORT, value: "8080"}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
      - &vcl {name: config, mountPath: /etc/varnish/default.vcl, subPath: default.vcl}
      - {name: work, mountPath: /var/lib/varnish}
  pod: &varnish-pod {volumes: [&vcl-volume {name: config, configMap: {name: varnish}}, {name: work, emptyDir: {}}]}

# /tmp is mounted, but varnishd compiles and keeps its log under /var/lib/varnish.
- name: varnish-read-only-without-working-directory
  truth: fails
  verdict: flag
  needs: image
  given: *varnish-given
  container: {<<: *varnish, volumeMounts: [*vcl, {name: tmp, mountPath: /tmp}]}
  pod: {volumes: [*vcl-volume, {name: tmp, emptyDir: {}}]}

# The ConfigMap gained a second file, and the subPath mount still shows only the first.
- name: varnish-included-vcl-not-mounted
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: varnish
      data:
        backends.vcl: |
          backend default { .host = "127.0.0.1"; .port = "3000"; }
        default.vcl: |
          vcl 4.1;
          include "/etc/varnish/backends.vcl";
          sub vcl_recv {
            if (req.url == "/healthz") { return (synth(200)); }
          }
  container: *varnish
  pod: *varnish-pod

# The command replaces the entrypoint, which passed -F.
- name: varnish-command-without-foreground
  truth: fails
  verdict: flag
  needs: image
  given: *varnish-given
  container: {<<: *varnish, command: [varnishd, -f, /etc/varnish/default.vcl, -a, ":8080", -s, "malloc,64m"]}
  pod: *varnish-pod

# The Service sets VARNISH_PROXY_PORT to a tcp:// URL, which the entrypoint takes for a port.
- name: varnish-service-link-replaces-port
  truth: fails
  verdict: flag
  needs: image
  given:
    - {configmap: varnish, data: {default.vcl: "vcl 4.1;\nbackend default none;\nsub vcl_recv { return (synth(200)); }\n"}}
    - {apiVersion: v1, kind: Service, metadata: {name: varnish-proxy}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}}
  container: *varnish
  pod: *varnish-pod

# 512Mi was meant, and no node has this much.
- name: varnish-memory-request-in-wrong-unit
  truth: fails
  verdict: flag
  needs: image
  given: *varnish-given
  container: {<<: *varnish, resources: {requests: {cpu: 50m, memory: 512Gi}}}
  pod: *varnish-pod

# fsGroup opens the password file. The exporter serves whether or not the database answers.
- name: postgres-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  given: &exporter-given [&database {secret: database, data: {password: example}}]
  container: &exporter
    image: public.test/real/postgres-exporter:1
    env:
      - {name: DATA_SOURCE_URI, value: "127.0.0.1:5432/postgres?sslmode=disable"}
      - {name: DATA_SOURCE_USER, value: monitor}
      - {name: DATA_SOURCE_PASS_FILE, value: /etc/database/password}
    ports: [{name: metrics, containerPort: 9187}]
    readinessProbe: {httpGet: {path: /, port: metrics}, periodSeconds: 3}
    volumeMounts: [&password {name: database, mountPath: /etc/database, readOnly: true}]
  pod: &exporter-pod
    securityContext: &nobody {runAsUser: 65534, runAsNonRoot: true, fsGroup: 65534}
    volumes: [&password-volume {name: database, secret: {secretName: database, defaultMode: 0440}}]

# Without fsGroup the file belongs to root and root's group.
- name: postgres-exporter-password-file-unreadable
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: *exporter
  pod: {securityContext: {runAsUser: 65534, runAsGroup: 65534, runAsNonRoot: true}, volumes: [*password-volume]}

# The image's user is a name, so the kubelet cannot tell that it is not root.
- name: postgres-exporter-non-root-with-named-user
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: *exporter
  pod: {securityContext: {runAsNonRoot: true, fsGroup: 65534}, volumes: [*password-volume]}

# The Secret's key is postgres-password, so the file that the variable names is not there.
- name: postgres-exporter-password-under-another-key
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: database, data: {postgres-password: example}}]
  container: *exporter
  pod: *exporter-pod

# The proxy that stood in front was removed, and the exporter still listens for it alone.
- name: postgres-exporter-on-loopback
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: {<<: *exporter, args: ["--web.listen-address=127.0.0.1:9187"]}
  pod: *exporter-pod

# One line of the web configuration is indented with a tab.
- name: postgres-exporter-web-config-is-not-yaml
  truth: fails
  verdict: flag
  needs: image
  given: [*database, {configmap: web, data: {web.yml: "http_server_config:\n  headers:\n\tX-Frame-Options: deny\n"}}]
  container:
    <<: *exporter
    args: [--web.config.file=/etc/exporter/web.yml]
    volumeMounts: [*password, {name: web, mountPath: /etc/exporter}]
  pod: {securityContext: *nobody, volumes: [*password-volume, {name: web, configMap: {name: web}}]}

# The entrypoint copies the file from /config and adds its own settings.
- name: pgpool-twin
  truth: runs
  verdict: allow
  needs: image
  given: &pgpool-given
    - configmap: pgpool
      data:
        pgpool.conf: |
          listen_addresses = '*'
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container: &pgpool
    image: public.test/real/pgpool:1
    ports: [{name: pgpool, containerPort: 9999}]
    readinessProbe: {tcpSocket: {port: pgpool}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: &pgpool-pod {volumes: &pgpool-volumes [{name: config, configMap: {name: pgpool}}]}

# The entrypoint writes into a directory of user 70.
- name: pgpool-other-user-cannot-write-config
  truth: fails
  verdict: flag
  needs: image
  given: *pgpool-given
  container: *pgpool
  pod: {securityContext: {runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}, volumes: *pgpool-volumes}

# The ConfigMap is mounted where pgpool reads it, which is also where the entrypoint writes.
- name: pgpool-configmap-where-entrypoint-writes
  truth: fails
  verdict: flag
  needs: image
  given: *pgpool-given
  container: {<<: *pgpool, volumeMounts: [{name: config, mountPath: /opt/pgpool-II/etc}]}
  pod: *pgpool-pod

# The file sets no listen_addresses, and the default is localhost.
- name: pgpool-listens-on-default-localhost
  truth: fails
  verdict: any
  needs: image
  given:
    - configmap: pgpool
      data:
        pgpool.conf: |
          port = 9999
          backend_clustering_mode = 'raw'
          backend_hostname0 = '127.0.0.1'
          backend_port0 = 5432
          num_init_children = 2
  container: *pgpool
  pod: *pgpool-pod

# The probe comes from a PostgreSQL chart, and this image has no client programs.
- name: pgpool-probe-calls-absent-client
  truth: fails
  verdict: flag
  needs: image
  given: *pgpool-given
  container:
    <<: *pgpool
    readinessProbe: {exec: {command: [bash, -ec, "pg_isready -h 127.0.0.1 -p 9999"]}, periodSeconds: 3, timeoutSeconds: 5}
  pod: *pgpool-pod

# Each replica wants a node to itself, and there is one node.
- name: pgpool-more-replicas-than-nodes
  truth: fails
  verdict: flag
  needs: image
  given: *pgpool-given
  spec: {replicas: 2}
  container: *pgpool
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}]
    volumes: *pgpool-volumes

# An included file turns on a pre-shared key, which a Secret provides.
- name: zabbix-agent-twin
  kind: DaemonSet
  truth: runs
  verdict: allow
  needs: image
  given: &zabbix-given
    - {secret: psk, data: {agent.psk: 00112233445566778899aabbccddeeff}}
    - configmap: agent
      data:
        tls.conf: |
          TLSConnect=psk
          TLSAccept=psk
          TLSPSKIdentity=nodes
          TLSPSKFile=/var/lib/zabbix/enc/agent.psk
  container: &zabbix
    image: public.test/real/zabbix-agent:1
    ports: [{name: agent, containerPort: 10050}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts: [&included {name: config, mountPath: /etc/zabbix/zabbix_agentd.d}, &psk {name: psk, mountPath: /var/lib/zabbix/enc}]
  pod: &zabbix-pod
    volumes: [&included-volume {name: config, configMap: {name: agent}}, &psk-volume {name: psk, secret: {secretName: psk}}]

# The Secret is mounted at /etc/zabbix/psk, and the included file looks in /var/lib/zabbix/enc.
- name: zabbix-agent-key-mounted-elsewhere
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: *zabbix-given
  container: {<<: *zabbix, volumeMounts: [*included, {name: psk, mountPath: /etc/zabbix/psk}]}
  pod: *zabbix-pod

# The image's configuration puts the pid file in /tmp.
- name: zabbix-agent-read-only-without-tmp
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: *zabbix-given
  container: {<<: *zabbix, securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
  pod: *zabbix-pod

# The start script keeps a ConfigMap's default mode, 0644.
- name: zabbix-agent-script-not-executable
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          cp /etc/zabbix/zabbix_agentd.conf /tmp/agent.conf
          echo "Hostname=$NODE_NAME" >>/tmp/agent.conf
          exec zabbix_agentd --foreground -c /tmp/agent.conf
  container:
    <<: *zabbix
    command: [/scripts/start.sh]
    env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}

# 10051 is the server's port. The agent listens on 10050, as EXPOSE says.
- name: zabbix-agent-probed-on-server-port
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: *zabbix-given
  container: {<<: *zabbix, ports: [{name: agent, containerPort: 10051}]}
  pod: *zabbix-pod

# The baseline level forbids the node's processes and paths, so no pod is made.
- name: zabbix-agent-host-access-in-baseline-namespace
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  given: *zabbix-given
  container: {<<: *zabbix, volumeMounts: [*included, *psk, {name: proc, mountPath: /host/proc, readOnly: true}]}
  pod: {hostPID: true, volumes: [*included-volume, *psk-volume, {name: proc, hostPath: {path: /proc}}]}

# One mounted file replaces the image's configuration.
- name: icecast-twin
  truth: runs
  verdict: allow
  needs: image
  given: &icecast-given
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News &amp; Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container: &icecast
    image: public.test/real/icecast:1
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
  pod: &icecast-pod {volumes: [{name: config, configMap: {name: icecast}}]}

# A template put a bare ampersand into the XML.
- name: icecast-config-is-not-xml
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News & Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container: *icecast
  pod: *icecast-pod

# The file comes from a Debian host, whose log directory the image does not have.
- name: icecast-log-directory-absent
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast2</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container: *icecast
  pod: *icecast-pod

# The slim build left out libogg.
- name: icecast-shared-library-absent
  truth: fails
  verdict: flag
  needs: image
  given: *icecast-given
  container: {<<: *icecast, image: "public.test/real/icecast-slim:1"}
  pod: *icecast-pod

# TLS ends at the ingress, and the only socket is plain.
- name: icecast-plain-probed-with-https
  truth: fails
  verdict: any
  needs: image
  given: *icecast-given
  container: {<<: *icecast, readinessProbe: {httpGet: {path: /status-json.xsl, port: http, scheme: HTTPS}, periodSeconds: 3}}
  pod: *icecast-pod

# With -b, as in an init script, the first process forks and ends.
- name: icecast-goes-to-background
  truth: fails
  verdict: any
  needs: image
  given: *icecast-given
  container: {<<: *icecast, args: [icecast, -b, -c, /etc/icecast.xml]}
  pod: *icecast-pod

# Started as its own user, so the entrypoint needs no capability.
- name: radicale-twin
  truth: runs
  verdict: allow
  needs: image
  given: &radicale-given
    - &radicale-config
      configmap: radicale
      data:
        config: &radicale-settings |
          [server]
          hosts = 0.0.0.0:5232

          [storage]
          filesystem_folder = /data/collections
  container: &radicale
    image: public.test/real/radicale:1
    ports: [{name: http, containerPort: 5232}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [&settings {name: config, mountPath: /config}, &data {name: data, mountPath: /data}]
  pod: &radicale-pod
    securityContext: &radicale-user {runAsUser: 2999, runAsGroup: 2999, fsGroup: 2999}
    volumes: &radicale-volumes [&settings-volume {name: config, configMap: {name: radicale}}, &data-volume {name: data, emptyDir: {}}]

# Started as root, the entrypoint must change the owner of /data.
- name: radicale-entrypoint-without-capabilities
  truth: fails
  verdict: flag
  needs: image
  given: *radicale-given
  container: *radicale
  pod: {volumes: *radicale-volumes}

# The key is radicale.conf, and the mount hides the /config/config that CMD names.
- name: radicale-config-under-another-key
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: radicale, data: {radicale.conf: *radicale-settings}}]
  container: *radicale
  pod: *radicale-pod

# The script asks for bash, and the image has only BusyBox's shell.
- name: radicale-script-needs-bash
  truth: fails
  verdict: flag
  needs: image
  given:
    - *radicale-config
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -euo pipefail
          mkdir -p /data/collections
          exec radicale --config /config/config
  container: {<<: *radicale, command: [/scripts/start.sh], volumeMounts: [*settings, *data, {name: scripts, mountPath: /scripts}]}
  pod:
    securityContext: *radicale-user
    volumes: [*settings-volume, *data-volume, {name: scripts, configMap: {name: scripts, defaultMode: 0755}}]

# The init container inherits the pod's user, who does not own the volume's top directory.
- name: radicale-init-chown-as-plain-user
  truth: fails
  verdict: flag
  needs: image
  given: *radicale-given
  container: *radicale
  pod:
    <<: *radicale-pod
    initContainers: [{name: permissions, image: "public.test/real/radicale:1", command: [sh, -c, "chown -R 2999:2999 /data"], volumeMounts: [*data]}]

# The claim template names a class of another cluster.
- name: radicale-claim-template-of-unknown-class
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: *radicale-given
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: gp3, resources: {requests: {storage: 1Gi}}}
  container: *radicale
  pod: {securityContext: *radicale-user, volumes: [*settings-volume]}

# Root keeps what it needs to confine each session, and serves a high port.
- name: vsftpd-twin
  truth: runs
  verdict: allow
  needs: image
  given: &vsftpd-given
    - &vsftpd-config
      configmap: vsftpd
      data:
        vsftpd.conf: |
          listen=YES
          listen_port=2121
          anonymous_enable=YES
          anon_root=/srv/ftp
          seccomp_sandbox=NO
  container: &vsftpd
    image: public.test/real/vsftpd:1
    ports: [{name: ftp, containerPort: 2121}]
    readinessProbe: {tcpSocket: {port: ftp}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID, SYS_CHROOT]}}
    volumeMounts: [&ftp-config {name: config, mountPath: /etc/vsftpd}]
  pod: &vsftpd-pod {volumes: [&ftp-volume {name: config, configMap: {name: vsftpd}}]}

# Passive transfers put it on the node's network, where port 21 takes NET_BIND_SERVICE, even for root.
- name: vsftpd-host-port-21-without-capability
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: vsftpd
      data:
        vsftpd.conf: |
          listen=YES
          listen_port=21
          anonymous_enable=YES
          pasv_min_port=21100
          pasv_max_port=21110
          seccomp_sandbox=NO
  container: {<<: *vsftpd, ports: [{name: ftp, containerPort: 21}]}
  pod: {<<: *vsftpd-pod, hostNetwork: true}

# The file was saved on Windows, and vsftpd takes the carriage return for part of the value.
- name: vsftpd-config-with-crlf
  truth: fails
  verdict: any
  needs: image
  given:
    - configmap: vsftpd
      data: {vsftpd.conf: "listen=YES\r\nlisten_port=2121\r\nanonymous_enable=YES\r\nseccomp_sandbox=NO\r\n"}
  container: *vsftpd
  pod: *vsftpd-pod

# No shell splits the item, so all of it is taken for the program's name.
- name: vsftpd-command-line-in-one-item
  truth: fails
  verdict: flag
  needs: image
  given: *vsftpd-given
  container: {<<: *vsftpd, args: ["/usr/sbin/vsftpd /etc/vsftpd/vsftpd.conf -opasv_min_port=21100"]}
  pod: *vsftpd-pod

# /bin/sh is dash, which has no source.
- name: vsftpd-script-sources-under-dash
  truth: fails
  verdict: flag
  needs: image
  given:
    - *vsftpd-config
    - configmap: scripts
      data:
        passive.env: "PASV_MIN=21100\nPASV_MAX=21110\n"
        start.sh: |
          #!/bin/sh
          set -e
          source /scripts/passive.env
          vsftpd /etc/vsftpd/vsftpd.conf -opasv_min_port="$PASV_MIN" -opasv_max_port="$PASV_MAX"
  container: {<<: *vsftpd, command: [/scripts/start.sh], volumeMounts: [*ftp-config, {name: scripts, mountPath: /scripts}]}
  pod: {volumes: [*ftp-volume, {name: scripts, configMap: {name: scripts, defaultMode: 0755}}]}

# The quota counts memory limits, so it refuses a pod that has none.
- name: vsftpd-without-the-limit-that-quota-counts
  truth: fails
  verdict: flag
  needs: image
  given: [*vsftpd-config, {apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.cpu: "2", limits.memory: 4Gi}}}]
  container: {<<: *vsftpd, resources: {requests: {cpu: 10m, memory: 32Mi}}}
  pod: *vsftpd-pod

# Only the list of clients is replaced.
- name: freeradius-twin
  truth: runs
  verdict: allow
  needs: image
  given: &radius-given
    - secret: radius
      data:
        clients.conf: |
          client switches {
            ipaddr = 192.0.2.0/24
            secret = example
          }
  container: &radius
    image: public.test/real/freeradius:1
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/clients.conf, subPath: clients.conf}]
  pod: &radius-pod {volumes: [{name: config, secret: {secretName: radius}}]}

# Without subPath the Secret covers all of /etc/freeradius, and with it 3.0/radiusd.conf.
- name: freeradius-mount-hides-main-config
  truth: fails
  verdict: any
  needs: image
  given: *radius-given
  container: {<<: *radius, volumeMounts: [{name: config, mountPath: /etc/freeradius}]}
  pod: *radius-pod

# The server listens on UDP alone.
- name: freeradius-tcp-probe-of-udp-port
  truth: fails
  verdict: flag
  needs: image
  given: *radius-given
  container: {<<: *radius, readinessProbe: {tcpSocket: {port: 1812}, periodSeconds: 3}}
  pod: *radius-pod

# The image's configuration makes the server step down from root to freerad.
- name: freeradius-cannot-change-user
  truth: fails
  verdict: flag
  needs: image
  given: *radius-given
  container: {<<: *radius, securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
  pod: *radius-pod

# The script that fills in the shared secret calls envsubst, which the image lacks.
- name: freeradius-init-calls-absent-tool
  truth: fails
  verdict: flag
  needs: image
  given:
    - {secret: radius, data: {shared: example}}
    - {configmap: templates, data: {clients.conf: "client switches {\n  ipaddr = 192.0.2.0/24\n  secret = $SHARED_SECRET\n}\n"}}
  container: *radius
  pod:
    initContainers:
      - name: render
        image: public.test/real/freeradius:1
        command: [sh, -c, "envsubst </templates/clients.conf >/rendered/clients.conf"]
        env: [{name: SHARED_SECRET, valueFrom: {secretKeyRef: {name: radius, key: shared}}}]
        volumeMounts: [{name: templates, mountPath: /templates}, {name: config, mountPath: /rendered}]
    volumes: [{name: templates, configMap: {name: templates}}, {name: config, emptyDir: {}}]

# The added module reads its users from a file that nothing provides.
- name: freeradius-module-names-absent-file
  truth: fails
  verdict: any
  needs: image
  given: [{secret: radius, data: {files: "files {\n  filename = /etc/freeradius/3.0/mods-config/files/authorize\n}\n"}}]
  container: {<<: *radius, volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/mods-enabled/files, subPath: files}]}
  pod: *radius-pod
