# It starts as root and steps down by itself.
- name: unbound-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data:
        unbound.conf: |
          server:
            interface: 0.0.0.0
            username: unbound
            chroot: ""
            pidfile: ""
            use-syslog: no
            local-zone: "." static
  container:
    image: 'public.test/real/unbound:1'
    readinessProbe: {tcpSocket: {port: 53}}
    volumeMounts: [{name: config, mountPath: /etc/unbound}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The start script creates /var/lib/unbound/zones on a read-only root; the volume is at /tmp.
- name: unbound-read-only-zones
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/unbound:1'
    readinessProbe: {tcpSocket: {port: 53}}
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

# The start script runs chown under set -e, and CAP_CHOWN is dropped.
- name: unbound-chown-without-capability
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/unbound:1'
    readinessProbe: {tcpSocket: {port: 53}}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, SETUID, SETGID]}}
    volumeMounts: [{name: unbound, mountPath: /var/lib/unbound}]
  pod: {volumes: [{name: unbound, emptyDir: {}}]}

# The configuration includes a-records.conf, which the ConfigMap lacks.
- name: unbound-include-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: config
      data:
        unbound.conf: |
          server:
            interface: 0.0.0.0
            username: unbound
            chroot: ""
            pidfile: ""
            use-syslog: no
            local-zone: "." static
            include: /etc/unbound/a-records.conf
  container:
    image: 'public.test/real/unbound:1'
    readinessProbe: {tcpSocket: {port: 53}}
    volumeMounts: [{name: config, mountPath: /etc/unbound}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# Unbound skips the image's chown script, and names control keys that it never reads because control is off.
- name: unbound-control-switched-off
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: unbound
      data:
        unbound.conf: |
          server:
            interface: 0.0.0.0@5335
            username: ""
            chroot: ""
            directory: /etc/unbound
            pidfile: ""
            use-syslog: no
            do-daemonize: no
            local-zone: "." static
          include: "/etc/unbound/*.zone.conf"
          remote-control:
            control-enable: no
            control-interface: 127.0.0.1
            server-key-file: /etc/unbound/unbound_server.key
            server-cert-file: /etc/unbound/unbound_server.pem
  container:
    image: 'public.test/real/unbound:1'
    command: [unbound, -c, /etc/unbound/unbound.conf]
    ports: [{name: dns, containerPort: 5335, protocol: UDP}, {name: dns-tcp, containerPort: 5335}]
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/unbound}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: unbound}}]
