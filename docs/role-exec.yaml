# Only for --exec. It lets its holder run any command in any container, so bind it in single namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-inspect-exec
rules:
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
