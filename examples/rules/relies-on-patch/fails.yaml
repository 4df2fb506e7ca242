# seaworthy audit
apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
  annotations: {seaworthy.dev/patched: 'replica-ceiling: lowered spec.replicas from 4000 to 100'}
spec:
  replicas: 100
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
