# The image as it comes, with a small heap.
- name: tomcat-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# Only root may copy into webapps.
- name: tomcat-non-root-copies-into-webapps
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  given: [{configmap: site, data: {index.html: "<p>shop</p>\n"}}]
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [sh, -c, cp -rL /site /usr/local/tomcat/webapps/shop && exec catalina.sh run]
    volumeMounts: [{name: site, mountPath: /site}]
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}, volumes: [{name: site, configMap: {name: site}}]}

# A blank line comes before the #!, so the kernel does not know the file's format.
- name: tomcat-script-starts-with-a-blank-line
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: scripts, data: {start.sh: "\n#!/bin/bash\nexport CATALINA_OPTS=-Xmx128m\nexec catalina.sh run\n"}}]
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [/scripts/start.sh]
    volumeMounts: [{name: scripts, mountPath: /scripts}]
  pod: {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 493}}]}

# /bin/sh is dash, which has no "source".
- name: tomcat-source-under-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{secret: settings, data: {env: "export DB_PASSWORD=example\n"}}]
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [/bin/sh, -c]
    args: [source /secrets/env && exec catalina.sh run]
    volumeMounts: [{name: settings, mountPath: /secrets}]
  pod: {volumes: [{name: settings, secret: {secretName: settings}}]}

# Helm printed 268435456 as a float, which is no heap size.
- name: tomcat-heap-with-an-exponent
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xms64m -Xmx2.68435456e+08}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# The chart's port 80 was left as it came, and Tomcat listens on 8080.
- name: tomcat-probed-on-80
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 80}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# The quota counts memory limits, and the container sets none, so each pod is refused.
- name: tomcat-quota-wants-a-limit
  truth: fails
  verdict: flag
  rule: resource-quota
  needs: image
  given: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {requests.memory: 2Gi, limits.memory: 4Gi}}}]
  container:
    image: 'public.test/real/tomcat:1'
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    resources: {requests: {cpu: 10m, memory: 256Mi}}
