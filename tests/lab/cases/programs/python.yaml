# Workers keep their heartbeat file in /dev/shm, so a read-only root needs no /tmp.
- name: gunicorn-chart
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    command: [gunicorn]
    args: ['--bind=0.0.0.0:8000', --workers=1, --worker-tmp-dir=/dev/shm, --access-logfile=-, 'shop.wsgi:app']
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {initContainers: [{name: migrate, image: 'public.test/real/python:1', command: [python, -m, shop.migrate]}]}

# The package has migrate.py and wsgi.py, and no worker.
- name: python-module-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: shop.worker
  needs: image
  container: {image: 'public.test/real/python:1', command: [python, -u, -m, shop.worker]}

# gunicorn makes a temporary file for each worker.
- name: gunicorn-read-only-without-tmp
  truth: fails
  verdict: flag
  rule: read-only-write
  names: /tmp
  needs: image
  container:
    image: 'public.test/real/python:1'
    securityContext: {readOnlyRootFilesystem: true}
    readinessProbe: {httpGet: {path: /, port: 8000}}

# The kubelet probes the pod's address.
- name: gunicorn-on-loopback
  truth: fails
  verdict: deny
  rule: probe-port
  names: 127.0.0.1
  needs: image
  container:
    image: 'public.test/real/python:1'
    args: [gunicorn, --bind, '127.0.0.1:8000', 'shop.wsgi:app']
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /, port: http}}

# The same server is probed through the proxy beside it.
- name: gunicorn-on-loopback-behind-proxy
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: proxy, data: {default.conf: "server { listen 8080; location / { proxy_pass http://127.0.0.1:8000; } }\n"}}]
  container:
    image: 'public.test/real/python:1'
    args: [gunicorn, --bind, '127.0.0.1:8000', 'shop.wsgi:app']
    readinessProbe: {httpGet: {path: /, port: 8080}}
  pod:
    containers:
      - name: proxy
        image: 'public.test/real/nginx-unprivileged:1'
        ports: [{name: http, containerPort: 8080}]
        volumeMounts: [{name: proxy, mountPath: /etc/nginx/conf.d}]
    volumes: [{name: proxy, configMap: {name: proxy}}]

# A Service named redis sets REDIS_PORT to a tcp:// URL, and shop/wsgi.py reads a number from it.
- name: service-link-replaces-port-variable
  truth: fails
  verdict: flag
  rule: bad-variable
  names: REDIS_PORT
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: redis}, ports: [{port: 6379}]}}]
  container:
    image: 'public.test/real/python:1'
    env: [{name: REDIS_HOST, value: redis}]
    readinessProbe: {httpGet: {path: /, port: 8000}}

# The container's own variable wins over the link.
- name: service-link-overridden
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: redis}, ports: [{port: 6379}]}}]
  container:
    image: 'public.test/real/python:1'
    env: [{name: REDIS_HOST, value: redis}, {name: REDIS_PORT, value: '6379'}]
    readinessProbe: {httpGet: {path: /, port: 8000}}

# Python finds a script in its working directory.
- name: python-script
  truth: runs
  verdict: allow
  needs: image
  kind: Job
  container: {image: 'public.test/real/python:1', command: [python, -u, shop/migrate.py]}

# This one is not there.
- name: python-script-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: manage.py
  needs: image
  kind: Job
  container: {image: 'public.test/real/python:1', command: [python, -u, manage.py, migrate]}

# Service "redis" sets REDIS_PORT to a tcp:// address, and the application reads it as a number.
- name: service-link-read-as-a-number
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: redis}, ports: [{port: 6379}]}}]
  container: {image: 'public.test/real/python:1', env: [{name: REDIS_HOST, value: redis}]}

# A variable from a ConfigMap beats the Service's.
- name: service-link-replaced-by-a-configmap
  truth: runs
  verdict: allow
  needs: image
  given:
    - {apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {selector: {app: redis}, ports: [{port: 6379}]}}
    - {configmap: settings, data: {REDIS_HOST: redis, REDIS_PORT: '6379'}}
  container: {image: 'public.test/real/python:1', envFrom: [{configMapRef: {name: settings}}]}

# With no targetPort the Service sends to port 80, and gunicorn listens on 8000.
- name: target-port-left-out
  truth: runs
  verdict: flag
  rule: service-mismatch
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: shop}, spec: {selector: {app: app}, ports: [{name: http, port: 80}]}}]
  container: {image: 'public.test/real/python:1', ports: [{name: http, containerPort: 8000}]}

# The script was saved with CRLF, so sh stops at "set -e" and a carriage return.
- name: crlf-script-given-to-sh
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  kind: Job
  given: [{configmap: scripts, data: {migrate.sh: "set -e\r\ncd /app\r\npython -m shop.migrate\r\n"}}]
  spec: {backoffLimit: 1}
  container:
    image: 'public.test/real/python:1'
    command: [/bin/sh]
    args: [/scripts/migrate.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The proxy is up, but the image has no nc, so the wait never ends.
- name: wait-loop-on-an-absent-program
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  pod:
    initContainers:
      - {name: sql-proxy, image: 'public.test/app:1', restartPolicy: Always, args: [--port=5432]}
      - name: wait
        image: 'public.test/real/python:1'
        command: [sh, -c, until nc -z 127.0.0.1 5432; do echo waiting for the database; sleep 2; done]

# The migration replaces the shell, so the server on the next line never starts.
- name: exec-of-the-migration
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/python:1'
    command: [bash, -ec]
    args: ["echo migrating\nexec python -m shop.migrate\nexec gunicorn --bind 0.0.0.0:8000 shop.wsgi:app\n"]

# The first exec only redirects, and the second is in a branch that is not taken.
- name: exec-that-strands-nothing
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    command: [bash, -ec]
    args:
      - |
        exec 2>&1
        if [ "${ROLE:-web}" = migrate ]; then
          exec python -m shop.migrate
        fi
        exec gunicorn --bind 0.0.0.0:8000 shop.wsgi:app

# The python: prefix names a module, not a file, and that module moves the port; --chdir finds the application.
- name: gunicorn-config-by-module-name
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: files, data: {settings.py: "bind = [':%d' % (8000 + 111)]\n"}}]
  container:
    image: 'public.test/real/python:1'
    workingDir: /tmp
    command: [gunicorn, -c, 'python:settings', --chdir, /app/shop, --access-logfile, '-', 'wsgi:app']
    env: [{name: PYTHONPATH, value: '/absent:/conf'}]
    readinessProbe: {httpGet: {path: /, port: 8111}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# Python runs a folder's __main__.py, which needs no execute bit; the later arguments are its own.
- name: python-runs-a-mounted-folder
  truth: runs
  verdict: false-alarm
  rule: unmounted-path
  needs: image
  given:
    - configmap: files
      data: {__main__.py: "import http.server as s\ns.test(s.SimpleHTTPRequestHandler, port=8000, bind='0.0.0.0')\n"}
  container:
    image: 'public.test/real/python:1'
    command: [python, -BuX, utf8, -Wignore, /tool, --config, /etc/tool/absent.yaml, -m, absent]
    env: [{name: PYTHONSTARTUP, value: /etc/absent.py}]
    readinessProbe: {httpGet: {path: /, port: 8000}}
    volumeMounts: [{name: files, mountPath: /tool}]
  pod: {volumes: [{name: files, configMap: {name: files, defaultMode: 292}}]}

# gunicorn has only a Unix socket, and a native sidecar's TCP proxy carries the HTTP probe to it.
- name: probe-through-stream-sidecar-to-socket
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: proxy
      data:
        haproxy.cfg: |
          global
            maxconn 64
          listen relay
            bind :7000
            timeout client 5s
            timeout server 5s
            timeout connect 5s
            server app /sock/app.sock
  container:
    image: 'public.test/real/python:1'
    args: [gunicorn, -b, 'unix:/sock/app.sock', 'shop.wsgi:app']
    volumeMounts: [{name: sock, mountPath: /sock}]
    readinessProbe: {httpGet: {path: /, port: 7000}}
  pod:
    initContainers:
      - name: relay
        image: 'public.test/real/haproxy:1'
        restartPolicy: Always
        volumeMounts: [{name: sock, mountPath: /sock}, {name: proxy, mountPath: /usr/local/etc/haproxy}]
    volumes: [{name: sock, emptyDir: {}}, {name: proxy, configMap: {name: proxy}}]

# The init container copies into a volume that only the main container mounts.
- name: init-copies-to-a-volume-it-lacks
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /handoff
  needs: image
  container: {image: 'public.test/real/python:1', volumeMounts: [{name: handoff, mountPath: /handoff}]}
  pod:
    initContainers: [{name: stage, image: 'public.test/real/python:1', command: [cp, /app/shop/migrate.py, /handoff/migrate.py]}]
    volumes: [{name: handoff, emptyDir: {}}]

# Both containers mount the volume.
- name: init-copies-to-a-volume-it-has
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/python:1', volumeMounts: [{name: handoff, mountPath: /handoff}]}
  pod:
    initContainers:
      - name: stage
        image: 'public.test/real/python:1'
        command: [cp, /app/shop/migrate.py, /handoff/migrate.py]
        volumeMounts: [{name: handoff, mountPath: /handoff}]
    volumes: [{name: handoff, emptyDir: {}}]

# A template renders a variable empty, and the program cannot parse that.
- name: template-renders-a-variable-empty
  truth: fails
  verdict: miss
  container: {image: 'public.test/real/python:1', env: [{name: REDIS_HOST, value: cache}, {name: REDIS_PORT}]}

# The variable has its value.
- name: template-renders-the-variable
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/python:1', env: [{name: REDIS_HOST, value: cache}, {name: REDIS_PORT, value: '6379'}]}

# A controller asks for an API version that the cluster no longer serves.
- name: controller-asks-for-a-removed-api
  truth: fails
  verdict: miss
  container:
    image: 'public.test/real/python:1'
    env: [{name: BUDGET_API, value: policy/v1beta1}]
    command:
      - python
      - -c
      - |
        import os, ssl, time, urllib.request as web
        account = "/var/run/secrets/kubernetes.io/serviceaccount/"
        url = "https://%s/apis/%s" % (os.environ["KUBERNETES_SERVICE_HOST"], os.environ["BUDGET_API"])
        ask = web.Request(url, headers={"Authorization": "Bearer " + open(account + "token").read()})
        web.urlopen(ask, context=ssl.create_default_context(cafile=account + "ca.crt"))
        time.sleep(9999)

# It asks for the version that is served.
- name: controller-asks-for-a-served-api
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    env: [{name: BUDGET_API, value: policy/v1}]
    command:
      - python
      - -c
      - |
        import os, ssl, time, urllib.request as web
        account = "/var/run/secrets/kubernetes.io/serviceaccount/"
        url = "https://%s/apis/%s" % (os.environ["KUBERNETES_SERVICE_HOST"], os.environ["BUDGET_API"])
        ask = web.Request(url, headers={"Authorization": "Bearer " + open(account + "token").read()})
        web.urlopen(ask, context=ssl.create_default_context(cafile=account + "ca.crt"))
        time.sleep(9999)

# A controller's cache outgrows the scaffold's memory limit.
- name: cache-outgrows-the-memory-limit
  truth: fails
  verdict: miss
  container:
    image: 'public.test/real/python:1'
    command: [python, -c, 'import time; cache = [b''x'' * 2**20 for _ in range(90)]; time.sleep(9999)']
    resources: {requests: {memory: 32Mi}, limits: {memory: 64Mi}}

# The limit was raised.
- name: cache-fits-the-memory-limit
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    command: [python, -c, 'import time; cache = [b''x'' * 2**20 for _ in range(90)]; time.sleep(9999)']
    resources: {requests: {memory: 32Mi}, limits: {memory: 256Mi}}

# A linter took the name of a folder variable for a secret; only the init container mounts that folder.
- name: variable-names-the-secrets-folder
  truth: runs
  verdict: allow
  needs: image
  given: [{secret: database, keys: [password]}]
  container: {image: 'public.test/real/python:1'}
  pod:
    initContainers:
      - name: migrate
        image: 'public.test/real/python:1'
        command: [python, -m, shop.migrate]
        env: [{name: SECRETS_DIR, value: /mnt/vault}]
        volumeMounts: [{name: database, mountPath: /mnt/vault/database}]
    volumes: [{name: database, secret: {secretName: database}}]
