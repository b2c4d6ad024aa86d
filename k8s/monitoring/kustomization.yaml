# Needs the Prometheus Operator. Add the labels by which your Prometheus selects monitors and rules.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
labels:
  - pairs:
      app.kubernetes.io/name: freshet
resources:
  - pod-monitor.yaml
  - rules.yaml
configMapGenerator:
  - name: freshet-dashboard
    files: [freshet-dashboard.json]
    options:
      disableNameSuffixHash: true
      # Grafana's sidecar loads ConfigMaps with this label.
      labels: {grafana_dashboard: "1"}
