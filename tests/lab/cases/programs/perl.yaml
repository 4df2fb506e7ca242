# A wrapper, run through bash without an execute bit, forwards signals to a Perl server in the background.
- name: perl-wrapper-that-waits
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data:
        run.sh: |
          set -eu
          if [[ "${RUN_SEED:-false}" == true ]]; then /opt/links/bin/seed.pl; fi
          if command -v carton >/dev/null; then carton check; fi
          cd /opt/links
          perl bin/migrate.pl
          perl -Ilib bin/server.pl &
          server=$!
          trap 'kill "$server"' TERM
          wait "$server"
  container:
    image: 'public.test/real/perl:1'
    command: [bash, /scripts/run.sh]
    workingDir: /
    readinessProbe: {httpGet: {path: /, port: 5000}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 5000, runAsGroup: 5000, fsGroup: 5000}
    volumes: [{name: scripts, configMap: {name: scripts}}]

# A mounted script migrates and then becomes the server, and one more module is mounted beside the image's.
- name: perl-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -euo pipefail
          steps=(bin/migrate.pl)
          for step in "${steps[@]}"; do perl "$step"; done
          exec perl bin/server.pl
        Local.pm: |
          package Links::Local;
          our $DOMAIN = "links.test";
          1;
  container:
    image: 'public.test/real/perl:1'
    readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts:
      - {name: scripts, mountPath: /scripts}
      - {name: scripts, mountPath: /opt/links/lib/Links/Local.pm, subPath: Local.pm}
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A comment comes before the #! line.
- name: perl-shebang-on-line-two
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {start.sh: "# Managed by the platform team.\n#!/bin/sh\nexec perl bin/server.pl\n"}}]
  container:
    image: 'public.test/real/perl:1'
    readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 3}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The script was saved on Windows, so env looks for a program whose name ends in CR.
- name: perl-shebang-cr
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {expire.pl: "#!/usr/bin/env perl\r\nuse strict;\r\nprint \"expired 0 links\\n\";\r\n"}}]
  kind: CronJob
  container:
    image: 'public.test/real/perl:1'
    command: [/scripts/expire.pl]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The shell becomes the migration, and the server never starts.
- name: perl-exec-strands-server
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/perl:1'
    readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 3}
    command: [sh, -ec]
    args: ["echo \"migrating\"\nexec perl bin/migrate.pl\necho \"serving\"\nexec perl bin/server.pl\n"]

# One more module is mounted without subPath, and hides the one that the server uses.
- name: perl-module-hidden
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: config, data: {Local.pm: "package Links::Local;\nour $DOMAIN = \"links.test\";\n1;\n"}}]
  container:
    image: 'public.test/real/perl:1'
    readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /opt/links/lib/Links}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The replicas must spread over racks, and no node says which rack it is in.
- name: perl-spread-over-racks
  truth: fails
  verdict: flag
  rule: no-node-fits
  needs: image
  spec: {replicas: 2}
  container: {image: 'public.test/real/perl:1', readinessProbe: {httpGet: {path: /, port: 5000}, periodSeconds: 3}}
  pod:
    topologySpreadConstraints:
      - maxSkew: 1
        topologyKey: topology.kubernetes.io/rack
        whenUnsatisfiable: DoNotSchedule
        labelSelector: {matchLabels: {app: app}}
