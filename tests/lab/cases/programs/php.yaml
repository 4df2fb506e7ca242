# The built-in server runs as www-data.
- name: php-twin
  truth: runs
  verdict: allow
  needs: image
  container: {image: 'public.test/real/php:1', readinessProbe: {httpGet: {path: /, port: 8000}}}
  pod: {securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33}}

# The init container inherits the pod's user 33, who cannot chown root's volume.
- name: php-init-chown-as-non-root
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container:
    image: 'public.test/real/php:1'
    readinessProbe: {httpGet: {path: /, port: 8000}}
    volumeMounts: [{name: storage, mountPath: /var/www/html/storage}]
  pod:
    initContainers:
      - name: permissions
        image: 'public.test/real/php:1'
        command: [chown, -R, 'www-data:www-data', /var/www/html/storage]
        volumeMounts: [{name: storage, mountPath: /var/www/html/storage}]
    volumes: [{name: storage, emptyDir: {}}]
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33}

# The mounted script starts with #!/usr/bin/php, and the image has php in /usr/local/bin.
- name: php-shebang-wrong-path
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: config, data: {worker: "#!/usr/bin/php\n<?php\nwhile (true) sleep(3);\n"}}]
  container: {image: 'public.test/real/php:1', args: [/scripts/worker], volumeMounts: [{name: config, mountPath: /scripts}]}
  pod: {volumes: [{name: config, configMap: {name: config, defaultMode: 493}}]}

# The mounted script has CRLF line ends, so its interpreter is "/bin/sh\r".
- name: php-script-crlf
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given: [{configmap: config, data: {start.sh: "#!/bin/sh\r\nphp artisan migrate\r\nexec php -S 0.0.0.0:8000 -t public\r\n"}}]
  container:
    image: 'public.test/real/php:1'
    command: [/scripts/start.sh]
    readinessProbe: {httpGet: {path: /, port: 8000}}
    volumeMounts: [{name: config, mountPath: /scripts}]
  pod: {volumes: [{name: config, configMap: {name: config, defaultMode: 493}}]}

# The script is bash, but the command runs it with dash, which cannot parse an array.
- name: php-array-under-dash
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  given:
    - configmap: config
      data: {start.sh: "#!/bin/bash\nflags=(-d memory_limit=256M)\nexec php \"${flags[@]}\" -S 0.0.0.0:8000 -t public\n"}
  container:
    image: 'public.test/real/php:1'
    command: [sh, /scripts/start.sh]
    readinessProbe: {httpGet: {path: /, port: 8000}}
    volumeMounts: [{name: config, mountPath: /scripts}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The shell is replaced by the migration, so the server never starts.
- name: php-exec-strands-server
  truth: fails
  verdict: flag
  rule: script-error
  needs: image
  container:
    image: 'public.test/real/php:1'
    args: [bash, -c, 'exec php artisan migrate && exec php -S 0.0.0.0:8000 -t public']
    readinessProbe: {httpGet: {path: /, port: 8000}}

# An empty volume over /var/www/html hides the artisan script.
- name: php-volume-hides-artisan
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/php:1'
    args: [php, artisan, 'queue:work']
    volumeMounts: [{name: html, mountPath: /var/www/html}]
  pod: {volumes: [{name: html, emptyDir: {}}]}

# The document root is public in this image, and there is no web.
- name: php-document-root-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/php:1'
    args: [-S, '0.0.0.0:8000', -t, /var/www/html/web]
    readinessProbe: {httpGet: {path: /, port: 8000}}

# An empty volume over vendor hides autoload.php, which artisan requires.
- name: php-volume-hides-autoloader
  truth: fails
  verdict: miss
  needs: image
  container:
    image: 'public.test/real/php:1'
    args: [php, artisan, 'queue:work']
    volumeMounts: [{name: vendor, mountPath: /var/www/html/vendor}]
  pod: {volumes: [{name: vendor, emptyDir: {}}]}

# auto_prepend_file names a tracer that the image lacks.
- name: php-prepends-absent-file
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container:
    image: 'public.test/real/php:1'
    args: [php, -d, auto_prepend_file=/opt/tracer/bootstrap.php, artisan, 'queue:work']

# The server listens on loopback, and the kubelet probes the pod's address.
- name: php-listens-on-loopback
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  container:
    image: 'public.test/real/php:1'
    args: [php, -S, '127.0.0.1:8000', -t, public]
    readinessProbe: {httpGet: {path: /, port: 8000}}

# A PHP site with a queue worker beside it, sharing the one writable folder.
- name: php-site-and-queue-worker
  truth: runs
  verdict: allow
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: php}, spec: {selector: {app: app}, ports: [{port: 8080}]}}]
  container:
    image: 'public.test/real/php:1'
    args: [-d, memory_limit=64M, -S, '0.0.0.0:8080', -t, public]
    readinessProbe: {httpGet: {path: /, port: 8080}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: storage, mountPath: /var/www/html/storage}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 33, runAsGroup: 33, fsGroup: 33}
    containers:
      - name: worker
        image: 'public.test/real/php:1'
        args: [php, artisan, 'queue:work', --tries=3]
        securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
        volumeMounts: [{name: storage, mountPath: /var/www/html/storage}]
    volumes: [{name: storage, emptyDir: {}}]
