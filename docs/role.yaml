# Written by `npm run docs` from what the rules declare.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: network-inspect
rules:
  - apiGroups: [""]
    resources: [events, nodes, pods, replicationcontrollers, services]
    verbs: [list, watch]
  - apiGroups: [crd.projectcalico.org]
    resources:
      [blockaffinities, globalnetworkpolicies, ipamblocks, ipamconfigs, ippools, ipreservations, networkpolicies]
    verbs: [list, watch]
  - apiGroups: [acn.azure.com]
    resources: [nodenetworkconfigs]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [cilium-config, dns-default, kube-flannel-cfg, ovn-config]
    verbs: [get]
  - apiGroups: [config.openshift.io]
    resources: [networks]
    resourceNames: [cluster]
    verbs: [get]
  - apiGroups: [cilium.io]
    resources:
      [
        ciliumclusterwidenetworkpolicies,
        ciliumendpoints,
        ciliumloadbalancerippools,
        ciliumnetworkpolicies,
        ciliumnodes,
        ciliumpodippools,
      ]
    verbs: [list, watch]
  - apiGroups: [projectcalico.org]
    resources:
      [blockaffinities, globalnetworkpolicies, ipamblocks, ipamconfigurations, ippools, ipreservations, networkpolicies]
    verbs: [list, watch]
  - apiGroups: [k8s.cni.cncf.io]
    resources: [network-attachment-definitions]
    verbs: [list, watch]
  - apiGroups: [whereabouts.cni.cncf.io]
    resources: [ippools, overlappingrangeipreservations]
    verbs: [list, watch]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list, watch]
  - apiGroups: [apps]
    resources: [daemonsets, deployments, replicasets, statefulsets]
    verbs: [list, watch]
  - apiGroups: [networking.k8s.io]
    resources: [ingresses, ipaddresses, networkpolicies, servicecidrs]
    verbs: [list, watch]
  - apiGroups: [apps.openshift.io]
    resources: [deploymentconfigs]
    verbs: [list, watch]
  - apiGroups: [argoproj.io]
    resources: [rollouts]
    verbs: [list, watch]
  - apiGroups: [metallb.io]
    resources: [bgpadvertisements, ipaddresspools, l2advertisements]
    verbs: [list, watch]
  - nonResourceURLs: [/metrics]
    verbs: [get]
  - apiGroups: [gateway.networking.k8s.io]
    resources: [gateways, grpcroutes, httproutes, tlsroutes]
    verbs: [list, watch]
  - apiGroups: [route.openshift.io]
    resources: [routes]
    verbs: [list, watch]
  - apiGroups: [policy.networking.k8s.io]
    resources: [adminnetworkpolicies, baselineadminnetworkpolicies, clusternetworkpolicies]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: network-inspect
  namespace: kube-system
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames:
      [
        canal-config,
        cilium-config,
        coredns,
        coredns-custom,
        kube-proxy,
        kubeadm-config,
        kubelet-config,
        kubevip,
        rke2-coredns-rke2-coredns,
      ]
    verbs: [get]
