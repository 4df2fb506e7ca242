- name: undefined-variable-in-argument
  truth: fails
  verdict: warn
  rule: unexpanded-variable
  names: PORT
  smoke: true
  container: {args: [--port=$(PORT)]}

- name: shell-variable-without-a-shell
  truth: fails
  verdict: warn
  rule: unexpanded-variable
  names: PORT
  smoke: true
  container: {env: [{name: PORT, value: '8080'}], args: ['--port=${PORT}']}

- name: shell-variable-inside-a-shell
  truth: runs
  verdict: allow
  smoke: true
  container:
    image: 'public.test/app:with-shell'
    env: [{name: PORT, value: '8080'}]
    command: [sh, -c, 'exec /app/server --port=${PORT} --name=$(echo a)']

- name: variable-from-env-from
  truth: runs
  verdict: allow
  smoke: true
  given: [{configmap: env, data: {PORT: '8080'}}]
  container: {envFrom: [{configMapRef: {name: env}}], args: [--port=$(PORT)]}

- name: variable-name-misspelt
  truth: fails
  verdict: warn
  rule: unexpanded-variable
  names: HTTP_PORT
  needs: spec
  container: {env: [{name: HTTPPORT, value: '8080'}], args: [--port, $(HTTP_PORT)]}

- name: bare-dollar-variable-in-command
  truth: fails
  verdict: warn
  rule: unexpanded-variable
  names: LISTEN_PORT
  needs: spec
  container: {env: [{name: LISTEN_PORT, value: '8080'}], command: [/app/server, --port, $LISTEN_PORT]}

- name: env-refers-to-a-later-entry
  truth: fails
  verdict: warn
  rule: unexpanded-variable
  names: BASE_PORT
  needs: spec
  container: {env: [{name: APP_PORT, value: $(BASE_PORT)}, {name: BASE_PORT, value: '8080'}]}

- name: values-that-hold-spaces
  truth: runs
  verdict: allow
  needs: spec
  container: {args: [--name=Orders API (EU west), --log-level, 'info, access=warn']}

- name: downward-and-secret-variables
  truth: runs
  verdict: allow
  needs: spec
  given: [{secret: listen, data: {port: '8080'}}]
  container:
    args: [--name=$(POD_NAME).$(POD_NAMESPACE), --port=$(PORT)]
    env:
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
      - {name: PORT, valueFrom: {secretKeyRef: {name: listen, key: port}}}

- name: kubernetes-service-link-variables
  truth: runs
  verdict: allow
  needs: spec
  container: {args: ['--name=$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_SERVICE_PORT)']}
  pod: {enableServiceLinks: false}

- name: shell-forwards-its-arguments
  truth: runs
  verdict: allow
  needs: spec
  given: [{configmap: gateway, keys: [gateway.toml]}]
  container:
    image: 'public.test/app:with-shell'
    command: [/bin/sh, -c, exec /app/server --port=$((8000 + 80)) --name="$(cat /etc/gateway/gateway.toml)" "$@", --]
    args: [--config=/etc/gateway/gateway.toml]
    volumeMounts: [{name: gateway-config, mountPath: /etc/gateway, readOnly: true}]
  pod: {volumes: [{name: gateway-config, configMap: {name: gateway}}]}
