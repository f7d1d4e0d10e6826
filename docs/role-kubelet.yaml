# Only for --kubelet. It lets its holder run any command in any container of any node, so bind it only to administrators.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-inspect-kubelet
rules:
  - apiGroups: [""]
    resources: [nodes/proxy]
    verbs: [get]
