# seaworthy check
apiVersion: batch/v1
kind: Job
metadata: {name: app}
spec:
  activeDeadlineSeconds: 600
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: busybox:1.36
          command: [sh, -c, until test -f /tmp/done; do sleep 5; done]
