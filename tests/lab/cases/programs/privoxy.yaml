- name: privoxy-twin
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/privoxy:1', readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}}

# The build copied the program and forgot the Brotli libraries.
- name: privoxy-library-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/real/privoxy-slim:1', readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}}

# The image's USER is not in its /etc/passwd.
- name: privoxy-user-absent
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  container: {image: 'public.test/real/privoxy-nonroot:1', readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}}

# The script asks for bash, and the image has only BusyBox.
- name: privoxy-script-needs-bash
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/usr/bin/env bash\nset -e\nexec privoxy --no-daemon /etc/privoxy/config\n"}}]
  container:
    image: 'public.test/real/privoxy:1'
    readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# Without listen-address the proxy listens on 127.0.0.1 alone.
- name: privoxy-default-address-is-loopback
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: privoxy, data: {config: "confdir /etc/privoxy\nactionsfile match-all.action\nbuffer-limit 8192\n"}}]
  container:
    image: 'public.test/real/privoxy:1'
    readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/privoxy/config, subPath: config}]
  pod: {volumes: [{name: config, configMap: {name: privoxy}}]}

# The new command leaves out --no-daemon, so the first process forks and ends.
- name: privoxy-goes-to-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container:
    image: 'public.test/real/privoxy:1'
    readinessProbe: {tcpSocket: {port: 8118}, periodSeconds: 3}
    command: [privoxy, /etc/privoxy/config]
