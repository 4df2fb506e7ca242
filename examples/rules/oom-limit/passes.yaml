# seaworthy audit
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
          resources: {limits: {memory: 512Mi}}
---
apiVersion: v1
kind: Pod
metadata:
  name: app-5d8-x2k
  labels: {pod-template-hash: 5d8}
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-5d8, controller: true}]
spec:
  containers:
    - name: app
      image: example.com/app:1
      resources: {limits: {memory: 256Mi}}
status: {containerStatuses: [{name: app, lastState: {terminated: {reason: OOMKilled}}}]}
