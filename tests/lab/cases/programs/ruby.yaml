# The settings are mounted beside the script.
- name: ruby-twin
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: config, data: {settings.json: "{\"greeting\": \"hello\", \"locales\": [\"en\", \"de\"]}\n"}}]
  container:
    image: 'public.test/real/ruby:1'
    env: [{name: RUBYOPT, value: -rlogger}]
    readinessProbe: {httpGet: {path: /, port: 3000}}
    volumeMounts: [{name: config, mountPath: /home/app/shop/config}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# The script is under a home directory of mode 0750.
- name: ruby-home-closed
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  container: {image: 'public.test/real/ruby:1'}
  pod: {securityContext: {runAsUser: 10001, runAsGroup: 10001}}

# The #! line names the Ruby of an older base image.
- name: ruby-old-interpreter
  truth: fails
  verdict: flag
  rule: command-not-found
  needs: image
  container: {image: 'public.test/real/ruby:1', command: [bin/worker]}

# The settings are mounted one level too high, over the script.
- name: ruby-script-hidden
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  given: [{configmap: config, data: {settings.json: "{\"greeting\": \"hello\", \"locales\": [\"en\", \"de\"]}\n"}}]
  container:
    image: 'public.test/real/ruby:1'
    env: [{name: RUBYOPT, value: -rlogger}]
    readinessProbe: {httpGet: {path: /, port: 3000}}
    volumeMounts: [{name: config, mountPath: /home/app/shop}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# RUBYOPT loads a tracer that the image lacks.
- name: ruby-module-absent
  truth: fails
  verdict: flag
  rule: unmounted-path
  needs: image
  container: {image: 'public.test/real/ruby:1', env: [{name: RUBYOPT, value: -r/opt/tracing/auto_inject.rb}]}

# The JSON has a trailing comma.
- name: ruby-json-comma
  truth: fails
  verdict: flag
  rule: bad-config
  needs: image
  given: [{configmap: config, data: {settings.json: "{\n  \"greeting\": \"hello\",\n  \"locales\": [\"en\", \"de\"],\n}\n"}}]
  container:
    image: 'public.test/real/ruby:1'
    env: [{name: RUBYOPT, value: -rlogger}]
    readinessProbe: {httpGet: {path: /, port: 3000}}
    volumeMounts: [{name: config, mountPath: /home/app/shop/config}]
  pod: {volumes: [{name: config, configMap: {name: config}}]}

# A Ruby server under another UID that reaches its home folder through the image's group.
- name: ruby-other-uid-same-group
  truth: runs
  verdict: allow
  needs: image
  given: [{configmap: shop, data: {production.json: '{"greeting": "hello"}'}}]
  container:
    image: 'public.test/real/ruby:1'
    command: [bash, -c]
    args: ['[ ! -f /vault/secrets/env ] || source /vault/secrets/env; exec ruby -W0 server.rb']
    readinessProbe: {httpGet: {path: /, port: 3000}, timeoutSeconds: 5}
    securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    volumeMounts: [{name: config, mountPath: /home/app/shop/config}]
  pod:
    securityContext: {runAsNonRoot: true, runAsUser: 4000, runAsGroup: 4000, supplementalGroups: [1000]}
    volumes: [{name: config, configMap: {name: shop, items: [{key: production.json, path: settings.json}]}}]
