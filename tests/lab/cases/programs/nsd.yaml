# Started as its own user, on a high port.
- name: nsd-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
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
          zone:
            name: example.test
            zonefile: example.test.zone
  container:
    image: 'public.test/real/nsd:1'
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nsd}, {name: zones, mountPath: /zones}]
  pod: {volumes: [{name: config, configMap: {name: nsd}}, {name: zones, configMap: {name: zones}}]}

# On the host's network, a user without capabilities may not bind port 53.
- name: nsd-low-port-as-plain-user
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  given:
    - configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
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
  container:
    image: 'public.test/real/nsd:1'
    ports: [{name: dns-tcp, containerPort: 53}, {name: dns, containerPort: 53, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nsd}, {name: zones, mountPath: /zones}]
  pod: {volumes: [{name: config, configMap: {name: nsd}}, {name: zones, configMap: {name: zones}}], hostNetwork: true}

# The configuration includes the transfer keys, whose Secret is not mounted.
- name: nsd-included-keys-not-mounted
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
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
  container:
    image: 'public.test/real/nsd:1'
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nsd}, {name: zones, mountPath: /zones}]
  pod: {volumes: [{name: config, configMap: {name: nsd}}, {name: zones, configMap: {name: zones}}]}

# The configuration moved the server to 5353, and the probe stayed on 53.
- name: nsd-probed-on-default-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given:
    - configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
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
          zone:
            name: example.test
            zonefile: example.test.zone
  container:
    image: 'public.test/real/nsd:1'
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: 53}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nsd}, {name: zones, mountPath: /zones}]
  pod: {volumes: [{name: config, configMap: {name: nsd}}, {name: zones, configMap: {name: zones}}]}

# The slim image has the C library and OpenSSL, and not libevent.
- name: nsd-library-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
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
          zone:
            name: example.test
            zonefile: example.test.zone
  container:
    image: 'public.test/real/nsd-slim:1'
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nsd}, {name: zones, mountPath: /zones}]
  pod: {volumes: [{name: config, configMap: {name: nsd}}, {name: zones, configMap: {name: zones}}]}

# The start script asks for bash, and the image has only BusyBox.
- name: nsd-script-needs-bash
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: zones
      data:
        example.test.zone: |
          $ORIGIN example.test.
          @ 3600 IN SOA ns hostmaster 1 7200 900 1209600 3600
          @ 3600 IN NS ns
          ns 3600 IN A 192.0.2.1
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
          zone:
            name: example.test
            zonefile: example.test.zone
    - configmap: scripts
      data: {start.sh: "#!/usr/bin/env bash\nset -e\nnsd-checkconf /etc/nsd/nsd.conf\nexec nsd -d -c /etc/nsd/nsd.conf\n"}
  container:
    image: 'public.test/real/nsd:1'
    ports: [{name: dns-tcp, containerPort: 5353}, {name: dns, containerPort: 5353, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}
    securityContext: {runAsUser: 991, runAsGroup: 991, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/nsd}, {name: zones, mountPath: /zones}, {name: scripts, mountPath: /scripts}]
    command: [/scripts/start.sh]
  pod:
    volumes:
      - {name: config, configMap: {name: nsd}}
      - {name: zones, configMap: {name: zones}}
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}
