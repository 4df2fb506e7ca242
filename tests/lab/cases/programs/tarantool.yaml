# The entrypoint takes over the data volume and steps down.
- name: tarantool-twin
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{secret: tarantool, data: {username: shop, password: example}}]
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    env:
      - {name: TARANTOOL_USER_NAME, valueFrom: {secretKeyRef: {name: tarantool, key: username}}}
      - {name: TARANTOOL_USER_PASSWORD, valueFrom: {secretKeyRef: {name: tarantool, key: password}}}
    volumeMounts: [{name: data, mountPath: /var/lib/tarantool}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# Nothing is mounted at /var/lib/tarantool, which belongs to user 999.
- name: tarantool-other-user-cannot-write-data
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
  pod: {securityContext: {runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001, runAsNonRoot: true}}

# The init container inherits the pod's user, who may not take root's volume.
- name: tarantool-init-chown-as-a-user
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/tarantool}]
  pod:
    securityContext: {runAsUser: 999, runAsGroup: 999, fsGroup: 999}
    initContainers:
      - name: volume-permissions
        image: 'public.test/real/tarantool:1'
        command: [sh, -ec, "mkdir -p /var/lib/tarantool/backup\nchown -R tarantool:tarantool /var/lib/tarantool\n"]
        volumeMounts: [{name: data, mountPath: /var/lib/tarantool}]
    volumes: [{name: data, emptyDir: {}}]

# /bin/sh is dash, which has no source.
- name: tarantool-source-under-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  kind: StatefulSet
  given: [{secret: settings, data: {env: "export TARANTOOL_USER_NAME=shop\nexport TARANTOOL_USER_PASSWORD=example\n"}}]
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    command: [/bin/sh, -c]
    args: [source /etc/secrets/env && exec docker-entrypoint.sh tarantool /opt/tarantool/init.lua]
    volumeMounts: [{name: settings, mountPath: /etc/secrets}, {name: data, mountPath: /var/lib/tarantool}]
  pod: {volumes: [{name: settings, secret: {secretName: settings}}, {name: data, emptyDir: {}}]}

# The ConfigMap covers /opt/tarantool, and with it the script that CMD names.
- name: tarantool-mount-hides-script
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: settings, data: {settings.lua: "return {cart_ttl = 3600}\n"}}]
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    volumeMounts: [{name: settings, mountPath: /opt/tarantool}]
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# The ConfigMap's key is main.lua, and the arguments name app.lua.
- name: tarantool-script-absent
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: code, data: {main.lua: "box.cfg{listen = 3301, work_dir = '/var/lib/tarantool'}\n"}}]
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    args: [tarantool, /opt/app/app.lua]
    volumeMounts: [{name: code, mountPath: /opt/app}]
  pod: {volumes: [{name: code, configMap: {name: code}}]}

# Both values end in the line break that echo adds, and a user's name may not hold one.
- name: tarantool-login-with-line-breaks
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  kind: StatefulSet
  given: [{secret: tarantool, data: {username: "shop\n", password: "example\n"}}]
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    env:
      - {name: TARANTOOL_USER_NAME, valueFrom: {secretKeyRef: {name: tarantool, key: username}}}
      - {name: TARANTOOL_USER_PASSWORD, valueFrom: {secretKeyRef: {name: tarantool, key: password}}}
    volumeMounts: [{name: data, mountPath: /var/lib/tarantool}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The claim's template names a class from another cluster, so it is never bound.
- name: tarantool-claim-of-an-unknown-class
  truth: fails
  verdict: flag
  rule: missing-object
  needs: image
  kind: StatefulSet
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: gp3, resources: {requests: {storage: 8Gi}}}
  container:
    image: 'public.test/real/tarantool:1'
    ports: [{name: iproto, containerPort: 3301}]
    readinessProbe: {tcpSocket: {port: iproto}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/tarantool}]

# Tarantool runs a mounted script that keeps its data on another path, without the root-only setup.
- name: tarantool-own-script
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given:
    - configmap: tarantool
      data:
        app.lua: |
          box.cfg{listen = 3302, work_dir = os.getenv("DATA_DIR"), memtx_memory = 64 * 2^20, background = false}
          box.schema.space.create("baskets", {if_not_exists = true})
    - {apiVersion: v1, kind: Service, metadata: {name: tarantool}, spec: {selector: {app: app}, ports: [{port: 3302}]}}
  container:
    image: 'public.test/real/tarantool:1'
    args: [tarantool, /app/app.lua]
    env: [{name: DATA_DIR, value: /data}]
    readinessProbe: {tcpSocket: {port: 3302}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: script, mountPath: /app}, {name: data, mountPath: /data}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 1001, runAsGroup: 1001, fsGroup: 1001}
    volumes: [{name: script, configMap: {name: tarantool}}, {name: data, emptyDir: {}}]
