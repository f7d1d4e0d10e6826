apiVersion: v1
kind: Service
metadata:
  name: cart
  namespace: shop
spec:
  selector:
    app: crat
  ports:
    - port: 80
      targetPort: 8080
