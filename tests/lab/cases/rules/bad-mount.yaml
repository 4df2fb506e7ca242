# Mounts that the runtime cannot make, and their harmless twins.
- name: file-nested-in-a-configmap
  truth: fails
  verdict: deny
  rule: bad-mount
  names: projected
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {volumeMounts: [{name: settings, mountPath: /etc/app}, {name: tls, mountPath: /etc/app/tls.key, subPath: tls.key}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: folder-nested-in-a-configmap
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container:
    args: [--tls-private-key-file=/etc/app/tls/tls.key]
    volumeMounts: [{name: settings, mountPath: /etc/app}, {name: tls, mountPath: /etc/app/tls}]
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: nested-in-a-read-only-empty-dir
  truth: fails
  verdict: deny
  rule: bad-mount
  names: readOnly
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {volumeMounts: [{name: scratch, mountPath: /data, readOnly: true}, {name: tls, mountPath: /data/tls}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: sub-path-variable-undefined
  truth: fails
  verdict: deny
  rule: bad-mount
  names: POD_NAME
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {volumeMounts: [{name: scratch, mountPath: /data, subPathExpr: $(POD_NAME)}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: folder-over-a-file-of-the-image
  truth: fails
  verdict: deny
  rule: bad-mount
  names: subPath
  needs: image
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {volumeMounts: [{name: settings, mountPath: /etc/passwd}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: file-over-a-folder-of-the-image
  truth: fails
  verdict: deny
  rule: bad-mount
  names: /tmp/config.yaml
  needs: image
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {volumeMounts: [{name: settings, mountPath: /tmp, subPath: config.yaml}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

- name: volume-mounted-on-root
  truth: fails
  verdict: deny
  rule: bad-mount
  names: settings
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {volumeMounts: [{name: settings, mountPath: /}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: config-in-image-without-image-evidence
  truth: runs
  verdict: allow
  smoke: true
  container: {image: 'public.test/app:baked', args: [--config=/etc/app/config.yaml]}

- name: config-in-image-behind-a-link
  truth: runs
  verdict: allow
  needs: image
  smoke: true
  container: {image: 'public.test/app:baked-link', args: [--config=/conf/config.yaml]}

- name: url-paths-are-not-files
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args:
      - --config=/etc/app/config.yaml
      - --metrics-path=/metrics
      - --web.route-prefix=/
      - --health-path=/healthz
      - --base-path=/api/v1/config
      - '--upstream=http://localhost/etc/token'
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: outputs-need-no-mount
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config=/etc/app/config.yaml, --log-file=/tmp/app.log, --cache-dir=/tmp/cache, --pid-file=/dev/null]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: service-account-files
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args:
      - --config=/etc/app/config.yaml
      - --token-file=/var/run/secrets/kubernetes.io/serviceaccount/token
      - --ca-file=/var/run/secrets/kubernetes.io/serviceaccount/ca.crt
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}
