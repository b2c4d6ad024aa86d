# One small pod, on a cluster that needs no operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: freshet-staging
resources:
  - ../../base
replicas:
  - {name: freshet, count: 1}
patches:
  - path: smaller.yaml
configMapGenerator:
  - {name: freshet-settings, files: [freshet.yaml]}
