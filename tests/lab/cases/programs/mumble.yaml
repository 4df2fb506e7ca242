# The entrypoint writes the configuration into /data, which belongs to the image's user.
- name: mumble-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/mumble:1'
    env: [{name: MUMBLE_CONFIG_users, value: '50'}, {name: MUMBLE_CONFIG_welcometext, value: Welcome}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The chart runs everything as user 1000, who may not write in /data.
- name: mumble-other-user-cannot-write-data
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/mumble:1'
    env: [{name: MUMBLE_CONFIG_users, value: '50'}, {name: MUMBLE_CONFIG_welcometext, value: Welcome}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}

# The init container is root but not privileged, so /proc/sys is read-only.
- name: mumble-sysctl-without-privilege
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/mumble:1'
    env: [{name: MUMBLE_CONFIG_users, value: '50'}, {name: MUMBLE_CONFIG_welcometext, value: Welcome}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    initContainers:
      - name: tune
        image: 'public.test/real/mumble:1'
        command: [sh, -c, echo 1024 > /proc/sys/net/core/somaxconn]
        securityContext: {runAsUser: 0}

# The wrapper has no #! line, and the runtime starts it directly.
- name: mumble-script-without-interpreter-line
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "export MUMBLE_CONFIG_registerName=\"$(hostname)\"\nexec /entrypoint.sh /usr/bin/mumble-server -fg\n"}
  container:
    image: 'public.test/real/mumble:1'
    env: [{name: MUMBLE_CONFIG_users, value: '50'}, {name: MUMBLE_CONFIG_welcometext, value: Welcome}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The wrapper keeps its flags in an array, and /bin/sh is dash.
- name: mumble-array-under-dash
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          flags=(-fg)
          if [ "$VERBOSE" = true ]; then
            flags+=(-v)
          fi
          exec /entrypoint.sh /usr/bin/mumble-server "${flags[@]}"
  container:
    image: 'public.test/real/mumble:1'
    env: [{name: MUMBLE_CONFIG_users, value: '50'}, {name: MUMBLE_CONFIG_welcometext, value: Welcome}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The init container makes tls.crt and tls.key, and the configuration keeps certbot's names.
- name: mumble-certificate-under-other-names
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: mumble
      data:
        mumble.ini: |
          database=/data/mumble-server.sqlite
          bonjour=false
          sslCert=/tls/fullchain.pem
          sslKey=/tls/privkey.pem
  container:
    image: 'public.test/real/mumble:1'
    env: [{name: MUMBLE_CUSTOM_CONFIG_FILE, value: /etc/mumble/mumble.ini}]
    ports: [{name: control, containerPort: 64738}, {name: voice, containerPort: 64738, protocol: UDP}]
    readinessProbe: {tcpSocket: {port: control}, periodSeconds: 3}
    securityContext: {runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/mumble}, {name: tls, mountPath: /tls}]
  pod:
    securityContext: {runAsUser: 10000}
    initContainers:
      - name: certificate
        image: 'public.test/real/hypercorn:1'
        command: [openssl, req, -x509, -newkey, 'rsa:2048', -nodes, -subj, /CN=app, -keyout, /tls/tls.key, -out, /tls/tls.crt]
        volumeMounts: [{name: tls, mountPath: /tls}]
    volumes: [{name: config, configMap: {name: mumble}}, {name: tls, emptyDir: {}}]
