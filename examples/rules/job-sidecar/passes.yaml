# seaworthy check
apiVersion: batch/v1
kind: Job
metadata: {name: app}
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: example.com/app:1
      initContainers:
        - name: proxy
          image: example.com/proxy:1
          restartPolicy: Always
