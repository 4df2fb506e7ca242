# Eight programs from mixed_images.py: a working deployment of each, and mistakes made with it.

- name: knot-twin
  truth: runs
  verdict: admit
  needs: image
  given: &knot-given
    - configmap: knot
      data:
        knot.conf: |
          server:
            rundir: /rundir
            listen: 0.0.0.0@5353
          database:
            storage: /storage
  container: &knot
    image: public.test/real/knot:1
    readinessProbe: {tcpSocket: {port: 5353}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: &knot-pod {securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: &knot-volumes [{name: config, configMap: {name: knot}}]}

# On the node's network, only root may bind port 53.
- name: knot-non-root-on-host-port-53
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: knot, data: {knot.conf: "server:\n  rundir: /rundir\n  listen: 0.0.0.0@53\ndatabase:\n  storage: /storage\n"}}]
  container: {<<: *knot, ports: [{name: dns, containerPort: 53}], readinessProbe: {tcpSocket: {port: dns}}}
  pod: {hostNetwork: true, securityContext: {runAsUser: 53, runAsGroup: 53}, volumes: *knot-volumes}

# The configuration includes the TSIG keys, and no volume holds them.
- name: knot-included-keys-not-mounted
  truth: fails
  verdict: flag
  needs: image
  given:
    - {secret: tsig, data: {keys.conf: "key:\n  - id: transfer\n    algorithm: hmac-sha256\n    secret: ZXhhbXBsZQ==\n"}}
    - configmap: knot
      data:
        knot.conf: |
          include: /secrets/keys.conf
          server:
            rundir: /rundir
            listen: 0.0.0.0@5353
  container: *knot
  pod: *knot-pod

# The image has no ENTRYPOINT, so the first option is taken for the program.
- name: knot-args-without-program
  truth: fails
  verdict: flag
  needs: image
  given: *knot-given
  container: {<<: *knot, args: [-c, /config/knot.conf]}
  pod: *knot-pod

# The configuration moved the server to 5353, and the probe still asks 53.
- name: knot-probed-on-53
  truth: fails
  verdict: flag
  needs: image
  given: *knot-given
  container: {<<: *knot, ports: [{name: dns-tcp, containerPort: 53}], readinessProbe: {tcpSocket: {port: dns-tcp}}}
  pod: *knot-pod

# With -d, as in an init script, the first process forks and ends.
- name: knot-daemonizes
  truth: fails
  verdict: any
  needs: image
  given: *knot-given
  container: {<<: *knot, command: [knotd, -d, -c, /config/knot.conf]}
  pod: *knot-pod

- name: coturn-twin
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/sh\nset -eu\nexec turnserver -n --log-file=stdout --no-cli --realm=turn.test\n"}
  container: &coturn
    image: public.test/real/coturn:1
    command: [/scripts/start.sh]
    readinessProbe: &turn {tcpSocket: {port: 3478}, periodSeconds: 3}
    volumeMounts: &script-mounts [{name: scripts, mountPath: /scripts}]
  pod: &scripts {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 0755}}]}

# The script builds its options in an array, and /bin/sh is dash.
- name: coturn-array-under-dash
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          options=(-n --log-file=stdout --no-cli)
          options+=(--realm=turn.test)
          exec turnserver "${options[@]}"
  container: *coturn
  pod: *scripts

# The script was saved on Windows, so its #! line ends in CR.
- name: coturn-script-with-crlf
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\r\nexec turnserver -n --log-file=stdout --realm=turn.test\r\n"}}]
  container: *coturn
  pod: *scripts

# The script takes the Pod's address from ip, which the image lacks.
- name: coturn-script-calls-absent-ip
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -euo pipefail
          address=$(ip -4 -o addr show eth0 | grep -oE '[0-9.]{7,}' | head -1)
          exec turnserver -n --log-file=stdout --relay-ip="$address"
  container: *coturn
  pod: *scripts

# The server listens on loopback alone, and the kubelet probes the Pod's address.
- name: coturn-listens-on-loopback
  truth: fails
  verdict: flag
  needs: image
  container:
    image: public.test/real/coturn:1
    args: [-n, --log-file=stdout, --listening-ip=127.0.0.1, --realm=turn.test]
    readinessProbe: *turn

# The kubelet does not allow net.core.rmem_max, and rejects the Pod.
- name: coturn-unsafe-sysctl
  kind: Pod
  truth: fails
  verdict: flag
  needs: image
  container: {image: "public.test/real/coturn:1", readinessProbe: *turn}
  pod: {securityContext: {sysctls: [{name: net.core.rmem_max, value: "4194304"}]}}

- name: openldap-twin
  kind: StatefulSet
  truth: runs
  verdict: admit
  needs: image
  given: [&ldap-secret {secret: ldap, data: {password: example}}]
  container: &openldap
    image: public.test/real/openldap:1
    env: [&ldap-password {name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [&ldap-data {name: data, mountPath: /var/lib/ldap}, {name: run, mountPath: /run/slapd}]
  pod: &openldap-pod {volumes: [&data {name: data, emptyDir: {}}, {name: run, emptyDir: {}}]}

# The entrypoint starts as root and cannot chown the database without CAP_CHOWN.
- name: openldap-drops-all-capabilities
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [*ldap-secret]
  container: {<<: *openldap, securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}
  pod: *openldap-pod

# The entrypoint writes slapd.conf in /run/slapd, which is on the read-only root.
- name: openldap-read-only-without-run
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [*ldap-secret]
  container: {<<: *openldap, securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [*ldap-data]}
  pod: {volumes: [*data]}

# A Service named ldap sets LDAP_PORT to a tcp:// URL, which the entrypoint puts in the listen address.
- name: openldap-service-link-replaces-port
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given:
    - *ldap-secret
    - {apiVersion: v1, kind: Service, metadata: {name: ldap}, spec: {selector: {app: app}, ports: [{port: 389}]}}
  container: *openldap
  pod: *openldap-pod

# The ConfigMap of extra schemas covers the directory, and with it core.schema.
- name: openldap-mount-hides-core-schema
  kind: StatefulSet
  truth: fails
  verdict: any
  needs: image
  given: [*ldap-secret, {configmap: schemas, data: {staff.schema: "# local attributes\n"}}]
  container: {<<: *openldap, volumeMounts: [*ldap-data, {name: schemas, mountPath: /etc/ldap/schema}]}
  pod: {volumes: [*data, {name: schemas, configMap: {name: schemas}}]}

# The claim names a storage class of another cloud, so the Pod is never placed.
- name: openldap-claim-of-unknown-class
  kind: StatefulSet
  truth: fails
  verdict: flag
  needs: image
  given: [*ldap-secret]
  container: {<<: *openldap, volumeMounts: [*ldap-data]}
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: managed-premium, resources: {requests: {storage: 1Gi}}}

- name: process-exporter-twin
  kind: DaemonSet
  truth: runs
  verdict: admit
  needs: image
  given: &exporter-given
    - {configmap: exporter, data: {config.yml: &names "process_names:\n  - name: \"{{.Comm}}\"\n    cmdline: ['.+']\n"}}
  container: &exporter
    image: public.test/real/process-exporter:1
    args: [--config.path=/config/config.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256}, periodSeconds: 3, timeoutSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: &exporter-pod {volumes: [{name: config, configMap: {name: exporter}}]}

# cmdline is indented by one space too few.
- name: process-exporter-config-is-not-yaml
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: exporter, data: {config.yml: "process_names:\n  - name: \"{{.Comm}}\"\n   cmdline: ['.+']\n"}}]
  container: *exporter
  pod: *exporter-pod

# Only root and its group may read the file, and there is no fsGroup.
- name: process-exporter-config-mode-0640
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: *exporter
  pod:
    securityContext: {runAsUser: 65534, runAsGroup: 65534}
    volumes: [{name: config, configMap: {name: exporter, defaultMode: 0640}}]

# The program is linked dynamically, and the image has no loader.
- name: process-exporter-scratch-without-loader
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: {<<: *exporter, image: "public.test/real/process-exporter-scratch:1"}
  pod: *exporter-pod

# The web configuration names a certificate and key that nothing mounts.
- name: process-exporter-web-config-names-absent-certificate
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: exporter
      data: {config.yml: *names, web.yml: "tls_server_config:\n  cert_file: /tls/tls.crt\n  key_file: /tls/tls.key\n"}
  container:
    <<: *exporter
    args: [--config.path=/config/config.yml, --web.config.file=/config/web.yml]
    readinessProbe: {httpGet: {path: /metrics, port: 9256, scheme: HTTPS}}
  pod: *exporter-pod

# The probe was copied from node-exporter, and this program's default is 9256.
- name: process-exporter-probed-on-9100
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  given: *exporter-given
  container: {<<: *exporter, ports: [{name: metrics, containerPort: 9100}], readinessProbe: {httpGet: {path: /, port: metrics}}}
  pod: *exporter-pod

# The namespace enforces the baseline standard, which forbids hostPID.
- name: process-exporter-host-pid-under-baseline
  kind: DaemonSet
  truth: fails
  verdict: flag
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  given: *exporter-given
  container: *exporter
  pod: {<<: *exporter-pod, hostPID: true}

- name: hitch-twin
  truth: runs
  verdict: admit
  needs: image
  container: &hitch
    image: public.test/real/hitch:1
    env: [{name: HITCH_SELF_SIGNED, value: site.test}]
    readinessProbe: &tls {tcpSocket: {port: 443}, periodSeconds: 3}

# The configuration names a combined tls.pem, and the Secret has only tls.crt and tls.key.
- name: hitch-config-names-absent-bundle
  truth: fails
  verdict: flag
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: hitch
      data:
        hitch.conf: |
          frontend = "[0.0.0.0]:443"
          backend = "[127.0.0.1]:8080"
          pem-file = "/certs/tls.pem"
          user = "hitch"
  container:
    image: public.test/real/hitch:1
    readinessProbe: *tls
    volumeMounts: [{name: config, mountPath: /etc/hitch}, {name: tls, mountPath: /certs}]
  pod: {volumes: [{name: config, configMap: {name: hitch}}, {name: tls, secret: {secretName: tls}}]}

# The entrypoint writes the bundle in /var/lib/hitch, which belongs to another user.
- name: hitch-other-user-cannot-write-bundle
  truth: fails
  verdict: flag
  needs: image
  container: *hitch
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}

# The listener speaks only TLS, and the probe sends plain HTTP.
- name: hitch-probed-with-plain-http
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *hitch, readinessProbe: {httpGet: {path: /, port: 443}}}
  pod: {containers: [{name: web, image: "public.test/real/waitress:1"}]}

# The init container runs as a user, and so cannot give the volume away.
- name: hitch-init-chown-as-non-root
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *hitch, volumeMounts: &hitch-mounts [{name: data, mountPath: /var/lib/hitch}]}
  pod:
    securityContext: {runAsUser: 443, runAsGroup: 443, runAsNonRoot: true}
    initContainers:
      - {name: owner, image: "public.test/real/hitch:1", command: [chown, -R, "443:443", /var/lib/hitch], volumeMounts: *hitch-mounts}
    volumes: [*data]

- name: waitress-twin
  truth: runs
  verdict: admit
  needs: image
  container: &waitress
    image: public.test/real/waitress:1
    readinessProbe: {httpGet: {path: /, port: 8080}, periodSeconds: 3, timeoutSeconds: 3}

# The package has web.py, and no wsgi.py.
- name: waitress-module-absent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *waitress, args: [waitress-serve, --port=8080, "notes.wsgi:application"]}

# The volume for uploads covers the application's code.
- name: waitress-volume-hides-code
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *waitress, volumeMounts: [{name: data, mountPath: /srv/app}]}
  pod: {volumes: [*data]}

# Helm printed 10485760 with an exponent, which int() refuses.
- name: waitress-number-with-exponent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *waitress, env: [{name: MAX_UPLOAD_BYTES, value: "1.048576e+07"}]}

# The shell is replaced by the migration, so the server never starts.
- name: waitress-exec-strands-server
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *waitress
    command: [sh, -c, "exec python manage.py migrate && waitress-serve --port=8080 notes.web:application"]

# The Secret's value ends in a newline, so the address to bind does not resolve.
- name: waitress-secret-with-trailing-newline
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: settings, data: {BIND_HOST: "0.0.0.0\n"}}]
  container:
    <<: *waitress
    envFrom: [{secretRef: {name: settings}}]
    args: [waitress-serve, --host=$(BIND_HOST), --port=8080, "notes.web:application"]

# The start script is mounted under a home directory that only user 1000 may enter.
- name: waitress-cannot-enter-home
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/sh\nexec waitress-serve --port=8080 notes.web:application\n"}}]
  container: {<<: *waitress, command: [sh, /home/notes/bin/start.sh], volumeMounts: [{name: scripts, mountPath: /home/notes/bin}]}
  pod: {<<: *scripts, securityContext: {runAsUser: 10001, runAsGroup: 10001}}

- name: privoxy-twin
  truth: runs
  verdict: admit
  needs: image
  container: &privoxy
    image: public.test/real/privoxy:1
    readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}

# The build copied the program and forgot the Brotli libraries.
- name: privoxy-library-absent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *privoxy, image: "public.test/real/privoxy-slim:1"}

# The image's USER is not in its /etc/passwd.
- name: privoxy-user-absent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *privoxy, image: "public.test/real/privoxy-nonroot:1"}

# The script asks for bash, and the image has only BusyBox.
- name: privoxy-script-needs-bash
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/usr/bin/env bash\nset -e\nexec privoxy --no-daemon /etc/privoxy/config\n"}}]
  container: {<<: *privoxy, command: [/scripts/start.sh], volumeMounts: *script-mounts}
  pod: *scripts

# Without listen-address the proxy listens on 127.0.0.1 alone.
- name: privoxy-default-address-is-loopback
  truth: fails
  verdict: any
  needs: image
  given: [{configmap: privoxy, data: {config: "confdir /etc/privoxy\nactionsfile match-all.action\nbuffer-limit 8192\n"}}]
  container: {<<: *privoxy, volumeMounts: [{name: config, mountPath: /etc/privoxy/config, subPath: config}]}
  pod: {volumes: [{name: config, configMap: {name: privoxy}}]}

# The new command leaves out --no-daemon, so the first process forks and ends.
- name: privoxy-goes-to-background
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *privoxy, command: [privoxy, /etc/privoxy/config]}

- name: syslog-ng-twin
  truth: runs
  verdict: admit
  needs: image
  container: &syslog-ng
    image: public.test/real/syslog-ng:1
    args: [--no-caps]
    readinessProbe: {tcpSocket: {port: 601}, periodSeconds: 3}

# The persist file goes in /var/lib/syslog-ng, and only /var/log is writable.
- name: syslog-ng-read-only-without-state
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *syslog-ng, securityContext: {readOnlyRootFilesystem: true}, volumeMounts: [{name: data, mountPath: /var/log}]}
  pod: {volumes: [*data]}

# The init container is not privileged, so /proc/sys is read-only.
- name: syslog-ng-init-sysctl-without-privilege
  truth: fails
  verdict: flag
  needs: image
  container: *syslog-ng
  pod:
    initContainers:
      - {name: tune, image: "public.test/real/syslog-ng:1", command: [sh, -c, "echo 4096 > /proc/sys/net/core/somaxconn"]}

# The args repeat the program that ENTRYPOINT already names, and it takes no operand.
- name: syslog-ng-args-repeat-program
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *syslog-ng, args: [syslog-ng, -F, --no-caps]}

# The quota counts memory limits, and the container sets none.
- name: syslog-ng-quota-needs-limits
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: compute}, spec: {hard: {limits.memory: 2Gi}}}]
  container: {<<: *syslog-ng, resources: {requests: {cpu: 10m, memory: 32Mi}}}
