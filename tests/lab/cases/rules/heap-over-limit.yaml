- name: heap-larger-than-limit
  truth: runs
  verdict: warn
  rule: heap-over-limit
  names: -Xmx
  smoke: true
  container: {env: [{name: JAVA_TOOL_OPTIONS, value: -Xmx2g}], resources: {limits: {memory: 64Mi}}}
