apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: ingest}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: ingest}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: policy}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: policy}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: score}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: score}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: rescore}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: rescore}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: notify}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: notify}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
