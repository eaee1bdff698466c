apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: judgeline-dashboard
    files: [judgeline.json=dashboard.json]
    options:
      disableNameSuffixHash: true
      # The label that Grafana's dashboard sidecar looks for.
      labels: {grafana_dashboard: "1"}
