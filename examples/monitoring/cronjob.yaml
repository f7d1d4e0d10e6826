# Checks the whole cluster each night. The Job fails if there is an error, and its log holds the report.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: network-inspect
  namespace: network-inspect
spec:
  schedule: "17 3 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # A second run would only find the same.
      backoffLimit: 0
      activeDeadlineSeconds: 900
      template:
        spec:
          serviceAccountName: network-inspect
          restartPolicy: Never
          nodeSelector:
            kubernetes.io/os: linux
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: check
              # No image is published. Build one from the Containerfile, and put its name here.
              image: localhost/kubectl-network-inspect:local
              args: [all, --all-namespaces, --fail-on=error]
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
