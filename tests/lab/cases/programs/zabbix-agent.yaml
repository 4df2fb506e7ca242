# An included file turns on a pre-shared key, which a Secret provides.
- name: zabbix-agent-twin
  truth: runs
  verdict: allow
  needs: image
  kind: DaemonSet
  given:
    - {secret: psk, data: {agent.psk: 00112233445566778899aabbccddeeff}}
    - configmap: agent
      data: {tls.conf: "TLSConnect=psk\nTLSAccept=psk\nTLSPSKIdentity=nodes\nTLSPSKFile=/var/lib/zabbix/enc/agent.psk\n"}
  container:
    image: 'public.test/real/zabbix-agent:1'
    ports: [{name: agent, containerPort: 10050}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/zabbix/zabbix_agentd.d}, {name: psk, mountPath: /var/lib/zabbix/enc}]
  pod: {volumes: [{name: config, configMap: {name: agent}}, {name: psk, secret: {secretName: psk}}]}

# The Secret is mounted at /etc/zabbix/psk, and the included file looks in /var/lib/zabbix/enc.
- name: zabbix-agent-key-mounted-elsewhere
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  kind: DaemonSet
  given:
    - {secret: psk, data: {agent.psk: 00112233445566778899aabbccddeeff}}
    - configmap: agent
      data: {tls.conf: "TLSConnect=psk\nTLSAccept=psk\nTLSPSKIdentity=nodes\nTLSPSKFile=/var/lib/zabbix/enc/agent.psk\n"}
  container:
    image: 'public.test/real/zabbix-agent:1'
    ports: [{name: agent, containerPort: 10050}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/zabbix/zabbix_agentd.d}, {name: psk, mountPath: /etc/zabbix/psk}]
  pod: {volumes: [{name: config, configMap: {name: agent}}, {name: psk, secret: {secretName: psk}}]}

# The image's configuration puts the pid file in /tmp.
- name: zabbix-agent-read-only-without-tmp
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  kind: DaemonSet
  given:
    - {secret: psk, data: {agent.psk: 00112233445566778899aabbccddeeff}}
    - configmap: agent
      data: {tls.conf: "TLSConnect=psk\nTLSAccept=psk\nTLSPSKIdentity=nodes\nTLSPSKFile=/var/lib/zabbix/enc/agent.psk\n"}
  container:
    image: 'public.test/real/zabbix-agent:1'
    ports: [{name: agent, containerPort: 10050}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/zabbix/zabbix_agentd.d}, {name: psk, mountPath: /var/lib/zabbix/enc}]
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {volumes: [{name: config, configMap: {name: agent}}, {name: psk, secret: {secretName: psk}}]}

# The start script keeps a ConfigMap's default mode, 0644.
- name: zabbix-agent-script-not-executable
  truth: fails
  verdict: flag
  rule: not-executable
  needs: image
  kind: DaemonSet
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
    image: 'public.test/real/zabbix-agent:1'
    ports: [{name: agent, containerPort: 10050}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
    command: [/scripts/start.sh]
    env: [{name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}

# 10051 is the server's port. The agent listens on 10050, as EXPOSE says.
- name: zabbix-agent-probed-on-server-port
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  kind: DaemonSet
  given:
    - {secret: psk, data: {agent.psk: 00112233445566778899aabbccddeeff}}
    - configmap: agent
      data: {tls.conf: "TLSConnect=psk\nTLSAccept=psk\nTLSPSKIdentity=nodes\nTLSPSKFile=/var/lib/zabbix/enc/agent.psk\n"}
  container:
    image: 'public.test/real/zabbix-agent:1'
    ports: [{name: agent, containerPort: 10051}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/zabbix/zabbix_agentd.d}, {name: psk, mountPath: /var/lib/zabbix/enc}]
  pod: {volumes: [{name: config, configMap: {name: agent}}, {name: psk, secret: {secretName: psk}}]}

# The baseline level forbids the node's processes and paths, so no pod is made.
- name: zabbix-agent-host-access-in-baseline-namespace
  truth: fails
  verdict: flag
  rule: pod-security
  needs: image
  kind: DaemonSet
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  given:
    - {secret: psk, data: {agent.psk: 00112233445566778899aabbccddeeff}}
    - configmap: agent
      data: {tls.conf: "TLSConnect=psk\nTLSAccept=psk\nTLSPSKIdentity=nodes\nTLSPSKFile=/var/lib/zabbix/enc/agent.psk\n"}
  container:
    image: 'public.test/real/zabbix-agent:1'
    ports: [{name: agent, containerPort: 10050}]
    readinessProbe: {tcpSocket: {port: agent}, periodSeconds: 3}
    volumeMounts:
      - {name: config, mountPath: /etc/zabbix/zabbix_agentd.d}
      - {name: psk, mountPath: /var/lib/zabbix/enc}
      - {name: proc, mountPath: /host/proc, readOnly: true}
  pod:
    hostPID: true
    volumes:
      - {name: config, configMap: {name: agent}}
      - {name: psk, secret: {secretName: psk}}
      - {name: proc, hostPath: {path: /proc}}
