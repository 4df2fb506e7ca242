# seaworthy serve: the Deployment arrives while the Pod is in the cluster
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
          image: example.com/app:2
---
apiVersion: v1
kind: Pod
metadata: {name: trial}
spec:
  containers: [{name: app, image: "example.com/app:2"}]
status:
  containerStatuses: [{name: app, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}}]
