- name: file-mounted-without-sub-path
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: subPath
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}, {secret: tls, keys: [tls.key]}]
  container: {args: [--config=/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app/config.yaml}]}
  pod:
    volumes:
      - {name: settings, configMap: {name: settings}}
      - {name: tls, secret: {secretName: tls}}
      - {name: scratch, emptyDir: {}}

# Arguments and variables that name files.
- name: prow-job-config-unmounted
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/job-config
  smoke: true
  given:
    - {secret: oauth-token, keys: [oauth]}
    - {configmap: config, keys: [config.yaml]}
    - {configmap: plugins, keys: [plugins.yaml]}
    - {configmap: job-config, keys: [jobs.yaml]}
  container:
    args:
      - --dry-run=false
      - --continue-on-error=true
      - --plugin-config=/etc/plugins/plugins.yaml
      - --config-path=/etc/config/config.yaml
      - --github-token-path=/etc/github/oauth
      - --job-config-path=/etc/job-config
    volumeMounts:
      - {name: oauth, mountPath: /etc/github, readOnly: true}
      - {name: config, mountPath: /etc/config, readOnly: true}
      - {name: plugins, mountPath: /etc/plugins, readOnly: true}
  pod:
    volumes:
      - {name: oauth, secret: {secretName: oauth-token}}
      - {name: config, configMap: {name: config}}
      - {name: plugins, configMap: {name: plugins}}

- name: prow-volume-declared-not-mounted
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/job-config
  smoke: true
  given:
    - {secret: oauth-token, keys: [oauth]}
    - {configmap: config, keys: [config.yaml]}
    - {configmap: plugins, keys: [plugins.yaml]}
    - {configmap: job-config, keys: [jobs.yaml]}
  container:
    args:
      - --dry-run=false
      - --continue-on-error=true
      - --plugin-config=/etc/plugins/plugins.yaml
      - --config-path=/etc/config/config.yaml
      - --github-token-path=/etc/github/oauth
      - --job-config-path=/etc/job-config
    volumeMounts:
      - {name: oauth, mountPath: /etc/github, readOnly: true}
      - {name: config, mountPath: /etc/config, readOnly: true}
      - {name: plugins, mountPath: /etc/plugins, readOnly: true}
  pod:
    volumes:
      - {name: oauth, secret: {secretName: oauth-token}}
      - {name: config, configMap: {name: config}}
      - {name: plugins, configMap: {name: plugins}}
      - {name: job-config, configMap: {name: job-config}}

- name: prow-all-mounted
  truth: runs
  verdict: allow
  smoke: true
  given:
    - {secret: oauth-token, keys: [oauth]}
    - {configmap: config, keys: [config.yaml]}
    - {configmap: plugins, keys: [plugins.yaml]}
    - {configmap: job-config, keys: [jobs.yaml]}
  container:
    args:
      - --dry-run=false
      - --continue-on-error=true
      - --plugin-config=/etc/plugins/plugins.yaml
      - --config-path=/etc/config/config.yaml
      - --github-token-path=/etc/github/oauth
      - --job-config-path=/etc/job-config
    volumeMounts:
      - {name: oauth, mountPath: /etc/github, readOnly: true}
      - {name: config, mountPath: /etc/config, readOnly: true}
      - {name: plugins, mountPath: /etc/plugins, readOnly: true}
      - {name: job-config, mountPath: /etc/job-config}
  pod:
    volumes:
      - {name: oauth, secret: {secretName: oauth-token}}
      - {name: config, configMap: {name: config}}
      - {name: plugins, configMap: {name: plugins}}
      - {name: job-config, configMap: {name: job-config}}

- name: prow-job-config-in-image
  truth: runs
  verdict: allow
  needs: image
  smoke: true
  given:
    - {secret: oauth-token, keys: [oauth]}
    - {configmap: config, keys: [config.yaml]}
    - {configmap: plugins, keys: [plugins.yaml]}
    - {configmap: job-config, keys: [jobs.yaml]}
  container:
    image: 'public.test/app:baked'
    args:
      - --dry-run=false
      - --continue-on-error=true
      - --plugin-config=/etc/plugins/plugins.yaml
      - --config-path=/etc/config/config.yaml
      - --github-token-path=/etc/github/oauth
      - --job-config-path=/etc/job-config
    volumeMounts:
      - {name: oauth, mountPath: /etc/github, readOnly: true}
      - {name: config, mountPath: /etc/config, readOnly: true}
      - {name: plugins, mountPath: /etc/plugins, readOnly: true}
  pod:
    volumes:
      - {name: oauth, secret: {secretName: oauth-token}}
      - {name: config, configMap: {name: config}}
      - {name: plugins, configMap: {name: plugins}}

- name: value-in-next-argument
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/tls/tls.crt
  smoke: true
  kind: Pod
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config, /etc/app/config.yaml, --tls-cert-file, /etc/tls/tls.crt]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: mount-path-misspelt
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/apps/config.yaml
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {args: [--config=/etc/apps/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: mount-is-only-a-string-prefix
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/app-tls/tls.key
  smoke: true
  kind: StatefulSet
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config=/etc/app/config.yaml, --tls-private-key-file=/etc/app-tls/tls.key]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: mounted-in-the-other-container
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/app/config.yaml
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {args: [--config=/etc/app/config.yaml]}
  pod:
    volumes: [{name: settings, configMap: {name: settings}}]
    containers:
      - {name: other, image: 'public.test/app:1', args: [--port=9090], volumeMounts: [{name: settings, mountPath: /etc/app}]}

- name: variable-expands-to-unmounted-path
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/tls/ca.crt
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    env: [{name: TLS, value: /etc/tls}]
    args: [--config=/etc/app/config.yaml, --ca-file=$(TLS)/ca.crt]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: unmounted-inside-shell-command
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/tls/ca.crt
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c, exec /app/server --config=/etc/app/config.yaml --ca-file /etc/tls/ca.crt]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: file-left-out-of-items
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: config.yaml
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {args: [--config=/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings, items: [{key: config.yaml, path: app.yaml}]}}]}

- name: file-in-empty-dir-that-nothing-fills
  truth: fails
  verdict: warn
  rule: unmounted-path
  names: /etc/app/config.yaml
  smoke: true
  container: {args: [--config=/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, emptyDir: {}}]}

- name: file-is-not-a-key
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: config.yml
  needs: cluster
  smoke: true
  given: [{configmap: settings, keys: [config.yml]}]
  container: {args: [--config=/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: lone-flag-file-not-in-image
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/app/config.yaml
  needs: image
  smoke: true
  container: {args: [--config=/etc/app/config.yaml]}

- name: file-deleted-by-a-later-layer
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/app/config.yaml
  needs: image
  smoke: true
  container: {image: 'public.test/app:baked-removed', args: [--config=/etc/app/config.yaml]}

- name: credentials-variable-unmounted
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /var/secrets/google/key.json
  needs: image
  smoke: true
  container: {env: [{name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/secrets/google/key.json}]}

- name: mount-hides-file-in-image
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: rules.yaml
  needs: cluster
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    image: 'public.test/app:baked'
    args: [--config=/etc/app/config.yaml, --rules-file=/etc/app/rules.yaml]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: service-account-token-turned-off
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: automountServiceAccountToken
  smoke: true
  container: {args: [--token-file=/var/run/secrets/kubernetes.io/serviceaccount/token]}
  pod: {automountServiceAccountToken: false}

- name: init-container-writes-the-file
  truth: runs
  verdict: allow
  smoke: true
  container: {args: [--config=/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod:
    volumes: [{name: settings, emptyDir: {}}]
    initContainers:
      - name: render
        image: 'public.test/shell:1'
        command: [sh, -c, echo a > /out/config.yaml]
        volumeMounts: [{name: settings, mountPath: /out}]

- name: shell-writes-the-file-first
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c, echo secret > /tmp/token && exec /app/server --config=/etc/app/config.yaml --token-file=/tmp/token]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: untidy-but-equal-paths
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container: {args: [--config=/etc//app/./config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app/}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: single-file-by-subpath
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config=/etc/server.yaml]
    volumeMounts: [{name: settings, mountPath: /etc/server.yaml, subPath: config.yaml}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: script-ignores-the-failure
  truth: runs
  verdict: warn
  rule: unmounted-path
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c, /app/server --ca-file=/etc/tls/ca.crt once; exec /app/server --config=/etc/app/config.yaml]
    volumeMounts: [{name: settings, mountPath: /etc/app}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

- name: tls-flags-use-pem-names
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: cert.pem
  needs: cluster
  kind: StatefulSet
  given: [{secret: broker-tls, keys: [tls.crt, tls.key]}]
  container:
    args: [--tls-cert-file, /certs/cert.pem, --tls-private-key-file, /certs/key.pem]
    volumeMounts: [{name: certs, mountPath: /certs, readOnly: true}]
  pod: {volumes: [{name: certs, secret: {secretName: broker-tls}}]}

- name: tls-keys-renamed-into-subfolder
  truth: runs
  verdict: allow
  needs: cluster
  kind: StatefulSet
  given: [{secret: broker-tls, keys: [tls.crt, tls.key]}]
  container:
    args: [--tls-cert-file, /certs/server/cert.pem, --tls-private-key-file, /certs/server/key.pem, --cert-dir=/certs/server]
    volumeMounts: [{name: certs, mountPath: /certs, readOnly: true}]
  pod:
    volumes:
      - name: certs
        secret: {secretName: broker-tls, items: [{key: tls.crt, path: server/cert.pem}, {key: tls.key, path: server/key.pem}]}

# Paths that the image holds, or not
- name: baked-file-other-extension
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: rules.yml
  needs: image
  container: {image: 'public.test/app:baked', args: [--config.file=/etc/app/config.yaml, --rules-file=/etc/app/rules.yml]}

- name: relative-config-from-root
  truth: fails
  verdict: warn
  rule: unmounted-path
  names: config.yaml
  needs: image
  container: {image: 'public.test/app:baked', args: [--config, config.yaml]}

- name: relative-config-from-working-dir
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/app:baked'
    workingDir: /etc/app
    args: [--config, config.yaml, --job-config-path, ../job-config]

- name: env-file-removed-from-image
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/app/config.yaml
  needs: image
  container: {image: 'public.test/app:baked-removed', env: [{name: APP_CONFIG_FILE, value: /etc/app/config.yaml}]}

- name: removed-file-mounted-sibling-kept
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: overrides, keys: [config.yaml]}]
  container:
    image: 'public.test/app:baked-removed'
    args: [--config=/etc/app/config.yaml, --rules-file=/etc/app/rules.yaml]
    volumeMounts: [{name: overrides, mountPath: /etc/app/config.yaml, subPath: config.yaml}]
  pod: {volumes: [{name: overrides, configMap: {name: overrides}}]}

- name: image-link-leads-into-mount
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: site, keys: [site.yaml]}]
  container:
    image: 'public.test/app:baked-link'
    args: [--config=/conf/site.yaml]
    volumeMounts: [{name: site, mountPath: /etc/app}]
  pod: {volumes: [{name: site, configMap: {name: site}}]}

- name: image-link-target-hidden-by-mount
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: rules.yaml
  needs: image
  given: [{configmap: site, keys: [site.yaml]}]
  container:
    image: 'public.test/app:baked-link'
    args: [--config=/etc/app/site.yaml, --rules-file=/conf/rules.yaml]
    volumeMounts: [{name: site, mountPath: /etc/app}]
  pod: {volumes: [{name: site, configMap: {name: site}}]}

- name: paths-the-program-does-not-need
  truth: runs
  verdict: false-alarm
  rule: unmounted-path
  needs: image
  container:
    args: [--storage.path=/tmp/tsdb/data]
    env: [{name: PLUGINS_DIR, value: /usr/share/app/plugins}, {name: HISTORY_FILE, value: /home/app/.history}]

# Paths: faults
- name: short-flag-volume-never-mounted
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/gateway/gateway.toml
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container: {args: [-c, /etc/gateway/gateway.toml, -log-level, info]}
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: go-style-flags-in-command
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/alerting/rules.yml
  needs: spec
  kind: DaemonSet
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    command: [/app/server, -config.file=/etc/gateway/gateway.toml, -rules-file=/etc/alerting/rules.yml]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: flag-in-command-value-in-args
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /credentials/admin.conf
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    command: [/app/server, --config-file, /etc/gateway/gateway.toml, --kubeconfig]
    args: [/credentials/admin.conf]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: init-container-lacks-the-mount
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/gateway/gateway.toml
  needs: spec
  kind: StatefulSet
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    args: [--config=/etc/gateway/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod:
    volumes: [{name: gateway-config, configMap: {name: gateway}}]
    initContainers: [{name: migrate, image: 'public.test/app:1', args: [--config=/etc/gateway/gateway.toml, once]}]

- name: env-credentials-volume-not-mounted
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /var/secrets/gcp/sa.json
  needs: spec
  kind: Job
  given: [{configmap: gateway, keys: [gateway.toml]}, {secret: gcp, keys: [sa.json]}]
  container:
    args: [--config=/etc/gateway/gateway.toml, once]
    env: [{name: GOOGLE_APPLICATION_CREDENTIALS, value: /var/secrets/gcp/sa.json}]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}, {name: gcp, secret: {secretName: gcp}}]}
  spec: {backoffLimit: 0}

- name: chained-variables-miss-the-mount
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /opt/gateway/conf/gateway.toml
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    env: [{name: GATEWAY_HOME, value: /opt/gateway}, {name: CONF_DIR, value: $(GATEWAY_HOME)/conf}]
    args: [--config, $(CONF_DIR)/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /opt/gateway/config}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: multi-line-script-unmounted-key
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /etc/serving/tls.key
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    image: 'public.test/app:with-shell'
    command: [/bin/sh, -ec]
    args:
      - |
        # Start the gateway; it's PID 1 from here on.
        echo "starting gateway"
        exec /app/server \
          --config "/etc/gateway/gateway.toml" \
          --tls-private-key-file "/etc/serving/tls.key"
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: subpath-sibling-not-mounted
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /certs/tls.key
  needs: spec
  given: [{secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container:
    args: [--tls-cert-file=/certs/tls.crt, --tls-private-key-file=/certs/tls.key]
    volumeMounts: [{name: cert, mountPath: /certs/tls.crt, subPath: tls.crt}]
  pod: {volumes: [{name: cert, secret: {secretName: serving-cert}}]}

- name: projected-items-in-a-subfolder
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: tls.crt
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}, {secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container:
    args: [--config=/bundle/gateway.toml, --tls-cert-file=/bundle/tls.crt]
    volumeMounts: [{name: bundle, mountPath: /bundle}]
  pod:
    volumes:
      - name: bundle
        projected:
          sources:
            - {configMap: {name: gateway, items: [{key: gateway.toml, path: gateway.toml}]}}
            - {secret: {name: serving-cert, items: [{key: tls.crt, path: tls/tls.crt}, {key: tls.key, path: tls/tls.key}]}}

- name: projected-token-has-another-name
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /var/run/tokens/token
  needs: spec
  container: {args: [--token-file=/var/run/tokens/token], volumeMounts: [{name: oidc, mountPath: /var/run/tokens}]}
  pod: {volumes: [{name: oidc, projected: {sources: [{serviceAccountToken: {path: oidc-token, expirationSeconds: 3600}}]}}]}

- name: cluster-ca-with-automount-off
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: automountServiceAccountToken
  needs: spec
  kind: Pod
  container: {args: [--ca-file, /var/run/secrets/kubernetes.io/serviceaccount/ca.crt]}
  pod: {automountServiceAccountToken: false}

- name: init-fills-a-different-volume
  truth: fails
  verdict: warn
  rule: unmounted-path
  names: /rendered/gateway.toml
  needs: spec
  container: {args: [--config=/rendered/gateway.toml], volumeMounts: [{name: rendered, mountPath: /rendered}]}
  pod:
    volumes: [{name: rendered, emptyDir: {medium: Memory}}, {name: scratch, emptyDir: {}}]
    initContainers:
      - name: render
        image: 'public.test/shell:1'
        command: [sh, -c, echo 'a = 1' > /work/gateway.toml]
        volumeMounts: [{name: scratch, mountPath: /work}]

# Paths: working twins
- name: chained-variables-reach-the-mount
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    env: [{name: GATEWAY_HOME, value: /opt/gateway}, {name: CONF_DIR, value: $(GATEWAY_HOME)/conf}]
    args: [--config, $(CONF_DIR)/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /opt/gateway/conf}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: projected-subfolder-named-rightly
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}, {secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container:
    args: [--config=/bundle/gateway.toml, --cert-dir=/bundle/tls, --tls-cert-file=/bundle/tls/tls.crt]
    volumeMounts: [{name: bundle, mountPath: /bundle}]
  pod:
    volumes:
      - name: bundle
        projected:
          sources:
            - {configMap: {name: gateway, items: [{key: gateway.toml, path: gateway.toml}]}}
            - {secret: {name: serving-cert, items: [{key: tls.crt, path: tls/tls.crt}, {key: tls.key, path: tls/tls.key}]}}

- name: projected-source-without-items
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}, {secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container: {args: [--config=/bundle/gateway.toml, --ca-file=/bundle/ca.crt], volumeMounts: [{name: bundle, mountPath: /bundle}]}
  pod:
    volumes:
      - name: bundle
        projected:
          sources:
            - {configMap: {name: gateway, items: [{key: gateway.toml, path: gateway.toml}]}}
            - {secret: {name: serving-cert}}

- name: secret-nested-in-itemised-configmap
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}, {secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container:
    args: [--config=/etc/gateway/main.toml, --tls-cert-file=/etc/gateway/tls/tls.crt]
    volumeMounts: [{name: cert, mountPath: /etc/gateway/tls}, {name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod:
    volumes:
      - {name: gateway-config, configMap: {name: gateway, items: [{key: gateway.toml, path: main.toml}]}}
      - {name: cert, secret: {secretName: serving-cert}}

- name: folder-flag-is-parent-of-mounts
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}, {configmap: routes, keys: [routes.toml]}]
  container:
    args: [--config=/etc/gateway/gateway.toml, --config-dir=/etc/gateway.d]
    volumeMounts:
      - {name: gateway-config, mountPath: /etc/gateway, readOnly: true}
      - {name: routes, mountPath: /etc/gateway.d/routes}
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}, {name: routes, configMap: {name: routes}}]}

- name: relative-path-from-working-dir
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    workingDir: /etc/gateway
    args: [-c, ./gateway.toml, --rules-file=../gateway/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: subpath-selects-a-folder-of-items
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}, {secret: serving-cert, keys: [tls.crt, tls.key, ca.crt]}]
  container:
    args: [--tls-cert-file=/certs/tls.crt, --tls-private-key-file=/certs/tls.key]
    volumeMounts: [{name: bundle, mountPath: /certs, subPath: tls}]
  pod:
    volumes:
      - name: bundle
        projected:
          sources:
            - {configMap: {name: gateway, items: [{key: gateway.toml, path: gateway.toml}]}}
            - {secret: {name: serving-cert, items: [{key: tls.crt, path: tls/tls.crt}, {key: tls.key, path: tls/tls.key}]}}

- name: automount-off-but-projected-by-hand
  truth: runs
  verdict: allow
  needs: spec
  container:
    args: [--token-file=/var/run/secrets/kubernetes.io/serviceaccount/token]
    volumeMounts: [{name: api-access, mountPath: /var/run/secrets/kubernetes.io/serviceaccount, readOnly: true}]
  pod:
    automountServiceAccountToken: false
    volumes: [{name: api-access, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3607}}]}}]

- name: here-document-writes-the-file
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c]
    args:
      - |
        set -eu
        mkdir -p /tmp/generated
        cat <<EOF >/tmp/generated/rules.yml
        # was: --rules-file=/etc/alerting/rules.yml
        host: ${HOSTNAME:-unknown}
        EOF
        exec /app/server --config=/etc/gateway/gateway.toml --rules-file=/tmp/generated/rules.yml
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: optional-file-guarded-by-a-test
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    image: 'public.test/app:with-shell'
    command:
      - /bin/sh
      - -c
      - |
        if [ -f /etc/custom-ca/ca.crt ]; then
          exec /app/server --config=/etc/gateway/gateway.toml --ca-file=/etc/custom-ca/ca.crt
        fi
        exec /app/server --config=/etc/gateway/gateway.toml
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: later-env-entry-overrides-the-path
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    env: [{name: APP_CONFIG_FILE, value: /etc/gateways/gateway.toml}, {name: APP_CONFIG_FILE, value: /etc/gateway/gateway.toml}]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: url-paths-that-look-like-files
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    args:
      - --config
      - /etc/gateway/gateway.toml
      - --web.telemetry-path
      - /gateway/metrics
      - --health-path
      - /status/health.json
      - --base-path
      - /config
      - --web.route-prefix
      - /gateway/
    env: [{name: OAUTH_CALLBACK_PATH, value: /oauth2/token}, {name: CONTEXT_PATH, value: /gateway}]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

- name: baked-rules-declared-by-annotation
  truth: runs
  verdict: allow
  needs: spec
  annotations: {seaworthy.dev/image-paths: /etc/app/rules.yaml}
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    image: 'public.test/app:baked'
    args: [--config=/etc/gateway/gateway.toml, --rules-file=/etc/app/rules.yaml]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}

# The file names a certificate that nothing provides.
- name: config-that-names-an-unmounted-file
  truth: fails
  verdict: warn
  rule: unmounted-path
  names: /etc/certs/tls.crt
  needs: image
  given:
    - configmap: settings
      data:
        config.yaml: |
          version: 0.1
          storage: {inmemory: {}}
          http:
            addr: :8080
            tls: {certificate: /etc/certs/tls.crt, key: /etc/certs/tls.key}
  container: {image: 'public.test/parser:1', args: [/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# Its paths are a URL prefix and a folder that the server makes; the template beside it is never read.
- name: config-that-parses
  truth: runs
  verdict: allow
  given:
    - configmap: settings
      data:
        config.yaml: |
          version: 0.1
          storage: {filesystem: {rootdirectory: /tmp/store}}
          http:
            addr: :8080
            prefix: /api/files/
        alert.yaml.tmpl: |
          {{ range .Alerts }}
          - name: {{ .Name }}
          {{ end }}
  container: {image: 'public.test/parser:1', args: [/etc/app/config.yaml], volumeMounts: [{name: settings, mountPath: /etc/app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# The kubelet leaves out an optional item whose key is absent, so the file that the flag names is not there.
- name: optional-item-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given: [{apiVersion: v1, kind: Secret, metadata: {name: token}, stringData: {token: x}}]
  container: {image: 'public.test/app:with-shell', args: [--token-file=/t/other], volumeMounts: [{name: v, mountPath: /t}]}
  pod: {volumes: [{name: v, secret: {secretName: token, optional: true, items: [{key: other, path: other}]}}]}

# gunicorn reads a relative --config before it obeys --chdir; there should be no warning.
- name: gunicorn-config-before-chdir
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: ConfigMap, metadata: {name: gunicorn}, data: {settings.py: 'bind = ''0.0.0.0:8000''
    
            '}}]
  container: {image: 'public.test/real/python:1', workingDir: /conf, command: [gunicorn, --chdir, /app, --config, settings.py, 'shop.wsgi:app'], volumeMounts: [{name: c, mountPath: /conf}]}
  pod: {volumes: [{name: c, configMap: {name: gunicorn}}]}

# Node takes the word after --tls-keylog for that flag's value, and makes the file; the script is the next word.
- name: node-tls-keylog
  truth: runs
  verdict: false-alarm
  rule: unmounted-path
  needs: image
  container: {image: 'public.test/real/node:1', command: [node, --tls-keylog, /tmp/keys.log, dist/server.js]}

# The kubelet mounts a file at terminationMessagePath, and the runtime makes the directories above it.
- name: termination-message-path-new-directory
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:group-root', command: [sh, -ec, echo starting > /var/log/termination; exec /app/server], terminationMessagePath: /var/log/termination}
