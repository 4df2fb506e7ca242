# Four flags name files, and three of them have a mount. Kubernetes accepts this, and it crash-loops.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: statusreconciler
spec:
  selector:
    matchLabels: {app: statusreconciler}
  template:
    metadata:
      labels: {app: statusreconciler}
    spec:
      containers:
        - name: statusreconciler
          image: images.example.com/prow/status-reconciler:v1
          args:
            - --dry-run=false
            - --continue-on-error=true
            - --plugin-config=/etc/plugins/plugins.yaml
            - --config-path=/etc/config/config.yaml
            - --github-token-path=/etc/github/oauth
            - --job-config-path=/etc/job-config
          volumeMounts:
            - {name: oauth, mountPath: /etc/github}
            - {name: config, mountPath: /etc/config}
            - {name: plugins, mountPath: /etc/plugins}
      volumes:
        - {name: oauth, secret: {secretName: oauth-token}}
        - {name: config, configMap: {name: config}}
        - {name: plugins, configMap: {name: plugins}}
