# Watches the whole cluster, logs each change as a line of JSON, and serves the metrics.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: network-inspect
  namespace: network-inspect
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: network-inspect
  template:
    metadata:
      labels:
        app.kubernetes.io/name: network-inspect
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      serviceAccountName: network-inspect
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: watch
          # No image is published. Build one from the Containerfile, and put its name here.
          image: localhost/kubectl-network-inspect:local
          args: [all, --all-namespaces, --watch, --output=json, "--metrics-address=:9090"]
          ports:
            - name: metrics
              containerPort: 9090
          # There is no liveness probe, because a restart would not help a watch that is cut off.
          readinessProbe:
            httpGet:
              path: /healthz
              port: metrics
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 100m
              memory: 256Mi
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
