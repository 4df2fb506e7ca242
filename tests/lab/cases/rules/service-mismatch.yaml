# The pod runs, but one label of the selector differs, so the Service has no endpoint.
- name: service-selector-misses
  truth: runs
  verdict: warn
  rule: service-mismatch
  names: frontend
  needs: cluster
  given:
    - apiVersion: v1
      kind: Service
      metadata: {name: frontend}
      spec: {selector: {app: app, tier: web}, ports: [{port: 80, targetPort: http}]}
  container: {ports: [{name: http, containerPort: 8080}]}

# The pod runs, but has no port of that name, so the Service sends it nothing.
- name: service-target-port-misses
  truth: runs
  verdict: warn
  rule: service-mismatch
  names: frontend
  needs: cluster
  given:
    - apiVersion: v1
      kind: Service
      metadata: {name: frontend}
      spec: {selector: {app: app}, ports: [{port: 80, targetPort: web}]}
  container: {ports: [{name: http, containerPort: 8080}]}

# One Service fits, and the other belongs to a workload that is yet to come.
- name: service-that-fits
  truth: runs
  verdict: allow
  given:
    - apiVersion: v1
      kind: Service
      metadata: {name: frontend}
      spec: {selector: {app: app}, ports: [{port: 80, targetPort: http}]}
    - apiVersion: v1
      kind: Service
      metadata: {name: database}
      spec: {selector: {app: database}, ports: [{port: 5432, targetPort: sql}]}
  container: {ports: [{name: http, containerPort: 8080}]}

# The Service selects a label that is on the Deployment and not on its Pods, so it has no endpoint.
- name: selector-label-on-the-deployment-alone
  truth: runs
  verdict: flag
  rule: service-mismatch
  needs: image
  given:
    - apiVersion: v1
      kind: Service
      metadata: {name: orders}
      spec: {selector: {app.kubernetes.io/name: orders}, ports: [{port: 80, targetPort: 8080}]}
  metadata: {labels: {app: app, app.kubernetes.io/name: orders}}
  container: {ports: [{containerPort: 8080}]}
