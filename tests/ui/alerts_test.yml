# For `promtool test rules`. Each alert fires for its fault, no sooner, and for nothing near it.
rule_files: [../../deploy/monitoring/alerts.yml]
tests:
  - name: waiting
    interval: 1m
    input_series:
      - {series: 'giveway_application_held_executors{application="starved"}', values: 0x30}
      - {series: 'giveway_application_share_executors{application="starved"}', values: 1x30}
      - {series: 'giveway_application_wanted_executors{application="starved"}', values: 4x30}
      - {series: 'giveway_application_held_executors{application="parked"}', values: 0x30}
      - {series: 'giveway_application_share_executors{application="parked"}', values: 0x30}
      - {series: 'giveway_application_wanted_executors{application="parked"}', values: 0x30}
      - {series: 'giveway_application_held_executors{application="short"}', values: 1x20 3x9}
      - {series: 'giveway_application_share_executors{application="short"}', values: 3x30}
      - {series: 'giveway_application_wanted_executors{application="short"}', values: 99x30}
    promql_expr_test:
      - {eval_time: 9m, expr: &firing 'ALERTS{alertstate="firing"}', exp_samples: []}
      - eval_time: 16m
        expr: *firing
        exp_samples:
          - &starved
            labels: 'ALERTS{alertname="GivewayStarvation", alertstate="firing", severity="warning", application="starved"}'
            value: 1
          - labels: 'ALERTS{alertname="GivewayBelowShare", alertstate="firing", severity="info", application="short"}'
            value: 1
      - {eval_time: 25m, expr: *firing, exp_samples: [*starved]}

  - name: not giving way
    interval: 1m
    input_series:
      - {series: 'giveway_application_withheld_executors{application="app-1", user="bob", cause="no_agent"}', values: 3x15 0x9}
      - {series: 'giveway_application_withheld_executors{application="alone", user="eve", cause="dry_run"}', values: 0x25}
      - {series: 'giveway_application_withheld_executors{application="brief", user="eve", cause="min_executors"}', values: 2x7 0 2x7 0x8}
    alert_rule_test:
      - {eval_time: 9m, alertname: GivewayNotGivingWay, exp_alerts: []}
      - eval_time: 14m
        alertname: GivewayNotGivingWay
        exp_alerts:
          - exp_labels: {application: app-1, user: bob, cause: no_agent, severity: warning}
            exp_annotations:
              summary: "app-1 of bob has kept others waiting for 10 minutes"
              description: "It holds 3 executors above its share, and cannot give them back: no_agent."
      - {eval_time: 17m, alertname: GivewayNotGivingWay, exp_alerts: []}

  - name: lost work
    interval: 1m
    input_series:
      - {series: 'giveway_reclaim_bytes_total{fate="parked"}', values: 0+1000x30}
      - {series: 'giveway_reclaim_bytes_total{fate="lost", job="ui"}', values: 0x4 512x25}
      - {series: 'giveway_killed_tasks_total{job="ui"}', values: 0x4 2x25}
      - {series: 'giveway_agent_reclaim_bytes_total{fate="lost", job="agents"}', values: 0x4 512x25}
      - {series: 'giveway_agent_killed_tasks_total{job="agents"}', values: 0x4 2x25}
      - {series: 'giveway_killed_tasks_total{job="restarted"}', values: 7x4 0x25}
    promql_expr_test:
      - {eval_time: 4m, expr: *firing, exp_samples: []}
      - eval_time: 6m
        expr: &names 'count by (alertname, job) (ALERTS{alertstate="firing"})'
        exp_samples:
          - {labels: '{alertname="GivewayLostWork", job="ui"}', value: 1}
          - {labels: '{alertname="GivewayLostWork", job="agents"}', value: 1}
          - {labels: '{alertname="GivewayKilledTasks", job="ui"}', value: 1}
          - {labels: '{alertname="GivewayKilledTasks", job="agents"}', value: 1}
      - {eval_time: 25m, expr: *firing, exp_samples: []}

  - name: sidecars
    interval: 1m
    input_series:
      - {series: 'giveway_sidecar_up{host="dead"}', values: 1 0x9}
      - {series: 'giveway_sidecar_up{host="restarted"}', values: 1 1 0 1x7}
    alert_rule_test:
      - {eval_time: 1m, alertname: GivewaySidecarDown, exp_alerts: []}
      - eval_time: 2m
        alertname: GivewaySidecarDown
        exp_alerts:
          - exp_labels: {host: dead, severity: critical}
            exp_annotations:
              summary: "The shuffle sidecar on dead is down"
              description: "No executor can start there, and the blocks that it keeps cannot be read."

  - name: configurations and agents
    interval: 1m
    input_series:
      - {series: 'giveway_applications{agent="other_plan", job="ui"}', values: 2x10}
      - {series: 'giveway_applications{agent="silent", job="ui"}', values: 1x10}
      - {series: 'giveway_applications{agent="other_plan", job="rolled out"}', values: 2x3 0x6}
      - {series: 'giveway_applications{agent="none", job="rolled out"}', values: 9x10}
      - {series: 'giveway_agent_other_plans{instance="a", job="agents"}', values: 1x10}
      - {series: 'giveway_agent_other_plans{instance="b", job="agents"}', values: 1x10}
      - {series: 'giveway_agent_healthy{instance="a", job="agents"}', values: 1x10}
      - {series: 'giveway_agent_healthy{instance="c", job="agents"}', values: 0x10}
      - {series: 'giveway_cluster_visible{job="ui"}', values: 1x10}
      - {series: 'giveway_cluster_visible{job="cut off"}', values: 0x10}
      - {series: 'giveway_history_recording{job="ui"}', values: 1x10}
      - {series: 'giveway_history_recording{job="full disk"}', values: 0x10}
    promql_expr_test:
      - {eval_time: 4m, expr: *firing, exp_samples: []}
      - eval_time: 6m
        expr: *names
        exp_samples:
          - {labels: '{alertname="GivewayPlanMismatch", job="ui"}', value: 1}
          - {labels: '{alertname="GivewayPlanMismatch", job="agents"}', value: 1}
          - {labels: '{alertname="GivewayAgentFailing", job="ui"}', value: 1}
          - {labels: '{alertname="GivewayAgentFailing", job="agents"}', value: 1}
          - {labels: '{alertname="GivewayBlind", job="cut off"}', value: 1}
          - {labels: '{alertname="GivewayHistoryStopped", job="full disk"}', value: 1}

  - name: a pause silences the alerts about waiting, in its own cluster
    interval: 1m
    input_series:
      - {series: 'giveway_control{kind="pause", set_by="root", job="paused"}', values: 1x70}
      - {series: 'giveway_control{kind="cordon", set_by="root", job="other"}', values: 1x70}
      - {series: 'giveway_application_held_executors{application="a", job="paused"}', values: 0x70}
      - {series: 'giveway_application_wanted_executors{application="a", job="paused"}', values: 4x70}
      - {series: 'giveway_application_held_executors{application="b", job="paused"}', values: 1x70}
      - {series: 'giveway_application_share_executors{application="b", job="paused"}', values: 2x70}
      - {series: 'giveway_application_withheld_executors{application="c", job="paused"}', values: 2x70}
      - {series: 'giveway_application_held_executors{application="a", job="other"}', values: 0x70}
      - {series: 'giveway_application_wanted_executors{application="a", job="other"}', values: 4x70}
    promql_expr_test:
      - eval_time: 59m
        expr: *names
        exp_samples:
          - &elsewhere {labels: '{alertname="GivewayStarvation", job="other"}', value: 1}
      - eval_time: 61m
        expr: *names
        exp_samples: [*elsewhere, {labels: '{alertname="GivewayPaused", job="paused"}', value: 1}]

  - name: a bad file
    interval: 1m
    input_series:
      - {series: 'giveway_config_ok{job="ui"}', values: 0x10}
      - {series: 'giveway_config_ok{job="corrected at once"}', values: 0 1x9}
      - {series: 'giveway_agent_config_ok{instance="a", job="agents"}', values: 0x10}
      - {series: 'giveway_agent_config_ok{instance="b", job="agents"}', values: 1x10}
      - {series: 'giveway_publish_config_ok{job="service"}', values: 0x10}
    promql_expr_test:
      - {eval_time: 1m, expr: *firing, exp_samples: []}
      - eval_time: 6m
        expr: *names
        exp_samples:
          - {labels: '{alertname="GivewayBadConfiguration", job="ui"}', value: 1}
          - {labels: '{alertname="GivewayBadConfiguration", job="service"}', value: 1}
          - {labels: '{alertname="GivewayBadConfiguration", job="agents"}', value: 1}
