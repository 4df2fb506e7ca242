# seaworthy audit
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
  - {name: guard.example.com, clientConfig: {service: {namespace: default, name: guard}}, admissionReviewVersions: [v1], sideEffects: None}
