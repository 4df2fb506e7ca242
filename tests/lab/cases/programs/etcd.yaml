# Peers are on loopback, but the probe asks the metrics listener, which is not.
- name: etcd-chart
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/etcd:1'
    command: [/usr/local/bin/etcd]
    args:
      - --name=$(POD_NAME)
      - --data-dir=/var/run/etcd/default.etcd
      - '--listen-client-urls=http://0.0.0.0:2379'
      - '--advertise-client-urls=http://$(POD_IP):2379'
      - '--listen-peer-urls=http://127.0.0.1:2380'
      - '--listen-metrics-urls=http://0.0.0.0:2381'
    env:
      - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
      - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    ports: [{name: client, containerPort: 2379}]
    readinessProbe: {httpGet: {path: /health, port: 2381}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: data, mountPath: /var/run/etcd}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# For an http URL etcd ignores the certificate.
- name: etcd-certificate-with-http-urls
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/etcd:1'
    command:
      - etcd
      - --data-dir=/var/lib/etcd
      - '--listen-client-urls=http://0.0.0.0:2379'
      - '--advertise-client-urls=http://localhost:2379'
      - --cert-file=/etc/etcd/tls/server.crt
      - --key-file=/etc/etcd/tls/server.key
    readinessProbe: {httpGet: {path: /health, port: 2379}}
    volumeMounts: [{name: data, mountPath: /var/lib/etcd}]
  pod: {volumes: [{name: data, emptyDir: {}}]}

# The directory is in the image, and read-only.
- name: etcd-read-only-data-dir
  truth: fails
  verdict: flag
  rule: read-only-write
  names: /var/lib/etcd
  needs: image
  kind: StatefulSet
  container:
    image: 'public.test/real/etcd:1'
    command:
      - etcd
      - --data-dir=/var/lib/etcd
      - '--listen-client-urls=http://0.0.0.0:2379'
      - '--advertise-client-urls=http://localhost:2379'
    readinessProbe: {httpGet: {path: /health, port: 2379}}
    securityContext: {readOnlyRootFilesystem: true}

# The listener's URL says http.
- name: etcd-plain-probed-with-https
  truth: fails
  verdict: flag
  rule: probe-port
  names: HTTPS
  needs: image
  container:
    image: 'public.test/real/etcd:1'
    command:
      - etcd
      - --data-dir=/var/lib/etcd
      - '--listen-client-urls=http://0.0.0.0:2379'
      - '--advertise-client-urls=http://localhost:2379'
    readinessProbe: {httpGet: {path: /health, port: 2379, scheme: HTTPS}}

# With a configuration file etcd ignores its other flags, so neither the certificate nor loopback counts.
- name: etcd-config-file-overrides-flags
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        etcd.yaml: "{\"data-dir\": \"/tmp/etcd\", \"listen-client-urls\": \"http://0.0.0.0:2479\", \"advertise-client-urls\": \"http://localhost:2479\"}\n"
  container:
    image: 'public.test/real/etcd:1'
    command:
      - etcd
      - -config-file
      - /conf/etcd.yaml
      - '--listen-client-urls=https://127.0.0.1:2379'
      - --cert-file=/tls/tls.crt
      - --key-file=/tls/tls.key
      - --data-dir=/proc/etcd
    readinessProbe: {httpGet: {path: /health, port: 2479}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}

# etcd makes its own certificate, and its data directory under a working directory that the runtime creates.
- name: etcd-auto-tls-from-variables
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/etcd:1'
    workingDir: /srv/not/in/image
    env:
      - {name: ETCD_AUTO_TLS, value: 'true'}
      - {name: ETCD_LISTEN_CLIENT_URLS, value: 'https://0.0.0.0:2379'}
      - {name: ETCD_ADVERTISE_CLIENT_URLS, value: 'https://localhost:2379'}
    readinessProbe: {httpGet: {path: /health, port: 2379, scheme: HTTPS}, timeoutSeconds: 5}

# An init container copies a static BusyBox onto the PATH of an image that has no shell.
- name: shell-lent-to-distroless-image
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/etcd:1'
    command: [sh, -c, exec etcd --data-dir /tmp/etcd]
    volumeMounts: [{name: tools, mountPath: /usr/local/sbin}]
    readinessProbe: {exec: {command: [sh, -c, test -d /tmp/etcd/member]}, timeoutSeconds: 5}
  pod:
    initContainers:
      - name: lend
        image: 'public.test/real/node-exporter:1'
        command: [cp, -L, /bin/sh, /out/]
        volumeMounts: [{name: tools, mountPath: /out}]
    volumes: [{name: tools, emptyDir: {}}]

# The repository is spelt as it is published.
- name: upgrade-job-repository-present
  truth: runs
  verdict: allow
  needs: image
  kind: Job
  container: {image: 'public.test/real/etcd:1', command: [etcd, --version]}
  pod: {initContainers: [{name: prepare, image: 'public.test/shell:1', command: [echo, prepared]}]}
