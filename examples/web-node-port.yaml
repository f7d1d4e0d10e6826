apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  type: NodePort
  ipFamilyPolicy: PreferDualStack
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
