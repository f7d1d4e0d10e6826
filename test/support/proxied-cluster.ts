// The cluster whose Services carry traffic: two dual-stack nodes with kube-proxy, and CoreDNS.
import { startDNS, WITH_CLUSTER_DNS } from "../cluster/dns.ts";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { sharedBetweenSuites } from "./tiers.ts";

/** `proxyModes` gives the mode of a node's kube-proxy by the node's name, where that is not iptables. */
export async function startProxiedCluster(proxyModes = {}) {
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
    for (const node of nodes) await node.startProxy(proxyModes[node.name]);
    await startDNS(cluster.plane, "n2");
    return { ...cluster, nodes };
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/** Nothing is deleted between the suites that share this cluster, so each keeps to namespaces of its own. */
export const useProxiedCluster = sharedBetweenSuites(startProxiedCluster);
