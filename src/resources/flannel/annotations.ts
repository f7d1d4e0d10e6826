/** For each family: where peers send a node's traffic, and the two annotations by which an administrator sets that. */
export const FLANNEL_PEER_ANNOTATIONS = [
  {
    address: "flannel.alpha.coreos.com/public-ip",
    overwrite: "flannel.alpha.coreos.com/public-ip-overwrite",
    choice: "flannel.alpha.coreos.com/node-public-ip",
  },
  {
    address: "flannel.alpha.coreos.com/public-ipv6",
    overwrite: "flannel.alpha.coreos.com/public-ipv6-overwrite",
    choice: "flannel.alpha.coreos.com/node-public-ipv6",
  },
] as const;
