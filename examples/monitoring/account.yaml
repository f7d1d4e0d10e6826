# The account that the Deployment and the CronJob run as, bound to the roles of role.yaml.
apiVersion: v1
kind: Namespace
metadata:
  name: network-inspect
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: network-inspect
  namespace: network-inspect
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: network-inspect-monitoring
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: network-inspect
subjects:
  - kind: ServiceAccount
    name: network-inspect
    namespace: network-inspect
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: network-inspect-monitoring
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: network-inspect
subjects:
  - kind: ServiceAccount
    name: network-inspect
    namespace: network-inspect
