apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespaces.yaml, stages, workers]
patches:
  - {path: every-deployment.yaml, target: {kind: Deployment}}
labels:
  - {pairs: {app.kubernetes.io/name: judgeline}, includeTemplates: true}
