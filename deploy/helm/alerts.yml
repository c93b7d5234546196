# Prometheus rules. Load this file as it is, or set prometheusRule.enabled in the chart.
# Every replica reports the same gauges, hence max.
groups:
  - name: nodegroup-bot
    rules:
      - alert: NodegroupBotDown
        expr: absent(up{job="nodegroup-bot"} == 1)
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: No replica of nodegroup-bot answers, so commands fail and timers are late. Check its pods.

      - alert: NodegroupBotRedisUnreachable
        # The gauges are NaN while Redis is away, and only NaN differs from itself.
        expr: count(nodegroup_overdue_work != nodegroup_overdue_work) > 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: nodegroup-bot cannot read Redis, and changes nothing meanwhile. Run nodegroup-bot doctor.

      - alert: NodegroupBotWorkOverdue
        expr: max(nodegroup_overdue_work) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} steps of nodegroup-bot are overdue. Read its log."

      - alert: NodegroupBotLockHeld
        expr: max(nodegroup_oldest_lock_seconds) > 900
        labels: { severity: warning }
        annotations:
          summary: A group has been locked for {{ $value | humanizeDuration }}. /nodegroup status names the holder.

      - alert: NodegroupBotOutcomeUnknown
        expr: sum(increase(nodegroup_requests_total{outcome="unknown"}[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: A change may or may not have reached AWS. Find it with /nodegroup history, and look at the group.

      - alert: NodegroupBotAwsErrors
        expr: sum by (code) (rate(nodegroup_aws_errors_total[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Calls to AWS keep failing with {{ $labels.code }}. Run nodegroup-bot doctor.

      - alert: NodegroupBotSlackErrors
        expr: sum by (code) (rate(nodegroup_slack_errors_total[5m])) > 0.05
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: Calls to Slack keep failing with {{ $labels.code }}. Run nodegroup-bot doctor.

      - alert: NodegroupBotMessagesUndelivered
        expr: max(nodegroup_undelivered_messages) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $value }} messages have not reached Slack, so cards may be out of date. Read the log."

      - alert: NodegroupRequestWaiting
        expr: max(nodegroup_oldest_pending_seconds) > 900
        labels: { severity: info }
        annotations:
          summary: A request has waited {{ $value | humanizeDuration }} for approval. /nodegroup status links to it.

      - alert: NodegroupWakeOverdue
        expr: max(nodegroup_wake_overdue_seconds) > 900
        labels: { severity: critical }
        annotations:
          summary: A cluster should have woken {{ $value | humanizeDuration }} ago. /nodegroup status says which, and why.

      - alert: NodegroupInTrouble
        expr: max by (cluster, kind) (nodegroup_groups_in_trouble{kind!="at_max"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.cluster }} has {{ $value }} {{ $labels.kind }} groups. See /nodegroup status {{ $labels.cluster }}"

      - alert: NodegroupAtMax
        expr: max by (cluster) (nodegroup_groups_in_trouble{kind="at_max"}) > 0
        for: 30m
        labels: { severity: info }
        annotations:
          summary: "{{ $labels.cluster }} has {{ $value }} groups at max. See /nodegroup status {{ $labels.cluster }}"
