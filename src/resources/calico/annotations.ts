/** Where peers send a node's traffic. Each has a prefix length. */
export const CALICO_PEER_ANNOTATIONS = ["projectcalico.org/IPv4Address", "projectcalico.org/IPv6Address"] as const;

export const CALICO_TUNNEL_ANNOTATIONS = [
  "projectcalico.org/IPv4IPIPTunnelAddr",
  "projectcalico.org/IPv4VXLANTunnelAddr",
  "projectcalico.org/IPv6VXLANTunnelAddr",
  "projectcalico.org/IPv4WireguardInterfaceAddr",
  "projectcalico.org/IPv6WireguardInterfaceAddr",
] as const;

/** A pod with this annotation gets its addresses from no block or pool. */
export const NO_IPAM_ANNOTATION = "cni.projectcalico.org/ipAddrsNoIpam";

/** A pod with one of these chooses its own addresses or families. */
export const CHOICE_ANNOTATIONS = ["cni.projectcalico.org/ipAddrs", "cni.projectcalico.org/ipFamilies"] as const;

/** On a pod or on its namespace, these name the pools to use, whatever their selectors say. */
export const POOL_ANNOTATIONS = ["cni.projectcalico.org/ipv4pools", "cni.projectcalico.org/ipv6pools"] as const;
