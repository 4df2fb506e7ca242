# The address is given by its short flag.
- name: hypercorn-bound-by-its-short-flag
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/hypercorn:1'
    args: [hypercorn, -b, '$(POD_IP):8000', 'gallery.asgi:app']
    env: [{name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}]
    readinessProbe: {httpGet: {path: /, port: 8000}, periodSeconds: 3}

# The address comes from a mounted TOML file.
- name: hypercorn-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - {configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nkeep_alive_timeout = 75\n"}}
  container:
    image: 'public.test/real/hypercorn:1'
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, 'gallery.asgi:app']
    env: [{name: MAX_UPLOAD_BYTES, value: '10485760'}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: {volumes: [{name: config, configMap: {name: hypercorn}}]}

# The user was made in the build stage, and the final stage says USER app without it.
- name: hypercorn-image-lacks-its-user
  truth: fails
  verdict: flag
  rule: pod-refused
  needs: image
  given:
    - {configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nkeep_alive_timeout = 75\n"}}
  container:
    image: 'public.test/real/hypercorn-staged:1'
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, 'gallery.asgi:app']
    env: [{name: MAX_UPLOAD_BYTES, value: '10485760'}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: {volumes: [{name: config, configMap: {name: hypercorn}}]}

# The package has asgi.py, and no main.py.
- name: hypercorn-module-absent
  truth: fails
  verdict: miss
  needs: image
  given:
    - {configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nkeep_alive_timeout = 75\n"}}
  container:
    image: 'public.test/real/hypercorn:1'
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, 'gallery.main:app']
    env: [{name: MAX_UPLOAD_BYTES, value: '10485760'}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: {volumes: [{name: config, configMap: {name: hypercorn}}]}

# The template printed the log level without quotes.
- name: hypercorn-config-is-not-toml
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given: [{configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nloglevel = warning\n"}}]
  container:
    image: 'public.test/real/hypercorn:1'
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, 'gallery.asgi:app']
    env: [{name: MAX_UPLOAD_BYTES, value: '10485760'}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: {volumes: [{name: config, configMap: {name: hypercorn}}]}

# Helm printed 10485760 as a float, and the application wants a whole number.
- name: hypercorn-number-with-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  given:
    - {configmap: hypercorn, data: {hypercorn.toml: "bind = [\"0.0.0.0:8000\"]\naccesslog = \"-\"\nkeep_alive_timeout = 75\n"}}
  container:
    image: 'public.test/real/hypercorn:1'
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, 'gallery.asgi:app']
    env: [{name: MAX_UPLOAD_BYTES, value: '1.048576e+07'}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: {volumes: [{name: config, configMap: {name: hypercorn}}]}

# Neither the file nor the arguments give an address, and the default is 127.0.0.1:8000.
- name: hypercorn-default-address-is-loopback
  truth: fails
  verdict: miss
  needs: image
  given: [{configmap: hypercorn, data: {hypercorn.toml: "accesslog = \"-\"\nkeep_alive_timeout = 75\n"}}]
  container:
    image: 'public.test/real/hypercorn:1'
    args: [hypercorn, --config, /etc/hypercorn/hypercorn.toml, 'gallery.asgi:app']
    env: [{name: MAX_UPLOAD_BYTES, value: '10485760'}]
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/hypercorn}]
  pod: {volumes: [{name: config, configMap: {name: hypercorn}}]}
