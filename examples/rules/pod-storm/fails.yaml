# seaworthy serve: the Pod arrives while 100 other Runners have Pods that are not ready
apiVersion: v1
kind: Pod
metadata:
  name: app
  ownerReferences: [{apiVersion: example.com/v1, kind: Runner, name: runner-101, controller: true}]
spec:
  containers:
    - name: app
      image: example.com/app:1
