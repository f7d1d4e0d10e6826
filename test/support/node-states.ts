// A cluster of two nodes that --exec has read. Node nN is at 192.0.2.N, and its pod at 10.244.N.5 is behind the interface vethN.
import { routeLine, ruleLine } from "../../src/sources/live/node/ip-output.ts";
import { agentPod } from "./agents.ts";
import { nodeFilter } from "./node-filter.ts";
import { frontend, serviceRules, serviceTable } from "./node-service-rules.ts";
import { endpoint, flannelNode, pod, service, serviceCIDR, slice } from "./objects.ts";

const WITH_IP = ["0: from all lookup local", "32766: from all lookup main", "32767: from all lookup default"];
const SYSCTLS = {
  ipForward: 1,
  ipv6Forwarding: 1,
  rpFilter: 0,
  bridgeCallsIPTables: 1,
  conntrackCount: 10,
  conntrackMax: 1000,
};

/**
 * `routes` and `rules` are lines of `ip route` and `ip rule`, and come on top of the usual ones. Without `rules`, the
 * image had no `ip`. `podRoutes` replace the route to the node's pod, and `router` the default route.
 */
export function nodeState(name, options = {}) {
  const n = name.slice(1);
  const {
    routes = [],
    podRoutes = [`10.244.${n}.5 dev veth${n}`],
    router = ["default via 192.0.2.254 dev eth0"],
  } = options;
  const { links, rules, sysctls, addresses = [`192.0.2.${n}`], filter, ruleset, ...network } = options;
  const allLinks = { eth0: {}, [`veth${n}`]: { type: "veth" }, ...links };
  const lines = [...router, "192.0.2.0/24 dev eth0", ...podRoutes, ...routes];
  const parsed = lines.map((line) => routeLine(line, line.includes("::") ? "IPv6" : "IPv4"));
  const policyRules = rules ? [...WITH_IP, ...rules].map(ruleLine).sort((a, b) => a.priority - b.priority) : [];
  return {
    apiVersion: "network-inspect/v1",
    kind: "NodeState",
    metadata: { name },
    network: {
      ...network,
      links: Object.entries(allLinks).map(([name, link]) => ({ name, type: "other", mtu: 1500, ...link })),
      addresses,
      routes: parsed.map((route) =>
        route.table && !rules ? { ...route, link: undefined, gateway: undefined } : route,
      ),
      rules: { IPv4: policyRules },
      sysctls: { ...SYSCTLS, ...sysctls },
    },
    filter: options.unreadFilter ? { gap: options.unreadFilter } : nodeFilter(filter),
    services: serviceRules(
      serviceTable([frontend("10.96.0.5:80/TCP", "10.244.2.5:8080"), frontend("*:30080/TCP", "10.244.2.5:8080")], {
        ruleset,
      }),
    ),
  };
}

export const unreadNode = (name, gap) => ({
  apiVersion: "network-inspect/v1",
  kind: "NodeState",
  metadata: { name },
  gap,
});

/** The pod `client` is on n1, and the Service `web` has its backend on n2. A state can be options or a whole object. */
export function readCluster({ n1 = {}, n2 = {}, cni, nodes = {}, more = [] } = {}) {
  const names = ["n1", "n2"];
  const ports = [{ port: 8080, protocol: "TCP" }];
  const spec = { containers: [{ name: "main", ports: [{ containerPort: 8080 }] }] };
  return [
    ...names.map((name) => flannelNode(name, [`10.244.${name.slice(1)}.0/24`], nodes[name])),
    ...["kube-proxy", cni].flatMap((agent) => (agent ? names.map((name) => agentPod(agent, name)) : [])),
    pod("client", ["10.244.1.5"], { hostIPs: ["192.0.2.1"] }),
    pod("web", ["10.244.2.5"], { on: "n2", hostIPs: ["192.0.2.2"], labels: { app: "web" }, spec }),
    service("web", ["10.96.0.5"], {
      type: "NodePort",
      selector: { app: "web" },
      ports: [{ port: 80, targetPort: 8080, nodePort: 30080, protocol: "TCP" }],
    }),
    slice("web", [{ ...endpoint("10.244.2.5", "web"), nodeName: "n2" }], { ports }),
    serviceCIDR(["10.96.0.0/16"]),
    ...Object.entries({ n1, n2 }).map(([name, state]) => (state.kind ? state : nodeState(name, state))),
    ...more,
  ];
}

/** The options of a node under Flannel's VXLAN, with its pods on a bridge. */
export function onFlannel(name, { links, routes = [], hasPeerRoute = true, ...options } = {}) {
  const [n, peer] = name === "n1" ? [1, 2] : [2, 1];
  return {
    links: {
      "flannel.1": { type: "vxlan", mtu: 1450 },
      cni0: { type: "bridge", mtu: 1450 },
      [`veth${n}`]: { type: "veth", mtu: 1450, bridge: "cni0" },
      ...links,
    },
    podRoutes: [`10.244.${n}.0/24 dev cni0`],
    routes: [...(hasPeerRoute ? [`10.244.${peer}.0/24 via 10.244.${peer}.0 dev flannel.1 onlink`] : []), ...routes],
    ...options,
  };
}

/** Both nodes under Flannel, with further options for each. */
export const flannelCluster = ({ n1, n2, ...options } = {}) =>
  readCluster({ cni: "flannel", n1: onFlannel("n1", n1), n2: onFlannel("n2", n2), ...options });

/** The options of a node with an interface of a VPN. */
export const withVPN = (routes, options = {}) => ({ links: { tun0: { type: "tun" } }, routes, ...options });
