- name: coturn-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/sh\nset -eu\nexec turnserver -n --log-file=stdout --no-cli --realm=turn.test\n"}
  container:
    image: 'public.test/real/coturn:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 3478}, periodSeconds: 3}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The script builds its options in an array, and /bin/sh is dash.
- name: coturn-array-under-dash
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          options=(-n --log-file=stdout --no-cli)
          options+=(--realm=turn.test)
          exec turnserver "${options[@]}"
  container:
    image: 'public.test/real/coturn:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 3478}, periodSeconds: 3}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The script was saved on Windows, so its #! line ends in CR.
- name: coturn-script-with-crlf
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\r\nexec turnserver -n --log-file=stdout --realm=turn.test\r\n"}}]
  container:
    image: 'public.test/real/coturn:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 3478}, periodSeconds: 3}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The script takes the Pod's address from ip, which the image lacks.
- name: coturn-script-calls-absent-ip
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -euo pipefail
          address=$(ip -4 -o addr show eth0 | grep -oE '[0-9.]{7,}' | head -1)
          exec turnserver -n --log-file=stdout --relay-ip="$address"
  container:
    image: 'public.test/real/coturn:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 3478}, periodSeconds: 3}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The server listens on loopback alone, and the kubelet probes the Pod's address.
- name: coturn-listens-on-loopback
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/coturn:1'
    args: [-n, --log-file=stdout, --listening-ip=127.0.0.1, --realm=turn.test]
    readinessProbe: {tcpSocket: {port: 3478}, periodSeconds: 3}

# The kubelet does not allow net.core.rmem_max, and rejects the Pod.
- name: coturn-unsafe-sysctl
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  kind: Pod
  container: {image: 'public.test/real/coturn:1', readinessProbe: {tcpSocket: {port: 3478}, periodSeconds: 3}}
  pod: {securityContext: {sysctls: [{name: net.core.rmem_max, value: '4194304'}]}}
