apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: build}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: build}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: execute}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: execute}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
