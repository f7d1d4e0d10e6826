# Alert rules for Prometheus. docs/guides/monitoring.md explains them.
groups:
  - name: network-inspect
    rules:
      # It lasts as long as the error. The instance is left out, and the last value stands in while no watch has a
      # report, so that a new pod of the watch neither ends the alert nor starts another.
      - alert: NetworkInspectNewError
        expr: |
          max without (instance, pod, node, pod_template_hash) (
            network_inspect_findings{severity="error"}
            or (
              last_over_time(network_inspect_findings{severity="error"}[5m])
              unless on (context) network_inspect_last_sync_timestamp_seconds
            )
          ) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.rule }} has an error."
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
          summary: The findings of network-inspect are out of date or partial.
          description: The watch is cut off, cannot read something, or is not running. Its log says why.
