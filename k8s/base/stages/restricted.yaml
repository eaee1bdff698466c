# A patch: the stages that run no program of a contestant or a jury.
apiVersion: apps/v1
kind: Deployment
metadata: {name: any}
spec:
  template:
    spec:
      # JUDGELINE_DRAIN_SECONDS is 20, and leaving takes a few more.
      terminationGracePeriodSeconds: 40
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: stage
          image: judgeline
          securityContext: {allowPrivilegeEscalation: false}
      volumes:
        # Ingest unpacks problem packages here.
        - {name: scratch, emptyDir: {sizeLimit: 80Gi}}
