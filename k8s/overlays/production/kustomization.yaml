# Three pods, watched by the Prometheus Operator and Grafana.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: freshet
resources:
  - ../../base
  - ../../monitoring
configMapGenerator:
  - {name: freshet-settings, files: [freshet.yaml]}
