import { readFileSync } from "node:fs";
import { ControlPlane } from "../../test/cluster/control-plane.ts";
import { addOnsOf, installDefinitions } from "../../test/support/crds.ts";
import { largeCluster, type Network, PODS_PER_NODE } from "./large-cluster.ts";
import { CALICO, CILIUM } from "./large-networks.ts";
import { compare, type Contender, measure } from "./measure.ts";

const ROUNDS = 3;

interface Variant {
  readonly name: string;
  readonly network?: Network;
  readonly groups: readonly string[];
}

const VARIANTS: readonly Variant[] = [
  { name: "plain", groups: [] },
  { name: "Calico", network: CALICO, groups: ["crd.projectcalico.org"] },
  { name: "Cilium", network: CILIUM, groups: ["cilium.io"] },
];

function checkingAll({ name, network }: Variant, plane: ControlPlane, podCount: number): Contender {
  const output = plane.workspace.path("output");
  const [argv, { env = {} }] = plane.invocation(["network-inspect", "all", "-A"]);
  return {
    name: `all -A, ${name}`,
    rounds: ROUNDS,
    async run() {
      const cost = await measure(argv, env, output);
      const summary = readFileSync(output, "utf8");
      if (!summary.startsWith(`${podCount} pods`) || !summary.includes("no findings")) throw new Error(summary);
      if (network && !summary.includes(`(${name} assigns`)) throw new Error(`${name} was not recognised: ${summary}`);
      return cost;
    },
  };
}

/** The large cluster without a CNI's objects, with Calico's and with Cilium's, each on an apiserver of its own. */
export async function benchNetworks(nodeCount: number = 1000): Promise<void> {
  const podCount = nodeCount * PODS_PER_NODE;
  console.log(`Networks: ${nodeCount} nodes, ${podCount} pods`);
  const planes: ControlPlane[] = [];
  try {
    const contenders: Contender[] = [];
    for (const variant of VARIANTS) {
      const { network, groups } = variant;
      const plane = await ControlPlane.onLoopback({ seed: largeCluster(nodeCount, network) });
      planes.push(plane);
      await installDefinitions(plane.api, addOnsOf(...groups));
      contenders.push(checkingAll(variant, plane, podCount));
    }
    await compare(contenders);
  } finally {
    await Promise.all(planes.map((plane) => plane.stop()));
  }
}
