# Two copies or more of each stage. It needs KEDA and the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../../base, ../../monitoring, scaling.yaml]
images:
  - {name: judgeline, newName: registry.example/judgeline, newTag: 0.2.0}
  - {name: judgeline-worker, newName: registry.example/judgeline-worker, newTag: 0.2.0}
# KEDA owns the count of build and execute.
replicas:
  - {name: ingest, count: 2}
  - {name: policy, count: 2}
  - {name: score, count: 2}
  - {name: rescore, count: 2}
  - {name: notify, count: 2}
patches:
  - {path: spread.yaml, target: {kind: Deployment}}
  - {path: sizes.yaml}
