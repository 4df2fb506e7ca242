# seaworthy rehearse
apiVersion: apps/v1
kind: Deployment
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers:
        - name: redis
          image: redis:7.4
          args: [--maxclients, "100"]
