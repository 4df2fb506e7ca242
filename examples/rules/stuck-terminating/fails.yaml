# seaworthy audit
apiVersion: v1
kind: Pod
metadata: {name: app, deletionTimestamp: '2020-01-01T00:00:00Z', finalizers: [example.com/cleanup]}
spec:
  containers:
    - name: app
      image: example.com/app:1
