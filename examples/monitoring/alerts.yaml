# Alert rules for Prometheus. docs/guides/monitoring.md explains them.
groups:
  - name: network-inspect
    rules:
      # The instance is left out, so that a new pod of the watch does not make old errors look new.
      - record: rule:network_inspect_errors:max
        expr: max without (instance, pod, node, pod_template_hash) (network_inspect_findings{severity="error"})

      # It fires while a rule has more errors in a namespace than it had an hour ago.
      - alert: NetworkInspectNewError
        expr: |
          rule:network_inspect_errors:max
          unless rule:network_inspect_errors:max <= max_over_time(rule:network_inspect_errors:max[5m] offset 1h)
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.rule }} has a new error."
          description: Run "kubectl network-inspect all -A" for its cause and its fix.

      # A CNI's blocks are left out, because Calico fills one before it takes the next.
      - alert: NetworkInspectRangeNearlyFull
        expr: network_inspect_range_used{type!="block"} / network_inspect_range_size > 0.9
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "The range {{ $labels.cidr }} is {{ $value | humanizePercentage }} full."
          description: Run "kubectl network-inspect ranges" to see what uses it.

      - alert: NetworkInspectWatchDown
        expr: |
          network_inspect_up == 0
          or time() - network_inspect_last_sync_timestamp_seconds > 300
          or absent(network_inspect_up)
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The findings of network-inspect are not current.
          description: The watch is cut off from the apiserver, or is not running. Its log says why.
