# Unit tests of examples/monitoring/alerts.yaml, for promtool.
rule_files: [../../../examples/monitoring/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: an error fires for as long as it lasts, also while the watch gets a new pod
    interval: 1m
    input_series:
      - series: network_inspect_findings{rule="pod-host-ip",severity="error",namespace="shop",instance="a"}
        values: _x10 1x150 stale
      - series: network_inspect_findings{rule="pod-host-ip",severity="error",namespace="shop",instance="b"}
        values: _x164 1x35 2x20 stale
      - { series: 'network_inspect_last_sync_timestamp_seconds{instance="a"}', values: 0+60x160 stale }
      - { series: 'network_inspect_last_sync_timestamp_seconds{instance="b"}', values: _x164 9840+60x80 }
      - series: network_inspect_findings{rule="pod-ip-order",severity="warning",namespace="shop",instance="a"}
        values: _x10 1x150
    alert_rule_test:
      - { eval_time: 5m, alertname: NetworkInspectNewError }
      - eval_time: 11m
        alertname: NetworkInspectNewError
        exp_alerts: &new-error
          - exp_labels: { rule: pod-host-ip, severity: critical, namespace: shop }
            exp_annotations:
              summary: pod-host-ip has an error.
              description: Run "kubectl network-inspect all -A" for its cause and its fix.
      - { eval_time: 75m, alertname: NetworkInspectNewError, exp_alerts: *new-error }
      - { eval_time: 163m, alertname: NetworkInspectNewError, exp_alerts: *new-error }
      - { eval_time: 205m, alertname: NetworkInspectNewError, exp_alerts: *new-error }
      - { eval_time: 222m, alertname: NetworkInspectNewError }

  - name: a range over 90% fires, but neither one at 90% nor a full block
    interval: 1m
    input_series:
      - { series: 'network_inspect_range_size{cidr="10.96.0.0/24",type="service"}', values: 100x30 }
      - { series: 'network_inspect_range_used{cidr="10.96.0.0/24",type="service"}', values: 95x30 }
      - { series: 'network_inspect_range_size{cidr="10.244.1.0/24",type="pod"}', values: 100x30 }
      - { series: 'network_inspect_range_used{cidr="10.244.1.0/24",type="pod"}', values: 90x30 }
      - { series: 'network_inspect_range_size{cidr="10.42.0.0/26",type="block"}', values: 64x30 }
      - { series: 'network_inspect_range_used{cidr="10.42.0.0/26",type="block"}', values: 64x30 }
    alert_rule_test:
      - { eval_time: 10m, alertname: NetworkInspectRangeNearlyFull }
      - eval_time: 20m
        alertname: NetworkInspectRangeNearlyFull
        exp_alerts:
          - exp_labels: { cidr: 10.96.0.0/24, type: service, severity: warning }
            exp_annotations:
              summary: The range 10.96.0.0/24 is 95% full.
              description: Run "kubectl network-inspect ranges" to see what uses it.

  - name: a watch is down if it stays cut off, is stuck or is gone, but not for a short outage
    interval: 1m
    input_series:
      - { series: network_inspect_up, values: 1x4 0x2 1x11 0x9 1x29 stale }
      - { series: network_inspect_last_sync_timestamp_seconds, values: 0+60x40 2400x18 stale }
    alert_rule_test:
      - { eval_time: 7m, alertname: NetworkInspectWatchDown }
      - { eval_time: 15m, alertname: NetworkInspectWatchDown }
      - eval_time: 27m
        alertname: NetworkInspectWatchDown
        exp_alerts: &down
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The findings of network-inspect are out of date or partial.
              description: The watch is cut off, cannot read something, or is not running. Its log says why.
      - { eval_time: 40m, alertname: NetworkInspectWatchDown }
      - { eval_time: 55m, alertname: NetworkInspectWatchDown, exp_alerts: *down }
      - { eval_time: 80m, alertname: NetworkInspectWatchDown, exp_alerts: *down }
