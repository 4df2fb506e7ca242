groups:
  - name: seaworthy
    rules:
      - alert: SeaworthyIsDown
        expr: absent(seaworthy_policy_is_current)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of seaworthy is being scraped, so workloads may go unchecked. Run seaworthy doctor.
      - alert: SeaworthyIsSilent
        expr: sum(increase(seaworthy_reviews_total[1h])) == 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: seaworthy has had no review for three hours. Unless nothing was deployed, it is not being reached. Run seaworthy doctor.
      - alert: SeaworthyFailsOpen
        expr: sum(increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]seaworthy[.]dev"}[10m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: The API server cannot reach seaworthy, and admits workloads unchecked. Run seaworthy doctor.
      - alert: SeaworthyCertificateExpires
        expr: min(seaworthy_certificate_expiry_timestamp_seconds) - time() < 14 * 86400
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: The serving certificate ends within 14 days, and has not been renewed.
      - alert: SeaworthyPolicyIsBad
        expr: min(seaworthy_policy_is_current) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy has a mistake, which the log names. The last good one holds, but a replica that restarts will not come up.
      - alert: SeaworthyIndexIsStale
        expr: min by (kind) (seaworthy_index_current) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: seaworthy cannot watch {{ $labels.kind }}, so the checks that need it are off.
      - alert: SeaworthyPodStorm
        expr: sum by (limit) (increase(seaworthy_breaker_trips_total[5m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A controller is past storms.{{ $labels.limit }}. The log names it.
      - alert: SeaworthyIsSlow
        expr: histogram_quantile(0.9, sum by (le) (rate(seaworthy_review_duration_seconds_bucket[10m]))) > 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: One review in ten takes over a second, most likely waiting for a registry.
      - alert: SeaworthyRuleFails
        expr: sum by (rule) (increase(seaworthy_rule_panics_total[1h])) > 0
        labels: {severity: info}
        annotations:
          summary: The rule {{ $labels.rule }} failed on some object, and was left out for it.
