apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: judgeline-workers
resources: [../common, deployments.yaml, budgets.yaml]
patches:
  - {path: sandbox.yaml, target: {kind: Deployment}}
