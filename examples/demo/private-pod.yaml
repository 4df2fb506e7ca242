apiVersion: v1
kind: Pod
metadata:
  name: private
spec:
  containers:
    - {name: app, image: "registry.example.com/team/app:1"}
