# The setcap build serves port 53 as a user, and keeps the one capability that it needs.
- name: dnsmasq-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {zones.conf: "address=/shop.test/10.96.0.50\n"}}]
  container:
    image: 'public.test/real/dnsmasq-setcap:1'
    readinessProbe: {tcpSocket: {port: 53}}
    securityContext: {readOnlyRootFilesystem: true, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
    volumeMounts: [{name: config, mountPath: /etc/dnsmasq.d}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The program may bind its port, but not change to its group and user.
- name: dnsmasq-setgid-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/real/dnsmasq:1', securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}

# The file's capability is dropped, so it cannot be executed, even for a high port.
- name: dnsmasq-file-capability-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/dnsmasq-setcap:1'
    args: [--keep-in-foreground, --port=5353]
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The configuration includes a file that the image has under another path.
- name: dnsmasq-include-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given: [{configmap: config, data: {dnssec.conf: "conf-file=/usr/share/dnsmasq/trust-anchors.conf\ndnssec\n"}}]
  container: {image: 'public.test/real/dnsmasq:1', volumeMounts: [{name: config, mountPath: /etc/dnsmasq.d}]}
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The arguments replace the image's --keep-in-foreground.
- name: dnsmasq-background
  truth: fails
  verdict: flag
  rule: exits-at-once
  needs: image
  container: {image: 'public.test/real/dnsmasq:1', args: [--cache-size=1000]}

# dnsmasq with the short foreground flag, a high port and no configuration file.
- name: dnsmasq-flags-only
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/dnsmasq:1'
    args: [-k, --conf-file=/dev/null, -p, '1053', --no-resolv, --pid-file, --log-facility=-, --address=/shop.test/192.0.2.10]
    ports: [{name: dns, containerPort: 1053, protocol: UDP}, {name: dns-tcp, containerPort: 1053}]
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 100, runAsGroup: 100, fsGroup: 100}}
