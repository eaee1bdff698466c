apiVersion: v1
kind: Service
metadata: {name: judgeline}
spec:
  selector: {app.kubernetes.io/component: ingest}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: ingest}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: ingest}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {judgeline/client: "true"}}}]
      ports: [{port: http}]
  egress:
    # The hosts in JUDGELINE_SOURCE_HOSTS.
    - ports: [{port: 443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: notify}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/component: notify}}
  policyTypes: [Egress]
  egress:
    # Mail, webhooks and the member API.
    - ports: [{port: 25}, {port: 465}, {port: 587}, {port: 443}]
