#!/usr/bin/env bats
# SPDX-License-Identifier: BSD-3-Clause
# The example for Prometheus.

load ../harness/bats

@test "the example's alert fires for a card that is held and idle, and for no other" {
    require_command promtool
    cd "$BATS_TEST_TMPDIR"
    cp "$PREFIX/share/doc/slurm-sycl/examples/prometheus-alerts.yml" .
    cat >test.yml <<'END'
rule_files: [prometheus-alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'sycl_card_held{pci="idle",job_id="7",user="ann"}', values: 1x60}
      - {series: 'sycl_card_busy_ratio{pci="idle",job_id="7",user="ann"}', values: 0x60}
      - {series: 'sycl_card_held{pci="busy",job_id="8",user="bob"}', values: 1x60}
      - {series: 'sycl_card_busy_ratio{pci="busy",job_id="8",user="bob"}', values: 0x20 0.9 0x20 0.9 0x16}
      - {series: 'sycl_card_held{pci="free"}', values: 0x60}
      - {series: 'sycl_card_busy_ratio{pci="free"}', values: 0x60}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 20m, exp_samples: []}
      - expr: count by (pci, user) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{pci="idle",user="ann"}', value: 1}]
END
    promtool check rules prometheus-alerts.yml
    promtool test rules test.yml
}
