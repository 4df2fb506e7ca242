# A ConfigMap replaces the configuration.
- name: tinyproxy-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {tinyproxy.conf: "Port 8888\nTimeout 600\n"}}]
  container:
    image: 'public.test/real/tinyproxy:1'
    readinessProbe: {tcpSocket: {port: 8888}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/tinyproxy}]
  pod:
    volumes: [{name: config, configMap: {name: config}}]
    securityContext: {runAsNonRoot: true, runAsUser: 100, runAsGroup: 100}

# The image's configuration changes user and group, and all capabilities are dropped.
- name: tinyproxy-setgid-without-capability
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/tinyproxy:1'
    readinessProbe: {tcpSocket: {port: 8888}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# Only tinyproxy.conf is mounted by subPath, so the filter file that it names is absent.
- name: tinyproxy-filter-file-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: config
      data:
        tinyproxy.conf: |
          Port 8888
          Timeout 600
          Filter "/etc/tinyproxy/filter"
          FilterDefaultDeny Yes
        filter: "public.test\n"
  container:
    image: 'public.test/real/tinyproxy:1'
    readinessProbe: {tcpSocket: {port: 8888}}
    volumeMounts: [{name: config, mountPath: /etc/tinyproxy/tinyproxy.conf, subPath: tinyproxy.conf}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The command leaves out -d, so tinyproxy goes to the background and the container ends.
- name: tinyproxy-daemonizes
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  given: [{configmap: config, data: {tinyproxy.conf: "Port 8888\nTimeout 600\n"}}]
  container:
    image: 'public.test/real/tinyproxy:1'
    command: [tinyproxy, -c, /config/tinyproxy.conf]
    readinessProbe: {tcpSocket: {port: 8888}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# An init container fills in Tinyproxy's template, and the server reads the result from a shared volume.
- name: tinyproxy-rendered-template
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: tinyproxy
      data:
        tinyproxy.conf: |
          Port __PORT__
          Timeout 120
          Allow 10.0.0.0/8
          Allow 127.0.0.1
          #LogFile "/var/log/tinyproxy/tinyproxy.log"
    - {apiVersion: v1, kind: Service, metadata: {name: tinyproxy}, spec: {selector: {app: app}, ports: [{port: 3128}]}}
  container:
    image: 'public.test/real/tinyproxy:1'
    command: [tinyproxy, -dc, /rendered/tinyproxy.conf]
    readinessProbe: {tcpSocket: {port: 3128}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: rendered, mountPath: /rendered, readOnly: true}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
    initContainers:
      - name: render
        image: 'public.test/real/tinyproxy:1'
        command: [sh, -ec, sed "s/__PORT__/$PROXY_PORT/" /template/tinyproxy.conf > /rendered/tinyproxy.conf]
        env: [{name: PROXY_PORT, value: '3128'}]
        volumeMounts: [{name: template, mountPath: /template}, {name: rendered, mountPath: /rendered}]
    volumes: [{name: template, configMap: {name: tinyproxy}}, {name: rendered, emptyDir: {}}]
