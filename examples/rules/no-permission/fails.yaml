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
          args: [--token-file=/etc/token/token]
          volumeMounts: [{name: token, mountPath: /etc/token}]
          securityContext: {runAsUser: 1000}
      volumes: [{name: token, secret: {secretName: token, defaultMode: 0400}}]
