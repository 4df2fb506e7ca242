# Only the list of clients is replaced.
- name: freeradius-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: radius, data: {clients.conf: "client switches {\n  ipaddr = 192.0.2.0/24\n  secret = example\n}\n"}}]
  container:
    image: 'public.test/real/freeradius:1'
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/clients.conf, subPath: clients.conf}]
  pod: {volumes: [{name: config, secret: {secretName: radius}}]}

# Without subPath the Secret covers all of /etc/freeradius, and with it 3.0/radiusd.conf.
- name: freeradius-mount-hides-main-config
  truth: fails
  verdict: miss
  needs: image
  given: [{secret: radius, data: {clients.conf: "client switches {\n  ipaddr = 192.0.2.0/24\n  secret = example\n}\n"}}]
  container:
    image: 'public.test/real/freeradius:1'
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius}]
  pod: {volumes: [{name: config, secret: {secretName: radius}}]}

# The server listens on UDP alone.
- name: freeradius-tcp-probe-of-udp-port
  truth: fails
  verdict: miss
  needs: image
  given: [{secret: radius, data: {clients.conf: "client switches {\n  ipaddr = 192.0.2.0/24\n  secret = example\n}\n"}}]
  container:
    image: 'public.test/real/freeradius:1'
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/clients.conf, subPath: clients.conf}]
    readinessProbe: {tcpSocket: {port: 1812}, periodSeconds: 3}
  pod: {volumes: [{name: config, secret: {secretName: radius}}]}

# The image's configuration makes the server step down from root to freerad.
- name: freeradius-cannot-change-user
  truth: fails
  verdict: miss
  needs: image
  given: [{secret: radius, data: {clients.conf: "client switches {\n  ipaddr = 192.0.2.0/24\n  secret = example\n}\n"}}]
  container:
    image: 'public.test/real/freeradius:1'
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/clients.conf, subPath: clients.conf}]
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {volumes: [{name: config, secret: {secretName: radius}}]}

# The script that fills in the shared secret calls envsubst, which the image lacks.
- name: freeradius-init-calls-absent-tool
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - {secret: radius, data: {shared: example}}
    - {configmap: templates, data: {clients.conf: "client switches {\n  ipaddr = 192.0.2.0/24\n  secret = $SHARED_SECRET\n}\n"}}
  container:
    image: 'public.test/real/freeradius:1'
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/clients.conf, subPath: clients.conf}]
  pod:
    initContainers:
      - name: render
        image: 'public.test/real/freeradius:1'
        command: [sh, -c, envsubst </templates/clients.conf >/rendered/clients.conf]
        env: [{name: SHARED_SECRET, valueFrom: {secretKeyRef: {name: radius, key: shared}}}]
        volumeMounts: [{name: templates, mountPath: /templates}, {name: config, mountPath: /rendered}]
    volumes: [{name: templates, configMap: {name: templates}}, {name: config, emptyDir: {}}]

# The added module reads its users from a file that nothing provides.
- name: freeradius-module-names-absent-file
  truth: fails
  verdict: miss
  needs: image
  given: [{secret: radius, data: {files: "files {\n  filename = /etc/freeradius/3.0/mods-config/files/authorize\n}\n"}}]
  container:
    image: 'public.test/real/freeradius:1'
    ports: [{name: auth, containerPort: 1812, protocol: UDP}]
    volumeMounts: [{name: config, mountPath: /etc/freeradius/3.0/mods-enabled/files, subPath: files}]
  pod: {volumes: [{name: config, secret: {secretName: radius}}]}
