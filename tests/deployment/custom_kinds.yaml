# Our own short schemas for the fields that we use of other projects' kinds, after their manuals.
# A mapping is an object, a list holds its one item's type, and a word is a plain type.
keda.sh/v1alpha1:
  ScaledObject:
    scaleTargetRef: {name: string}
    minReplicaCount: integer
    maxReplicaCount: integer
    advanced:
      horizontalPodAutoscalerConfig: {behavior: {scaleDown: {stabilizationWindowSeconds: integer}}}
    triggers:
      - type: string
        metricType: string
        metadata: {serverAddress: string, query: string, threshold: string, ignoreNullValues: string}
monitoring.coreos.com/v1:
  PodMonitor:
    namespaceSelector: {matchNames: [string]}
    selector: {matchLabels: {app.kubernetes.io/name: string}}
    podMetricsEndpoints: [{port: string, path: string, interval: string}]
  PrometheusRule:
    groups:
      - name: string
        rules:
          - alert: string
            expr: string
            for: string
            labels: {severity: string}
            annotations: {summary: string, runbook: string}
