# Workloads that run, and would die in a rehearsal for want of a database, a cache, DNS, the API server or a claim's data.
# A `backend` is a Deployment with a Service, and `claim` holds the files that its script writes.
- name: migration-job
  truth: runs
  verdict: allow
  needs: image
  kind: Job
  given: &db
    - {configmap: hba, data: {hba: "local all all trust\nhost all all all trust\n"}}
    - backend: db
      port: 5432
      container: {image: 'public.test/real/postgres:1', args: [-c, hba_file=/etc/hba/hba], env: [{name: POSTGRES_PASSWORD, value: example}],
                  volumeMounts: [{name: hba, mountPath: /etc/hba}]}
      pod: {volumes: [{name: hba, configMap: {name: hba}}]}
  container:
    image: 'public.test/real/postgres:1'
    command:
      - "psql"
      - "-h"
      - "$(DB_SERVICE_HOST)"
      - "-U"
      - "postgres"
      - "-c"
      - "create table if not exists orders ()"

- name: database-checked-once
  truth: runs
  verdict: allow
  needs: image
  given: *db
  container:
    image: 'public.test/real/postgres:1'
    command:
      - "sh"
      - "-ec"
      - "pg_isready -t 1 -h \"$DB_SERVICE_HOST\"; exec sleep 9999"

- name: database-before-listening
  truth: runs
  verdict: allow
  needs: image
  given: *db
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "import os, socket; socket.create_connection((os.environ['DB_SERVICE_HOST'], 5432), 0.5); import http.server as h; h.test(h.SimpleHTTPRequestHandler, port=8000)"
    readinessProbe: {tcpSocket: {port: 8000}}

- name: database-awaited-by-init
  truth: runs
  verdict: allow
  needs: image
  given: *db
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "pass; import http.server as h; h.test(h.SimpleHTTPRequestHandler, port=8000)"
    readinessProbe: {tcpSocket: {port: 8000}}
  pod:
    initContainers:
      - {name: wait, image: 'public.test/real/postgres:1', command: [sh, -c, 'until pg_isready -t 1 -h "$DB_SERVICE_HOST"; do sleep 1; done']}

- name: database-nightly-dump
  truth: runs
  verdict: allow
  needs: image
  kind: CronJob
  given: *db
  container:
    image: 'public.test/real/postgres:1'
    command:
      - "sh"
      - "-ec"
      - "PGCONNECT_TIMEOUT=2 pg_dump -h \"$DB_SERVICE_HOST\" -U postgres >/tmp/dump"

- name: cache-pinged-at-start
  truth: runs
  verdict: allow
  needs: image
  given: &cache
    - {backend: cache, port: 6379, container: {image: 'public.test/real/redis:1', args: [--protected-mode, 'no']}}
  container:
    image: 'public.test/real/redis:1'
    command:
      - "sh"
      - "-ec"
      - "timeout 1 redis-cli -h \"$CACHE_SERVICE_HOST\" ping; exec sleep 9999"

- name: cache-replica
  truth: runs
  verdict: allow
  needs: image
  given: *cache
  container:
    image: 'public.test/real/redis:1'
    command:
      - "redis-server"
      - "--replicaof"
      - "$(CACHE_SERVICE_HOST)"
      - "6379"
    readinessProbe: {exec: {command: [sh, -c, 'redis-cli info replication | grep -q link_status:up']}}

- name: cache-from-node
  truth: runs
  verdict: allow
  needs: image
  given: *cache
  container:
    image: 'public.test/real/node:1'
    command:
      - "node"
      - "-e"
      - "const s = require('net').connect(6379, process.env.CACHE_SERVICE_HOST, () => s.setTimeout(0)); s.setTimeout(500, () => process.exit(1))"

- name: cache-worker-ends-quietly
  truth: runs
  verdict: allow
  needs: image
  given: *cache
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "import os, socket, time; s = socket.socket(); s.settimeout(0.3); s.connect_ex((os.environ['CACHE_SERVICE_HOST'], 6379)) or time.sleep(9999)"

- name: name-resolved-by-python
  truth: runs
  verdict: allow
  needs: image
  given: &dns
    - {backend: dns, port: 53, udp: true, container: {image: 'public.test/real/dnsmasq:1', command: [dnsmasq, -k, -uroot, -R, --address=/shop.test/10.99.0.2]}}
  container:
    image: 'public.test/real/python:1'
    command:
      - "sh"
      - "-ec"
      - "printf \"nameserver %s\\noptions timeout:1 attempts:1\\n\" \"$DNS_SERVICE_HOST\" >/etc/resolv.conf; python3 -c \"import socket; socket.gethostbyname('api.shop.test')\"; exec sleep 9999"
    securityContext: {runAsUser: 0}

- name: name-of-an-nginx-upstream
  truth: runs
  verdict: allow
  needs: image
  given: *dns
  container:
    image: 'public.test/real/nginx:1'
    command:
      - "sh"
      - "-ec"
      - "printf \"nameserver %s\\noptions timeout:1 attempts:1\\n\" \"$DNS_SERVICE_HOST\" >/etc/resolv.conf; echo \"user nginx; events {} http { server { listen 80; location / { proxy_pass http://api.shop.test; } } }\" >/tmp/n.conf; exec nginx -c /tmp/n.conf -g \"daemon off;\""
    securityContext: {runAsUser: 0}

- name: name-resolved-by-node
  truth: runs
  verdict: allow
  needs: image
  given: *dns
  container:
    image: 'public.test/real/node:1'
    command:
      - "sh"
      - "-ec"
      - "printf \"nameserver %s\\noptions timeout:1 attempts:1\\n\" \"$DNS_SERVICE_HOST\" >/etc/resolv.conf; exec node -e \"require('dns').promises.resolve4('api.shop.test').then(() => setInterval(() => 0, 1000))\""
    securityContext: {runAsUser: 0}

- name: api-asked-at-start
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "import os, ssl, time, urllib.request as u; d = '/var/run/secrets/kubernetes.io/serviceaccount/'; u.urlopen(u.Request('https://' + os.environ['KUBERNETES_SERVICE_HOST'] + '/api', headers={'Authorization': 'Bearer ' + open(d + 'token').read()}), timeout=1, context=ssl.create_default_context(cafile=d + 'ca.crt')); time.sleep(9999)"

- name: api-asked-by-a-job
  truth: runs
  verdict: allow
  needs: image
  kind: Job
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "import os, ssl, time, urllib.request as u; d = '/var/run/secrets/kubernetes.io/serviceaccount/'; u.urlopen(u.Request('https://' + os.environ['KUBERNETES_SERVICE_HOST'] + '/api', headers={'Authorization': 'Bearer ' + open(d + 'token').read()}), timeout=1, context=ssl.create_default_context(cafile=d + 'ca.crt'))"

- name: api-asked-before-listening
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "import os, ssl, time, urllib.request as u; d = '/var/run/secrets/kubernetes.io/serviceaccount/'; u.urlopen(u.Request('https://' + os.environ['KUBERNETES_SERVICE_HOST'] + '/api', headers={'Authorization': 'Bearer ' + open(d + 'token').read()}), timeout=1, context=ssl.create_default_context(cafile=d + 'ca.crt')); import http.server as h; h.test(h.SimpleHTTPRequestHandler, port=8000)"
    readinessProbe: {tcpSocket: {port: 8000}}

- name: api-token-read-for-its-namespace
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "import base64, json, time; d = '/var/run/secrets/kubernetes.io/serviceaccount/'; claims = json.loads(base64.urlsafe_b64decode(open(d + 'token').read().split('.')[1] + '==')); assert claims['kubernetes.io']['namespace'] == open(d + 'namespace').read(); time.sleep(9999)"

- name: claim-holds-a-model
  truth: runs
  verdict: allow
  needs: image
  given:
    - {claim: model, script: "echo weights >model.bin"}
  container:
    image: 'public.test/real/python:1'
    command:
      - "python3"
      - "-c"
      - "open('/data/model.bin'); import http.server as h; h.test(h.SimpleHTTPRequestHandler, port=8000)"
    volumeMounts: [{name: data, mountPath: /data}]
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: model}}]}

- name: claim-holds-the-config
  truth: runs
  verdict: allow
  needs: image
  given:
    - {claim: config, script: "echo \"port 6379\" >redis.conf"}
  container:
    image: 'public.test/real/redis:1'
    command:
      - "redis-server"
      - "/data/redis.conf"
    volumeMounts: [{name: data, mountPath: /data}]
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: config}}]}

- name: claim-holds-the-code
  truth: runs
  verdict: allow
  needs: image
  given:
    - {claim: code, script: "echo 'setInterval(() => 0, 1000)' >main.js"}
  container:
    image: 'public.test/real/node:1'
    command:
      - "node"
      - "/data/main.js"
    volumeMounts: [{name: data, mountPath: /data}]
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: code}}]}

- name: claim-read-by-a-job
  truth: runs
  verdict: allow
  needs: image
  kind: Job
  given:
    - {claim: orders, script: "echo 1 >orders.csv"}
  container:
    image: 'public.test/real/python:1'
    command:
      - "wc"
      - "-l"
      - "/data/orders.csv"
    volumeMounts: [{name: data, mountPath: /data}]
  pod: {volumes: [{name: data, persistentVolumeClaim: {claimName: orders}}]}
