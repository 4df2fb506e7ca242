# Mounts that the runtime cannot make, and their harmless twins.
- name: file-nested-in-a-configmap
  truth: fails
  verdict: deny
  names: projected
  given: &objects [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {volumeMounts: [&settings {name: settings, mountPath: /etc/app}, {name: tls, mountPath: /etc/app/tls.key, subPath: tls.key}]}
  pod: &pod {volumes: [{name: settings, configMap: {name: settings}}, {name: tls, secret: {secretName: tls}}, {name: scratch, emptyDir: {}}]}

- name: folder-nested-in-a-configmap
  truth: runs
  verdict: allow
  given: *objects
  container: {args: [--tls-private-key-file=/etc/app/tls/tls.key], volumeMounts: [*settings, {name: tls, mountPath: /etc/app/tls}]}
  pod: *pod

- name: nested-in-a-read-only-empty-dir
  truth: fails
  verdict: deny
  names: readOnly
  given: *objects
  container: {volumeMounts: [{name: scratch, mountPath: /data, readOnly: true}, {name: tls, mountPath: /data/tls}]}
  pod: *pod

- name: file-mounted-without-sub-path
  truth: fails
  verdict: deny
  names: subPath
  given: *objects
  container: {args: [--config=/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app/config.yaml}]}
  pod: *pod

- name: sub-path-variable-undefined
  truth: fails
  verdict: deny
  names: POD_NAME
  given: *objects
  container: {volumeMounts: [{name: scratch, mountPath: /data, subPathExpr: $(POD_NAME)}]}
  pod: *pod

- name: folder-over-a-file-of-the-image
  truth: fails
  verdict: deny
  needs: image
  names: subPath
  given: *objects
  container: {volumeMounts: [{name: settings, mountPath: /etc/passwd}]}
  pod: *pod

- name: file-over-a-folder-of-the-image
  truth: fails
  verdict: deny
  needs: image
  names: /tmp/config.yaml
  given: *objects
  container: {volumeMounts: [{name: settings, mountPath: /tmp, subPath: config.yaml}]}
  pod: *pod

- name: log-file-in-a-secret
  truth: fails
  verdict: deny
  needs: cluster
  names: /etc/tls/app.log
  given: *objects
  container: {args: [--log-file=/etc/tls/app.log], volumeMounts: [{name: tls, mountPath: /etc/tls}]}
  pod: *pod

- name: folder-for-each-index-of-a-job
  kind: Job
  truth: runs
  verdict: allow
  spec: {completionMode: Indexed, completions: 1}
  container: {args: [once], volumeMounts: [{name: work, mountPath: /work, subPathExpr: $(JOB_COMPLETION_INDEX)}]}
  pod: {volumes: [{name: work, emptyDir: {}}]}
