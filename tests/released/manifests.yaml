---
apiVersion: v1
kind: Secret
metadata: {name: database, namespace: secret-lacks-the-key}
stringData: {postgres-password: x}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: secret-lacks-the-key
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        env:
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {name: database, key: password}
---
apiVersion: v1
kind: LimitRange
metadata: {name: range, namespace: limit-range-refuses-the-pods}
spec:
  limits:
  - type: Container
    max: {memory: 256Mi}
    defaultRequest: {memory: 16Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: limit-range-refuses-the-pods
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        resources:
          limits: {memory: 1Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: flag-and-value-in-one-argument
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        args: [--port 8080]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: undefined-variable-in-argument
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        args: [--port=$(PORT)]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: command-ends-at-once
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/shell:1
        command: [echo, hello]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: scripts, namespace: script-from-configmap-not-executable}
data: {run.sh: '#!/bin/sh

    exec sleep 9999

    '}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: script-from-configmap-not-executable
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      volumes:
      - name: scripts
        configMap: {name: scripts}
      containers:
      - name: app
        image: public.test/shell:1
        command: [/scripts/run.sh]
        volumeMounts:
        - {name: scripts, mountPath: /scripts}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: non-root-with-user-zero
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      securityContext: {runAsNonRoot: true}
      containers:
      - name: app
        image: public.test/app:1
        securityContext: {runAsUser: 0}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: job-waits-for-ever
spec:
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/shell:1
        command: [sh, -c, until test -f /tmp/done; do sleep 5; done]
      restartPolicy: Never
---
apiVersion: batch/v1
kind: Job
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: job-held-open-by-a-sidecar
spec:
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        args: [once]
      - name: proxy
        image: public.test/app:1
        ports:
        - {containerPort: 8080}
        readinessProbe:
          httpGet: {port: 8080}
      restartPolicy: Never
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: file-nested-in-a-configmap}
data: {config.yaml: x}
---
apiVersion: v1
kind: Secret
metadata: {name: tls, namespace: file-nested-in-a-configmap}
stringData: {tls.key: x}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: file-nested-in-a-configmap
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      volumes:
      - name: settings
        configMap: {name: settings}
      - name: tls
        secret: {secretName: tls}
      - name: scratch
        emptyDir: {}
      containers:
      - name: app
        image: public.test/app:1
        volumeMounts:
        - {name: settings, mountPath: /etc/app}
        - {name: tls, mountPath: /etc/app/tls.key, subPath: tls.key}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: file-mounted-without-sub-path}
data: {config.yaml: x}
---
apiVersion: v1
kind: Secret
metadata: {name: tls, namespace: file-mounted-without-sub-path}
stringData: {tls.key: x}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: file-mounted-without-sub-path
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      volumes:
      - name: settings
        configMap: {name: settings}
      - name: tls
        secret: {secretName: tls}
      - name: scratch
        emptyDir: {}
      containers:
      - name: app
        image: public.test/app:1
        args: [--config=/etc/app/config.yaml]
        volumeMounts:
        - {name: settings, mountPath: /etc/app/config.yaml}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: log-file-in-a-secret}
data: {config.yaml: x}
---
apiVersion: v1
kind: Secret
metadata: {name: tls, namespace: log-file-in-a-secret}
stringData: {tls.key: x}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: log-file-in-a-secret
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      volumes:
      - name: settings
        configMap: {name: settings}
      - name: tls
        secret: {secretName: tls}
      - name: scratch
        emptyDir: {}
      containers:
      - name: app
        image: public.test/app:1
        args: [--log-file=/etc/tls/app.log]
        volumeMounts:
        - {name: tls, mountPath: /etc/tls}
---
apiVersion: v1
kind: Secret
metadata: {name: oauth-token, namespace: prow-job-config-unmounted}
stringData: {oauth: x}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config, namespace: prow-job-config-unmounted}
data: {config.yaml: x}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: plugins, namespace: prow-job-config-unmounted}
data: {plugins.yaml: x}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: job-config, namespace: prow-job-config-unmounted}
data: {jobs.yaml: x}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: prow-job-config-unmounted
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      volumes:
      - name: oauth
        secret: {secretName: oauth-token}
      - name: config
        configMap: {name: config}
      - name: plugins
        configMap: {name: plugins}
      containers:
      - name: app
        image: public.test/app:1
        args: [--dry-run=false, --continue-on-error=true, --plugin-config=/etc/plugins/plugins.yaml, --config-path=/etc/config/config.yaml,
          --github-token-path=/etc/github/oauth, --job-config-path=/etc/job-config]
        volumeMounts:
        - {name: oauth, mountPath: /etc/github, readOnly: true}
        - {name: config, mountPath: /etc/config, readOnly: true}
        - {name: plugins, mountPath: /etc/plugins, readOnly: true}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: readiness-names-an-unknown-port
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        ports:
        - {name: http, containerPort: 8080}
        readinessProbe:
          httpGet: {port: web}
          periodSeconds: 2
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: two-containers-on-one-port
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        ports:
        - {name: http, containerPort: 8080}
      - name: other
        image: public.test/app:1
        ports:
        - {containerPort: 8080}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: memory-limit-in-millibytes
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        resources:
          limits: {memory: 128m}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: heap-larger-than-limit
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - name: app
        image: public.test/app:1
        env:
        - {name: JAVA_TOOL_OPTIONS, value: -Xmx2g}
        resources:
          limits: {memory: 64Mi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: replicas-over-the-ceiling
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - {name: app, image: 'public.test/app:1'}
  replicas: 4000
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  labels: {app: app}
  annotations: {}
  namespace: image-name-malformed
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations: {}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
      - {name: app, image: 'public.test/App:1'}
---
apiVersion: example.com/v1
kind: Fleet
metadata: {name: app}
spec: {size: 50}
---
apiVersion: v1
kind: Pod
metadata: {name: private}
spec:
  containers:
  - {name: app, image: 'private.test/team/app:1'}
