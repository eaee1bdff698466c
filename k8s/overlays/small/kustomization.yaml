# One copy of each stage, and one test at a time. It needs no operator in the cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base]
images:
  - {name: judgeline, newName: registry.example/judgeline, newTag: 0.2.0}
  - {name: judgeline-worker, newName: registry.example/judgeline-worker, newTag: 0.2.0}
