// Clusters with many kinds of faults, for the formats that draw or list them.
import { calicoBlock, calicoNode, calicoPool, heldByPod, heldByTunnel } from "./networks.ts";
import { flannelNode, NOW, ownedBy, pod, service, serviceCIDR } from "./objects.ts";

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const twoOctets = (n) => `${Math.floor(n / 256)}.${n % 256}`;

/** Gives the same ages on every day. */
export const AS_OF = ["--as-of", NOW];

export const onHost = (id, ips, options = {}) =>
  pod(id, ips, { hostNetwork: true, meta: ownedBy("DaemonSet", "agent"), ...options });

/** An overlap, a faulty node, and findings of several rules and severities in two namespaces. */
export const FAULTY_FLAGS = ["--cluster-cidr=10.244.0.0/16", ...AS_OF];
export const faultyCluster = () => [
  flannelNode("n1", ["10.244.1.0/24"]),
  flannelNode("n2", ["10.244.2.0/24"]),
  flannelNode("n3", ["10.244.2.0/24"]),
  flannelNode("n4", ["10.244.4.0/24"], { nodeIP: "192.0.2.44" }),
  serviceCIDR(["10.96.0.0/24"]),
  service("shop/web", ["10.96.0.5"], { selector: { app: "web" } }),
  ...times(150, (n) => pod(`shop/api-${n}`, [`10.244.1.${n + 2}`])),
  ...times(12, (n) => onHost(`monitoring/agent-${n}`, [`192.0.2.${100 + n}`])),
  onHost("shop/proxy", ["192.0.2.99"]),
  pod("shop/cart", ["10.244.1.200"], { hostIPs: ["192.0.2.98"] }),
];

/** All 16 blocks of the pool are claimed. Two belong to a node that is gone, and two others hold leaked addresses. */
export function fullCalicoPool() {
  const nodeCount = 7;
  const blocks = times(16, (n) => {
    const owner = `n${1 + Math.floor(n / 2)}`;
    const first = (n % 4) * 64;
    const isOfGoneNode = n >= nodeCount * 2;
    const used = isOfGoneNode ? 1 : [64, 40, 60, 12, 64][n % 5];
    const leaked = isOfGoneNode ? 0 : ({ 2: 31, 9: 18 }[n] ?? 0);
    const ipAt = (offset) => `10.244.${Math.floor(n / 4)}.${first + offset}`;
    const nameAt = (offset) => `shop/web-${n}-${offset}`;
    const holders = times(used, (offset) => [
      ipAt(offset),
      isOfGoneNode ? heldByTunnel(owner) : heldByPod(nameAt(offset), { node: owner }),
    ]);
    const pods = isOfGoneNode
      ? []
      : times(used - leaked, (offset) => pod(nameAt(offset), [ipAt(offset)], { on: owner }));
    return [calicoBlock(`${ipAt(0)}/26`, owner, Object.fromEntries(holders)), ...pods];
  });
  return [
    calicoPool("default", "10.244.0.0/22"),
    ...times(nodeCount, (n) => calicoNode(`n${n + 1}`)),
    ...blocks.flat(),
  ];
}

/**
 * A dual-stack cluster with long names and two findings for each node, of which no two have the same cause. The nodes'
 * ranges are spread out, so that the maps have a gap beside each.
 */
export const LARGE_FLAGS = ["--cluster-cidr=10.0.0.0/9,fd00:244::/48", ...AS_OF];
export function largeFaultyCluster(nodeCount) {
  return times(nodeCount, (n) => {
    const name = `ip-172-16-${twoOctets(n).replace(".", "-")}.eu-central-1.compute.internal`;
    const block = 3 * n + (n % 2);
    const cidrs = [`10.${twoOctets(block)}.0/24`, `fd00:244:0:${block.toString(16)}::/64`];
    const addresses = [`172.16.${twoOctets(n)}`, `2001:db8:16::${(n + 1).toString(16)}`];
    const former = [`172.17.${twoOctets(n)}`, `2001:db8:17::${(n + 1).toString(16)}`];
    const podIPs = cidrs.map((cidr) => cidr.replace(/0?\/\d+$/, "5"));
    const suffix = (n * 2654435761).toString(36);
    return [
      flannelNode(name, cidrs, { addresses, nodeIP: n % 500 === 7 ? former[0] : undefined }),
      onHost(`monitoring/node-exporter-${suffix}`, former, { on: name }),
      pod(`tenant-${n % 100}/checkout-5d4f7b9c8d-${suffix}`, podIPs, { on: name, hostIPs: former }),
    ];
  }).flat();
}
