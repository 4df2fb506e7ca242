# A Pod spec that the API server accepts, with most of the fields that people write.
terminationGracePeriodSeconds: 20
dnsPolicy: ClusterFirst
nodeSelector: {disk: ssd}
securityContext: {runAsUser: 1000, fsGroup: 2000, seccompProfile: {type: RuntimeDefault}}
tolerations:
  - {key: batch, operator: Equal, value: "yes", effect: NoSchedule}
topologySpreadConstraints:
  - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [east]}]}]
  podAntiAffinity:
    preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 50, podAffinityTerm: {topologyKey: host, labelSelector: {matchExpressions: [{key: app, operator: Exists}]}}}
initContainers:
  - {name: prepare, image: r.test/app:1, command: [prepare], volumeMounts: [{name: scratch, mountPath: /out}]}
containers:
  - name: app
    image: r.test/app:1
    imagePullPolicy: IfNotPresent
    args: [serve]
    ports: [{name: http, containerPort: 8080, protocol: TCP}, {name: metrics, containerPort: 9090}]
    env:
      - {name: LEVEL, value: info}
      - {name: TOKEN, valueFrom: {secretKeyRef: {name: web, key: token}}}
      - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
    envFrom: [{configMapRef: {name: web}}]
    resources: {requests: {cpu: 100m, memory: 64Mi}, limits: {cpu: "1", memory: 128Mi}}
    securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    readinessProbe: {httpGet: {path: /ready, port: http, scheme: HTTP}, periodSeconds: 5}
    livenessProbe: {tcpSocket: {port: 8080}, successThreshold: 1}
    lifecycle: {preStop: {exec: {command: [drain]}}}
    volumeMounts:
      - {name: settings, mountPath: /etc/web/web.yaml, subPath: web.yaml, readOnly: true}
      - {name: scratch, mountPath: /scratch}
      - {name: keys, mountPath: /etc/keys}
volumes:
  - {name: settings, configMap: {name: web, items: [{key: web, path: web.yaml}]}}
  - {name: scratch, emptyDir: {sizeLimit: 1Gi}}
  - {name: keys, secret: {secretName: web, defaultMode: 256}}
  - {name: claim, persistentVolumeClaim: {claimName: web}}
  - {name: logs, hostPath: {path: /var/log, type: Directory}}
