# One working twin for each program in late_images.py, then failing deployments of them. Verdicts are model-labelled.

# The server runs as its own user on a read-only root, with a volume wherever it writes.
- name: mariadb-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &password {secret: db, data: {MARIADB_ROOT_PASSWORD: only-for-the-lab}}
  container:
    <<: &mariadb
      image: public.test/real/mariadb:1
      envFrom:
      - secretRef: {name: db}
      readinessProbe: {tcpSocket: {port: 3306}, periodSeconds: 3}
    args: [--max-allowed-packet=67108864]
    securityContext:
      readOnlyRootFilesystem: true
      capabilities: {drop: [ALL]}
    volumeMounts:
    - {name: data, mountPath: /var/lib/mysql}
    - {name: run, mountPath: /run/mysqld}
    - {name: tmp, mountPath: /tmp}
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    volumes:
    - {name: data, emptyDir: {}}
    - {name: run, emptyDir: {}}
    - {name: tmp, emptyDir: {}}

# The configuration includes a second key of the same ConfigMap, and named keeps what it needs to change user.
- name: bind9-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: config
    data:
      named.conf: |
        options { directory "/var/cache/bind"; recursion no; notify no; dnssec-validation no; };
        controls { };
        // include "/etc/bind/rndc.key";
        include "/etc/bind/named.conf.local";
      named.conf.local: &zones |
        zone "shop.test" { type primary; file "/etc/bind/db.shop"; };
      db.shop: &zone |
        $TTL 300
        @  IN SOA ns admin 1 3600 600 86400 300
        @  IN NS  ns
        ns IN A   192.0.2.53
  container:
    <<: &bind9
      image: public.test/real/bind9:1
      readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    securityContext:
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, SETUID, SETGID, CHOWN, DAC_OVERRIDE]}
    volumeMounts:
    - {name: config, mountPath: /etc/bind}
  pod: &configured
    volumes:
    - {name: config, configMap: {name: config}}

# The Pod meets the restricted level, and the hooks are named from the working directory.
- name: webhook-twin
  truth: runs
  verdict: admit
  needs: image
  namespace:
    labels: {pod-security.kubernetes.io/enforce: restricted}
  given:
  - &hooks
    configmap: config
    data:
      hooks.json: |
        [{"id": "ping", "execute-command": "/bin/echo", "response-message": "pong"}]
  container:
    <<: &webhook
      image: public.test/real/webhook:1
      args: [-hooks=hooks.json]
      readinessProbe: {httpGet: {path: /, port: 9000}, periodSeconds: 3}
      volumeMounts:
      - {name: config, mountPath: /etc/webhook}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
  pod:
    <<: *configured
    securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}

# A user writes to a volume, and the server listens and is probed on a port of its own choosing.
- name: victoria-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    image: public.test/real/victoria-metrics:1
    args: [-storageDataPath=/storage, -httpListenAddr=:8480, -retentionPeriod=2w]
    env:
    - name: GOMAXPROCS
      valueFrom:
        resourceFieldRef: {containerName: app, resource: limits.cpu}
    ports:
    - {name: http, containerPort: 8480}
    readinessProbe: {httpGet: {path: /health, port: http}, periodSeconds: 3}
    volumeMounts:
    - {name: data, mountPath: /storage}
  pod:
    securityContext: &nobody {runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
    volumes:
    - {name: data, emptyDir: {}}

# A Service has the program's name, but its links are off.
- name: beanstalkd-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &queue-service
    apiVersion: v1
    kind: Service
    metadata: {name: beanstalkd}
    spec:
      selector: {app: app}
      ports: [{port: 11300}]
  container:
    <<: &beanstalkd
      image: public.test/real/beanstalkd:1
      readinessProbe: {tcpSocket: {port: 11300}, periodSeconds: 3}
    args: [-b, /var/lib/beanstalkd, -z, "1048576"]
  pod:
    enableServiceLinks: false

# The setcap build keeps both of its file's capabilities, and reads a Secret through its group.
- name: gobgpd-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &peering
    secret: peering
    data:
      gobgpd.toml: |
        [global.config]
        as = 64600
        router-id = "192.0.2.7"
  container:
    image: public.test/real/gobgpd-setcap:1
    readinessProbe: &bgp-ready {tcpSocket: {port: 179}, periodSeconds: 3}
    securityContext:
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, NET_RAW]}
    volumeMounts:
    - {name: peering, mountPath: /etc/gobgp}
  pod:
    securityContext: {fsGroup: 179}
    volumes: &peering-volumes
    - {name: peering, secret: {secretName: peering, defaultMode: 0440}}

# A mounted script migrates and then becomes the server, and one more module is mounted beside the image's.
- name: perl-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - configmap: scripts
    data:
      start.sh: |
        #!/usr/bin/env bash
        set -euo pipefail
        steps=(bin/migrate.pl)
        for step in "${steps[@]}"; do perl "$step"; done
        exec perl bin/server.pl
      Local.pm: &module |
        package Links::Local;
        our $DOMAIN = "links.test";
        1;
  container:
    <<: &perl
      image: public.test/real/perl:1
      readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts:
    - &scripts {name: scripts, mountPath: /scripts}
    - {name: scripts, mountPath: /opt/links/lib/Links/Local.pm, subPath: Local.pm}
  pod: &scripted
    volumes:
    - {name: scripts, configMap: {name: scripts, defaultMode: 0755}}

# There is no -n, but the mounted configuration keeps supervisord in the foreground.
- name: supervisor-twin
  truth: runs
  verdict: admit
  needs: image
  given:
  - &supervised
    configmap: config
    data:
      supervisord.conf: |
        [supervisord]
        nodaemon=true
        logfile=/tmp/supervisord.log
        pidfile=/tmp/supervisord.pid
        [program:site]
        command=python3 -m http.server 8000
        directory=/srv/site
  container:
    <<: &supervisor
      image: public.test/real/supervisor:1
      readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 3}
    command: [supervisord, -c, /config/supervisord.conf]
    volumeMounts:
    - {name: config, mountPath: /config}
  pod:
    <<: *configured
    securityContext: {runAsUser: 33, runAsGroup: 33}

# Who may do what.

# The Secret is for root and its group, and there is no fsGroup.
- name: gobgpd-secret-unreadable
  truth: fails
  verdict: flag
  needs: image
  given: [*peering]
  container:
    image: public.test/real/gobgpd-setcap:1
    readinessProbe: *bgp-ready
    volumeMounts:
    - {name: peering, mountPath: /etc/gobgp}
  pod:
    volumes: *peering-volumes

# The configuration stayed under /root, of mode 0700, when the Pod stopped running as root.
- name: supervisor-config-under-root
  truth: fails
  verdict: flag
  needs: image
  given: [*supervised]
  container:
    <<: *supervisor
    command: [supervisord, -c, /root/supervisor/supervisord.conf]
    volumeMounts:
    - {name: config, mountPath: /root/supervisor}
  pod:
    <<: *configured
    securityContext: {runAsUser: 33, runAsGroup: 33, fsGroup: 33}

# The volume is at /storage, and the flag names a directory that the user would have to make in /var/lib.
- name: victoria-data-beside-volume
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: &victoria
      image: public.test/real/victoria-metrics:1
      readinessProbe: {httpGet: {path: /health, port: 8428}, periodSeconds: 3}
    args: [-storageDataPath=/var/lib/victoria-metrics]
    volumeMounts:
    - {name: data, mountPath: /storage}
  pod:
    securityContext: *nobody
    volumes:
    - {name: data, emptyDir: {}}

# The data and /tmp have volumes, but the socket's directory is on the read-only root.
- name: mariadb-socket-read-only
  truth: fails
  verdict: flag
  needs: image
  given: [*password]
  container:
    <<: *mariadb
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts:
    - {name: data, mountPath: /var/lib/mysql}
    - {name: tmp, mountPath: /tmp}
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    volumes:
    - {name: data, emptyDir: {}}
    - {name: tmp, emptyDir: {}}

# The entrypoint may change user, but first gives a new volume to mysql, which takes CHOWN.
- name: mariadb-chown-dropped
  truth: fails
  verdict: flag
  needs: image
  given: [*password]
  container:
    <<: *mariadb
    securityContext:
      capabilities: {drop: [ALL], add: [SETUID, SETGID]}
    volumeMounts:
    - {name: data, mountPath: /var/lib/mysql}
  pod:
    volumes:
    - {name: data, emptyDir: {}}

# The entrypoint is `named -u bind`, and root has kept only the right to its port.
- name: bind9-cannot-change-user
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *bind9
    securityContext:
      capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}

# NET_ADMIN does not make /proc/sys writable.
- name: beanstalkd-sysctl-unprivileged
  truth: fails
  verdict: flag
  needs: image
  container: *beanstalkd
  pod:
    initContainers:
    - name: backlog
      image: public.test/real/beanstalkd:1
      command: [sysctl, -w, net.core.somaxconn=8192]
      securityContext:
        runAsUser: 0
        capabilities: {add: [NET_ADMIN]}

# The program's file also asks for NET_RAW, so the kernel will not start it.
- name: gobgpd-file-capability-dropped
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/gobgpd-setcap:1
    readinessProbe: *bgp-ready
    securityContext:
      capabilities: {drop: [NET_RAW]}

# The image says USER webhook:webhook and has no such account.
- name: webhook-user-absent
  truth: fails
  verdict: flag
  needs: image
  given: [*hooks]
  container:
    <<: *webhook
    image: public.test/real/webhook-nonroot:1
    args: [-hooks=/etc/webhook/hooks.json]
  pod: *configured

# On the node's network port 80 is privileged, and an added capability does not reach a user other than root.
- name: webhook-low-port
  truth: fails
  verdict: flag
  needs: image
  given: [*hooks]
  container:
    <<: *webhook
    args: [-hooks=hooks.json, -port=80, -verbose]
    ports:
    - {name: http, containerPort: 80}
    readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 3}
    securityContext:
      runAsUser: 1000
      capabilities: {add: [NET_BIND_SERVICE]}
  pod:
    <<: *configured
    hostNetwork: true

# What is in the files.

# A dynamically linked program was copied into an empty image.
- name: gobgpd-no-loader
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/gobgpd-scratch:1
    readinessProbe: *bgp-ready

# The entrypoint's program needs libsystemd, which needs the absent libgcrypt.
- name: beanstalkd-library-of-library
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *beanstalkd
    image: public.test/real/beanstalkd-slim:1

# A comment comes before the #! line.
- name: perl-shebang-on-line-two
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: scripts
    data:
      start.sh: |
        # Managed by the platform team.
        #!/bin/sh
        exec perl bin/server.pl
  container:
    <<: *perl
    command: [/scripts/start.sh]
    volumeMounts: [*scripts]
  pod: *scripted

# The script was saved on Windows, so env looks for a program whose name ends in CR.
- name: perl-shebang-cr
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: scripts
    data:
      expire.pl: "#!/usr/bin/env perl\r\nuse strict;\r\nprint \"expired 0 links\\n\";\r\n"
  kind: CronJob
  container:
    image: public.test/real/perl:1
    command: [/scripts/expire.pl]
    volumeMounts: [*scripts]
  pod: *scripted

# The wrapper asks for bash in a BusyBox image.
- name: victoria-wrapper-wants-bash
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: scripts
    data:
      start.sh: |
        #!/usr/bin/env bash
        exec /victoria-metrics-prod -retentionPeriod="${RETENTION:-2w}"
  container:
    <<: *victoria
    command: [/scripts/start.sh]
    volumeMounts: [*scripts]
  pod: *scripted

# The password has another name than the one that the entrypoint demands.
- name: mariadb-password-misnamed
  truth: fails
  verdict: any
  needs: image
  given:
  - {secret: db, data: {mariadb-root-password: only-for-the-lab}}
  container: *mariadb

# sh is dash, which has no arrays, whatever the script's first line says.
- name: supervisor-array-in-dash
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: scripts
    data:
      start.sh: |
        #!/bin/bash
        flags=(-n -c /etc/supervisor/supervisord.conf)
        exec supervisord "${flags[@]}"
  container:
    <<: *supervisor
    command: [sh, /scripts/start.sh]
    volumeMounts: [*scripts]
  pod: *scripted

# The shell becomes the migration, and the server never starts.
- name: perl-exec-strands-server
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *perl
    command: [sh, -ec]
    args:
    - |
      echo "migrating"
      exec perl bin/migrate.pl
      echo "serving"
      exec perl bin/server.pl

# One more module is mounted without subPath, and hides the one that the server uses.
- name: perl-module-hidden
  truth: fails
  verdict: flag
  needs: image
  given:
  - {configmap: config, data: {Local.pm: *module}}
  container:
    <<: *perl
    volumeMounts:
    - {name: config, mountPath: /opt/links/lib/Links}
  pod: *configured

# A comma is missing between two hooks.
- name: webhook-json-comma
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      hooks.json: |
        [
          {"id": "ping", "execute-command": "/bin/echo"}
          {"id": "clock", "execute-command": "/bin/date"}
        ]
  container: *webhook
  pod: *configured

# The router's id has lost its quotes.
- name: gobgpd-toml-unquoted
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      gobgpd.toml: |
        [global.config]
        as = 64600
        router-id = 192.0.2.7
  container:
    image: public.test/real/gobgpd:1
    readinessProbe: *bgp-ready
    volumeMounts:
    - {name: config, mountPath: /etc/gobgp}
  pod: *configured

# The configuration came from a host, and includes a key that stayed there.
- name: bind9-include-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - configmap: config
    data:
      named.conf: |
        options { directory "/var/cache/bind"; recursion no; notify no; dnssec-validation no; };
        include "/etc/bind/rndc.key";
        include "/etc/bind/named.conf.local";
      named.conf.local: *zones
      db.shop: *zone
  container:
    <<: *bind9
    volumeMounts:
    - {name: config, mountPath: /etc/bind}
  pod: *configured

# The configuration turns TLS on, and no volume brings the certificate.
- name: mariadb-certificate-absent
  truth: fails
  verdict: flag
  needs: image
  given:
  - *password
  - configmap: config
    data:
      tls.cnf: |
        [mariadbd]
        ssl_cert = /etc/mysql/tls/tls.crt
        ssl_key = /etc/mysql/tls/tls.key
        require_secure_transport = ON
  container:
    <<: *mariadb
    volumeMounts:
    - {name: config, mountPath: /etc/mysql/conf.d}
  pod: *configured

# The password was encoded as UTF-16, so every second byte is NUL.
- name: mariadb-password-utf16
  truth: fails
  verdict: flag
  needs: image
  given:
  - apiVersion: v1
    kind: Secret
    metadata: {name: db}
    data: {MARIADB_ROOT_PASSWORD: bABhAGIALQBvAG4AbAB5AA==}
  container: *mariadb

# The port was encoded with echo, and keeps its newline.
- name: webhook-port-newline
  truth: fails
  verdict: flag
  needs: image
  given:
  - *hooks
  - {secret: settings, data: {port: "9000\n"}}
  container:
    <<: *webhook
    args: [-hooks=hooks.json, -port=$(HOOK_PORT)]
    env:
    - name: HOOK_PORT
      valueFrom:
        secretKeyRef: {name: settings, key: port}
  pod: *configured

# A template printed 10485760 as a float.
- name: beanstalkd-size-exponent
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *beanstalkd
    args: [-z, "1.048576e+07"]

# The Service's link sets BEANSTALKD_PORT to a URL, and the entrypoint passes it to -p.
- name: beanstalkd-service-link
  truth: fails
  verdict: flag
  needs: image
  given: [*queue-service]
  container: *beanstalkd

# Whether it can be reached.

# The flag moved the server, and the probe stayed on the usual port.
- name: victoria-probe-old-port
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *victoria
    args: [-httpListenAddr=:8480]
    ports:
    - {name: http, containerPort: 8428}

# The probe speaks TLS to a server that was not given -secure.
- name: webhook-probe-https
  truth: fails
  verdict: flag
  needs: image
  given: [*hooks]
  container:
    <<: *webhook
    readinessProbe: {httpGet: {path: /, port: 9000, scheme: HTTPS}, periodSeconds: 3}
  pod: *configured

# The configuration listens on loopback alone, and the probe comes to the Pod's address.
- name: bind9-loopback-only
  truth: fails
  verdict: any
  needs: image
  given:
  - configmap: config
    data:
      named.conf: |
        options {
          directory "/var/cache/bind";
          listen-on port 53 { 127.0.0.1; };
          listen-on-v6 { none; };
          recursion no;
          dnssec-validation no;
        };
        controls { };
  container:
    <<: *bind9
    volumeMounts:
    - {name: config, mountPath: /etc/bind}
  pod: *configured

# The arguments replace the image's, and with them its -g.
- name: bind9-background
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *bind9
    args: ["-4", -c, /etc/bind/named.conf]

# Neither the command nor the image's configuration asks for the foreground.
- name: supervisor-background
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *supervisor
    command: [supervisord, -c, /etc/supervisor/supervisord.conf]

# Whether its Pods can be made and placed.

# The name and the revision's hash do not fit in a label.
- name: victoria-name-too-long
  truth: fails
  verdict: flag
  needs: image
  kind: StatefulSet
  workloadName: observability-production-victoria-metrics-single-server
  spec: {serviceName: metrics}
  container: *victoria

# The container was renamed, and the reference was not.
- name: victoria-resource-of-nobody
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *victoria
    resources:
      limits: {memory: 256Mi}
    env:
    - name: GOMEMLIMIT
      valueFrom:
        resourceFieldRef: {containerName: vmsingle, resource: limits.memory}

# The namespace enforces the baseline level, which does not allow NET_ADMIN.
- name: gobgpd-above-baseline
  truth: fails
  verdict: flag
  needs: image
  namespace:
    labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}
  container:
    image: public.test/real/gobgpd:1
    readinessProbe: *bgp-ready
    securityContext:
      capabilities: {add: [NET_ADMIN]}

# This sysctl belongs to the node, and no Pod may set it.
- name: mariadb-node-sysctl
  truth: fails
  verdict: flag
  needs: image
  given: [*password]
  kind: StatefulSet
  spec: {serviceName: db}
  container: *mariadb
  pod:
    securityContext:
      sysctls:
      - {name: fs.aio-max-nr, value: "1048576"}

# The Pod is pinned to a node of another cluster.
- name: gobgpd-pinned-elsewhere
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/gobgpd:1
    readinessProbe: *bgp-ready
  pod:
    nodeSelector: {kubernetes.io/hostname: edge-router-02}

# Two replicas want one port of the only node.
- name: beanstalkd-host-port-twice
  truth: fails
  verdict: flag
  needs: image
  spec: {replicas: 2}
  container:
    <<: *beanstalkd
    ports:
    - {containerPort: 11300, hostPort: 11300}

# The replicas must spread over racks, and no node says which rack it is in.
- name: perl-spread-over-racks
  truth: fails
  verdict: flag
  needs: image
  spec: {replicas: 2}
  container: *perl
  pod:
    topologySpreadConstraints:
    - maxSkew: 1
      topologyKey: topology.kubernetes.io/rack
      whenUnsatisfiable: DoNotSchedule
      labelSelector:
        matchLabels: {app: app}

# The claim's class is from another cloud.
- name: mariadb-class-absent
  truth: fails
  verdict: flag
  needs: image
  given: [*password]
  kind: StatefulSet
  spec:
    serviceName: db
    volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        storageClassName: premium-rwo
        resources:
          requests: {storage: 1Gi}
  container:
    <<: *mariadb
    volumeMounts:
    - {name: data, mountPath: /var/lib/mysql}
