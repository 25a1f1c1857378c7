# An alert on the figures of "sycl-gres metrics". Name this file under rule_files in prometheus.yml.
#
# To collect them, put this line into a file in /etc/cron.d on each node. The directory is the one
# that node_exporter has as --collector.textfile.directory.
#
#   * * * * * root cd /var/lib/prometheus/node-exporter && timeout 50 sycl-gres metrics >sycl.new 2>/dev/null && mv sycl.new sycl.prom
groups:
  - name: sycl
    rules:
      - alert: CardHeldButIdle
        expr: sycl_card_held == 1 and sycl_card_busy_ratio < 0.05
        for: 30m
        annotations:
          summary: >-
            Job {{ $labels.job_id }} of {{ $labels.user }} has left the {{ $labels.model }}
            at {{ $labels.pci }} on {{ $labels.instance }} idle for 30 minutes
