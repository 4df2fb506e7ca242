# What the container runs, and as whom.
- name: flag-and-value-in-one-argument
  truth: fails
  verdict: warn
  rule: joined-arguments
  names: --port 8080
  smoke: true
  container: {args: [--port 8080]}

- name: whole-command-line-in-command
  truth: fails
  verdict: deny
  rule: joined-arguments
  names: /app/server --port=8080
  smoke: true
  container: {command: [/app/server --port=8080]}

- name: probe-command-in-one-item
  truth: fails
  verdict: deny
  rule: joined-arguments
  names: cat /etc/passwd
  smoke: true
  container: {image: 'public.test/app:with-shell', readinessProbe: {exec: {command: [cat /etc/passwd]}, periodSeconds: 2}}

- name: script-without-the-c-option
  truth: fails
  verdict: deny
  rule: joined-arguments
  names: put -c
  smoke: true
  container: {image: 'public.test/app:with-shell', command: [sh], args: [echo starting && sleep 3600]}

- name: wait-loop-ends-with-its-reader
  truth: runs
  verdict: allow
  smoke: true
  pod:
    initContainers:
      - name: wait
        image: 'public.test/app:with-shell'
        command: [sh, -c, while true; do echo UP; sleep 1; done | busybox grep -m1 UP]

- name: cat-reads-its-open-input
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/app:with-shell', command: [cat, '-'], stdin: true, tty: true}

# Joined and unexpanded arguments
- name: short-flag-joined-to-its-value
  truth: fails
  verdict: warn
  rule: joined-arguments
  names: -c /etc/gateway/gateway.toml
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    args: [--log-level=debug, -c /etc/gateway/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: shell-and-its-flag-in-one-word
  truth: fails
  verdict: deny
  rule: joined-arguments
  names: /bin/sh -c
  needs: spec
  kind: Job
  container: {image: 'public.test/shell:1', command: [/bin/sh -c], args: [echo backup done]}
  spec: {backoffLimit: 0}

# The image has no ENTRYPOINT, so the whole item is taken as the program's name.
- name: command-line-in-args
  truth: fails
  verdict: deny
  rule: joined-arguments
  names: /app/server --port=8080
  needs: image
  container: {image: 'public.test/app:cmd-only', args: [/app/server --port=8080]}

# A shell splits the same item.
- name: command-line-in-args-of-a-shell
  truth: runs
  verdict: allow
  container: {image: 'public.test/app:with-shell', command: [sh, -c], args: [/app/server --port=8080]}

# The image's CMD is a whole command line in one item.
- name: whole-line-in-cmd
  truth: fails
  verdict: deny
  rule: joined-arguments
  needs: image
  container: {image: "public.test/variant:line-in-cmd"}
