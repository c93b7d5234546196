# promtool test rules test/deploy/alerts.yml
rule_files: [../../deploy/helm/alerts.yml]
tests:
  - name: a healthy bot raises nothing
    interval: 1m
    input_series:
      - { series: 'up{job="nodegroup-bot",pod="a"}', values: 1+0x40 }
      - { series: 'up{job="nodegroup-bot",pod="b"}', values: 0+0x40 }
      - { series: nodegroup_overdue_work, values: 0+0x40 }
      - { series: nodegroup_oldest_lock_seconds, values: 60+0x40 }
      - { series: nodegroup_wake_overdue_seconds, values: 120+0x40 }
      - { series: 'nodegroup_requests_total{outcome="unknown"}', values: 1+0x40 }
      - { series: 'nodegroup_groups_in_trouble{cluster="prod",kind="short"}', values: 0+0x40 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 40m, exp_samples: [] }

  - name: each trouble raises its own alert, once however many replicas see it
    interval: 1m
    input_series:
      - { series: 'nodegroup_overdue_work{pod="a"}', values: 2+0x40 }
      - { series: 'nodegroup_overdue_work{pod="b"}', values: NaN+0x40 }
      - { series: 'nodegroup_oldest_lock_seconds{pod="a"}', values: 0+60x40 }
      - { series: 'nodegroup_oldest_lock_seconds{pod="b"}', values: 0+60x40 }
      - { series: 'nodegroup_requests_total{outcome="unknown"}', values: 0+0x35 1+0x4 }
      - { series: 'nodegroup_aws_errors_total{code="Timeout"}', values: 0+6x40 }
      - { series: 'nodegroup_slack_errors_total{code="no_answer"}', values: 0+6x40 }
      - { series: nodegroup_wake_overdue_seconds, values: 0+60x40 }
      - { series: nodegroup_undelivered_messages, values: 1+0x40 }
      - { series: nodegroup_oldest_pending_seconds, values: 0+60x40 }
      - { series: 'nodegroup_groups_in_trouble{cluster="prod",kind="short"}', values: 1+0x40 }
      - { series: 'nodegroup_groups_in_trouble{cluster="prod",kind="at_max"}', values: 1+0x40 }
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - { labels: '{alertname="NodegroupBotDown"}', value: 1 }
          - { labels: '{alertname="NodegroupBotRedisUnreachable"}', value: 1 }
          - { labels: '{alertname="NodegroupBotWorkOverdue"}', value: 1 }
          - { labels: '{alertname="NodegroupBotLockHeld"}', value: 1 }
          - { labels: '{alertname="NodegroupBotOutcomeUnknown"}', value: 1 }
          - { labels: '{alertname="NodegroupBotAwsErrors"}', value: 1 }
          - { labels: '{alertname="NodegroupBotSlackErrors"}', value: 1 }
          - { labels: '{alertname="NodegroupBotMessagesUndelivered"}', value: 1 }
          - { labels: '{alertname="NodegroupRequestWaiting"}', value: 1 }
          - { labels: '{alertname="NodegroupWakeOverdue"}', value: 1 }
          - { labels: '{alertname="NodegroupInTrouble"}', value: 1 }
          - { labels: '{alertname="NodegroupAtMax"}', value: 1 }
