# One mounted file replaces the image's configuration.
- name: icecast-twin
  truth: runs
  verdict: allow
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News &amp; Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container:
    image: 'public.test/real/icecast:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
  pod: {volumes: [{name: config, configMap: {name: icecast}}]}

# A template put a bare ampersand into the XML.
- name: icecast-config-is-not-xml
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News & Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container:
    image: 'public.test/real/icecast:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
  pod: {volumes: [{name: config, configMap: {name: icecast}}]}

# The file comes from a Debian host, whose log directory the image does not have.
- name: icecast-log-directory-absent
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast2</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container:
    image: 'public.test/real/icecast:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
  pod: {volumes: [{name: config, configMap: {name: icecast}}]}

# The slim build left out libogg.
- name: icecast-shared-library-absent
  truth: fails
  verdict: flag
  rule: bad-executable
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News &amp; Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container:
    image: 'public.test/real/icecast-slim:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
  pod: {volumes: [{name: config, configMap: {name: icecast}}]}

# TLS ends at the ingress, and the only socket is plain.
- name: icecast-plain-probed-with-https
  truth: fails
  verdict: flag
  rule: probe-port
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News &amp; Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container:
    image: 'public.test/real/icecast:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http, scheme: HTTPS}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
  pod: {volumes: [{name: config, configMap: {name: icecast}}]}

# With -b, as in an init script, the first process forks and ends.
- name: icecast-goes-to-background
  truth: fails
  verdict: miss
  needs: image
  given:
    - configmap: icecast
      data:
        icecast.xml: |
          <icecast>
            <location>News &amp; Talk</location>
            <listen-socket><port>8000</port></listen-socket>
            <paths>
              <logdir>/var/log/icecast</logdir>
              <webroot>/usr/share/icecast2/web</webroot>
            </paths>
            <logging><accesslog>access.log</accesslog><errorlog>error.log</errorlog></logging>
          </icecast>
  container:
    image: 'public.test/real/icecast:1'
    ports: [{name: http, containerPort: 8000}]
    readinessProbe: {httpGet: {path: /status-json.xsl, port: http}, periodSeconds: 3}
    volumeMounts: [{name: config, mountPath: /etc/icecast.xml, subPath: icecast.xml}]
    args: [icecast, -b, -c, /etc/icecast.xml]
  pod: {volumes: [{name: config, configMap: {name: icecast}}]}
