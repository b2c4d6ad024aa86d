apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: freshet-sql
    # Every SQL file must be listed. One that is left out counts as dropped.
    files:
      - pipeline.sql
    options:
      # So that new SQL restarts no pod: the Job deploys it to those that run.
      disableNameSuffixHash: true
