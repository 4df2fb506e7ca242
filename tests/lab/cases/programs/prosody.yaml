# Started as its own user, with one more file in conf.d.
- name: prosody-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: prosody
      data:
        chat.cfg.lua: |
          http_ports = { 5280 }
          VirtualHost "chat.example.test"
            modules_enabled = { "bosh", "websocket" }
  container:
    image: 'public.test/real/prosody:1'
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: c2s}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/prosody/conf.d}, {name: data, mountPath: /var/lib/prosody}]
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: prosody}}, {name: data, emptyDir: {}}]

# The init container inherits the pod's user, who may not take a volume from root.
- name: prosody-init-chown-as-plain-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: prosody
      data:
        chat.cfg.lua: |
          http_ports = { 5280 }
          VirtualHost "chat.example.test"
            modules_enabled = { "bosh", "websocket" }
  container:
    image: 'public.test/real/prosody:1'
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: c2s}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/prosody/conf.d}, {name: data, mountPath: /var/lib/prosody}]
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: prosody}}, {name: data, emptyDir: {}}]
    initContainers:
      - name: volume-permissions
        image: 'public.test/real/prosody:1'
        command: [sh, -c, 'chown -R prosody:prosody /var/lib/prosody']
        volumeMounts: [{name: data, mountPath: /var/lib/prosody}]

# An extra module is mounted over /usr/lib/prosody, which holds the server's own code.
- name: prosody-mount-hides-its-code
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: prosody
      data:
        chat.cfg.lua: |
          http_ports = { 5280 }
          VirtualHost "chat.example.test"
            modules_enabled = { "bosh", "websocket" }
    - {configmap: modules, data: {mod_greeting.lua: "module:log(\"info\", \"hello\")\n"}}
  container:
    image: 'public.test/real/prosody:1'
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: c2s}, periodSeconds: 3}
    volumeMounts:
      - {name: config, mountPath: /etc/prosody/conf.d}
      - {name: data, mountPath: /var/lib/prosody}
      - {name: modules, mountPath: /usr/lib/prosody}
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: prosody}}, {name: data, emptyDir: {}}, {name: modules, configMap: {name: modules}}]

# Unless http_interfaces says otherwise, Prosody serves plain HTTP on loopback alone.
- name: prosody-http-port-on-loopback
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: prosody
      data:
        chat.cfg.lua: |
          http_ports = { 5280 }
          VirtualHost "chat.example.test"
            modules_enabled = { "bosh", "websocket" }
  container:
    image: 'public.test/real/prosody:1'
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/prosody/conf.d}, {name: data, mountPath: /var/lib/prosody}]
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: prosody}}, {name: data, emptyDir: {}}]

# The configuration is rendered with envsubst, which the image lacks.
- name: prosody-script-calls-absent-tool
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{configmap: prosody, data: {prosody.tmpl: "log = { info = \"*console\" }\nVirtualHost \"${DOMAIN}\"\n"}}]
  container:
    image: 'public.test/real/prosody:1'
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: c2s}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /templates}, {name: data, mountPath: /var/lib/prosody}]
    env: [{name: DOMAIN, value: chat.example.test}]
    command:
      - bash
      - -ec
      - |
        envsubst </templates/prosody.tmpl >/tmp/prosody.cfg.lua
        exec prosody -F --config /tmp/prosody.cfg.lua
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes: [{name: config, configMap: {name: prosody}}, {name: data, emptyDir: {}}]

# The script execs the command that registers the administrator, so the server never starts.
- name: prosody-exec-strands-the-server
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: prosody
      data:
        chat.cfg.lua: |
          http_ports = { 5280 }
          VirtualHost "chat.example.test"
            modules_enabled = { "bosh", "websocket" }
    - {secret: admin, data: {password: example}}
    - configmap: scripts
      data: {start.sh: "#!/bin/bash\nset -e\nexec prosodyctl register admin chat.example.test \"$ADMIN_PASSWORD\"\nprosody -F\n"}
  container:
    image: 'public.test/real/prosody:1'
    ports: [{name: c2s, containerPort: 5222}, {name: http, containerPort: 5280}]
    readinessProbe: {tcpSocket: {port: c2s}, periodSeconds: 3}
    volumeMounts:
      - {name: config, mountPath: /etc/prosody/conf.d}
      - {name: data, mountPath: /var/lib/prosody}
      - {name: scripts, mountPath: /scripts}
    command: [/scripts/start.sh]
    env: [{name: ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: admin, key: password}}}]
  pod:
    securityContext: {runAsUser: 101, runAsGroup: 101, fsGroup: 101}
    volumes:
      - {name: config, configMap: {name: prosody}}
      - {name: data, emptyDir: {}}
      - {name: scripts, configMap: {name: scripts, defaultMode: 493}}
