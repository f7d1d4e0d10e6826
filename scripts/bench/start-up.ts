import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { startFullCluster } from "../../test/cluster/full-cluster.ts";
import { buildExecutable } from "../release/executable.ts";
import { executableName, thisPlatform } from "../release/platform.ts";
import { compare, timed } from "./measure.ts";

const ROUNDS = 51;

/** `nodes` beside `kubectl get nodes` on three real kubelets. Needs what the kubelet tests need. */
export async function benchStartUp(): Promise<void> {
  console.log("Start-up: 3 nodes");
  const cluster = await startFullCluster();
  try {
    const { plane } = cluster;
    await Promise.all([1, 2, 3].map((n) => cluster.addNode({ name: `n${n}`, number: 10 + n, cni: ["IPv4", "IPv6"] })));
    const packaged = plane.workspace.path("packaged");
    mkdirSync(packaged);
    await buildExecutable(packaged);
    symlinkSync(executableName(thisPlatform()), join(packaged, "kubectl-network_inspect"));

    const commands = {
      "kubectl get nodes": () => plane.kubectl(["get", "nodes"]),
      "nodes, single executable": () => plane.kubectl(["network-inspect", "nodes"], { env: { PATH: packaged } }),
      "nodes, on an installed Node": () => plane.kubectl(["network-inspect", "nodes"]),
    };
    await compare(
      Object.entries(commands).map(([name, command]) => ({ name, rounds: ROUNDS, run: () => timed(command) })),
    );
  } finally {
    await cluster.stop();
  }
}
