# The entrypoint prepares the cache as root, and steps down.
- name: apt-cacher-ng-twin
  truth: runs
  verdict: allow
  needs: image
  container:
    image: 'public.test/real/apt-cacher-ng:1'
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe: {httpGet: {path: /acng-report.html, port: proxy}, periodSeconds: 3}
    volumeMounts: [{name: cache, mountPath: /var/cache/apt-cacher-ng}, {name: logs, mountPath: /var/log/apt-cacher-ng}]
  pod: {volumes: [{name: cache, emptyDir: {}}, {name: logs, emptyDir: {}}]}

# The cache and the logs are on volumes, but the entrypoint also makes a directory in /run.
- name: apt-cacher-ng-read-only-without-run
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  container:
    image: 'public.test/real/apt-cacher-ng:1'
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe: {httpGet: {path: /acng-report.html, port: proxy}, periodSeconds: 3}
    volumeMounts: [{name: cache, mountPath: /var/cache/apt-cacher-ng}, {name: logs, mountPath: /var/log/apt-cacher-ng}]
    securityContext: {readOnlyRootFilesystem: true}
  pod: {volumes: [{name: cache, emptyDir: {}}, {name: logs, emptyDir: {}}]}

# The mounted configuration came from a host, and does not say ForeGround.
- name: apt-cacher-ng-config-without-foreground
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: acng
      data:
        acng.conf: |
          CacheDir: /var/cache/apt-cacher-ng
          LogDir: /var/log/apt-cacher-ng
          SupportDir: /usr/lib/apt-cacher-ng
          ReportPage: acng-report.html
          ExThreshold: 14
  container:
    image: 'public.test/real/apt-cacher-ng:1'
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe: {httpGet: {path: /acng-report.html, port: proxy}, periodSeconds: 3}
    volumeMounts:
      - {name: cache, mountPath: /var/cache/apt-cacher-ng}
      - {name: logs, mountPath: /var/log/apt-cacher-ng}
      - {name: config, mountPath: /etc/apt-cacher-ng/acng.conf, subPath: acng.conf}
  pod: {volumes: [{name: cache, emptyDir: {}}, {name: logs, emptyDir: {}}, {name: config, configMap: {name: acng}}]}

# The probe is the Dockerfile's old health check, and the image has no wget.
- name: apt-cacher-ng-probe-calls-absent-tool
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  container:
    image: 'public.test/real/apt-cacher-ng:1'
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe:
      exec: {command: [sh, -c, 'wget -q -O /dev/null http://127.0.0.1:3142/acng-report.html || exit 1']}
      periodSeconds: 3
    volumeMounts: [{name: cache, mountPath: /var/cache/apt-cacher-ng}, {name: logs, mountPath: /var/log/apt-cacher-ng}]
  pod: {volumes: [{name: cache, emptyDir: {}}, {name: logs, emptyDir: {}}]}

# dash has no source.
- name: apt-cacher-ng-source-under-dash
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  given: [{configmap: tuning, data: {tuning.env: "KEEP_DAYS=14\n"}}]
  container:
    image: 'public.test/real/apt-cacher-ng:1'
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe: {httpGet: {path: /acng-report.html, port: proxy}, periodSeconds: 3}
    volumeMounts:
      - {name: cache, mountPath: /var/cache/apt-cacher-ng}
      - {name: logs, mountPath: /var/log/apt-cacher-ng}
      - {name: tuning, mountPath: /etc/tuning}
    command: [/bin/sh, -c, source /etc/tuning/tuning.env && exec /sbin/entrypoint.sh -v "ExThreshold=$KEEP_DAYS"]
  pod: {volumes: [{name: cache, emptyDir: {}}, {name: logs, emptyDir: {}}, {name: tuning, configMap: {name: tuning}}]}

# The ConfigMap is mounted at /etc/acng, and the flag names /etc/acng.d.
- name: apt-cacher-ng-flag-names-absent-directory
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given:
    - configmap: acng
      data:
        acng.conf: |
          CacheDir: /var/cache/apt-cacher-ng
          LogDir: /var/log/apt-cacher-ng
          SupportDir: /usr/lib/apt-cacher-ng
          ReportPage: acng-report.html
          ForeGround: 1
  container:
    image: 'public.test/real/apt-cacher-ng:1'
    ports: [{name: proxy, containerPort: 3142}]
    readinessProbe: {httpGet: {path: /acng-report.html, port: proxy}, periodSeconds: 3}
    volumeMounts:
      - {name: cache, mountPath: /var/cache/apt-cacher-ng}
      - {name: logs, mountPath: /var/log/apt-cacher-ng}
      - {name: config, mountPath: /etc/acng}
    args: [-c, /etc/acng.d]
  pod: {volumes: [{name: cache, emptyDir: {}}, {name: logs, emptyDir: {}}, {name: config, configMap: {name: acng}}]}
