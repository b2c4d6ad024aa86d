apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: freshet
spec:
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 15s}
  selector:
    matchLabels: {app.kubernetes.io/name: freshet, app.kubernetes.io/component: pipeline}
