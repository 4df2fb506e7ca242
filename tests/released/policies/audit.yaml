# The first step of a roll-out: nothing is refused, patched or shown to users.
# Findings go to the log, the metrics and the API server's audit annotations.
apiVersion: seaworthy.dev/v1alpha1
kind: Policy
mode: audit
