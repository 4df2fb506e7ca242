# Written by scripts/generate. Do not edit.
# Use it as a base, and name your image in your own kustomization's `images`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [seaworthy.yaml]
