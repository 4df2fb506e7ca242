# seaworthy check
apiVersion: apps/v1
kind: Deployment
metadata: {name: app, annotations: {seaworthy.dev/requires: runners.example.com/v2}}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: runners.example.com}
spec:
  versions: [{name: v2, served: true}]
