# seaworthy serve: an edit turns the first ConfigMap into the second
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {DB_HOST: db}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {DATABASE_HOST: db}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          env: [{name: DB_HOST, valueFrom: {configMapKeyRef: {name: settings, key: DB_HOST}}}]
