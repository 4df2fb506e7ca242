- name: script-from-configmap-not-executable
  truth: fails
  verdict: deny
  rule: not-executable
  names: defaultMode
  smoke: true
  given: [{configmap: scripts, data: {run.sh: "#!/bin/sh\nexec sleep 9999\n"}}]
  container: {image: 'public.test/shell:1', command: [/scripts/run.sh], volumeMounts: [{name: scripts, mountPath: /scripts}]}
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}

- name: script-from-configmap-executable
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: scripts, data: {run.sh: "#!/bin/sh\nexec sleep 9999\n"}}]
  container: {image: 'public.test/shell:1', command: [/scripts/run.sh], volumeMounts: [{name: scripts, mountPath: /scripts}]}
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

- name: config-file-put-in-command
  truth: fails
  verdict: deny
  rule: not-executable
  names: /etc/app/config.yaml
  needs: image
  container: {image: 'public.test/app:baked', command: [/etc/app/config.yaml]}

# Execute bits
- name: subpath-entrypoint-mode-0644
  truth: fails
  verdict: deny
  rule: not-executable
  names: entrypoint.sh
  needs: spec
  given: [{configmap: scripts, data: {entrypoint.sh: "#!/bin/sh\nexec sleep 99999\n", migrate.sh: "#!/bin/sh\necho migrated\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [/entrypoint.sh]
    volumeMounts: [{name: scripts, mountPath: /entrypoint.sh, subPath: entrypoint.sh}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 420}}]}

- name: script-run-through-dash-c
  truth: fails
  verdict: deny
  rule: not-executable
  names: migrate.sh
  needs: spec
  kind: Job
  given: [{configmap: scripts, data: {entrypoint.sh: "#!/bin/sh\nexec sleep 99999\n", migrate.sh: "#!/bin/sh\necho migrated\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [/bin/sh, -c, /opt/scripts/migrate.sh]
    volumeMounts: [{name: scripts, mountPath: /opt/scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}
  spec: {backoffLimit: 0}

- name: item-mode-takes-the-bit-away
  truth: fails
  verdict: deny
  rule: not-executable
  names: entrypoint.sh
  needs: spec
  given: [{configmap: scripts, data: {entrypoint.sh: "#!/bin/sh\nexec sleep 99999\n", migrate.sh: "#!/bin/sh\necho migrated\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [/opt/scripts/entrypoint.sh]
    volumeMounts: [{name: scripts, mountPath: /opt/scripts}]
  pod:
    volumes:
      - name: scripts
        configMap: {name: scripts, defaultMode: 493, items: [{key: entrypoint.sh, path: entrypoint.sh, mode: 292}]}

- name: item-mode-grants-the-bit
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: scripts, data: {entrypoint.sh: "#!/bin/sh\nexec sleep 99999\n", migrate.sh: "#!/bin/sh\necho migrated\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [/opt/scripts/entrypoint.sh]
    volumeMounts: [{name: scripts, mountPath: /opt/scripts}]
  pod:
    volumes:
      - name: scripts
        projected: {sources: [{configMap: {name: scripts, items: [{key: entrypoint.sh, path: entrypoint.sh, mode: 365}]}}]}

- name: scripts-sourced-and-interpreted
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: scripts, data: {entrypoint.sh: "#!/bin/sh\nexec sleep 99999\n", migrate.sh: "#!/bin/sh\necho migrated\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [sh, -c, . /opt/scripts/migrate.sh && exec sh /opt/scripts/entrypoint.sh]
    volumeMounts: [{name: scripts, mountPath: /opt/scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts}}]}
