# dnsdist gets its address from a flag, which replaces the port 53 in the image's file.
- name: dnsdist-local-flag
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: rules
      data:
        rules.conf: |
          -- addTLSLocal("0.0.0.0:853", "/etc/tls/tls.crt", "/etc/tls/tls.key")
          addAction(AllRule(), RCodeAction(DNSRCode.REFUSED))
  container:
    image: 'public.test/real/dnsdist:1'
    args: [--supervised, --disable-syslog, -l, '0.0.0.0:5300']
    ports: [{name: dns, containerPort: 5300, protocol: UDP}, {name: dns-tcp, containerPort: 5300}]
    readinessProbe: {tcpSocket: {port: dns-tcp}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: rules, mountPath: /etc/dnsdist/conf.d}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 953, runAsGroup: 953, fsGroup: 953}
    volumes: [{name: rules, configMap: {name: rules}}]

# On a high port it needs no capability.
- name: dnsdist-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: dnsdist
      data:
        dnsdist.conf: |
          setLocal("0.0.0.0:5353")
          setSecurityPollSuffix("")
          addAction(AllRule(), RCodeAction(DNSRCode.REFUSED))
  container:
    image: 'public.test/real/dnsdist:1'
    ports: [{name: dns, containerPort: 5353}]
    readinessProbe: {tcpSocket: {port: dns}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/dnsdist}]
  pod: {volumes: [{name: config, configMap: {name: dnsdist}}]}

# The program's file demands NET_BIND_SERVICE, even on a high port, and it is dropped.
- name: dnsdist-file-capability-dropped
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: dnsdist
      data:
        dnsdist.conf: |
          setLocal("0.0.0.0:5353")
          setSecurityPollSuffix("")
          addAction(AllRule(), RCodeAction(DNSRCode.REFUSED))
  container:
    image: 'public.test/real/dnsdist-setcap:1'
    ports: [{name: dns, containerPort: 5353}]
    readinessProbe: {tcpSocket: {port: dns}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/dnsdist}]
  pod: {volumes: [{name: config, configMap: {name: dnsdist}}]}

# An added capability does not reach a user other than root, so port 53 of the node is refused.
- name: dnsdist-low-port-on-the-host-network
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  kind: DaemonSet
  container:
    image: 'public.test/real/dnsdist:1'
    ports: [{name: dns, containerPort: 53}]
    readinessProbe: {tcpSocket: {port: dns}}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
  pod: {hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet}

# The mounted configuration moved the port, and the probe stayed.
- name: dnsdist-probed-on-old-port
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given:
    - configmap: dnsdist
      data:
        dnsdist.conf: |
          setLocal("0.0.0.0:5353")
          setSecurityPollSuffix("")
          addAction(AllRule(), RCodeAction(DNSRCode.REFUSED))
  container:
    image: 'public.test/real/dnsdist:1'
    ports: [{name: dns, containerPort: 53}]
    readinessProbe: {tcpSocket: {port: dns}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /etc/dnsdist}]
  pod: {volumes: [{name: config, configMap: {name: dnsdist}}]}
