# The variable is the command false, so the absent program is never reached.
- name: switched-off-by-a-variable
  truth: runs
  verdict: allow
  container:
    image: 'public.test/tools:1'
    env: [{name: MIGRATE, value: 'false'}]
    command: [sh, -c, set -e; $MIGRATE && /app/migrate; exec /app/server]

# set -e does not apply to a negated command.
- name: negated-command-absent
  truth: runs
  verdict: allow
  container: {image: 'public.test/tools:1', command: [sh, -c, set -e; ! pgrep server; exec /app/server]}

# |& is a pipe, and sends nothing to the background.
- name: pipe-of-both-streams
  truth: runs
  verdict: allow
  container: {image: 'public.test/tools:1', command: [bash, -c, /app/server |& cat]}

# A function from the sourced file ends the loop.
- name: loop-left-by-a-sourced-function
  truth: runs
  verdict: allow
  given: [{configmap: scripts, data: {lib.sh: "finish_if_ready() { test -d /tmp && exit 0; }\n"}}]
  pod:
    volumes: [{name: scripts, configMap: {name: scripts}}]
    initContainers:
      - name: wait
        image: 'public.test/tools:1'
        command: [sh, -c, . /scripts/lib.sh; while true; do finish_if_ready; sleep 1; done]
        volumeMounts: [{name: scripts, mountPath: /scripts}]

# The default value runs the server.
- name: command-inside-a-default
  truth: runs
  verdict: allow
  container: {image: 'public.test/tools:1', command: [sh, -c, 'echo ${RESULT:-$(/app/server)}']}

# bash reads BASH_ENV first, which defines the function.
- name: function-from-bash-env
  truth: runs
  verdict: allow
  given: [{configmap: scripts, data: {lib.sh: "serve() { exec /app/server; }\n"}}]
  container:
    image: 'public.test/tools:1'
    command: [bash, -c, serve]
    env: [{name: BASH_ENV, value: /scripts/lib.sh}]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}

# bash needs no brackets to define a function.
- name: function-without-brackets
  truth: runs
  verdict: allow
  container:
    image: 'public.test/tools:1'
    command: [bash, -ec, "function say {\n  echo \"$1\"\n}\nsay starting\nexec /app/server\n"]

# += adds to an array, and is no program.
- name: array-appended-to
  truth: runs
  verdict: allow
  container: {image: 'public.test/tools:1', command: [bash, -ec, 'flags+=(--port=8080); exec /app/server "${flags[@]}"']}

# -a is an option of exec, and is no program.
- name: exec-under-another-name
  truth: runs
  verdict: allow
  container: {image: 'public.test/tools:1', command: [bash, -c, exec -a web /app/server]}

# bash looks for a script on PATH when the working folder lacks it.
- name: script-found-on-path
  truth: runs
  verdict: allow
  given: [{configmap: scripts, data: {run.sh: "exec /app/server\n"}}]
  container: {image: 'public.test/tools:1', command: [bash, run.sh], volumeMounts: [{name: scripts, mountPath: /usr/local/bin}]}
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}

# The kubelet turns each $$ into $ before the shell sees it.
- name: doubled-dollar-signs
  truth: runs
  verdict: allow
  container: {image: 'public.test/tools:1', command: [bash, -ec, 'NUMBER=$$(echo 8080); exec /app/server --port=$${NUMBER}']}

# The hook makes the probe's program.
- name: probe-program-made-by-a-hook
  truth: runs
  verdict: allow
  container:
    image: 'public.test/tools:1'
    command: [/app/server]
    lifecycle: {postStart: {exec: {command: [cp, /usr/bin/busybox, /usr/bin/pidof]}}}
    readinessProbe: {exec: {command: [pidof, server]}, periodSeconds: 2, timeoutSeconds: 10}

# An init container that is a sidecar may have probes, and need not end.
- name: sidecar-with-probes
  truth: runs
  verdict: allow
  pod:
    initContainers:
      - name: proxy
        image: 'public.test/app:1'
        restartPolicy: Always
        args: [--port=9090]
        ports: [{name: admin, containerPort: 9090}]
        readinessProbe: {httpGet: {port: admin}, periodSeconds: 2, timeoutSeconds: 5}

# The layer makes a link to a folder, and then writes the program through that link.
- name: program-written-through-a-link
  truth: runs
  verdict: allow
  container: {image: 'public.test/variant:links', command: [/opt/current/server]}

# Numbering starts at 3, and that claim is made already, so the quota is never asked.
- name: claim-made-for-a-later-ordinal
  truth: runs
  verdict: allow
  kind: StatefulSet
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: later-ordinal}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 2Gi}
        storageClassName: later-ordinal
        hostPath: {path: /var/lib/disk, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data-app-3}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, storageClassName: later-ordinal}
    - {apiVersion: v1, kind: ResourceQuota, metadata: {name: quota}, spec: {hard: {requests.storage: 1Gi}}}
  spec:
    ordinals: {start: 3}
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}, storageClassName: later-ordinal}
  container: {volumeMounts: [{name: data, mountPath: /data}]}
