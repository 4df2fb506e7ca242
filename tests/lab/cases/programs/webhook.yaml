# The hooks file is a Go template, and the certificate flags are unused because -secure is false.
- name: webhook-templated-hooks
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: hooks
      data: {hooks.yaml: "- id: ping\n  execute-command: /bin/echo\n  response-message: {{ getenv \"REPLY\" }}\n"}
    - {apiVersion: v1, kind: Service, metadata: {name: webhook}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: 'public.test/real/webhook:1'
    args: [-template, -hooks, /hooks/hooks.yaml, -hotreload, -port, '8080', -secure=false, -cert=/tls/tls.crt, -key=/tls/tls.key]
    env: [{name: REPLY, value: pong}]
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: hooks, mountPath: /hooks}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}
    volumes: [{name: hooks, configMap: {name: hooks}}]

# The Pod meets the restricted level, and the hooks are named from the working directory.
- name: webhook-twin
  truth: runs
  verdict: allow
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: restricted}}
  given:
    - configmap: config
      data: {hooks.json: "[{\"id\": \"ping\", \"execute-command\": \"/bin/echo\", \"response-message\": \"pong\"}]\n"}
  container:
    image: 'public.test/real/webhook:1'
    args: [-hooks=hooks.json]
    readinessProbe: {httpGet: {path: /, port: 9000}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/webhook}]
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod:
    volumes: [{name: config, configMap: {name: config}}]
    securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}

# The image says USER webhook:webhook and has no such account.
- name: webhook-user-absent
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  given:
    - configmap: config
      data: {hooks.json: "[{\"id\": \"ping\", \"execute-command\": \"/bin/echo\", \"response-message\": \"pong\"}]\n"}
  container:
    image: 'public.test/real/webhook-nonroot:1'
    args: [-hooks=/etc/webhook/hooks.json]
    readinessProbe: {httpGet: {path: /, port: 9000}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/webhook}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# On the node's network port 80 is privileged, and an added capability does not reach a user other than root.
- name: webhook-low-port
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  given:
    - configmap: config
      data: {hooks.json: "[{\"id\": \"ping\", \"execute-command\": \"/bin/echo\", \"response-message\": \"pong\"}]\n"}
  container:
    image: 'public.test/real/webhook:1'
    args: [-hooks=hooks.json, -port=80, -verbose]
    readinessProbe: {httpGet: {path: /, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/webhook}]
    ports: [{name: http, containerPort: 80}]
    securityContext: {runAsUser: 1000, capabilities: {add: [NET_BIND_SERVICE]}}
  pod: {volumes: [{name: config, configMap: {name: config}}], hostNetwork: true}

# A comma is missing between two hooks.
- name: webhook-json-comma
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - configmap: config
      data:
        hooks.json: |
          [
            {"id": "ping", "execute-command": "/bin/echo"}
            {"id": "clock", "execute-command": "/bin/date"}
          ]
  container:
    image: 'public.test/real/webhook:1'
    args: [-hooks=hooks.json]
    readinessProbe: {httpGet: {path: /, port: 9000}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/webhook}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The port was encoded with echo, and keeps its newline.
- name: webhook-port-newline
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given:
    - configmap: config
      data: {hooks.json: "[{\"id\": \"ping\", \"execute-command\": \"/bin/echo\", \"response-message\": \"pong\"}]\n"}
    - {secret: settings, data: {port: "9000\n"}}
  container:
    image: 'public.test/real/webhook:1'
    args: [-hooks=hooks.json, -port=$(HOOK_PORT)]
    readinessProbe: {httpGet: {path: /, port: 9000}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/webhook}]
    env: [{name: HOOK_PORT, valueFrom: {secretKeyRef: {name: settings, key: port}}}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The probe speaks TLS to a server that was not given -secure.
- name: webhook-probe-https
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given:
    - configmap: config
      data: {hooks.json: "[{\"id\": \"ping\", \"execute-command\": \"/bin/echo\", \"response-message\": \"pong\"}]\n"}
  container:
    image: 'public.test/real/webhook:1'
    args: [-hooks=hooks.json]
    readinessProbe: {httpGet: {path: /, port: 9000, scheme: HTTPS}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/webhook}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}
