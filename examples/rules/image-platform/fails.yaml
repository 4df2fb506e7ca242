# seaworthy check --images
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
          image: arm64v8/memcached:1.6
      nodeSelector: {kubernetes.io/arch: amd64}
