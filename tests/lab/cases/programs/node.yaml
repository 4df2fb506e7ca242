# Node adds the extension itself, and the variable moves the port away from the one the image exposes.
- name: node-chart
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/node:1'
    args: [node, --enable-source-maps, dist/server]
    env: [{name: API_PORT, value: '8080'}, {name: NODE_OPTIONS, value: --max-old-space-size=128}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /healthz, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsUser: 1000, runAsNonRoot: true}}

# The script is dist/server.js.
- name: node-script-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: build/index.js
  needs: image
  container: {image: 'public.test/real/node:1', args: [node, build/index.js]}

# dash has no "source".
- name: source-under-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{secret: environment, data: {env: "export API_PORT=3000\n"}}]
  container:
    image: 'public.test/real/node:1'
    command: [/bin/sh, -c]
    args: [source /vault/secrets/env && exec node dist/server.js]
    volumeMounts: [{name: environment, mountPath: /vault/secrets}]
  pod: {volumes: [{name: environment, secret: {secretName: environment}}]}

# Node finds main in package.json, the preload without its extension sets the port, and extra CAs are optional.
- name: node-runs-folder-with-preload
  truth: runs
  verdict: false-alarm
  rule: unmounted-path
  needs: image
  given: [{configmap: files, data: {port.js: "process.env.API_PORT = 3456;\n"}}]
  container:
    image: 'public.test/real/node:1'
    args: [--require, /pre/port, --title, server.js, .]
    env: [{name: NODE_EXTRA_CA_CERTS, value: /etc/ssl/extra/ca.crt}]
    readinessProbe: {httpGet: {path: /, port: 3456}}
    volumeMounts: [{name: files, mountPath: /pre}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# The script asks whether its first argument is a command (node).
- name: is-the-first-argument-a-command
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: dist/main.js
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          found=$(command -v "$1" || true)
          [ -n "$found" ] || set -- node "$@"
          exec "$@"
  container:
    image: 'public.test/real/node:1'
    command: [/scripts/start.sh]
    args: [node, dist/main.js]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A switch opens a second port, whose number is the program's own default, and EXPOSE does not list it
# (CoreDNS's health and ready, Traefik's ping, RabbitMQ's management).
- name: second-port-is-not-exposed
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/node:1'
    env: [{name: NODE_OPTIONS, value: --inspect=0.0.0.0}]
    readinessProbe: {tcpSocket: {port: 9229}}

# The claim names no class, and the cluster has no default class and no volume for it.
- name: claim-in-a-cluster-without-storage
  truth: fails
  verdict: warn
  rule: bad-claim
  names: packages
  needs: cluster
  given:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: packages}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 37Gi}}}
  spec: {strategy: {type: Recreate}}
  container: {image: 'public.test/real/node:1', volumeMounts: [{name: packages, mountPath: /srv/packages}]}
  pod: {volumes: [{name: packages, persistentVolumeClaim: {claimName: packages}}]}

# A ready-made volume serves the claim.
- name: claim-in-a-cluster-with-storage
  truth: runs
  verdict: allow
  needs: image
  given:
    - apiVersion: v1
      kind: PersistentVolume
      metadata: {name: package-store}
      spec:
        accessModes: [ReadWriteOnce]
        capacity: {storage: 37Gi}
        storageClassName: package-store
        hostPath: {path: /var/lib/package-store, type: DirectoryOrCreate}
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: packages}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 37Gi}}, storageClassName: package-store}
  spec: {strategy: {type: Recreate}}
  container: {image: 'public.test/real/node:1', volumeMounts: [{name: packages, mountPath: /srv/packages}]}
  pod: {volumes: [{name: packages, persistentVolumeClaim: {claimName: packages}}]}
