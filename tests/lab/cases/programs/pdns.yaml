# A drop-in file moves DNS to a high port and opens the web server to the kubelet.
- name: pdns-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-address=0.0.0.0\nwebserver-allow-from=0.0.0.0/0\n"}
  container:
    image: 'public.test/real/pdns:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns/pdns.d}]
  pod: {volumes: [{name: config, configMap: {name: pdns}}]}

# The control socket goes in /var/run/pdns, which is read-only.
- name: pdns-read-only-without-socket-directory
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-address=0.0.0.0\nwebserver-allow-from=0.0.0.0/0\n"}
  container:
    image: 'public.test/real/pdns:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns/pdns.d}]
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {volumes: [{name: config, configMap: {name: pdns}}]}

# The image's user may not bind the default port, 53.
- name: pdns-low-port-as-a-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/pdns:1'
    ports: [{name: dns-tcp, containerPort: 53}, {name: dns, containerPort: 53, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: dns-tcp}, periodSeconds: 3}

# The port is high, but the server's file still demands NET_BIND_SERVICE, so the entrypoint cannot start it.
- name: pdns-file-capability-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-address=0.0.0.0\nwebserver-allow-from=0.0.0.0/0\n"}
  container:
    image: 'public.test/real/pdns-setcap:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns/pdns.d}]
    securityContext: {capabilities: {drop: [ALL]}}
  pod: {volumes: [{name: config, configMap: {name: pdns}}]}

# The image has no dig, so the liveness probe kills a healthy server.
- name: pdns-liveness-without-dig
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-address=0.0.0.0\nwebserver-allow-from=0.0.0.0/0\n"}
  container:
    image: 'public.test/real/pdns:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns/pdns.d}]
    livenessProbe:
      exec: {command: [sh, -c, dig @127.0.0.1 -p 5353 +short version.bind chaos txt]}
      periodSeconds: 3
      timeoutSeconds: 10
  pod: {volumes: [{name: config, configMap: {name: pdns}}]}

# The ConfigMap covers all of /etc/powerdns, and with it the directory that the file includes.
- name: pdns-mount-hides-included-directory
  truth: fails
  verdict: miss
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
  container:
    image: 'public.test/real/pdns:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns}]
  pod: {volumes: [{name: config, configMap: {name: pdns}}]}

# The web server listens on loopback unless it is given an address.
- name: pdns-web-server-on-default-loopback
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-port=8081\nwebserver-allow-from=0.0.0.0/0\n"}
  container:
    image: 'public.test/real/pdns:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns/pdns.d}]
  pod: {volumes: [{name: config, configMap: {name: pdns}}]}

# Each replica demands a node of its own, and there is one node.
- name: pdns-more-replicas-than-nodes
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  given:
    - configmap: pdns
      data: {cluster.conf: "local-port=5353\nwebserver=yes\nwebserver-address=0.0.0.0\nwebserver-allow-from=0.0.0.0/0\n"}
  spec: {replicas: 2}
  container:
    image: 'public.test/real/pdns:1'
    ports:
      - {name: dns-tcp, containerPort: 5353}
      - {name: dns, containerPort: 5353, protocol: UDP}
      - {name: api, containerPort: 8081}
    readinessProbe: {httpGet: {path: /metrics, port: api}, periodSeconds: 3, timeoutSeconds: 5}
    volumeMounts: [{name: config, mountPath: /etc/powerdns/pdns.d}]
  pod:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: app}}}
    volumes: [{name: config, configMap: {name: pdns}}]

# Flags move the PowerDNS port and control socket, and switch on its web server.
- name: pdns-socket-dir-by-flag
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/pdns:1'
    args:
      - --daemon=no
      - --guardian=no
      - --local-port=1053
      - --socket-dir=/sockets
      - --webserver
      - --webserver-address=0.0.0.0
      - --webserver-port=8082
      - --webserver-allow-from=0.0.0.0/0
    ports:
      - {name: dns, containerPort: 1053, protocol: UDP}
      - {name: dns-tcp, containerPort: 1053}
      - {name: web, containerPort: 8082}
    readinessProbe: {httpGet: {path: /metrics, port: web}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: sockets, mountPath: /sockets}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: sockets, emptyDir: {medium: Memory}}]
