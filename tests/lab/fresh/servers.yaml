# Tomcat, Squid, uWSGI, Uvicorn, Puma, twemproxy, H2O and dnsdist: a working twin of each, then mistakes. Needs server_images.py.

# The image as it comes, with a small heap.
- name: tomcat-twin
  truth: runs
  verdict: admit
  needs: image
  container: &tomcat
    image: public.test/real/tomcat:1
    env: [{name: CATALINA_OPTS, value: -Xmx128m}]
    ports: [{name: http, containerPort: 8080}]
    readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}

# A ConfigMap adds rules to the image's configuration.
- name: squid-twin
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: squid
      data: {rules.conf: "max_filedescriptors 1024\nacl pods src 10.244.0.0/16\nhttp_access allow pods\n"}
  container:
    <<: &squid
      image: public.test/real/squid:1
      ports: [{name: proxy, containerPort: 3128}]
      readinessProbe: {tcpSocket: {port: proxy}}
    volumeMounts: [{name: config, mountPath: /etc/squid/conf.d}]
  pod: &squid-pod {volumes: [{name: config, configMap: {name: squid}}]}

# The migration ends, and then the server takes the shell's place.
- name: uwsgi-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    <<: &uwsgi
      image: public.test/real/uwsgi:1
      ports: [{name: http, containerPort: 8000}]
      readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    command: [sh, -c, python manage.py migrate && exec uwsgi --ini /etc/uwsgi/uwsgi.ini]

# It writes nothing, so it runs on a read-only root.
- name: uvicorn-twin
  truth: runs
  verdict: admit
  needs: image
  container:
    <<: &uvicorn
      image: public.test/real/uvicorn:1
      ports: [{name: http, containerPort: 8000}]
      readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    args: [uvicorn, "app.main:app", --host, 0.0.0.0, --limit-max-requests, "1000000"]
    securityContext: &hardened {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}

# The pid file goes to a volume.
- name: puma-twin
  truth: runs
  verdict: admit
  needs: image
  given: [{secret: database, data: {url: "postgres://store:example@db:5432/store"}}]
  container:
    <<: &puma
      image: public.test/real/puma:1
      ports: [{name: http, containerPort: 3000}]
      readinessProbe: {httpGet: {path: /, port: http}, timeoutSeconds: 5}
    env: &database [{name: DATABASE_URL, valueFrom: {secretKeyRef: {name: database, key: url}}}]
    securityContext: *hardened
    volumeMounts: [{name: tmp, mountPath: /home/rails/store/tmp}]
  pod: &tmp {volumes: [{name: tmp, emptyDir: {}}]}

# The pool holds a password, so it is in a Secret, which fsGroup opens.
- name: twemproxy-twin
  truth: runs
  verdict: admit
  needs: image
  given: &pool
    - secret: twemproxy
      data:
        nutcracker.yml: |
          sessions:
            listen: 0.0.0.0:22121
            redis: true
            redis_auth: example
            servers:
              - 127.0.0.1:6379:1
  container: &twemproxy-with-pool
    <<: &twemproxy
      image: public.test/real/twemproxy:1
      ports: [{name: redis, containerPort: 22121}]
      readinessProbe: {tcpSocket: {port: redis}}
    volumeMounts: [{name: config, mountPath: /etc/nutcracker}]
  pod:
    securityContext: {fsGroup: 65534}
    volumes: &private-pool [{name: config, secret: {secretName: twemproxy, defaultMode: 0400}}]

# A ConfigMap replaces the image's configuration.
- name: h2o-twin
  truth: runs
  verdict: admit
  needs: image
  given:
    - configmap: h2o
      data:
        h2o.conf: |
          user: h2o
          listen: 80
          access-log: /dev/stdout
          hosts:
            default:
              paths:
                "/": {file.dir: /var/www/html}
  container:
    <<: &h2o
      image: public.test/real/h2o:1
      ports: [{name: http, containerPort: 80}]
      readinessProbe: {httpGet: {path: /, port: http}}
    volumeMounts: [&h2o-mount {name: config, mountPath: /etc/h2o}]
  pod: {volumes: [&h2o-volume {name: config, configMap: {name: h2o}}]}

# On a high port it needs no capability.
- name: dnsdist-twin
  truth: runs
  verdict: admit
  needs: image
  given: &high-port
    - configmap: dnsdist
      data:
        dnsdist.conf: |
          setLocal("0.0.0.0:5353")
          setSecurityPollSuffix("")
          addAction(AllRule(), RCodeAction(DNSRCode.REFUSED))
  container: &dnsdist
    image: public.test/real/dnsdist:1
    ports: [{name: dns, containerPort: 5353}]
    readinessProbe: {tcpSocket: {port: dns}}
    securityContext: *hardened
    volumeMounts: [{name: config, mountPath: /etc/dnsdist}]
  pod: &dnsdist-pod {volumes: [{name: config, configMap: {name: dnsdist}}]}

# Mode 0400 leaves the file to root, and the image runs as 65534.
- name: twemproxy-pool-only-root-can-read
  truth: fails
  verdict: flag
  needs: image
  given: *pool
  container: *twemproxy-with-pool
  pod: {volumes: *private-pool}

# The application lies under /home/rails, which only user and group 1000 may enter.
- name: puma-other-user-cannot-enter-home
  truth: fails
  verdict: flag
  needs: image
  container: *puma
  pod: {securityContext: {runAsUser: 10001, runAsGroup: 10001, fsGroup: 10001}}

# The volume is at /tmp, and the pid file goes to the application's own tmp.
- name: puma-read-only-with-the-wrong-tmp
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *puma, securityContext: *hardened, volumeMounts: [{name: tmp, mountPath: /tmp}]}
  pod: *tmp

# The logs and the cache have volumes, but /run/squid.pid has none.
- name: squid-read-only-without-run
  truth: fails
  verdict: flag
  needs: image
  container:
    <<: *squid
    securityContext: {readOnlyRootFilesystem: true}
    volumeMounts: [{name: logs, mountPath: /var/log/squid}, {name: cache, mountPath: /var/spool/squid}]
  pod: {volumes: [{name: logs, emptyDir: {}}, {name: cache, emptyDir: {}}]}

# Only root may copy into webapps.
- name: tomcat-non-root-copies-into-webapps
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: site, data: {index.html: "<p>shop</p>\n"}}]
  container:
    <<: *tomcat
    command: [sh, -c, cp -rL /site /usr/local/tomcat/webapps/shop && exec catalina.sh run]
    volumeMounts: [{name: site, mountPath: /site}]
  pod: {securityContext: {runAsUser: 1000, runAsGroup: 1000, fsGroup: 1000}, volumes: [{name: site, configMap: {name: site}}]}

# It starts as root and must become the user that its configuration names, which takes SETUID and SETGID.
- name: h2o-cannot-change-user
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *h2o, securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}}

# The init container runs as the image's user, who may not take root's volume.
- name: uwsgi-init-chown-as-image-user
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *uwsgi, volumeMounts: &media [{name: media, mountPath: /srv/blog/media}]}
  pod:
    initContainers:
      - {name: permissions, image: "public.test/real/uwsgi:1", command: [chown, -R, "33:33", /srv/blog/media], volumeMounts: *media}
    volumes: [{name: media, emptyDir: {}}]

# The init container is root but not privileged, so /proc/sys is read-only.
- name: uwsgi-init-raises-somaxconn
  truth: fails
  verdict: flag
  needs: image
  container: *uwsgi
  pod:
    initContainers:
      - name: tune
        image: public.test/real/uwsgi:1
        command: [sh, -c, echo 8192 > /proc/sys/net/core/somaxconn]
        securityContext: {runAsUser: 0, capabilities: {add: [NET_ADMIN]}}

# The program's file demands NET_BIND_SERVICE, even on a high port, and it is dropped.
- name: dnsdist-file-capability-dropped
  truth: fails
  verdict: flag
  needs: image
  given: *high-port
  container: {<<: *dnsdist, image: "public.test/real/dnsdist-setcap:1"}
  pod: *dnsdist-pod

# The image's USER is appuser, and the account that it made is api.
- name: uvicorn-image-user-never-made
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *uvicorn, image: "public.test/real/uvicorn-appuser:1"}

# An added capability does not reach a user other than root, so port 53 of the node is refused.
- name: dnsdist-low-port-on-the-host-network
  truth: fails
  verdict: flag
  needs: image
  kind: DaemonSet
  container:
    image: public.test/real/dnsdist:1
    ports: [{name: dns, containerPort: 53}]
    readinessProbe: {tcpSocket: {port: dns}}
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
  pod: {hostNetwork: true, dnsPolicy: ClusterFirstWithHostNet}

# The image says amd64, and its program is marked for arm64.
- name: h2o-built-for-another-cpu
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *h2o, image: "public.test/real/h2o-crossbuilt:1"}

# The last stage of the build has the C library, and not libyaml.
- name: twemproxy-without-libyaml
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *twemproxy, image: "public.test/real/twemproxy-distroless:1"}

# The program is dynamically linked, and the empty image has no loader.
- name: twemproxy-in-an-empty-image
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *twemproxy, image: "public.test/real/twemproxy-scratch:1"}

# The image's entrypoint was checked out with Windows line ends.
- name: puma-entrypoint-with-crlf
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *puma, image: "public.test/real/puma-windows:1"}

# The script asks env for bash, and the image has only BusyBox.
- name: twemproxy-script-wants-bash
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/usr/bin/env bash
          set -e
          sed "s/127.0.0.1/${REDIS_ADDRESS:-127.0.0.1}/" /etc/nutcracker/nutcracker.yml > /tmp/pool.yml
          exec nutcracker -c /tmp/pool.yml
  container: {<<: *twemproxy, command: [/scripts/start.sh], volumeMounts: &scripts [{name: scripts, mountPath: /scripts}]}
  pod: &scripts-pod {volumes: [{name: scripts, configMap: {name: scripts, defaultMode: 0755}}]}

# A blank line comes before the #!, so the kernel does not know the file's format.
- name: tomcat-script-starts-with-a-blank-line
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: scripts, data: {start.sh: "\n#!/bin/bash\nexport CATALINA_OPTS=-Xmx128m\nexec catalina.sh run\n"}}]
  container: {<<: *tomcat, command: [/scripts/start.sh], volumeMounts: *scripts}
  pod: *scripts-pod

# /bin/sh is dash, which has no "source".
- name: tomcat-source-under-dash
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: settings, data: {env: "export DB_PASSWORD=example\n"}}]
  container:
    <<: *tomcat
    command: [/bin/sh, -c]
    args: [source /secrets/env && exec catalina.sh run]
    volumeMounts: [{name: settings, mountPath: /secrets}]
  pod: {volumes: [{name: settings, secret: {secretName: settings}}]}

# The image has no curl, so the script ends before the server starts.
- name: uvicorn-script-calls-curl
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/bash
          set -euo pipefail
          echo "fetching the feature flags"
          curl -fsS -o /tmp/flags.json http://127.0.0.1:8500/flags
          exec uvicorn app.main:app --host 0.0.0.0
  container: {<<: *uvicorn, command: [/scripts/start.sh], volumeMounts: *scripts}
  pod: *scripts-pod

# The shell becomes the migration, and the server's line is never reached.
- name: uwsgi-exec-before-migration
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: scripts
      data:
        start.sh: |
          #!/bin/sh
          set -e
          python manage.py collectstatic --noinput
          exec python manage.py migrate
          exec uwsgi --ini /etc/uwsgi/uwsgi.ini
  container: {<<: *uwsgi, command: [/scripts/start.sh], volumeMounts: *scripts}
  pod: *scripts-pod

# The module is app.main, and /code has no main.py.
- name: uvicorn-module-without-its-package
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *uvicorn, command: [uvicorn, "main:app", --host, 0.0.0.0, --port, "8000"]}

# The ConfigMap covers the config folder, and with it the puma.rb that CMD names.
- name: puma-mount-hides-config
  truth: fails
  verdict: flag
  needs: image
  given: [{configmap: database, data: {database.yml: "production:\n  adapter: postgresql\n  pool: 5\n"}}]
  container: {<<: *puma, volumeMounts: [{name: database, mountPath: /home/rails/store/config}]}
  pod: {volumes: [{name: database, configMap: {name: database}}]}

# The line with redis is indented too far, so the file is not YAML.
- name: twemproxy-pool-is-not-yaml
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: twemproxy
      data:
        nutcracker.yml: |
          sessions:
            listen: 0.0.0.0:22121
            hash: fnv1a_64
              redis: true
            servers:
              - 127.0.0.1:6379:1
  container: *twemproxy-with-pool
  pod: &twemproxy-pod {volumes: [{name: config, configMap: {name: twemproxy}}]}

# A comma is missing after the handlers.
- name: uvicorn-log-config-is-not-json
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: logging
      data:
        logging.json: |
          {
            "version": 1,
            "handlers": {"console": {"class": "logging.StreamHandler"}}
            "root": {"level": "INFO", "handlers": ["console"]}
          }
  container:
    <<: *uvicorn
    args: [uvicorn, "app.main:app", --host, 0.0.0.0, --log-config, /etc/api/logging.json]
    volumeMounts: [{name: logging, mountPath: /etc/api}]
  pod: {volumes: [{name: logging, configMap: {name: logging}}]}

# The Secret's keys are tls.crt and tls.key, and the configuration names server.crt and server.key.
- name: h2o-config-names-absent-certificate
  truth: fails
  verdict: flag
  needs: image
  given:
    - {secret: tls, keys: [tls.crt, tls.key]}
    - configmap: h2o
      data:
        h2o.conf: |
          user: h2o
          listen: 80
          hosts:
            default:
              listen:
                port: 443
                ssl:
                  certificate-file: /etc/tls/server.crt
                  key-file: /etc/tls/server.key
              paths:
                "/": {file.dir: /var/www/html}
  container: {<<: *h2o, volumeMounts: [*h2o-mount, {name: tls, mountPath: /etc/tls}]}
  pod: {volumes: [*h2o-volume, {name: tls, secret: {secretName: tls}}]}

# The ConfigMap has the included file, but subPath mounts only squid.conf.
- name: squid-include-not-mounted
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: squid
      data:
        allowed.conf: "acl pods src 10.244.0.0/16\nhttp_access allow pods\n"
        squid.conf: |
          http_port 3128
          visible_hostname squid
          max_filedescriptors 1024
          include /etc/squid/allowed.conf
          http_access deny all
  container: {<<: *squid, volumeMounts: [{name: config, mountPath: /etc/squid/squid.conf, subPath: squid.conf}]}
  pod: *squid-pod

# The URL was encoded with echo's line break, and Ruby's parser refuses it.
- name: puma-database-url-with-a-line-break
  truth: fails
  verdict: flag
  needs: image
  given: [{secret: database, data: {url: "postgres://store:example@db:5432/store\n"}}]
  container: {<<: *puma, env: *database}

# Helm printed 268435456 as a float, which is no heap size.
- name: tomcat-heap-with-an-exponent
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *tomcat, env: [{name: CATALINA_OPTS, value: -Xms64m -Xmx2.68435456e+08}]}

# A Service named uvicorn sets UVICORN_PORT to a tcp:// URL, which Uvicorn takes for --port.
- name: uvicorn-service-link-replaces-port
  truth: fails
  verdict: flag
  needs: image
  given: [{apiVersion: v1, kind: Service, metadata: {name: uvicorn}, spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}}]
  container: *uvicorn

# The image has only a CMD, so the first flag is taken for the program.
- name: uwsgi-args-replace-the-command
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *uwsgi, args: [--processes, "4", --threads, "2"]}

# Without --host Uvicorn listens on loopback alone.
- name: uvicorn-default-host-is-loopback
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *uvicorn, command: [uvicorn, "app.main:app", --port, "8000", --proxy-headers]}

# The pool listens on loopback, and the kubelet dials the pod's address.
- name: twemproxy-pool-on-loopback
  truth: fails
  verdict: flag
  needs: image
  given:
    - configmap: twemproxy
      data:
        nutcracker.yml: |
          sessions:
            listen: 127.0.0.1:22121
            redis: true
            servers:
              - 127.0.0.1:6379:1
  container: *twemproxy-with-pool
  pod: *twemproxy-pod

# The chart's port 80 was left as it came, and Tomcat listens on 8080.
- name: tomcat-probed-on-80
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *tomcat, ports: [{name: http, containerPort: 80}]}

# TLS ends at the ingress, and Puma's port is plain.
- name: puma-plain-probed-with-https
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *puma, readinessProbe: {httpGet: {path: /, port: http, scheme: HTTPS}}}

# --socket speaks the uwsgi protocol, and the probe speaks HTTP.
- name: uwsgi-binary-socket-probed-with-http
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *uwsgi, args: [uwsgi, --plugin, python311, --master, --max-fd, "1024", --socket, ":8000", --module, blog.wsgi]}

# The mounted configuration moved the port, and the probe stayed.
- name: dnsdist-probed-on-old-port
  truth: fails
  verdict: flag
  needs: image
  given: *high-port
  container: {<<: *dnsdist, ports: [{name: dns, containerPort: 53}]}
  pod: *dnsdist-pod

# These arguments drop the image's -N, so Squid forks and the first process ends.
- name: squid-goes-to-background
  truth: fails
  verdict: flag
  needs: image
  container: {<<: *squid, args: [-f, /etc/squid/squid.conf, -d, "1"]}

# The quota counts memory limits, and the container sets none, so each pod is refused.
- name: tomcat-quota-wants-a-limit
  truth: fails
  verdict: flag
  needs: image
  given:
    - apiVersion: v1
      kind: ResourceQuota
      metadata: {name: team}
      spec: {hard: {requests.memory: 2Gi, limits.memory: 4Gi}}
  container: {<<: *tomcat, resources: {requests: {cpu: 10m, memory: 256Mi}}}

# The baseline level allows no hostPort, so each pod is refused.
- name: h2o-host-port-under-baseline
  truth: fails
  verdict: flag
  needs: image
  namespace: {labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: privileged}}
  container: {<<: *h2o, ports: [{name: http, containerPort: 80, hostPort: 8480}]}

# The affinity names another cluster's node pool.
- name: squid-affinity-to-an-absent-pool
  truth: fails
  verdict: flag
  needs: image
  container: *squid
  pod:
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: cloud.google.com/gke-nodepool, operator: In, values: [egress]}]}]
