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
          envFrom: [{configMapRef: {name: app-settings}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: app-settings}
data: {LEVEL: info}
