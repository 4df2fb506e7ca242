# seaworthy check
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
          env: [{name: PASSWORD, valueFrom: {secretKeyRef: {name: database, key: postgres-password}}}]
---
apiVersion: v1
kind: Secret
metadata: {name: database}
stringData: {postgres-password: example, user: app}
