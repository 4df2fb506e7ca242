# seaworthy check
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, annotations: {seaworthy.dev/max-replicas: '500'}}
spec:
  replicas: 300
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
