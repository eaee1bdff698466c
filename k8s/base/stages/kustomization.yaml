apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: judgeline
resources: [../common, deployments.yaml, budgets.yaml, network.yaml]
patches:
  - {path: restricted.yaml, target: {kind: Deployment}}
