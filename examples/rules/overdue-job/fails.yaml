# seaworthy audit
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
status: {startTime: '2020-01-01T00:00:00Z'}
