apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata: {name: judgeline}
spec:
  namespaceSelector: {matchNames: [judgeline, judgeline-workers]}
  selector: {matchLabels: {app.kubernetes.io/name: judgeline}}
  podMetricsEndpoints:
    - {port: http, path: /metrics, interval: 15s}
