apiVersion: apps/v1
kind: Deployment
metadata: {name: ingest}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: ingest}}
  template:
    metadata: {labels: {app.kubernetes.io/component: ingest}}
    spec:
      containers:
        - name: stage
          args: [judgeline, serve, ingest]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 2Gi}}
          envFrom:
            - configMapRef: {name: judgeline-settings}
          env:
            - name: JUDGELINE_OPERATOR_TOKEN
              valueFrom: {secretKeyRef: {name: judgeline-operator, key: token}}
          # Lets the Service stop sending requests first.
          lifecycle: {preStop: {sleep: {seconds: 5}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: policy}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: policy}}
  template:
    metadata: {labels: {app.kubernetes.io/component: policy}}
    spec:
      containers:
        - name: stage
          args: [judgeline, serve, policy]
          resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
          envFrom:
            - configMapRef: {name: judgeline-settings}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: score}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: score}}
  template:
    metadata: {labels: {app.kubernetes.io/component: score}}
    spec:
      containers:
        - name: stage
          args: [judgeline, serve, score]
          resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
          envFrom:
            - configMapRef: {name: judgeline-settings}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: rescore}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: rescore}}
  template:
    metadata: {labels: {app.kubernetes.io/component: rescore}}
    spec:
      containers:
        - name: stage
          args: [judgeline, serve, rescore]
          resources: {requests: {cpu: 100m, memory: 256Mi}, limits: {memory: 2Gi}}
          envFrom:
            - configMapRef: {name: judgeline-settings}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: notify}
spec:
  selector: {matchLabels: {app.kubernetes.io/component: notify}}
  template:
    metadata: {labels: {app.kubernetes.io/component: notify}}
    spec:
      containers:
        - name: stage
          args: [judgeline, serve, notify]
          resources: {requests: {cpu: 100m, memory: 192Mi}, limits: {memory: 1Gi}}
          envFrom:
            - configMapRef: {name: judgeline-settings}
            - secretRef: {name: judgeline-notify, optional: true}
