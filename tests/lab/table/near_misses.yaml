# Working deployments that come as close as they can to a denial or a warning.

# A user may give its own directory to one of its groups.
- name: chown-to-own-user-and-fs-group
  truth: runs
  verdict: allow
  needs: image
  container: &with-data {volumeMounts: &data [{name: data, mountPath: /data}]}
  pod:
    securityContext: {runAsUser: 1000, fsGroup: 2000}
    volumes: &empty [{name: data, emptyDir: {}}]
    initContainers:
      - &prepare {name: prepare, image: "public.test/real/redis:1", volumeMounts: *data, command: [sh, -ec, "mkdir /data/db; chown -R 1000:2000 /data/db"]}

# CHOWN is all that chown needs.
- name: chown-with-only-that-capability
  truth: runs
  verdict: allow
  needs: image
  container: *with-data
  pod:
    volumes: *empty
    initContainers: [{<<: *prepare, securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [CHOWN]}}}]

# The script expects that it may not be root.
- name: chown-that-may-fail
  truth: runs
  verdict: allow
  needs: image
  container: *with-data
  pod:
    securityContext: {runAsUser: 1001}
    volumes: *empty
    initContainers: [{<<: *prepare, command: [sh, -ec, "mkdir /data/db; chown -R 1000 /data/db || true"]}]

# With nothing to change, find never calls chown.
- name: chown-of-files-that-are-not-there
  truth: runs
  verdict: admit
  needs: image
  container: *with-data
  pod:
    securityContext: {runAsUser: 1001}
    volumes: *empty
    initContainers: [{<<: *prepare, command: [sh, -ec, "mkdir /data/db; find /data/db -type f -exec chown 1000 {} +"]}]

# Only an earlier start could have left the directory, and an emptyDir has none.
- name: chown-of-a-directory-that-is-not-there
  truth: runs
  verdict: allow
  needs: image
  container: *with-data
  pod:
    securityContext: {runAsUser: 1001}
    volumes: *empty
    initContainers: [{<<: *prepare, command: [sh, -ec, "if [ -d /data/old ]; then chown -R 1000 /data/old; fi"]}]

# The kubelet does not fill a volume that nobody mounts.
- name: unmounted-resource-file-of-no-container
  truth: runs
  verdict: allow
  needs: image
  pod:
    volumes: [{name: limits, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: gone, resource: limits.cpu}}]}}]

# An init container's resources can be asked for too.
- name: resource-file-of-an-init-container
  truth: runs
  verdict: allow
  needs: image
  container: {volumeMounts: [{name: limits, mountPath: /etc/limits}]}
  pod:
    initContainers: [{name: prepare, image: "public.test/app:1", args: [once]}]
    volumes: [{name: limits, downwardAPI: {items: [{path: cpu, resourceFieldRef: {containerName: prepare, resource: limits.cpu}}]}}]

# The here-document writes another script, so its escaped variable is not this script's.
- name: here-document-with-an-escaped-variable
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/redis:1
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

# The exporter needs no file when a variable has the credentials.
- name: mysqld-exporter-with-a-variable-for-its-file
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/mysqld-exporter:1
    args: [--config.my-cnf=/etc/mysql/my.cnf]
    env: [{name: DATA_SOURCE_NAME, value: "exporter:example@(127.0.0.1:3306)/"}]

# The address is given by its short flag.
- name: hypercorn-bound-by-its-short-flag
  truth: runs
  verdict: allow
  needs: image
  container:
    image: public.test/real/hypercorn:1
    args: [hypercorn, -b, "$(POD_IP):8000", "gallery.asgi:app"]
    env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    readinessProbe: {httpGet: {path: /, port: 8000}, periodSeconds: 3}

# The init container names one file, and its pattern copies the other.
- name: configuration-copied-by-a-pattern
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: settings, keys: [app.yaml]}]
  container: {<<: *with-data, args: [--config=/data/app.yaml]}
  pod:
    volumes: [{name: data, emptyDir: {}}, {name: settings, configMap: {name: settings}}]
    initContainers:
      - <<: *prepare
        command: [sh, -ec, 'date >/data/started; for file in /settings/*; do cat "$file" >"/data/${file##*/}"; done']
        volumeMounts: [{name: data, mountPath: /data}, {name: settings, mountPath: /settings}]
