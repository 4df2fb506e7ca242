# seaworthy serve: the Pod arrives while 100 other Runners have Pods that are not ready
apiVersion: v1
kind: Pod
metadata:
  name: app
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: app-5d8, controller: true}]
spec:
  containers:
    - name: app
      image: example.com/app:1
