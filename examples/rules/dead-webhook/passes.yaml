# seaworthy audit
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - {name: guard.example.com, clientConfig: {service: {namespace: default, name: guard}}, admissionReviewVersions: [v1], sideEffects: None}
---
apiVersion: v1
kind: Service
metadata: {name: guard}
spec:
  ports: [{port: 443}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: guard, labels: {kubernetes.io/service-name: guard}}
addressType: IPv4
endpoints: [{addresses: [10.0.0.7], conditions: {ready: true}}]
