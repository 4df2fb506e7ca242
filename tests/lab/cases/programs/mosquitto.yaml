# The entrypoint cannot change the owner of the read-only ConfigMap, and carries on.
- name: mosquitto-chart
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: mosquitto
      data:
        mosquitto.conf: |
          listener 1883
          allow_anonymous true
          persistence true
          persistence_location /mosquitto/data/
          log_dest file /mosquitto/log/mosquitto.log
  container:
    image: 'public.test/real/mosquitto:1'
    ports: [{name: mqtt, containerPort: 1883}]
    readinessProbe: {tcpSocket: {port: mqtt}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    volumeMounts: [{name: config, mountPath: /mosquitto/config}, {name: data, mountPath: /mosquitto/data}]
  pod: {volumes: [{name: config, configMap: {name: mosquitto}}, {name: data, emptyDir: {}}]}

# The broker opens its password file as it starts.
- name: mosquitto-config-names-absent-passwords
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /mosquitto/secret/passwd
  needs: image
  given: [{configmap: config, data: {mosquitto.conf: "listener 1883\npassword_file /mosquitto/secret/passwd\n"}}]
  container: {image: 'public.test/real/mosquitto:1', volumeMounts: [{name: config, mountPath: /mosquitto/config}]}
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The mount hides the file that the image's CMD names.
- name: mosquitto-config-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: mosquitto.conf
  needs: image
  given: [{configmap: config, data: {broker.conf: "listener 1883\n"}}]
  container:
    image: 'public.test/real/mosquitto:1'
    readinessProbe: {tcpSocket: {port: 1883}}
    volumeMounts: [{name: config, mountPath: /mosquitto/config}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# Its password file is there.
- name: mosquitto-with-passwords
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {mosquitto.conf: "listener 1883\npassword_file /mosquitto/config/passwd\n", passwd: ''}}]
  container:
    image: 'public.test/real/mosquitto:1'
    readinessProbe: {tcpSocket: {port: 1883}}
    volumeMounts: [{name: config, mountPath: /mosquitto/config}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The outer listener is in include_dir, and the database is made later; an unwritable log is not fatal.
- name: mosquitto-listener-in-included-folder
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: files
      data:
        main: |
          persistence true
          persistence_location /mosquitto/data/
          persistence_file state.db
          log_dest file /var/log/mosquitto/broker.log
          #password_file /absent
          listener 1883 127.0.0.1
          include_dir /conf
        outer.conf: |
          listener 1884
          allow_anonymous true
  container:
    image: 'public.test/real/mosquitto:1'
    args: [mosquitto, --config-file, /conf/main]
    readinessProbe: {tcpSocket: {port: 1884}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}
