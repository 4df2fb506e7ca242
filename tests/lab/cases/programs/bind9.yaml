# BIND as its own user on a high port, with no pid file and a statistics channel for the probe.
- name: bind9-statistics-channel
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: bind
      data:
        named.conf: |
          options {
            directory "/work";
            pid-file none;
            session-keyfile none;
            listen-on port 5353 { any; };
            listen-on-v6 { none; };
            recursion no; notify no; dnssec-validation no;
          };
          /* Remote control is off.
          include "/etc/bind/rndc.key";
          */
          controls { };
          statistics-channels { inet * port 8053 allow { any; }; };
  container:
    image: 'public.test/real/bind9:1'
    command: [named, -f, -n, '1', -c, /config/named.conf]
    ports:
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: dns-tcp, containerPort: 5353}
      - {name: stats, containerPort: 8053}
    readinessProbe: {tcpSocket: {port: stats}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}, {name: work, mountPath: /work}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 53, runAsGroup: 53, fsGroup: 53}
    volumes: [{name: config, configMap: {name: bind}}, {name: work, emptyDir: {}}]

# The configuration includes a second key of the same ConfigMap, and named keeps what it needs to change user.
- name: bind9-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data:
        named.conf: |
          options { directory "/var/cache/bind"; recursion no; notify no; dnssec-validation no; };
          controls { };
          // include "/etc/bind/rndc.key";
          include "/etc/bind/named.conf.local";
        named.conf.local: "zone \"shop.test\" { type primary; file \"/etc/bind/db.shop\"; };\n"
        db.shop: |
          $TTL 300
          @  IN SOA ns admin 1 3600 600 86400 300
          @  IN NS  ns
          ns IN A   192.0.2.53
  container:
    image: 'public.test/real/bind9:1'
    readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE, SETUID, SETGID, CHOWN, DAC_OVERRIDE]}}
    volumeMounts: [{name: config, mountPath: /etc/bind}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The entrypoint is `named -u bind`, and root has kept only the right to its port.
- name: bind9-cannot-change-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/bind9:1'
    readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}

# The configuration came from a host, and includes a key that stayed there.
- name: bind9-include-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: config
      data:
        named.conf: |
          options { directory "/var/cache/bind"; recursion no; notify no; dnssec-validation no; };
          include "/etc/bind/rndc.key";
          include "/etc/bind/named.conf.local";
        named.conf.local: "zone \"shop.test\" { type primary; file \"/etc/bind/db.shop\"; };\n"
        db.shop: |
          $TTL 300
          @  IN SOA ns admin 1 3600 600 86400 300
          @  IN NS  ns
          ns IN A   192.0.2.53
  container:
    image: 'public.test/real/bind9:1'
    readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/bind}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The configuration listens on loopback alone, and the probe comes to the Pod's address.
- name: bind9-loopback-only
  truth: fails
  verdict: miss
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
    image: 'public.test/real/bind9:1'
    readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/bind}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The arguments replace the image's, and with them its -g.
- name: bind9-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container:
    image: 'public.test/real/bind9:1'
    readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    args: ['-4', -c, /etc/bind/named.conf]
