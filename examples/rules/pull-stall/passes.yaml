# seaworthy check --cluster --images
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
          image: registry.invalid/app:1
          imagePullPolicy: IfNotPresent
---
apiVersion: v1
kind: Node
metadata: {name: worker, labels: {kubernetes.io/hostname: worker}}
status: {allocatable: {cpu: '4', memory: 16Gi}, images: [{names: ['registry.invalid/app:1']}]}
