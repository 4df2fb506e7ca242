# The Deployment is accepted and its pods are refused. The warn label keeps the API server's own warning out of the grade.
- name: pod-security-refuses-the-pods
  truth: fails
  verdict: flag
  rule: pod-security
  names: restricted
  needs: cluster
  namespace: {labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: privileged}}
  container: {securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
  pod: {securityContext: {runAsNonRoot: true}}

# The seccomp profile was all that it lacked.
- name: pod-security-met
  truth: runs
  verdict: allow
  namespace: {labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/warn: privileged}}
  container: {securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}}
  pod: {securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}}
