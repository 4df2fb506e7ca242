- name: command-not-in-image
  truth: fails
  verdict: deny
  rule: command-not-found
  names: /usr/bin/server
  needs: image
  smoke: true
  container: {command: [/usr/bin/server]}

- name: shell-in-image-without-one
  truth: fails
  verdict: deny
  rule: command-not-found
  names: sh
  needs: image
  smoke: true
  container: {command: [sh, -c, /app/server]}

- name: args-replace-the-command
  truth: fails
  verdict: deny
  rule: command-not-found
  names: --port=8080
  needs: image
  smoke: true
  container: {image: 'public.test/app:cmd-only', args: [--port=8080]}

- name: no-command-anywhere
  truth: fails
  verdict: deny
  rule: command-not-found
  names: command
  needs: image
  smoke: true
  container: {image: 'public.test/app:no-command'}

- name: mount-hides-the-program
  truth: fails
  verdict: deny
  rule: command-not-found
  names: /app/server
  needs: image
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {volumeMounts: [{name: settings, mountPath: /app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: program-copied-in-by-init-container
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/shell:1', command: [/tools/server], volumeMounts: [{name: tools, mountPath: /tools}]}
  pod:
    volumes: [{name: tools, emptyDir: {}}]
    initContainers:
      - name: copy
        image: 'public.test/app:with-shell'
        command: [cp, /app/server, /tools/]
        volumeMounts: [{name: tools, mountPath: /tools}]

# Programs in a real Debian root file system, where /bin is a link and awk is an alternative.
- name: debian-shell-behind-merged-usr
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/debian:1', command: [/bin/sh, -c, exec sleep 9999]}

- name: debian-probe-behind-an-alternative
  truth: runs
  verdict: allow
  smoke: true
  container:
    image: 'public.test/debian:1'
    readinessProbe: {exec: {command: [awk, 'BEGIN {}']}, periodSeconds: 2, timeoutSeconds: 10}

- name: debian-alternative-that-leads-nowhere
  truth: fails
  verdict: deny
  rule: command-not-found
  names: pager
  needs: image
  smoke: true
  container: {image: 'public.test/debian:1', command: [pager]}

- name: debian-program-in-another-folder
  truth: fails
  verdict: deny
  rule: command-not-found
  names: /usr/bin/sleep
  needs: image
  smoke: true
  container: {image: 'public.test/debian:1', command: [/sbin/sleep, '9999']}

- name: debian-probe-script-without-its-program
  truth: fails
  verdict: deny
  rule: command-not-found
  names: wget
  needs: image
  smoke: true
  container: {image: 'public.test/debian:1', readinessProbe: {exec: {command: [sh, -c, wget -q localhost]}, periodSeconds: 2}}

- name: exec-probe-not-in-image
  truth: fails
  verdict: deny
  rule: command-not-found
  names: cat
  needs: image
  smoke: true
  container: {readinessProbe: {exec: {command: [cat, /tmp/ready]}, periodSeconds: 2}}

- name: exec-probe-in-image
  truth: runs
  verdict: allow
  smoke: true
  container:
    image: 'public.test/shell:1'
    command: [sh, -c, touch /tmp/ready; exec sleep 9999]
    readinessProbe: {exec: {command: [cat, /tmp/ready]}, periodSeconds: 2, timeoutSeconds: 10}

- name: liveness-command-not-in-image
  truth: runs
  verdict: warn
  rule: command-not-found
  names: pgrep
  needs: image
  smoke: true
  container: {livenessProbe: {exec: {command: [pgrep, server]}, periodSeconds: 2}}

- name: pre-stop-command-not-in-image
  truth: runs
  verdict: warn
  rule: command-not-found
  names: sleep
  needs: image
  smoke: true
  container: {lifecycle: {preStop: {exec: {command: [sleep, '5']}}}}

# Commands, probes and hooks
- name: script-wants-another-shell
  truth: fails
  verdict: deny
  rule: command-not-found
  names: /bin/bash
  needs: image
  kind: CronJob
  container: {image: 'public.test/shell:1', command: [/bin/bash, -ec], args: [echo backed up]}

- name: keep-alive-tool-not-linked
  truth: fails
  verdict: deny
  rule: command-not-found
  names: tail
  needs: image
  container: {image: 'public.test/shell:1', command: [tail, -f, /dev/null]}

- name: keep-alive-through-busybox
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/shell:1', command: [busybox, tail, -f, /dev/null]}

- name: relative-command-wrong-folder
  truth: fails
  verdict: deny
  rule: command-not-found
  names: ./server
  needs: image
  container: {command: [./server], workingDir: /srv}

- name: relative-command-right-folder
  truth: runs
  verdict: allow
  needs: image
  container: {command: [./server], workingDir: /app}

- name: path-extended-as-in-a-dockerfile
  truth: fails
  verdict: deny
  rule: command-not-found
  names: sleep
  needs: image
  container: {image: 'public.test/shell:1', command: [sleep, '86400'], env: [{name: PATH, value: '/opt/tools/bin:$(PATH)'}]}

- name: path-comes-from-a-configmap
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: runtime, data: {PATH: '/app:/usr/bin:/bin'}}]
  container: {command: [server], envFrom: [{configMapRef: {name: runtime}}]}

- name: subcommand-replaces-cmd
  truth: fails
  verdict: deny
  rule: command-not-found
  names: once
  needs: image
  kind: Job
  container: {image: 'public.test/app:cmd-only', args: [once]}

- name: args-carry-the-program
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/app:no-command', args: [/app/server, --log-level, debug]}

- name: scripts-mounted-over-bin
  truth: fails
  verdict: deny
  rule: command-not-found
  names: /bin/sh
  needs: image
  kind: Job
  given: [{configmap: jobs, data: {report.sh: "#!/bin/sh\necho done\n"}}]
  container: {image: 'public.test/shell:1', command: [/bin/sh, /bin/report.sh], volumeMounts: [{name: jobs, mountPath: /bin}]}
  pod: {volumes: [{name: jobs, configMap: {name: jobs, defaultMode: 493}}]}

- name: script-mounted-onto-the-path
  truth: runs
  verdict: allow
  needs: image
  kind: Job
  given: [{configmap: jobs, data: {report.sh: "#!/bin/sh\necho done\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [report]
    volumeMounts: [{name: jobs, mountPath: /usr/local/bin/report, subPath: report.sh}]
  pod: {volumes: [{name: jobs, configMap: {name: jobs, defaultMode: 493}}]}

- name: config-mounted-beside-the-program
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: web, keys: [appsettings.json]}]
  container:
    args: [--config=/app/appsettings.json, --cache-dir=/app/server-cache]
    volumeMounts:
      - {name: web, mountPath: /app/appsettings.json, subPath: appsettings.json}
      - {name: cache, mountPath: /app/server-cache}
  pod: {volumes: [{name: web, configMap: {name: web}}, {name: cache, emptyDir: {}}]}

- name: startup-probe-tool-absent
  truth: fails
  verdict: deny
  rule: command-not-found
  names: grpc_health_probe
  needs: image
  container:
    image: 'public.test/app:with-shell'
    startupProbe: {exec: {command: [/bin/grpc_health_probe, '-addr=:8080']}, periodSeconds: 2, failureThreshold: 30}

- name: probe-runs-the-program-itself
  truth: runs
  verdict: allow
  needs: image
  container:
    readinessProbe: {exec: {command: [/app/server, once]}, periodSeconds: 5, timeoutSeconds: 10}
    lifecycle: {preStop: {sleep: {seconds: 5}}}
  pod: {terminationGracePeriodSeconds: 10}

- name: probe-tool-copied-in
  truth: runs
  verdict: allow
  needs: image
  container:
    readinessProbe: {exec: {command: [/probe/busybox, test, -e, /app/server]}, periodSeconds: 5, timeoutSeconds: 10}
    volumeMounts: [{name: probe, mountPath: /probe, readOnly: true}]
  pod:
    volumes: [{name: probe, emptyDir: {}}]
    initContainers:
      - name: install-probe
        image: 'public.test/shell:1'
        command: [cp, /bin/busybox, /target/busybox]
        volumeMounts: [{name: probe, mountPath: /target}]

- name: post-start-on-distroless
  truth: fails
  verdict: deny
  rule: command-not-found
  names: /bin/sh
  needs: image
  container: {lifecycle: {postStart: {exec: {command: [/bin/sh, -c, echo started > /tmp/started]}}}}

- name: post-start-with-a-shell
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/app:with-shell'
    lifecycle: {postStart: {exec: {command: [/bin/sh, -c, echo started > /tmp/started]}}}

- name: optional-hook-script-in-shell
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/app:with-shell'
    command: [/bin/sh, -c]
    args: ["set -e\nif [ -x /opt/hooks/pre-start ]; then\n  /opt/hooks/pre-start\nfi\ncd /app\nexec ./server --port=8080\n"]

# What follows -- is an argument, not the option -e, so the script goes on past the absent program.
- name: set-gives-arguments
  truth: runs
  verdict: warn
  rule: command-not-found
  container: {image: 'public.test/tools:1', command: [sh, -c, set -- --log-level=verbose; /app/warm-cache; exec /app/server "$@"]}

# The long name turns -e off.
- name: errexit-turned-off-by-name
  truth: runs
  verdict: warn
  rule: command-not-found
  container: {image: 'public.test/tools:1', command: [sh, -ec, set +o errexit; /app/warm-cache; exec /app/server]}

# To dash, [[ is a program that it cannot find, so the script ends there.
- name: double-brackets-under-dash
  truth: fails
  verdict: deny
  rule: command-not-found
  names: '[['
  needs: image
  container: {image: 'public.test/debian:1', command: [sh, -c, '[[ -d /tmp ]] && exec sleep 9999']}

# BusyBox's sh knows both.
- name: pipefail-and-brackets-under-busybox
  truth: runs
  verdict: allow
  container: {image: 'public.test/shell:1', command: [sh, -c, 'set -euo pipefail; [[ -d /tmp ]] && exec sleep 9999']}

# The shell starts and returns 127, which counts as a failed probe: the container is killed again and again.
- name: liveness-shell-without-curl
  truth: fails
  verdict: flag
  rule: command-not-found
  names: curl
  needs: image
  container:
    image: 'public.test/app:with-shell'
    livenessProbe: {exec: {command: [sh, -c, 'curl -f http://localhost:8080/']}, periodSeconds: 2, timeoutSeconds: 10}

# The second command decides.
- name: liveness-shell-with-a-fallback
  truth: runs
  verdict: allow
  container:
    image: 'public.test/app:with-shell'
    livenessProbe:
      exec: {command: [sh, -c, 'curl -f http://localhost:8080/ || test -d /proc/1']}
      periodSeconds: 2
      timeoutSeconds: 10

# KAI Scheduler gives a share of a GPU, with nvidia-smi, for this annotation; the template has no GPU limit or RuntimeClass.
- name: gpu-fraction
  truth: policy
  verdict: allow
  needs: image
  annotations: {gpu-fraction: '0.5'}
  container: {image: 'public.test/app:with-shell', command: [nvidia-smi, -l]}

# Where NVIDIA's runtime is a node's default, this variable alone brings nvidia-smi and the driver's libraries.
- name: nvidia-by-variable
  truth: policy
  verdict: allow
  needs: image
  container: {image: 'public.test/app:with-shell', command: [nvidia-smi, -l], env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]}

# containerd unpacks a PAX sparse entry under its real name.
- name: pax-sparse-program
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:pax-sparse'}

# A later layer removes the first name of a hard link.
- name: hard-link-outlives-its-first-name
  truth: runs
  verdict: allow
  needs: image
  container: {image: "public.test/loader:first-name-removed"}
