# seaworthy check --images, for a private image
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
          image: team/private-app:1
      imagePullSecrets: [{name: team-pull}]
---
apiVersion: v1
kind: Secret
metadata: {name: team-pull}
type: kubernetes.io/dockerconfigjson
stringData:
  .dockerconfigjson: '{"auths": {"docker.io": {"username": "team", "password": "example"}}}'
