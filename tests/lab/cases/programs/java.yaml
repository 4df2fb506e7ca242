# The agent is in the image, and the heap dump is written only when memory runs out.
- name: java-chart
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/java:1'
    env:
      - name: JAVA_TOOL_OPTIONS
        value: '-javaagent:/opt/agent/agent.jar=port=9404 -XX:MaxRAMPercentage=60 -XX:HeapDumpPath=/dumps/heap.hprof'
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /actuator/health, port: http}}
    resources: {requests: {cpu: 10m, memory: 64Mi}, limits: {memory: 256Mi}}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: tmp, mountPath: /tmp}]
  pod: {volumes: [{name: tmp, emptyDir: {}}]}

# The image's jar is /app/app.jar.
- name: java-jar-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: orders-1.4.2.jar
  needs: image
  container: {image: 'public.test/real/java:1', command: [java, -Xmx128m, -jar, /app/orders-1.4.2.jar]}

# The JVM stops when it cannot open an agent.
- name: java-agent-in-variable-absent
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /otel/javaagent.jar
  needs: image
  container:
    image: 'public.test/real/java:1'
    env: [{name: JAVA_TOOL_OPTIONS, value: '-Xmx128m -javaagent:/otel/javaagent.jar'}]

# The ConfigMap covers /app, and with it the jar that ENTRYPOINT names.
- name: java-mount-hides-jar
  truth: fails
  verdict: deny
  rule: unmounted-path
  names: /app/app.jar
  needs: image
  given: [{configmap: settings, data: {application.properties: "server.port=8080\n"}}]
  container: {image: 'public.test/real/java:1', volumeMounts: [{name: settings, mountPath: /app}]}
  pod: {volumes: [{name: settings, configMap: {name: settings}}]}

# Helm printed the heap's size in bytes as a float, and Java refuses it.
- name: heap-size-with-an-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container: {image: 'public.test/real/java:1', env: [{name: JAVA_TOOL_OPTIONS, value: '-XX:+UseSerialGC -Xmx2.68435456e+08'}]}

# The argument file supplies the class and port; absent class path entries and an unused trust store are ignored.
- name: java-argument-file-and-absent-classpath
  truth: runs
  verdict: false-alarm
  rule: unmounted-path
  needs: image
  given:
    - {configmap: files, data: {options: "-Xmx64m\n-cp \"/app/lib/absent.jar:/app/classes:app.jar\"\n-Dserver.port=8282\nMain\n"}}
  container:
    image: 'public.test/real/java:1'
    command:
      - java
      - -Djavax.net.ssl.trustStore=/etc/pki/truststore.jks
      - '-XX:SharedArchiveFile=/app/app.jsa'
      - '-Xlog:gc:file=/tmp/gc.log'
      - '@/conf/options'
    readinessProbe: {httpGet: {path: /, port: 8282}}
    volumeMounts: [{name: files, mountPath: /conf}]
  pod: {volumes: [{name: files, configMap: {name: files}}]}
