# seaworthy check --cluster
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
      nodeSelector: {pool: gpu}
---
apiVersion: v1
kind: Node
metadata: {name: worker, labels: {kubernetes.io/hostname: worker, pool: gpu}}
status: {allocatable: {cpu: '4', memory: 16Gi}}
