# seaworthy audit
apiVersion: v1
kind: Pod
metadata: {name: app, finalizers: [example.com/cleanup]}
spec:
  containers:
    - name: app
      image: example.com/app:1
