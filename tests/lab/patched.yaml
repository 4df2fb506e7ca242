# Each fails as it is written, and runs once it is patched. Grade them with the policy in patching.yaml.

# gunicorn needs /tmp.
- name: patch-scratch-directory
  rule: read-only-write
  truth: fails
  verdict: fix
  needs: image
  container:
    image: &python public.test/real/python:1
    securityContext: {readOnlyRootFilesystem: true}
    readinessProbe: &ready {httpGet: {path: /, port: 8000}, periodSeconds: 2}

# Only root may read the Secret.
- name: patch-fs-group
  rule: no-permission
  truth: fails
  verdict: fix
  needs: image
  given: [{secret: token, keys: [token]}]
  container: {args: [--token-file=/etc/token/token], volumeMounts: [{name: token, mountPath: /etc/token}]}
  pod: {volumes: [{name: token, secret: {secretName: token, defaultMode: 0400}}]}

# The Service's link replaces REDIS_PORT.
- name: patch-service-links
  rule: bad-variable
  truth: fails
  verdict: fix
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: redis}, spec: {ports: [{port: 6379}]}}]
  container: {image: *python, env: [{name: REDIS_HOST, value: redis}], readinessProbe: *ready}

# The lab has no DNS server, so the script looks whether the kubelet has given it the cluster's resolver.
- name: patch-dns-policy
  rule: host-network-dns
  truth: fails
  verdict: fix
  needs: image
  container:
    image: *python
    command: [sh, -c, "grep -q svc.cluster.local /etc/resolv.conf && exec sleep 9999"]
    env: [{name: UPSTREAM, value: collector.metrics.svc}]
    readinessProbe: {exec: {command: [grep, -q, svc, /etc/resolv.conf]}, periodSeconds: 2}
  pod: {hostNetwork: true}

# This nginx listens on 8080.
- name: patch-probe-port
  rule: probe-port
  truth: fails
  verdict: fix
  needs: image
  container: {image: "public.test/real/nginx-unprivileged:1", readinessProbe: {httpGet: {path: /, port: 80}, periodSeconds: 2}}
