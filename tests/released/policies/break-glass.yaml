# Lets the members of one group deploy anything. Each use is in the log and the audit annotations.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
waivers:
  - name: break-glass
    reason: An emergency, in which a refusal costs more than a broken workload.
    groups: [break-glass]
