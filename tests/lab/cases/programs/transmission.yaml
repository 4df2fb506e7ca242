# The entrypoint writes the settings as root, gives the volumes to PUID, and steps down.
- name: transmission-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: rpc, data: {password: example}}]
  container:
    image: 'public.test/real/transmission:1'
    env:
      - {name: PUID, value: '1000'}
      - {name: PGID, value: '1000'}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: 'true'}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}, {name: downloads, mountPath: /downloads}]
  pod: {volumes: [{name: config, emptyDir: {}}, {name: downloads, emptyDir: {}}]}

# Root without capabilities cannot give the volumes away.
- name: transmission-entrypoint-without-capabilities
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{secret: rpc, data: {password: example}}]
  container:
    image: 'public.test/real/transmission:1'
    env:
      - {name: PUID, value: '1000'}
      - {name: PGID, value: '1000'}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: 'true'}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}, {name: downloads, mountPath: /downloads}]
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {volumes: [{name: config, emptyDir: {}}, {name: downloads, emptyDir: {}}]}

# The arguments replace CMD, which passed --foreground.
- name: transmission-args-without-foreground
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  given: [{secret: rpc, data: {password: example}}]
  container:
    image: 'public.test/real/transmission:1'
    env:
      - {name: PUID, value: '1000'}
      - {name: PGID, value: '1000'}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: 'true'}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}, {name: downloads, mountPath: /downloads}]
    args: [transmission-daemon, --config-dir, /config, --log-info]
  pod: {volumes: [{name: config, emptyDir: {}}, {name: downloads, emptyDir: {}}]}

# The Service sets TRANSMISSION_RPC_PORT to a tcp:// URL, which the entrypoint writes into the settings.
- name: transmission-service-link-replaces-port
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given:
    - {secret: rpc, data: {password: example}}
    - {apiVersion: v1, kind: Service, metadata: {name: transmission-rpc}, spec: {selector: {app: app}, ports: [{port: 9091}]}}
  container:
    image: 'public.test/real/transmission:1'
    env:
      - {name: PUID, value: '1000'}
      - {name: PGID, value: '1000'}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: 'true'}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}, {name: downloads, mountPath: /downloads}]
  pod: {volumes: [{name: config, emptyDir: {}}, {name: downloads, emptyDir: {}}]}

# The password ends in the line break that echo adds, which breaks the JSON of the settings.
- name: transmission-password-with-line-break
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{secret: rpc, data: {password: "example\n"}}]
  container:
    image: 'public.test/real/transmission:1'
    env:
      - {name: PUID, value: '1000'}
      - {name: PGID, value: '1000'}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: 'true'}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}, {name: downloads, mountPath: /downloads}]
  pod: {volumes: [{name: config, emptyDir: {}}, {name: downloads, emptyDir: {}}]}

# The init container's script was saved with Windows line endings.
- name: transmission-init-script-with-crlf
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - {secret: rpc, data: {password: example}}
    - {configmap: scripts, data: {folders.sh: "#!/bin/bash\r\nmkdir -p /downloads/complete /downloads/incomplete\r\n"}}
  container:
    image: 'public.test/real/transmission:1'
    env:
      - {name: PUID, value: '1000'}
      - {name: PGID, value: '1000'}
      - {name: TRANSMISSION_RPC_AUTHENTICATION, value: 'true'}
      - {name: TRANSMISSION_RPC_USERNAME, value: admin}
      - {name: TRANSMISSION_RPC_PASSWORD, valueFrom: {secretKeyRef: {name: rpc, key: password}}}
    ports: [{name: rpc, containerPort: 9091}]
    readinessProbe: {tcpSocket: {port: rpc}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /config}, {name: downloads, mountPath: /downloads}]
  pod:
    initContainers:
      - name: folders
        image: 'public.test/real/transmission:1'
        command: [/scripts/folders.sh]
        volumeMounts: [{name: downloads, mountPath: /downloads}, {name: scripts, mountPath: /scripts}]
    volumes:
      - {name: config, emptyDir: {}}
      - {name: downloads, emptyDir: {}}
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}
