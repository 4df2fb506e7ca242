# The server writes the record of outcomes here. Leaving the data out is what lets it survive an upgrade.
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "seaworthy.metadata" (list . "-history") | nindent 2 }}
    seaworthy.dev/holds: history
