# Optional for --probe, which also needs network-inspect-exec. It lets its holder send GET requests to any port of any
# pod, so bind it in single namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-inspect-probe
rules:
  - apiGroups: [""]
    resources: [pods/proxy]
    verbs: [get]
