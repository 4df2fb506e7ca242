# seaworthy check
apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata: {labels: {app: app}}
    spec:
      containers:
        - name: app
          image: example.com/app:1
          args: [--config=/etc/app/config.yaml, --job-config-path=/etc/job-config]
          volumeMounts: [{name: config, mountPath: /etc/app}]
      volumes:
        - {name: config, configMap: {name: config}}
        - {name: job-config, configMap: {name: jobs}}
