// The steps that a node's explanation gains with `--exec`.
import { localScope, texts } from "../../address/ip.ts";
import { routeText } from "../../connections/nodes/routes.ts";
import { networkOf, wereNodesRead } from "../../facts/nodes/state.ts";
import { carriagesFrom, doorsOf, type Machine, machineOf, tunnelText } from "../../facts/nodes/transport.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import { unique } from "../../util/collections.ts";
import { known, step, unknown } from "./steps.ts";
import type { Step } from "./types.ts";

/** Under IPVS, a node has the address of every Service. */
const MAX_ADDRESSES = 12;

export function insideSteps(node: Node, { cluster }: Inspection): Step[] {
  if (!wereNodesRead(cluster)) return [];
  const network = networkOf(node, cluster);
  const machine = machineOf(node, cluster);
  if (!machine) return "code" in network ? [step("interfaces", "Interfaces", unknown(network.reason))] : [];
  const addresses = texts(machine.network.addresses.filter((ip) => !localScope(ip)));
  const more = addresses.length > MAX_ADDRESSES ? [`and ${addresses.length - MAX_ADDRESSES} more`] : [];
  return [
    step(
      "interfaces",
      "Interfaces",
      known([...addresses.slice(0, MAX_ADDRESSES), ...more], "--exec read these addresses on the node"),
    ),
    step(
      "routes",
      "Routes to pods",
      known(routesOf(machine, cluster), "one for each family and interface that leads to other nodes' pods"),
    ),
    step(
      "mtu",
      "MTU",
      known(sizesOf(machine, cluster), "the pods' MTU and a tunnel's overhead have to fit into the uplink's"),
    ),
  ];
}

function routesOf(machine: Machine, cluster: Snapshot): string[] {
  return carriagesFrom(machine, cluster).map(({ ip, owner, tunnel }) => {
    const { route } = machine.tables.search(ip).usual;
    return `${owner.name}: ${route ? routeText(route) : `none in ${ip.family}`}${tunnel ? `, in ${tunnelText(tunnel)}` : ""}`;
  });
}

function sizesOf(machine: Machine, cluster: Snapshot): string[] {
  const ofPods = doorsOf(machine, cluster).map(({ link }) => `pods ${link.mtu}`);
  const ofWays = carriagesFrom(machine, cluster).flatMap(({ uplink, tunnel, overhead }) => [
    ...(tunnel ? [`${tunnel.link.name} adds ${overhead}`] : []),
    ...(uplink ? [`${uplink.name} ${uplink.mtu}`] : []),
  ]);
  return unique([...ofPods, ...ofWays]);
}
