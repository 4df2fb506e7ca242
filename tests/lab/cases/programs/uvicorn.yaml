# Uvicorn runs as a module with no --host flag, because variables give it the address and port.
- name: uvicorn-host-from-variable
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: api, data: {UVICORN_HOST: 0.0.0.0, UVICORN_PORT: '8080'}}
    - {apiVersion: v1, kind: Service, metadata: {name: api}, spec: {selector: {app: app}, ports: [{port: 8080}]}}
  container:
    image: 'public.test/real/uvicorn:1'
    command: [python, -m, uvicorn, --app-dir, /code, 'app.main:app', --proxy-headers, --forwarded-allow-ips, 127.0.0.1]
    workingDir: /tmp
    envFrom: [{configMapRef: {name: api}}]
    readinessProbe: {httpGet: {path: /healthz, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}}

# It writes nothing, so it runs on a read-only root.
- name: uvicorn-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/uvicorn:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    args: [uvicorn, 'app.main:app', --host, 0.0.0.0, --limit-max-requests, '1000000']
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The image's USER is appuser, and the account that it made is api.
- name: uvicorn-image-user-never-made
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  container:
    image: 'public.test/real/uvicorn-appuser:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# The image has no curl, so the script ends before the server starts.
- name: uvicorn-script-calls-curl
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -euo pipefail
          echo "fetching the feature flags"
          curl -fsS -o /tmp/flags.json http://127.0.0.1:8500/flags
          exec uvicorn app.main:app --host 0.0.0.0
  container:
    image: 'public.test/real/uvicorn:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The module is app.main, and /code has no main.py.
- name: uvicorn-module-without-its-package
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/uvicorn:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [uvicorn, 'main:app', --host, 0.0.0.0, --port, '8000']

# A comma is missing after the handlers.
- name: uvicorn-log-config-is-not-json
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - configmap: logging
      data:
        logging.json: |
          {
            "version": 1,
            "handlers": {"console": {"class": "logging.StreamHandler"}}
            "root": {"level": "INFO", "handlers": ["console"]}
          }
  container:
    image: 'public.test/real/uvicorn:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    args: [uvicorn, 'app.main:app', --host, 0.0.0.0, --log-config, /etc/api/logging.json]
    volumeMounts: [{name: logging, mountPath: /etc/api}]
  pod: {volumes: [{name: logging, configMap: {name: logging}}]}

# A Service named uvicorn sets UVICORN_PORT to a tcp:// URL, which Uvicorn takes for --port.
- name: uvicorn-service-link-replaces-port
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given:
    - apiVersion: v1
      kind: Service
      metadata: {name: uvicorn}
      spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}
  container:
    image: 'public.test/real/uvicorn:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# Without --host Uvicorn listens on loopback alone.
- name: uvicorn-default-host-is-loopback
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/uvicorn:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [uvicorn, 'app.main:app', --port, '8000', --proxy-headers]
