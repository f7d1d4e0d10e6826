// The cluster whose Services carry traffic: two dual-stack nodes with kube-proxy, and CoreDNS.
import { startDNS, WITH_CLUSTER_DNS } from "../cluster/dns.ts";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { useReal } from "./tiers.ts";

const STOP_TIMEOUT_MS = 120_000;

let shared;
let suitesLeft = 0;

async function start() {
  const cluster = await startFullCluster();
  try {
    const addNode = (name, number) =>
      cluster.addNode({
        name,
        number,
        cni: ["IPv4", "IPv6"],
        hasHostPorts: true,
        kubeletFlags: [`--node-ip=192.0.2.${number},2001:db8::${number}`],
        kubeletSettings: WITH_CLUSTER_DNS,
      });
    const nodes = await Promise.all([addNode("n1", 11), addNode("n2", 12)]);
    for (const node of nodes) await node.startProxy();
    await startDNS(cluster.plane, "n2");
    return { ...cluster, nodes };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/**
 * Calls `receive` before a suite with that cluster, which starts for the first such suite and stops after the last.
 * Nothing is deleted in between, so each suite keeps to namespaces of its own.
 */
export function useProxiedCluster(receive) {
  suitesLeft++;
  useReal(async () => {
    shared ??= await start();
    receive(shared);
    return { stop: () => (--suitesLeft === 0 ? shared.stop() : undefined) };
  });
}

// With --grep or --bail, the last of those suites may never run.
after("stop the cluster with kube-proxy", async function () {
  this.timeout(STOP_TIMEOUT_MS);
  await shared?.stop();
});
