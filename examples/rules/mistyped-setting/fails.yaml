# seaworthy check
apiVersion: v1
kind: Pod
metadata:
  name: app
  annotations: {seaworthy.dev/max-replica: "200"}
spec:
  containers:
    - name: app
      image: example.com/app:1
