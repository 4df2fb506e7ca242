- name: log-file-in-a-secret
  truth: fails
  verdict: deny
  rule: read-only-write
  names: /etc/tls/app.log
  needs: cluster
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {args: [--log-file=/etc/tls/app.log], volumeMounts: [{name: tls, mountPath: /etc/tls}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: folder-for-each-index-of-a-job
  truth: runs
  verdict: allow
  smoke: true
  kind: Job
  spec: {completionMode: Indexed, completions: 1}
  container: {args: [once], volumeMounts: [{name: work, mountPath: /work, subPathExpr: $(JOB_COMPLETION_INDEX)}]}
  pod: {volumes: [{name: work, emptyDir: {}}]}

- name: log-file-on-read-only-root
  truth: fails
  verdict: warn
  rule: read-only-write
  names: /tmp/app.log
  smoke: true
  container: {args: [--log-file=/tmp/app.log], securityContext: {readOnlyRootFilesystem: true}}

- name: data-dir-inside-configmap
  truth: fails
  verdict: deny
  rule: read-only-write
  names: /etc/app/data
  needs: cluster
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {args: [--data-dir=/etc/app/data], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# Writes to a read-only place
- name: storage-beside-the-writable-volume
  truth: fails
  verdict: warn
  rule: read-only-write
  names: /var/lib/tsdb
  needs: spec
  kind: StatefulSet
  container:
    args: [--storage.path, /var/lib/tsdb]
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

- name: pid-file-on-read-only-root-in-script
  truth: fails
  verdict: warn
  rule: read-only-write
  names: /tmp/gateway.pid
  needs: spec
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c, exec /app/server --pid-file /tmp/gateway.pid]
    securityContext: {readOnlyRootFilesystem: true}

- name: read-only-root-with-scratch-space
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--cache-dir=/tmp/cache/http, --pid-file=/dev/shm/gateway.pid, --log-file=/dev/null]
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

- name: writable-volume-inside-a-configmap
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    args: [--config=/etc/gateway/gateway.toml, --data-dir=/etc/gateway/data]
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}, {name: data, mountPath: /etc/gateway/data}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}, {name: data, emptyDir: {}}]}

# The kubelet mounts a file that anyone may write at terminationMessagePath, even on a read-only root.
- name: termination-message-path
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:group-root', command: [sh, -ec, echo starting > /tmp/last-words; exec /app/server], terminationMessagePath: /tmp/last-words, securityContext: {readOnlyRootFilesystem: true}}
