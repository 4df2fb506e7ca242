# Users, permissions, and what files and values hold. Each fault has a twin that runs. Needs more_images.py.

# The kubelet cannot fill in the variable.
- name: resource-of-an-unknown-container
  truth: fails
  verdict: deny
  names: controller
  container: &limit {env: [{name: MEMORY, valueFrom: {resourceFieldRef: {containerName: controller, resource: limits.memory}}}]}

# Any container of the pod may be named.
- name: resource-of-a-sibling
  truth: runs
  verdict: allow
  container: *limit
  pod: {containers: [{name: controller, image: "public.test/app:1", args: [--port=9090], resources: {limits: {memory: 64Mi}}}]}

# Mode 0400 leaves the file to root, and the server is user 1000.
- name: secret-that-only-root-can-read
  truth: fails
  verdict: deny
  names: /etc/token
  given: &token [{secret: token, keys: [token]}]
  container: &reads-token {args: [--token-file=/etc/token/token], volumeMounts: [{name: token, mountPath: /etc/token}]}
  pod: {securityContext: {runAsUser: 1000}, volumes: &private [{name: token, secret: {secretName: token, defaultMode: 256}}]}

# fsGroup gives the file to that group and lets it read.
- name: secret-opened-by-fs-group
  truth: runs
  verdict: allow
  given: *token
  container: *reads-token
  pod: {securityContext: {runAsUser: 1000, fsGroup: 2000}, volumes: *private}

# The init container inherits the pod's user, who may not take root's folder.
- name: chown-as-a-plain-user
  truth: fails
  verdict: deny
  names: chown
  pod:
    securityContext: {runAsUser: 1000}
    volumes: &data [{name: data, emptyDir: {}}]
    initContainers: [&chown {name: own, image: "public.test/tools:1", command: [chown, -R, "1000:1000", /data], volumeMounts: [{name: data, mountPath: /data}]}]

# A ConfigMap volume is read-only, even for root.
- name: chown-of-a-configmap
  truth: fails
  verdict: deny
  names: /data
  given: [{configmap: settings, keys: [config.yaml]}]
  pod: {volumes: [{name: data, configMap: {name: settings}}], initContainers: [*chown]}

# The init container alone is root, and keeps the one capability that it needs.
- name: chown-as-root
  truth: runs
  verdict: allow
  pod:
    securityContext: {runAsUser: 1000}
    volumes: *data
    initContainers: [{<<: *chown, securityContext: {runAsUser: 0, capabilities: {drop: [ALL], add: [CHOWN]}}}]

# The value is "ab", NUL, "cd", and no variable can hold a NUL.
- name: nul-byte-in-a-variable
  truth: fails
  verdict: deny
  needs: cluster
  names: SIGNING_KEY
  given: &binary [{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {signing: YWIAY2Q=, id: YWJjZA==}}]
  container: {env: [{name: SIGNING_KEY, valueFrom: {secretKeyRef: {name: keys, key: signing}}}]}

# The binary key is read as a file, and only the plain one is a variable.
- name: nul-byte-in-a-file
  truth: runs
  verdict: allow
  given: *binary
  container:
    args: [--token-file=/etc/keys/signing]
    env: [{name: KEY_ID, valueFrom: {secretKeyRef: {name: keys, key: id}}}]
    volumeMounts: [{name: keys, mountPath: /etc/keys}]
  pod: {volumes: [{name: keys, secret: {secretName: keys}}]}

# The password ends in the line break that echo adds. The stand-in logs in nowhere, so it runs.
- name: password-with-a-line-break
  truth: runs
  verdict: warn
  needs: cluster
  names: DB_PASSWORD
  given: &lines [{secret: database, data: {password: "example\n", ca: "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"}}]
  container: {env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: database, key: password}}}]}

# A certificate is meant to end in one.
- name: certificate-with-a-line-break
  truth: runs
  verdict: allow
  given: *lines
  container: {env: [{name: DB_CA, valueFrom: {secretKeyRef: {name: database, key: ca}}}]}

# The kernel refuses to run a file that demands a capability which the container may not have.
- name: file-capability-dropped
  truth: fails
  verdict: deny
  needs: image
  names: NET_BIND_SERVICE
  container: {image: "public.test/variant:net-bind", securityContext: {capabilities: {drop: [ALL]}}}

# It is added back.
- name: file-capability-added-back
  truth: runs
  verdict: allow
  container: {image: "public.test/variant:net-bind", securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}

# The image says amd64, but its program is marked for arm64.
- name: program-for-another-cpu
  truth: fails
  verdict: flag
  needs: image
  names: /app/server
  container: {image: "public.test/variant:arm-binary"}

# The program is there, but the loader that it names is not.
- name: program-without-its-loader
  truth: fails
  verdict: deny
  needs: image
  names: ld-linux
  container: {image: "public.test/variant:no-loader"}

# The same program, whose loader is reached through links.
- name: program-with-its-loader
  truth: runs
  verdict: allow
  container: {image: "public.test/debian:1"}

# The image's USER is a name that its /etc/passwd lacks.
- name: image-user-unknown
  truth: fails
  verdict: deny
  needs: image
  names: nonroot
  container: {image: "public.test/variant:unknown-user"}

# runAsUser replaces that name.
- name: image-user-unknown-but-replaced
  truth: runs
  verdict: allow
  container: {image: "public.test/variant:unknown-user", securityContext: {runAsUser: 1000}}

# The runtime refuses a sandbox with a group and no user; the container's own user does not count.
- name: pod-group-without-a-user
  truth: fails
  verdict: deny
  names: runAsGroup
  container: {securityContext: {runAsUser: 1000}}
  pod: {securityContext: {runAsGroup: 1000}}

# For a container, the image's user fills the gap.
- name: container-group-without-a-user
  truth: runs
  verdict: allow
  container: {securityContext: {runAsGroup: 1000}}

# Very few servers fit in it, and this one takes 16 MiB. A tiny program can run, so it only warns.
- name: memory-limit-of-four-mebibytes
  truth: fails
  verdict: warn
  names: 4Mi
  container: {args: [--heap-mb=16], resources: {limits: {memory: 4Mi}}}

# A request that small limits nothing.
- name: memory-request-of-four-mebibytes
  truth: runs
  verdict: allow
  container: {args: [--heap-mb=16], resources: {requests: {memory: 4Mi}, limits: {memory: 64Mi}}}

# Helm printed 1048576 as a float, and the server wants a whole number.
- name: number-with-an-exponent
  truth: fails
  verdict: warn
  names: "1.048576e+06"
  container: {image: "public.test/web:1", args: [--max-body-bytes=1.048576e+06]}

# A small fraction and a commit's hash are meant as written.
- name: exponents-that-are-meant
  truth: runs
  verdict: allow
  container: {image: "public.test/web:1", args: [--max-body-bytes=1048576, --tolerance=1e-06, --revision=4e07123]}

# One key is indented too far, so the file is not YAML.
- name: config-that-does-not-parse
  truth: fails
  verdict: warn
  needs: cluster
  names: config.yaml
  given: [{configmap: settings, data: {config.yaml: "version: 0.1\nstorage: {inmemory: {}}\nhttp:\n  addr: :8080\n   prefix: /\n"}}]
  container: &parser {image: "public.test/parser:1", args: [/etc/app/config.yaml], volumeMounts: [&settings {name: settings, mountPath: /etc/app}]}
  pod: &settings-pod {volumes: [{name: settings, configMap: {name: settings}}]}

# The file names a certificate that nothing provides.
- name: config-that-names-an-unmounted-file
  truth: fails
  verdict: warn
  needs: image
  names: /etc/certs/tls.crt
  given:
    - configmap: settings
      data: {config.yaml: "version: 0.1\nstorage: {inmemory: {}}\nhttp:\n  addr: :8080\n  tls: {certificate: /etc/certs/tls.crt, key: /etc/certs/tls.key}\n"}
  container: *parser
  pod: *settings-pod

# Its paths are a URL prefix and a folder that the server makes; the template beside it is never read.
- name: config-that-parses
  truth: runs
  verdict: allow
  given:
    - configmap: settings
      data:
        config.yaml: "version: 0.1\nstorage: {filesystem: {rootdirectory: /tmp/store}}\nhttp:\n  addr: :8080\n  prefix: /api/files/\n"
        alert.yaml.tmpl: "{{ range .Alerts }}\n- name: {{ .Name }}\n{{ end }}\n"
  container: *parser
  pod: *settings-pod
