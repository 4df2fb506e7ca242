# Started as its own user, so the entrypoint neither changes owners nor steps down.
- name: redis-chart
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - {secret: redis, data: {password: example}}
    - configmap: redis
      data: {redis.conf: "dir /data\nappendonly yes\nappendfilename \"appendonly.aof\"\ndbfilename dump.rdb\nmaxmemory 64mb\n"}
  container:
    image: 'public.test/real/redis:1'
    args: [/etc/redis/redis.conf, --requirepass, $(REDIS_PASSWORD)]
    env: [{name: REDIS_PASSWORD, valueFrom: {secretKeyRef: {name: redis, key: password}}}]
    ports: [{name: redis, containerPort: 6379}]
    readinessProbe: {exec: {command: [sh, -c, redis-cli -a "$REDIS_PASSWORD" ping | grep -q PONG]}, timeoutSeconds: 5}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/redis}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    volumes: [{name: config, configMap: {name: redis}}, {name: data, emptyDir: {}}]

# redis changes to --dir, where the ACL file is mounted.
- name: redis-acl-file-under-dir
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: acl, data: {users.acl: "user default on nopass ~* +@all\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [redis-server, --dir, /var/lib/redis, --aclfile, acl/users.acl, --dbfilename, dump.rdb]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: data, mountPath: /var/lib/redis}, {name: acl, mountPath: /var/lib/redis/acl}]
  pod: {volumes: [{name: data, emptyDir: {}}, {name: acl, secret: {secretName: acl}}]}

# redis writes its cluster file itself.
- name: redis-makes-cluster-config-file
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/redis:1'
    command: [redis-server, --cluster-enabled, 'yes', --cluster-config-file, nodes.conf, --appendonly, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}

# With no --tls-port the certificate is never opened.
- name: redis-certificate-while-tls-is-off
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    command: [redis-server, --port, '6379', --tls-cert-file, /tls/tls.crt, --tls-key-file, /tls/tls.key]
    readinessProbe: {tcpSocket: {port: 6379}}

# With --tls-port it is, and nothing is mounted there.
- name: redis-certificate-while-tls-is-on
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /tls/tls.crt
  needs: image
  container:
    image: 'public.test/real/redis:1'
    args: [--port, '0', --tls-port, '6379', --tls-auth-clients, 'no', --tls-cert-file, /tls/tls.crt, --tls-key-file, /tls/tls.key]
    readinessProbe: {tcpSocket: {port: 6379}}

# Started as root, the entrypoint must change the owner of /data and then its own user.
- name: redis-entrypoint-without-capabilities
  truth: fails
  verdict: deny
  rule: no-permission
  names: capabilities
  needs: image
  container:
    image: 'public.test/real/redis:1'
    readinessProbe: {tcpSocket: {port: 6379}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: data, mountPath: /data}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# These three are all that it needs.
- name: redis-entrypoint-with-its-capabilities
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    readinessProbe: {tcpSocket: {port: 6379}}
    securityContext: {capabilities: {drop: [ALL], add: [CHOWN, SETUID, SETGID]}}
    volumeMounts: [{name: data, mountPath: /data}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The mounted file binds loopback alone.
- name: redis-config-binds-loopback
  truth: fails
  verdict: flag
  rule: probe-port
  names: 127.0.0.1
  needs: image
  given: [{configmap: redis, data: {redis.conf: "bind 127.0.0.1\nport 6379\n"}}]
  container:
    image: 'public.test/real/redis:1'
    args: [redis-server, /usr/local/etc/redis/redis.conf]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: config, mountPath: /usr/local/etc/redis}]
  pod: {volumes: [{name: config, configMap: {name: redis}}]}

# An argument overrides the file.
- name: redis-argument-overrides-loopback
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: redis, data: {redis.conf: "bind 127.0.0.1\nport 6379\n"}}]
  container:
    image: 'public.test/real/redis:1'
    args: [redis-server, /usr/local/etc/redis/redis.conf, --bind, 0.0.0.0]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: config, mountPath: /usr/local/etc/redis}]
  pod: {volumes: [{name: config, configMap: {name: redis}}]}

# Told to, redis does the same.
- name: redis-goes-to-background
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  container: {image: 'public.test/real/redis:1', args: [redis-server, --daemonize, 'yes']}

# The kernel looks for an interpreter whose name ends in a carriage return.
- name: script-with-crlf
  truth: fails
  verdict: deny
  rule: bad-executable
  names: start.sh
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/sh\r\nset -e\r\nexec redis-server --appendonly yes\r\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The runtime, unlike a shell, cannot start a script that names no interpreter.
- name: script-without-interpreter-line
  truth: fails
  verdict: deny
  rule: bad-executable
  names: start.sh
  needs: image
  given: [{configmap: scripts, data: {start.sh: "set -e\nexec redis-server --appendonly yes\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The image's entrypoint is a shell, which can.
- name: script-without-interpreter-line-via-entrypoint
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: scripts, data: {start.sh: "set -e\nexec redis-server --appendonly yes\n"}}]
  container:
    image: 'public.test/real/redis:1'
    args: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The image has no envsubst.
- name: script-calls-absent-tool
  truth: fails
  verdict: deny
  rule: command-not-found
  names: envsubst
  needs: image
  given:
    - configmap: scripts
      data:
        redis.conf.in: "maxmemory ${MAX_MEMORY}\n"
        start.sh: |
          #!/bin/sh
          set -eu
          envsubst < /scripts/redis.conf.in > /tmp/redis.conf
          exec redis-server /tmp/redis.conf
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# One absent tool is asked for first, one is in a branch not taken, and one may fail.
- name: script-does-without-absent-tools
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -euo pipefail
          log() { echo "$(date +%T) $*"; }
          if command -v numactl >/dev/null; then numactl --show; fi
          if [[ -n "${RESTORE_URL:-}" ]]; then
            curl -fsSo /data/dump.rdb "$RESTORE_URL"
          fi
          sysctl -n net.core.somaxconn || true
          log starting
          exec redis-server
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# /bin/sh is dash here, which stops at an option that it does not know.
- name: script-sets-pipefail-under-dash
  truth: fails
  verdict: flag
  rule: script-error
  names: pipefail
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/sh\nset -euo pipefail\nexec redis-server\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# dash has no [[, so the test fails whatever the name is.
- name: inline-double-brackets-under-dash
  truth: fails
  verdict: deny
  rule: command-not-found
  names: '[['
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/redis:1'
    command: [sh, -c, "set -e\n[[ \"$HOSTNAME\" == *-[0-9]* ]] || exit 1\nexec redis-server\n"]

# A user may give its own directory to one of its groups.
- name: chown-to-own-user-and-fs-group
  truth: runs
  verdict: allow
  needs: image
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod:
    securityContext: {runAsUser: 1000, fsGroup: 2000}
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: prepare
        image: 'public.test/real/redis:1'
        volumeMounts: [{name: data, mountPath: /data}]
        command: [sh, -ec, 'mkdir /data/db; chown -R 1000:2000 /data/db']

# CHOWN is all that chown needs.
- name: chown-with-only-that-capability
  truth: runs
  verdict: allow
  needs: image
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod:
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: prepare
        image: 'public.test/real/redis:1'
        volumeMounts: [{name: data, mountPath: /data}]
        command: [sh, -ec, 'mkdir /data/db; chown -R 1000:2000 /data/db']
        securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [CHOWN]}}

# The script expects that it may not be root.
- name: chown-that-may-fail
  truth: runs
  verdict: allow
  needs: image
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod:
    securityContext: {runAsUser: 1001}
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: prepare
        image: 'public.test/real/redis:1'
        volumeMounts: [{name: data, mountPath: /data}]
        command: [sh, -ec, mkdir /data/db; chown -R 1000 /data/db || true]

# With nothing to change, find never calls chown.
- name: chown-of-files-that-are-not-there
  truth: runs
  verdict: false-alarm
  rule: no-permission
  needs: image
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod:
    securityContext: {runAsUser: 1001}
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: prepare
        image: 'public.test/real/redis:1'
        volumeMounts: [{name: data, mountPath: /data}]
        command: [sh, -ec, 'mkdir /data/db; find /data/db -type f -exec chown 1000 {} +']

# Only an earlier start could have left the directory, and an emptyDir has none.
- name: chown-of-a-directory-that-is-not-there
  truth: runs
  verdict: allow
  needs: image
  container: {volumeMounts: [{name: data, mountPath: /data}]}
  pod:
    securityContext: {runAsUser: 1001}
    volumes: [{name: data, emptyDir: {}}]
    initContainers:
      - name: prepare
        image: 'public.test/real/redis:1'
        volumeMounts: [{name: data, mountPath: /data}]
        command: [sh, -ec, 'if [ -d /data/old ]; then chown -R 1000 /data/old; fi']

# The here-document writes another script, so its escaped variable is not this script's.
- name: here-document-with-an-escaped-variable
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    command:
      - sh
      - -ec
      - |
        cat >/tmp/backup.sh <<SCRIPT
        redis-cli --rdb "\${BACKUP_FILE:?}"
        SCRIPT
        exec redis-server --save ""
        echo "the server did not start"
        exit 1

# The init container names one file, and its pattern copies the other.
- name: configuration-copied-by-a-pattern
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: settings, keys: [app.yaml]}]
  container: {volumeMounts: [{name: data, mountPath: /data}], args: [--config=/data/app.yaml]}
  pod:
    volumes: [{name: data, emptyDir: {}}, {name: settings, configMap: {name: settings}}]
    initContainers:
      - name: prepare
        image: 'public.test/real/redis:1'
        volumeMounts: [{name: data, mountPath: /data}, {name: settings, mountPath: /settings}]
        command: [sh, -ec, 'date >/data/started; for file in /settings/*; do cat "$file" >"/data/${file##*/}"; done']

# Redis stops when its configuration is absent.
- name: redis-config-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/redis/redis.conf
  needs: image
  container: {image: 'public.test/real/redis:1', args: [/etc/redis/redis.conf]}

# It stops when its ACL file is absent, too.
- name: redis-acl-file-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: users.acl
  needs: image
  container: {image: 'public.test/real/redis:1', args: [--aclfile, users.acl]}

# With a certificate it serves TLS.
- name: redis-with-certificate
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    args: [--port, '0', --tls-port, '6379', --tls-auth-clients, 'no', --tls-cert-file, /tls/tls.crt, --tls-key-file, /tls/tls.key]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: tls, mountPath: /tls}]
  pod:
    volumes: [{name: tls, emptyDir: {}}]
    initContainers:
      - name: copy
        image: 'public.test/web:1'
        command: [cp, /etc/tls/tls.crt, /etc/tls/tls.key, /tls]
        volumeMounts: [{name: tls, mountPath: /tls}]

# The chart cut the name to 63 characters, which leaves no room in the Pods' labels for an ordinal or a hash.
- name: stateful-name-cut-to-63
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  kind: StatefulSet
  workloadName: review-feature-checkout-saved-baskets-session-store-redis-repli
  spec: {replicas: 2, podManagementPolicy: Parallel, serviceName: redis-headless}
  container: {image: 'public.test/real/redis:1'}

# The claim template still names the class of another cloud.
- name: claim-template-of-another-cloud
  truth: fails
  verdict: flag
  rule: missing-object
  needs: image
  kind: StatefulSet
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: gp3}
  container: {image: 'public.test/real/redis:1', volumeMounts: [{name: data, mountPath: /data}]}

# The claim kept from the last install is bound to a local disk of a node that was replaced.
- name: kept-claim-on-a-replaced-node
  truth: fails
  verdict: flag
  rule: bad-claim
  needs: image
  kind: StatefulSet
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: incident-nvme}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 1Gi}
        storageClassName: incident-nvme
        local: {path: /mnt/disks/nvme0}
        nodeAffinity:
          required:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [storage-pool-b-4x9k]}]}]
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: data-app-0}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
        storageClassName: incident-nvme
        volumeName: incident-nvme
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: incident-nvme}
  container: {image: 'public.test/real/redis:1', volumeMounts: [{name: data, mountPath: /data}]}

# The script says #!/bin/sh and builds an array, which dash cannot parse.
- name: array-in-a-mounted-sh-script
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  kind: StatefulSet
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          ARGS=("--port" "6379")
          ARGS+=("--appendonly" "no")
          exec redis-server "${ARGS[@]}"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The password ends in a line break, which the server's shell strips and the probe's variable keeps.
- name: probe-password-with-a-line-break
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  kind: StatefulSet
  given: [{apiVersion: v1, kind: Secret, metadata: {name: auth}, data: {redis-password: ZXhhbXBsZQo=}}]
  container:
    image: 'public.test/real/redis:1'
    command: [sh, -c, exec redis-server --requirepass "$(cat /etc/auth/redis-password)"]
    env: [{name: REDISCLI_AUTH, valueFrom: {secretKeyRef: {name: auth, key: redis-password}}}]
    readinessProbe: {exec: {command: [sh, -c, redis-cli ping | grep -q PONG]}, periodSeconds: 3, timeoutSeconds: 10}
    volumeMounts: [{name: auth, mountPath: /etc/auth}]
  pod: {volumes: [{name: auth, secret: {secretName: auth}}]}

# The same password is read only from the file, and both shells strip the line break.
- name: password-file-with-a-line-break
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{apiVersion: v1, kind: Secret, metadata: {name: auth}, data: {redis-password: ZXhhbXBsZQo=}}]
  container:
    image: 'public.test/real/redis:1'
    command: [sh, -c, exec redis-server --requirepass "$(cat /etc/auth/redis-password)"]
    env: []
    readinessProbe:
      exec: {command: [sh, -c, REDISCLI_AUTH="$(cat /etc/auth/redis-password)" redis-cli ping | grep -q PONG]}
      periodSeconds: 3
      timeoutSeconds: 10
    volumeMounts: [{name: auth, mountPath: /etc/auth}]
  pod: {volumes: [{name: auth, secret: {secretName: auth}}]}

# A lone - makes redis read its configuration from the here-document, which moves the port.
- name: redis-config-from-standard-input
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    command:
      - sh
      - -c
      - "exec redis-server - <<-END\n\tport 6400\n\tinclude /etc/redis/conf.d/*.conf\n\tpidfile /nowhere/redis.pid\n\tEND\n"
    readinessProbe: {tcpSocket: {port: 6400}}

# The included file, read last, turns daemonize off again and binds every address.
- name: redis-last-daemonize-wins
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        redis.conf: |
          daemonize yes
          bind 127.0.0.1
          port 6379
          INCLUDE '/conf/pod.conf'
        pod.conf: |
          DaemonIze "no"
          bind * -::*
          port "6380"
  container:
    image: 'public.test/real/redis:1'
    command: [redis-server, /conf/redis.conf]
    readinessProbe: {tcpSocket: {port: 6380}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# With saving off nothing is written, and a pid file that cannot be made is not fatal.
- name: redis-read-only-and-never-saving
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    command: [redis-server, --dir, /etc, --save, '', --logfile, '', --pidfile, /var/run/redis/redis.pid, --bind, 127.0.0.1]
    securityContext: {runAsUser: 4242, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
    readinessProbe:
      exec:
        command:
          - bash
          - -c
          - 'exec 3<>/dev/tcp/127.0.0.1/6379 && printf ''PING\r\n'' >&3 && read -r -u 3 reply && [[ $reply == +PONG* ]]'
      timeoutSeconds: 5

# The script fails on purpose, and its EXIT trap replaces the shell with the server.
- name: dash-server-started-by-exit-trap
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        start: |
          #!/bin/sh -eu
          serve() { exec redis-server --save ''; }
          trap serve EXIT
          test -f /backup/dump.rdb
          cp /backup/dump.rdb /data/
          exit 1
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files, defaultMode: 493}}]}

# dash reads line by line, and hands over to bash before it meets an array.
- name: dash-re-executes-itself-under-bash
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        start.sh: |
          #!/usr/bin/zsh
          [ -n "${BASH_VERSION-}" ] || exec bash "$0" "$@"
          set -euo pipefail
          declare -A option=([port]=6390 [save]="")
          flags=()
          for key in "${!option[@]}"; do flags+=("--$key" "${option[$key]}"); done
          source <(echo 'server=redis-server')
          exec "$server" "${flags[@]}"
  container:
    image: 'public.test/real/redis:1'
    command: [sh, /scripts/start.sh]
    readinessProbe: {tcpSocket: {port: 6390}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# local and export hide their substitutions' failures, and the shell waits for its coprocess.
- name: bash-coprocess-and-masked-failures
  truth: runs
  verdict: warn
  rule: command-not-found
  needs: image
  given:
    - configmap: files
      data:
        start: |
          lib::zone() { local zone=$(cat /etc/podinfo/zone); echo "${zone:-none}"; }
          export TOKEN=$(jq -r .token /etc/absent.json)
          prepare() { cd /absent; rsync -a . /data; true; }
          if prepare; then lib::zone; fi
          cat /etc/absent.conf | cat
          echo "${UNSET+$ALSO_UNSET}" $'it\'s' "${@}"
          coproc SERVER { exec redis-server >&2; }
          wait "$SERVER_PID"
  container:
    image: 'public.test/real/redis:1'
    command: [bash, -eu, /scripts/start]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# Linux lets a script be an interpreter, and this one passes the file to redis as its configuration.
- name: script-interpreter-is-a-script
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data: {run: "#!/bin/sh\nexec redis-server \"$1\"\n", cache.conf: "#! /scripts/run\nport 6391\nsave \"\"\nmaxmemory 16mb\n"}
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/cache.conf]
    readinessProbe: {tcpSocket: {port: 6391}}
    volumeMounts: [{name: files, mountPath: /scripts}]
  pod: {volumes: [{name: files, configMap: {name: files, defaultMode: 493}}]}

# The shell waits for the file that the hook writes after the container starts.
- name: config-written-by-post-start-hook
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/redis:1'
    command: [sh, -c, 'until [ -s /etc/redis.conf ]; do sleep 1; done; exec redis-server /etc/redis.conf']
    lifecycle: {postStart: {exec: {command: [sh, -c, echo port 6392 >/etc/redis.conf]}}}
    readinessProbe: {tcpSocket: {port: 6392}}

# DAC_OVERRIDE alone lets root write in redis's directory and read a Secret whose mode is 0.
- name: root-reads-and-writes-by-dac-override
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: redis, data: {redis.conf: "dir /data\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [redis-server, /secret/redis.conf, --appendonly, 'yes', --logfile, redis.log]
    securityContext: {capabilities: {drop: [ALL], add: [DAC_OVERRIDE]}}
    volumeMounts: [{name: secret, mountPath: /secret}]
    readinessProbe: {tcpSocket: {port: 6379}}
  pod: {volumes: [{name: secret, secret: {secretName: redis, defaultMode: 0}}]}

# Each case that follows adds one construct to this script.
- name: plain-entrypoint
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\nset -e\nexec \"$@\"\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The first character of an argument, taken by offset (postgres, mariadb, mongo, vault).
- name: first-character-by-offset
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/bash\nset -e\nif [ \"${1:0:1}\" = / ]; then set -- redis-server \"$@\"; fi\nexec \"$@\"\n"}
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A script that can also be a library asks how deep its call stack is (postgres, mariadb).
- name: guard-against-being-sourced
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -e
          used_as_library() { [ "${FUNCNAME[1]}" = source ]; }
          launch() { exec "$@"; }
          if ! used_as_library; then launch "$@"; fi
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# Root starts the same script again, by bash's own name for it (postgres, mariadb, mongo, rabbitmq).
- name: again-through-bash-source
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -e
          if [ "$(id -u)" = 0 ]; then exec gosu redis "$BASH_SOURCE" "$@"; fi
          exec "$@"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A loop over an array of names exports each one from its NAME_FILE (the first file that each Bitnami image sources).
- name: export-of-names-from-an-array
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -e
          secrets=(CACHE_USER CACHE_TOKEN)
          for name in "${secrets[@]}"; do
            pointer="${name}_FILE"
            if [ -n "${!pointer:-}" ]; then export "$name=$(cat "${!pointer}")"; fi
          done
          exec "$@"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The command line is put together in an array (Bitnami's run.sh and its charts' start scripts).
- name: command-line-in-an-array
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/bash\nset -e\nwords=(--daemonize yes)\nwords+=(--port 6379)\nexec redis-server \"${words[@]}\"\n"}
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: []
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# An eval of fixed text, in a step of the set-up (postgres's initdb, Tomcat's last line).
- name: eval-before-the-program
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\nset -e\neval \"echo preparing $EXTRA_WORDS\"\nexec \"$@\"\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The script tries the program to learn whether to put its name first (traefik, vault).
- name: trial-run-decides-the-arguments
  truth: fails
  verdict: flag
  rule: exits-at-once
  names: daemonize
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          if redis-server --version >/dev/null 2>&1; then set -- redis-server "$@"; fi
          exec "$@"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [--daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The `#!` line names a wrapper, and the shell is its argument (vault, with dumb-init).
- name: wrapper-in-the-interpreter-line
  truth: fails
  verdict: deny
  rule: exits-at-once
  names: daemonize
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/usr/bin/nice /bin/sh\nset -e\nexec \"$@\"\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, --daemonize, 'yes']
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A loop over the variables with a prefix makes the directories that they name (php and wordpress, on Apache).
- name: directories-named-by-a-prefix
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /conf/cache.conf
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -e
          CACHE_DIR_SPOOL=/tmp/spool
          for name in "${!CACHE_DIR_@}"; do mkdir -p "${!name}"; done
          exec "$@"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, /conf/cache.conf]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

- name: script-refuses-without-a-variable
  truth: fails
  verdict: deny
  rule: script-error
  names: CACHE_TOKEN
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          if [ -z "$CACHE_TOKEN" ]; then
            echo "CACHE_TOKEN must be set" >&2
            exit 1
          fi
          exec "$@"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The same, but only for an empty data directory, and with the variable read through a helper.
- name: script-refuses-a-new-store-without-a-variable
  truth: fails
  verdict: deny
  rule: script-error
  names: CACHE_TOKEN
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -e
          with_default() { local name="$1"; export "$name"="${!name:-$2}"; }
          with_default CACHE_TOKEN ""
          if [ ! -s /data/VERSION ] && [ -z "$CACHE_TOKEN" ]; then
            echo "a new store needs CACHE_TOKEN" >&2
            exit 1
          fi
          exec "$@"
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The entrypoint's set-up makes the file, behind an eval; a guess from the arguments then takes over (postgres's initdb).
- name: set-up-writes-the-configuration
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: scripts
      data: {start.sh: "#!/bin/bash\nset -e\nSTORE=/data\neval 'echo \"port 6379\" >\"$STORE/cache.conf\"'\nexec \"$@\"\n"}
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server, /data/cache.conf]
    readinessProbe: {tcpSocket: {port: 6379}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# Once track is lost, a probe's missing program is no longer reported (mongo's removed shell).
- name: lost-track-excuses-the-probe
  truth: fails
  verdict: flag
  rule: command-not-found
  names: cache-ping
  needs: image
  given: [{configmap: scripts, data: {start.sh: "#!/bin/bash\nset -e\neval 'echo preparing'\nexec \"$@\"\n"}}]
  container:
    image: 'public.test/real/redis:1'
    command: [/scripts/start.sh]
    args: [redis-server]
    readinessProbe: {exec: {command: [cache-ping]}}
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# Three words in one argument. It is denied, but as an `exec` that ends at once, and the fix that is offered is wrong.
- name: one-argument-through-the-entrypoint
  truth: fails
  verdict: deny
  rule: joined-arguments
  names: one argument
  needs: image
  container: {image: 'public.test/real/redis:1', args: [redis-server --appendonly yes]}

# The Secret got a new name in an upgrade, and the template keeps the old one.
- name: volume-keeps-the-old-secret-name
  truth: fails
  verdict: warn
  rule: missing-object
  names: store-certs
  needs: cluster
  kind: StatefulSet
  spec: {serviceName: store}
  given: [{secret: store-tls, keys: [ca.crt]}]
  container: {image: 'public.test/real/redis:1', volumeMounts: [{name: certs, mountPath: /certs}]}
  pod: {volumes: [{name: certs, secret: {secretName: store-certs}}]}

# The template follows the new name.
- name: volume-follows-the-new-secret-name
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  spec: {serviceName: store}
  given: [{secret: store-tls, keys: [ca.crt]}]
  container: {image: 'public.test/real/redis:1', volumeMounts: [{name: certs, mountPath: /certs}]}
  pod: {volumes: [{name: certs, secret: {secretName: store-tls}}]}

# A template's format verb did not suit the number, and its complaint became the exporter's address.
- name: exporter-address-is-a-format-error
  truth: fails
  verdict: flag
  rule: bad-variable
  names: float64
  container: {image: 'public.test/real/redis:1'}
  pod:
    containers:
      - name: metrics
        image: 'public.test/real/node-exporter:1'
        args: [--web.listen-address=$(LISTEN_ADDRESS)]
        env: [{name: LISTEN_ADDRESS, value: ':%!d(float64=9121)'}]
        ports: [{name: metrics, containerPort: 9121}]
        readinessProbe: {httpGet: {path: /, port: metrics}}

# The address is rendered properly.
- name: exporter-address-is-well-formed
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/redis:1'}
  pod:
    containers:
      - name: metrics
        image: 'public.test/real/node-exporter:1'
        args: [--web.listen-address=$(LISTEN_ADDRESS)]
        env: [{name: LISTEN_ADDRESS, value: ':9121'}]
        ports: [{name: metrics, containerPort: 9121}]
        readinessProbe: {httpGet: {path: /, port: metrics}}

# A checker said that it may run as root; the image would, but the pod sets another user.
- name: root-image-with-a-pod-user
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/redis:1', args: [--save, '']}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 5000}}
