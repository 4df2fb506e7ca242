- name: hitch-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/hitch:1'
    env: [{name: HITCH_SELF_SIGNED, value: site.test}]
    readinessProbe: {tcpSocket: {port: 443}, periodSeconds: 3}

# The configuration names a combined tls.pem, and the Secret has only tls.crt and tls.key.
- name: hitch-config-names-absent-bundle
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: hitch
      data:
        hitch.conf: |
          frontend = "[0.0.0.0]:443"
          backend = "[127.0.0.1]:8080"
          pem-file = "/certs/tls.pem"
          user = "hitch"
  container:
    image: 'public.test/real/hitch:1'
    readinessProbe: {tcpSocket: {port: 443}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hitch}, {name: tls, mountPath: /certs}]
  pod: {volumes: [{name: config, configMap: {name: hitch}}, {name: tls, secret: {secretName: tls}}]}

# The entrypoint writes the bundle in /var/lib/hitch, which belongs to another user.
- name: hitch-other-user-cannot-write-bundle
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/hitch:1'
    env: [{name: HITCH_SELF_SIGNED, value: site.test}]
    readinessProbe: {tcpSocket: {port: 443}, periodSeconds: 3}
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}}

# The listener speaks only TLS, and the probe sends plain HTTP.
- name: hitch-probed-with-plain-http
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/hitch:1'
    env: [{name: HITCH_SELF_SIGNED, value: site.test}]
    readinessProbe: {httpGet: {path: /, port: 443}}
  pod: {containers: [{name: web, image: 'public.test/real/waitress:1'}]}

# The init container runs as a user, and so cannot give the volume away.
- name: hitch-init-chown-as-non-root
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/hitch:1'
    env: [{name: HITCH_SELF_SIGNED, value: site.test}]
    readinessProbe: {tcpSocket: {port: 443}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/hitch}]
  pod:
    securityContext: {runAsUser: 443, runAsGroup: 443, runAsNonRoot: true}
    initContainers:
      - name: owner
        image: 'public.test/real/hitch:1'
        command: [chown, -R, '443:443', /var/lib/hitch]
        volumeMounts: [{name: data, mountPath: /var/lib/hitch}]
    volumes: [{name: data, emptyDir: {}}]
