- name: command-ends-at-once
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: echo
  smoke: true
  container: {image: 'public.test/shell:1', command: [echo, hello]}

- name: bare-shell-without-stdin
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: sh
  needs: image
  smoke: true
  container: {image: 'public.test/shell:1'}

- name: bare-shell-with-stdin
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/shell:1', stdin: true, tty: true}

- name: job-ends-at-once
  truth: runs
  verdict: allow
  smoke: true
  kind: Job
  container: {image: 'public.test/shell:1', command: [echo, hello]}

# Shell scripts, probes and init containers.
- name: server-left-in-the-background
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: wait
  smoke: true
  container: {image: 'public.test/app:with-shell', command: [sh, -c, /app/server &]}

- name: server-in-the-background-and-awaited
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/app:with-shell', command: [sh, -c, /app/server & wait]}

- name: bare-shell-with-only-a-terminal
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/app:with-shell', command: [sh], tty: true}

# Commands that end at once
- name: set-up-script-as-a-daemonset
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: node-setup
  needs: spec
  kind: DaemonSet
  container:
    name: node-setup
    image: 'public.test/shell:1'
    command: [/bin/sh, -c, mkdir -p /tmp/state && touch /tmp/state/done && echo configured]

- name: explicit-shell-without-stdin
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: sh
  needs: spec
  kind: Pod
  container: {image: 'public.test/shell:1', command: [/bin/sh]}

- name: placeholder-sidecar-runs-true
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: placeholder
  needs: spec
  pod: {containers: [{name: placeholder, image: 'public.test/shell:1', command: [/bin/true]}]}

- name: server-sent-to-the-background
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: gateway
  needs: spec
  container: {name: gateway, image: 'public.test/app:with-shell', command: [sh, -c, /app/server --port=8080 & echo started]}

- name: background-server-then-wait
  truth: runs
  verdict: allow
  needs: spec
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c, trap 'exit 0' TERM; /app/server --port=8080 & echo started; wait]

- name: cat-held-open-by-a-terminal
  truth: runs
  verdict: allow
  needs: spec
  kind: Pod
  container: {image: 'public.test/shell:1', command: [cat], tty: true}

- name: echo-in-an-endless-loop
  truth: runs
  verdict: allow
  needs: spec
  container: {image: 'public.test/shell:1', args: [/bin/sh, -c, echo up; while true; do echo tick; sleep 30; done]}

- name: one-shot-pod-restarts-on-failure
  truth: runs
  verdict: allow
  needs: spec
  kind: Pod
  container: {image: 'public.test/shell:1', command: [sh, -c, echo smoke test passed; exit 0]}
  pod: {restartPolicy: OnFailure}

# A template put exec before the first of two commands, so the shell becomes echo and ends.
- name: exec-before-the-wrong-command
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: echo
  container: {image: 'public.test/app:with-shell', command: [sh, -c, exec echo starting && /app/server]}
