- name: openldap-twin
  truth: runs
  verdict: allow
  needs: image
  kind: StatefulSet
  given: [{secret: ldap, data: {password: example}}]
  container:
    image: 'public.test/real/openldap:1'
    env: [{name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/ldap}, {name: run, mountPath: /run/slapd}]
  pod: {volumes: [{name: data, emptyDir: {}}, {name: run, emptyDir: {}}]}

# The entrypoint starts as root and cannot chown the database without CAP_CHOWN.
- name: openldap-drops-all-capabilities
  truth: fails
  verdict: flag
  rule: no-permission
  needs: image
  kind: StatefulSet
  given: [{secret: ldap, data: {password: example}}]
  container:
    image: 'public.test/real/openldap:1'
    env: [{name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/ldap}, {name: run, mountPath: /run/slapd}]
    securityContext: {capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
  pod: {volumes: [{name: data, emptyDir: {}}, {name: run, emptyDir: {}}]}

# The entrypoint writes slapd.conf in /run/slapd, which is on the read-only root.
- name: openldap-read-only-without-run
  truth: fails
  verdict: flag
  rule: read-only-write
  needs: image
  kind: StatefulSet
  given: [{secret: ldap, data: {password: example}}]
  container:
    image: 'public.test/real/openldap:1'
    env: [{name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/ldap}]
    securityContext: {readOnlyRootFilesystem: true}
  pod: {volumes: [{name: data, emptyDir: {}}]}

# A Service named ldap sets LDAP_PORT to a tcp:// URL, which the entrypoint puts in the listen address.
- name: openldap-service-link-replaces-port
  truth: fails
  verdict: flag
  rule: bad-variable
  needs: image
  kind: StatefulSet
  given:
    - {secret: ldap, data: {password: example}}
    - {apiVersion: v1, kind: Service, metadata: {name: ldap}, spec: {selector: {app: app}, ports: [{port: 389}]}}
  container:
    image: 'public.test/real/openldap:1'
    env: [{name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/ldap}, {name: run, mountPath: /run/slapd}]
  pod: {volumes: [{name: data, emptyDir: {}}, {name: run, emptyDir: {}}]}

# The ConfigMap of extra schemas covers the directory, and with it core.schema.
- name: openldap-mount-hides-core-schema
  truth: fails
  verdict: miss
  needs: image
  kind: StatefulSet
  given: [{secret: ldap, data: {password: example}}, {configmap: schemas, data: {staff.schema: "# local attributes\n"}}]
  container:
    image: 'public.test/real/openldap:1'
    env: [{name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/ldap}, {name: schemas, mountPath: /etc/ldap/schema}]
  pod: {volumes: [{name: data, emptyDir: {}}, {name: schemas, configMap: {name: schemas}}]}

# The claim names a storage class of another cloud, so the Pod is never placed.
- name: openldap-claim-of-unknown-class
  truth: fails
  verdict: flag
  rule: missing-object
  needs: image
  kind: StatefulSet
  given: [{secret: ldap, data: {password: example}}]
  container:
    image: 'public.test/real/openldap:1'
    env: [{name: LDAP_ADMIN_PASSWORD, valueFrom: {secretKeyRef: {name: ldap, key: password}}}]
    readinessProbe: {tcpSocket: {port: 389}, periodSeconds: 3}
    volumeMounts: [{name: data, mountPath: /var/lib/ldap}]
  spec:
    volumeClaimTemplates:
      - metadata: {name: data}
        spec: {accessModes: [ReadWriteOnce], storageClassName: managed-premium, resources: {requests: {storage: 1Gi}}}
