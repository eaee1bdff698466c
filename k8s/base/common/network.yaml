# Stages never talk to each other. All that no policy names is refused, in both directions.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: every-stage}
spec:
  podSelector: {matchLabels: {app.kubernetes.io/name: judgeline}}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{namespaceSelector: {matchLabels: {judgeline/monitoring: "true"}}}]
      ports: [{port: http}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    # RabbitMQ, with and without TLS, and MongoDB. Add `to:` with their addresses.
    - ports: [{port: 5671}, {port: 5672}, {port: 27017}]
