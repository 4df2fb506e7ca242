apiVersion: seaworthy.dev/v1alpha1
kind: Policy
registries:
  - {host: registry.example.com, credentials: required, attach: team-pull}
