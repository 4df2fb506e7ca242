- name: secret-lacks-the-key
  truth: fails
  verdict: deny
  rule: missing-key
  names: password
  needs: cluster
  smoke: true
  given: [{secret: database, keys: [postgres-password]}]
  container: {env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]}

- name: secret-has-the-key
  truth: runs
  verdict: allow
  smoke: true
  given: [{secret: database, keys: [password]}]
  container: {env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]}

- name: items-name-a-missing-key
  truth: fails
  verdict: deny
  rule: missing-key
  names: tls.key
  needs: cluster
  smoke: true
  given: [{secret: tls, keys: [tls.crt]}]
  container: {volumeMounts: [{name: v, mountPath: /etc/app}]}
  pod: {volumes: [{name: v, secret: {secretName: tls, items: [{key: tls.key, path: key.pem}]}}]}

# What another controller or webhook supplies after we have seen the template.
- name: key-that-an-operator-will-add
  truth: runs
  verdict: warn
  rule: missing-key
  names: password
  needs: cluster
  smoke: true
  given:
    - apiVersion: v1
      kind: Secret
      metadata:
        name: database
        ownerReferences:
          - apiVersion: external-secrets.io/v1
            kind: ExternalSecret
            name: database
            controller: true
            uid: 00000000-0000-4000-8000-000000000001
      stringData: {user: x}
  container: {env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]}
  later:
    - apiVersion: v1
      kind: Secret
      metadata:
        name: database
        ownerReferences:
          - apiVersion: external-secrets.io/v1
            kind: ExternalSecret
            name: database
            controller: true
            uid: 00000000-0000-4000-8000-000000000001
      stringData: {user: x, password: x}

- name: vault-supplies-the-file
  truth: policy
  verdict: allow
  smoke: true
  annotations: {vault.hashicorp.com/agent-inject: 'true', vault.hashicorp.com/agent-inject-secret-db: secret/db}
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config=/etc/app/config.yaml, --password-file=/vault/secrets/db]
    volumeMounts: [{name: v, mountPath: /etc/app}]
  pod: {volumes: [{name: v, configMap: {name: settings}}]}

- name: cloud-identity-supplies-the-token
  truth: policy
  verdict: allow
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config=/etc/app/config.yaml, --token-file=/var/run/secrets/eks.amazonaws.com/serviceaccount/token]
    volumeMounts: [{name: v, mountPath: /etc/app}]
  pod: {volumes: [{name: v, configMap: {name: settings}}]}

- name: istio-supplies-the-image
  truth: policy
  verdict: allow
  smoke: true
  annotations: {inject.istio.io/templates: gateway}
  container: {name: istio-proxy, image: auto}

- name: subpath-is-not-a-key
  truth: fails
  verdict: deny
  rule: missing-key
  names: app.yaml
  needs: cluster
  smoke: true
  given: [{configmap: settings, keys: [config.yaml]}]
  container:
    args: [--config=/etc/app/config.yaml]
    volumeMounts: [{name: settings, mountPath: /etc/app/config.yaml, subPath: app.yaml}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# Keys and objects
- name: env-key-in-other-case
  truth: fails
  verdict: deny
  rule: missing-key
  names: LOG_LEVEL
  needs: cluster
  given: [{configmap: checkout-env, data: {log_level: info, region: eu}}]
  container:
    args: [--log-level=$(LOG_LEVEL)]
    env: [{name: LOG_LEVEL, valueFrom: {configMapKeyRef: {name: checkout-env, key: LOG_LEVEL}}}]

- name: optional-env-key-missing
  truth: runs
  verdict: allow
  needs: cluster
  given: [{secret: checkout, keys: [stripe-key]}]
  container:
    env:
      - {name: STRIPE_KEY, valueFrom: {secretKeyRef: {name: checkout, key: stripe-key}}}
      - {name: SENTRY_DSN, valueFrom: {secretKeyRef: {name: checkout, key: sentry-dsn, optional: true}}}

- name: cron-init-container-lacks-key
  truth: fails
  verdict: deny
  rule: missing-key
  names: jdbc-uri
  needs: cluster
  kind: CronJob
  given: [{secret: orders-db-app, keys: [username, password, uri]}]
  container: {args: [once]}
  pod:
    initContainers:
      - name: migrate
        image: 'public.test/app:1'
        args: [once]
        env: [{name: FLYWAY_URL, valueFrom: {secretKeyRef: {name: orders-db-app, key: jdbc-uri}}}]

- name: env-from-binary-data
  truth: fails
  verdict: deny
  rule: missing-key
  names: truststore.p12
  needs: cluster
  given:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: trust}, data: {type: PKCS12}, binaryData: {truststore.p12: MIIBAA==}}
  container: {env: [{name: TRUSTSTORE, valueFrom: {configMapKeyRef: {name: trust, key: truststore.p12}}}]}

- name: file-from-binary-data
  truth: runs
  verdict: allow
  needs: cluster
  given:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: trust}, data: {type: PKCS12}, binaryData: {truststore.p12: MIIBAA==}}
  container:
    args: [--ca-file=/etc/pki/java/truststore.p12]
    volumeMounts: [{name: trust, mountPath: /etc/pki/java, readOnly: true}]
  pod: {volumes: [{name: trust, configMap: {name: trust}}]}

- name: projected-item-in-wrong-source
  truth: fails
  verdict: deny
  rule: missing-key
  names: webhook-token
  needs: cluster
  given: [{configmap: gateway, keys: [gateway.yaml]}, {secret: gateway, keys: [webhook-token]}]
  container: {volumeMounts: [{name: all, mountPath: /etc/gateway}]}
  pod:
    volumes:
      - name: all
        projected:
          sources:
            - {configMap: {name: gateway, items: [{key: gateway.yaml, path: gateway.yaml}, {key: webhook-token, path: token}]}}

- name: projected-sources-add-up
  truth: runs
  verdict: allow
  needs: cluster
  given: [{configmap: gateway, keys: [gateway.yaml]}, {secret: gateway, keys: [webhook-token]}]
  container:
    args: [--config=/etc/gateway/gateway.yaml, --token-file=/etc/gateway/webhook-token, --ca-file=/etc/gateway/ca.crt]
    volumeMounts: [{name: all, mountPath: /etc/gateway}]
  pod:
    volumes:
      - name: all
        projected:
          sources:
            - {configMap: {name: gateway}}
            - {secret: {name: gateway}}
            - {secret: {name: gateway-overrides, optional: true}}
            - {configMap: {name: kube-root-ca.crt, items: [{key: ca.crt, path: ca.crt}]}}

- name: secret-nested-in-configmap-mount
  truth: runs
  verdict: allow
  needs: cluster
  given: [{configmap: gateway, keys: [gateway.yaml]}, {secret: gateway, keys: [webhook-token]}]
  container:
    args: [--config=/etc/gateway/gateway.yaml, --token-file=/etc/gateway/secrets/webhook-token]
    volumeMounts: [{name: secrets, mountPath: /etc/gateway/secrets, readOnly: true}, {name: config, mountPath: /etc/gateway}]
  pod: {volumes: [{name: config, configMap: {name: gateway}}, {name: secrets, secret: {secretName: gateway}}]}

- name: subpath-uses-key-after-rename
  truth: fails
  verdict: deny
  rule: missing-key
  names: production.yaml
  needs: cluster
  given: [{configmap: profiles, keys: [production.yaml, staging.yaml]}]
  container:
    args: [-c, /etc/service.yaml]
    volumeMounts: [{name: profile, mountPath: /etc/service.yaml, subPath: production.yaml}]
  pod: {volumes: [{name: profile, configMap: {name: profiles, items: [{key: production.yaml, path: active.yaml}]}}]}

- name: subpath-uses-renamed-item
  truth: runs
  verdict: allow
  needs: cluster
  given: [{configmap: profiles, keys: [production.yaml, staging.yaml]}]
  container: {args: [-c, /etc/service.yaml], volumeMounts: [{name: profile, mountPath: /etc/service.yaml, subPath: active.yaml}]}
  pod: {volumes: [{name: profile, configMap: {name: profiles, items: [{key: production.yaml, path: active.yaml}]}}]}

- name: placeholder-secret-still-empty
  truth: fails
  verdict: warn
  rule: missing-key
  names: client-secret
  needs: cluster
  given: [{apiVersion: v1, kind: Secret, metadata: {name: oidc}}]
  container: {env: [{name: OIDC_SECRET, valueFrom: {secretKeyRef: {name: oidc, key: client-secret}}}]}
