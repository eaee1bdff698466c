# Pod Security applies to a whole namespace, so the two stages that need more have their own.
apiVersion: v1
kind: Namespace
metadata:
  name: judgeline
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
apiVersion: v1
kind: Namespace
metadata:
  name: judgeline-workers
  labels:
    pod-security.kubernetes.io/enforce: privileged
