"""What a running farm shows of itself: metrics, the live page, and the files for Prometheus and Grafana."""
