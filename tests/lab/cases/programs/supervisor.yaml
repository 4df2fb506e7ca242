# Flags move Supervisor's log, pid file and child logs away from the places in the image's file.
- name: supervisor-paths-by-flag
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: programs
      data:
        site.conf: |
          [program:site]
          command=python3 -m http.server %(ENV_SITE_PORT)s
          directory=/srv/site
          stdout_logfile=/dev/stdout
          stdout_logfile_maxbytes=0
          redirect_stderr=true
  container:
    image: 'public.test/real/supervisor:1'
    args:
      - supervisord
      - --nodaemon
      - -c
      - /etc/supervisor/supervisord.conf
      - -l
      - /tmp/supervisord.log
      - -j
      - /tmp/supervisord.pid
      - -q
      - /tmp
    env: [{name: SITE_PORT, value: '8080'}]
    readinessProbe: {tcpSocket: {port: 8080}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: programs, mountPath: /etc/supervisor/conf.d}, {name: tmp, mountPath: /tmp}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33, fsGroup: 33}
    volumes: [{name: programs, configMap: {name: programs}}, {name: tmp, emptyDir: {}}]

# There is no -n, but the mounted configuration keeps supervisord in the foreground.
- name: supervisor-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: config
      data:
        supervisord.conf: |
          [supervisord]
          nodaemon=true
          logfile=/tmp/supervisord.log
          pidfile=/tmp/supervisord.pid
          [program:site]
          command=python3 -m http.server 8000
          directory=/srv/site
  container:
    image: 'public.test/real/supervisor:1'
    readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 3}
    command: [supervisord, -c, /config/supervisord.conf]
    volumeMounts: [{name: config, mountPath: /config}]
  pod: {volumes: [{name: config, configMap: {name: config}}], securityContext: {runAsUser: 33, runAsGroup: 33}}

# The configuration stayed under /root, of mode 0700, when the Pod stopped running as root.
- name: supervisor-config-under-root
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: config
      data:
        supervisord.conf: |
          [supervisord]
          nodaemon=true
          logfile=/tmp/supervisord.log
          pidfile=/tmp/supervisord.pid
          [program:site]
          command=python3 -m http.server 8000
          directory=/srv/site
  container:
    image: 'public.test/real/supervisor:1'
    readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 3}
    command: [supervisord, -c, /root/supervisor/supervisord.conf]
    volumeMounts: [{name: config, mountPath: /root/supervisor}]
  pod: {volumes: [{name: config, configMap: {name: config}}], securityContext: {runAsUser: 33, runAsGroup: 33, fsGroup: 33}}

# sh is dash, which has no arrays, whatever the script's first line says.
- name: supervisor-array-in-dash
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/bash\nflags=(-n -c /etc/supervisor/supervisord.conf)\nexec supervisord \"${flags[@]}\"\n"}
  container:
    image: 'public.test/real/supervisor:1'
    readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 3}
    command: [sh, /scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# Neither the command nor the image's configuration asks for the foreground.
- name: supervisor-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container:
    image: 'public.test/real/supervisor:1'
    readinessProbe: {tcpSocket: {port: 8000}, periodSeconds: 3}
    command: [supervisord, -c, /etc/supervisor/supervisord.conf]
