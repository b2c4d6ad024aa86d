# Each worker has one standby, so one pod may go at a time.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: freshet
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: freshet
      app.kubernetes.io/component: pipeline
