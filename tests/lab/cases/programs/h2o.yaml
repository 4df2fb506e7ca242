# A ConfigMap replaces the image's configuration.
- name: h2o-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: h2o
      data:
        h2o.conf: |
          user: h2o
          listen: 80
          access-log: /dev/stdout
          hosts:
            default:
              paths:
                "/": {file.dir: /var/www/html}
  container:
    image: 'public.test/real/h2o:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /, port: http}}
    volumeMounts: [{name: config, mountPath: /etc/h2o}]
  pod: {volumes: [{name: config, configMap: {name: h2o}}]}

# It starts as root and must become the user that its configuration names, which takes SETUID and SETGID.
- name: h2o-cannot-change-user
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/h2o:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /, port: http}}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}

# The image says amd64, and its program is marked for arm64.
- name: h2o-built-for-another-cpu
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container:
    image: 'public.test/real/h2o-crossbuilt:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /, port: http}}

# The Secret's keys are tls.crt and tls.key, and the configuration names server.crt and server.key.
- name: h2o-config-names-absent-certificate
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: h2o
      data:
        h2o.conf: |
          user: h2o
          listen: 80
          hosts:
            default:
              listen:
                port: 443
                ssl:
                  certificate-file: /etc/tls/server.crt
                  key-file: /etc/tls/server.key
              paths:
                "/": {file.dir: /var/www/html}
  container:
    image: 'public.test/real/h2o:1'
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /, port: http}}
    volumeMounts: [{name: config, mountPath: /etc/h2o}, {name: tls, mountPath: /etc/tls}]
  pod: {volumes: [{name: config, configMap: {name: h2o}}, {name: tls, secret: {secretName: tls}}]}

# The baseline level allows no hostPort, so each pod is refused.
- name: h2o-host-port-under-baseline
  truth: fails
  verdict: flag
  rule: rollout-blocked
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  container:
    image: 'public.test/real/h2o:1'
    ports: [{name: http, containerPort: 80, hostPort: 8480}]
    readinessProbe: {httpGet: {path: /, port: http}}
