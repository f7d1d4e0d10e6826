// Builders for what --exec reads of a node's rules for Services.

/** `at` is such as `10.96.0.5:80/TCP`, or `*:30080/TCP` for a node port. Each backend is such as `10.244.1.5:8080`. */
export const frontend = (at, ...to) => ({ at, to });

/** A frontend that leads to no backend. `rest` is rejected, dropped, lost or unknown. */
export const deadFrontend = (at, rest = "rejected", chain = "KUBE-SERVICES") => ({ at, rest, chain });

export const serviceTable = (frontends, { ruleset = "iptables-nft", family = "IPv4", cuts = [] } = {}) => ({
  ruleset,
  family,
  cuts,
  frontends,
});

/** The field `services` of a NodeState. One without tables counts as a fault only beside a running pod of kube-proxy. */
export const serviceRules = (...tables) => ({ tables });

/** As it is after the table nat was flushed, and kube-proxy has written the chains again but not the jumps to them. */
export const CUT_FROM_HOOKS = [
  { of: "pods", from: "PREROUTING", to: "KUBE-SERVICES" },
  { of: "node", from: "OUTPUT", to: "KUBE-SERVICES" },
];

export const stateWithServiceRules = (name, services) => ({
  apiVersion: "network-inspect/v1",
  kind: "NodeState",
  metadata: { name },
  services,
});
