# This image's dash stops at the option. Newer builds of dash know it, so a warning is right too.
- name: pipefail-under-dash
  truth: fails
  verdict: flag
  rule: script-error
  names: pipefail
  needs: image
  container: {image: 'public.test/debian:1', command: [sh, -c, set -euo pipefail; exec sleep 9999]}
