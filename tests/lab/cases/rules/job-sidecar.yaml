- name: job-held-open-by-a-sidecar
  truth: fails
  verdict: warn
  rule: job-sidecar
  names: proxy
  smoke: true
  kind: Job
  container: {args: [once]}
  pod:
    containers:
      - {name: proxy, image: 'public.test/app:1', ports: [{containerPort: 8080}], readinessProbe: {httpGet: {port: 8080}}}

- name: job-with-a-native-sidecar
  truth: runs
  verdict: allow
  smoke: true
  kind: Job
  container: {args: [once]}
  pod:
    initContainers:
      - name: proxy
        image: 'public.test/app:1'
        ports: [{containerPort: 8080}]
        readinessProbe: {httpGet: {port: 8080}}
        restartPolicy: Always

- name: job-held-open-by-a-sql-proxy
  truth: fails
  verdict: warn
  rule: job-sidecar
  names: cloud-sql-proxy
  needs: spec
  kind: Job
  container: {name: migrate, args: [once]}
  pod:
    restartPolicy: OnFailure
    containers:
      - name: cloud-sql-proxy
        image: 'public.test/app:1'
        args: [--port=5432]
        ports: [{name: postgres, containerPort: 5432}]
        livenessProbe: {tcpSocket: {port: postgres}}

- name: job-retries-a-bounded-number-of-times
  truth: runs
  verdict: allow
  needs: spec
  kind: Job
  container:
    image: 'public.test/shell:1'
    command: [sh, -c, 'n=0; until [ "$n" -ge 2 ]; do test -f /tmp/ready && break; n=$((n + 1)); sleep 1; done; echo done']

- name: job-sidecar-leaves-when-told
  truth: runs
  verdict: allow
  needs: spec
  kind: Job
  container:
    image: 'public.test/app:with-shell'
    command: [sh, -c, /app/server once; touch /signal/done]
    volumeMounts: [{name: signal, mountPath: /signal}]
  pod:
    volumes: [{name: signal, emptyDir: {}}]
    containers:
      - name: proxy
        image: 'public.test/app:with-shell'
        command: [sh, -c, '/app/server --port=5432 & until [ -f /signal/done ]; do sleep 1; done; kill $!; exit 0']
        ports: [{containerPort: 5432}]
        volumeMounts: [{name: signal, mountPath: /signal}]
  spec: {activeDeadlineSeconds: 600}

- name: job-native-sidecar-loops-for-ever
  truth: runs
  verdict: allow
  needs: spec
  kind: Job
  container: {args: [once]}
  pod:
    initContainers:
      - name: log-shipper
        image: 'public.test/shell:1'
        restartPolicy: Always
        command: [sh, -c, trap 'exit 0' TERM; while true; do sleep 1; done]

- name: job-with-two-finishing-containers
  truth: runs
  verdict: allow
  needs: spec
  kind: Job
  container: {name: export-orders, args: [once]}
  pod: {containers: [{name: export-users, image: 'public.test/app:1', args: [--name=users, once]}]}
