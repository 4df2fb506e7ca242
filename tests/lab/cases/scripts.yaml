# Shell scripts, probes and init containers.
- name: server-left-in-the-background
  truth: fails
  verdict: deny
  names: wait
  container: {image: &shell "public.test/app:with-shell", command: [sh, -c, "/app/server &"]}

- name: server-in-the-background-and-awaited
  truth: runs
  verdict: allow
  container: {image: *shell, command: [sh, -c, "/app/server & wait"]}

- name: bare-shell-with-only-a-terminal
  truth: runs
  verdict: allow
  container: {image: *shell, command: [sh], tty: true}

- name: init-container-never-ends
  truth: fails
  verdict: deny
  names: restartPolicy
  pod: {initContainers: [{name: watch, image: *shell, command: [sh, -c, "while true; do sleep 5; done"]}]}

- name: probe-command-in-one-item
  truth: fails
  verdict: deny
  names: cat /etc/passwd
  container: {image: *shell, readinessProbe: {exec: {command: [cat /etc/passwd]}, periodSeconds: 2}}

- name: post-start-names-an-unknown-port
  truth: fails
  verdict: deny
  names: web
  container: {lifecycle: {postStart: {httpGet: {port: web}}}}

- name: job-with-a-broken-readiness-probe
  kind: Job
  truth: runs
  verdict: warn
  names: web
  container: {args: [once], readinessProbe: {httpGet: {port: web}}}

- name: script-ignores-the-failure
  truth: runs
  verdict: admit
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    image: *shell
    command: [sh, -c, "/app/server --ca-file=/etc/tls/ca.crt once; exec /app/server --config=/etc/app/config.yaml"]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: memory-limit-in-kibibytes
  truth: fails
  verdict: deny
  names: 512Mi
  container: {resources: {limits: {memory: 512Ki}}}

- name: script-without-the-c-option
  truth: fails
  verdict: deny
  names: put -c
  container: {image: *shell, command: [sh], args: ["echo starting && sleep 3600"]}

- name: wait-loop-ends-with-its-reader
  truth: runs
  verdict: allow
  pod:
    initContainers:
      - {name: wait, image: *shell, command: [sh, -c, "while true; do echo UP; sleep 1; done | busybox grep -m1 UP"]}

- name: cat-reads-its-open-input
  truth: runs
  verdict: allow
  container: {image: *shell, command: [cat, "-"], stdin: true, tty: true}
