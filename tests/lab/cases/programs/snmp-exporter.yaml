# The modules come from a ConfigMap.
- name: snmp-exporter-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: snmp
      data:
        snmp.yml: |
          switches:
            walk: [1.3.6.1.2.1.2.1]
            metrics:
              - {name: ifNumber, oid: 1.3.6.1.2.1.2.1, type: gauge}
  container:
    image: 'public.test/real/snmp-exporter:1'
    ports: [{name: http, containerPort: 9116}]
    readinessProbe: {httpGet: {path: /metrics, port: http}, periodSeconds: 3, timeoutSeconds: 5}
    args: [--config.file=/config/snmp.yml]
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {securityContext: {runAsUser: 10001, runAsNonRoot: true}, volumes: [{name: config, configMap: {name: snmp}}]}

# The program is dynamically linked, and the image has no loader.
- name: snmp-exporter-loader-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container:
    image: 'public.test/real/snmp-exporter-scratch:1'
    ports: [{name: http, containerPort: 9116}]
    readinessProbe: {httpGet: {path: /metrics, port: http}, periodSeconds: 3, timeoutSeconds: 5}

# The image has BusyBox and no bash.
- name: snmp-exporter-script-wants-bash
  truth: fails
  verdict: flag
  rule: bad-executable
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
  container:
    image: 'public.test/real/snmp-exporter:1'
    ports: [{name: http, containerPort: 9116}]
    readinessProbe: {httpGet: {path: /metrics, port: http}, periodSeconds: 3, timeoutSeconds: 5}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The unquoted help text holds a colon and a space, so the file is not YAML.
- name: snmp-exporter-config-is-not-yaml
  truth: fails
  verdict: flag
  rule: bad-config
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
  container:
    image: 'public.test/real/snmp-exporter:1'
    ports: [{name: http, containerPort: 9116}]
    readinessProbe: {httpGet: {path: /metrics, port: http}, periodSeconds: 3, timeoutSeconds: 5}
    args: [--config.file=/config/snmp.yml]
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {securityContext: {runAsUser: 10001, runAsNonRoot: true}, volumes: [{name: config, configMap: {name: snmp}}]}

# The port is the one that the chart's skeleton came with, and the exporter listens on 9116.
- name: snmp-exporter-probed-on-80
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/snmp-exporter:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /metrics, port: http}, periodSeconds: 3, timeoutSeconds: 5}
