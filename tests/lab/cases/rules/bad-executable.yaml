# The image says amd64, but its program is marked for arm64.
- name: program-for-another-cpu
  truth: fails
  verdict: flag
  rule: bad-executable
  names: /app/server
  needs: image
  container: {image: 'public.test/variant:arm-binary'}

# The program is there, but the loader that it names is not.
- name: program-without-its-loader
  truth: fails
  verdict: deny
  rule: bad-executable
  names: ld-linux
  needs: image
  container: {image: 'public.test/variant:no-loader'}

# The same program, whose loader is reached through links.
- name: program-with-its-loader
  truth: runs
  verdict: allow
  container: {image: 'public.test/debian:1'}

# The kernel looks for an interpreter whose name ends in a carriage return.
- name: mounted-script-with-crlf
  truth: fails
  verdict: deny
  rule: bad-executable
  names: run.sh
  needs: cluster
  given: [{configmap: scripts, data: {run.sh: "#!/bin/sh\r\nexec sleep 9999\r\n"}}]
  container: {image: 'public.test/shell:1', command: [/scripts/run.sh], volumeMounts: [{name: scripts, mountPath: /scripts}]}
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# With no #! line the kernel does not know the file's format.
- name: mounted-script-without-interpreter
  truth: fails
  verdict: deny
  rule: bad-executable
  names: run.sh
  needs: cluster
  given: [{configmap: scripts, data: {run.sh: "exec sleep 9999\n"}}]
  container: {image: 'public.test/shell:1', command: [/scripts/run.sh], volumeMounts: [{name: scripts, mountPath: /scripts}]}
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A shell runs a file of unknown format itself.
- name: mounted-script-without-interpreter-in-a-shell
  truth: runs
  verdict: allow
  given: [{configmap: scripts, data: {run.sh: "exec sleep 9999\n"}}]
  container:
    image: 'public.test/shell:1'
    command: [sh, -c, /scripts/run.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# The script asks for bash, and the image has only BusyBox.
- name: bash-script-on-busybox
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  kind: CronJob
  given: [{configmap: scripts, data: {prune.sh: "#!/bin/bash\nset -e\necho pruning old reports\nmkdir -p /tmp/reports\n"}}]
  container: {image: 'public.test/shell:1', command: [/scripts/prune.sh], volumeMounts: [{name: scripts, mountPath: /scripts}]}
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# A template left a blank line above the #! line, so the kernel does not know the file's format.
- name: blank-line-above-the-interpreter
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  kind: StatefulSet
  given: [{configmap: scripts, data: {init.sh: "\n#!/bin/bash\nset -euo pipefail\nmkdir -p /tmp/state\n"}}]
  pod:
    volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]
    initContainers:
      - name: prepare
        image: 'public.test/tools:1'
        command: [/usr/local/bin/init.sh]
        volumeMounts: [{name: scripts, mountPath: /usr/local/bin/init.sh, subPath: init.sh}]

# bash is given the file, and takes that line for a comment.
- name: blank-line-in-a-script-given-to-bash
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{configmap: scripts, data: {init.sh: "\n#!/bin/bash\nset -euo pipefail\nmkdir -p /tmp/state\n"}}]
  pod:
    volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]
    initContainers:
      - name: prepare
        image: 'public.test/tools:1'
        command: [bash, /usr/local/bin/init.sh]
        volumeMounts: [{name: scripts, mountPath: /usr/local/bin/init.sh, subPath: init.sh}]

# An emptyDir hides the only copy of a library that the program needs.
- name: library-hidden-by-mount
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/loader:own-library-path', volumeMounts: [{name: v, mountPath: /opt/vendor}]}
  pod: {volumes: [{name: v, emptyDir: {}}]}

# The library's name is a link to a file that was never copied.
- name: library-link-dangles
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/loader:dangling-library'}

# The Pod's LD_LIBRARY_PATH replaces the image's, which alone leads to the library.
- name: library-path-replaced
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/loader:own-library-path', env: [{name: LD_LIBRARY_PATH, value: /opt/agent}]}

# The library is there but too old, as with "GLIBC_2.34 not found", so the loader stops.
- name: symbol-version-missing
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  container: {image: 'public.test/loader:old-symbols'}

# The script links the library's old name to the new one before it starts the program.
- name: library-linked-at-start
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:newer-library', command: [sh, -ec, ln -s libx.so.3 /usr/lib/libx.so.1; exec /app/server]}

# glibc takes a preloaded file whose SONAME is the needed name for that library.
- name: library-preloaded
  truth: runs
  verdict: false-alarm
  rule: bad-executable
  needs: image
  container: {image: 'public.test/loader:newer-library', env: [{name: LD_PRELOAD, value: /usr/lib/libx.so.3}]}

# The script links the loader into place before it starts the program, as is often done on Alpine.
- name: loader-linked-at-start
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:other-loader', command: [sh, -ec, mkdir -p /lib64; ln -s /lib/ld.so /lib64/ld-linux-x86-64.so.2; exec /app/server]}

# A relative entry of LD_LIBRARY_PATH counts from the working directory, where a volume has the library.
- name: library-path-relative
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/loader:glibc-missing-library'
    workingDir: /work
    env: [{name: LD_LIBRARY_PATH, value: vendor}]
    volumeMounts: [{name: v, mountPath: /work/vendor}]
  pod:
    volumes: [{name: v, emptyDir: {}}]
    initContainers:
      - {name: fill, image: 'public.test/loader:own-library-path', command: [cp, /opt/vendor/libx.so.1, /v], volumeMounts: [{name: v, mountPath: /v}]}

# musl reads its path file at each start, and that names the directory which the volume fills.
- name: musl-path-file
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/loader:musl-path-file', volumeMounts: [{name: v, mountPath: /opt/vendor}]}
  pod:
    volumes: [{name: v, emptyDir: {}}]
    initContainers:
      - {name: fill, image: 'public.test/loader:musl-library', command: [cp, /opt/libx.so.1, /v], volumeMounts: [{name: v, mountPath: /v}]}

- name: musl-library-absent
  truth: fails
  verdict: deny
  rule: bad-executable
  needs: image
  container: {image: 'public.test/loader:musl-path-file'}
