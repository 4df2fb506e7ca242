# The access log is on a volume, so any user may run it on a read-only root.
- name: v2ray-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{"port": 1080, "protocol": "socks", "settings": {"auth": "noauth"}}],
            "outbounds": [{"protocol": "blackhole"}]
          }
  container:
    image: 'public.test/real/v2ray:1'
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}

# This build gives the program NET_BIND_SERVICE as a file capability, and the container drops them all.
- name: v2ray-file-capability-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{"port": 1080, "protocol": "socks", "settings": {"auth": "noauth"}}],
            "outbounds": [{"protocol": "blackhole"}]
          }
  container:
    image: 'public.test/real/v2ray-setcap:1'
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}

# The build put the arm64 program into the amd64 image.
- name: v2ray-program-for-another-cpu
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: v2ray
      data:
        config.json: |
          {
            "log": {"loglevel": "warning", "access": "/var/log/v2ray/access.log"},
            "inbounds": [{"port": 1080, "protocol": "socks", "settings": {"auth": "noauth"}}],
            "outbounds": [{"protocol": "blackhole"}]
          }
  container:
    image: 'public.test/real/v2ray-cross-built:1'
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}

# No comma follows the inbounds.
- name: v2ray-config-is-not-json
  truth: fails
  verdict: flag
  rule: bad-config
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
  container:
    image: 'public.test/real/v2ray:1'
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}

# TLS was turned on in the configuration, and no Secret was mounted for it.
- name: v2ray-certificate-not-mounted
  truth: fails
  verdict: flag
  rule: unmounted-path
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
  container:
    image: 'public.test/real/v2ray:1'
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}

# The configuration came from a desktop, where the proxy listens on loopback alone.
- name: v2ray-inbound-on-loopback
  truth: fails
  verdict: miss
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
  container:
    image: 'public.test/real/v2ray:1'
    ports: [{name: socks, containerPort: 1080}]
    readinessProbe: {tcpSocket: {port: socks}, periodSeconds: 3}
    securityContext: {runAsUser: 1000, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/v2ray}, {name: logs, mountPath: /var/log/v2ray}]
  pod: {volumes: [{name: config, configMap: {name: v2ray}}, {name: logs, emptyDir: {}}]}
