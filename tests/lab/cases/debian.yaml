# Programs in a real Debian root file system, where /bin is a link and awk is an alternative.
- name: debian-shell-behind-merged-usr
  truth: runs
  verdict: allow
  container: {image: &debian "public.test/debian:1", command: [/bin/sh, -c, "exec sleep 9999"]}

- name: debian-probe-behind-an-alternative
  truth: runs
  verdict: allow
  container: {image: *debian, readinessProbe: {exec: {command: [awk, "BEGIN {}"]}, periodSeconds: 2, timeoutSeconds: 10}}

- name: debian-alternative-that-leads-nowhere
  truth: fails
  verdict: deny
  needs: image
  names: pager
  container: {image: *debian, command: [pager]}

- name: debian-program-in-another-folder
  truth: fails
  verdict: deny
  needs: image
  names: /usr/bin/sleep
  container: {image: *debian, command: [/sbin/sleep, "9999"]}

- name: debian-probe-script-without-its-program
  truth: fails
  verdict: deny
  needs: image
  names: wget
  container: {image: *debian, readinessProbe: {exec: {command: [sh, -c, "wget -q localhost"]}, periodSeconds: 2}}
