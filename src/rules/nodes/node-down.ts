import { deadNode } from "../../connections/nodes/node-state.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { slicesOnDeadNodes } from "../../inputs/agents.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { indexBy, unique } from "../../util/collections.ts";
import { formatTime } from "../../util/time.ts";
import { counted, listed, quotedMessage } from "../../util/words.ts";
import { sinceNodeCondition } from "../grace.ts";
import { rule } from "../rule.ts";

const SHUTDOWN_TAINT = "node.cloudprovider.kubernetes.io/shutdown";

export const nodeDown = rule({
  id: "node-down",
  subject: Node,
  summary: "A node has stopped reporting.",
  docs: {
    fires:
      "Its `Ready` condition is Unknown. The finding counts the endpoints that are still on it, and names the " +
      "Services that still send traffic there.",
    severity: "Warning. Its pods may still run, but most other rules pass over the node and its pods.",
    quietOn:
      "Virtual nodes, and nodes that are being deleted, or that an autoscaler or the `out-of-service` taint has marked for removal.",
    fix: "Check the machine, its network and its kubelet. Delete the node if the machine has gone for good.",
  },
  consults: [slicesOnDeadNodes],
  grace: sinceNodeCondition("Ready", (node) => node.ready),
  judges: (node) => !node.isVirtual && node.ready !== undefined,
  check(node, cluster) {
    const fault = deadNode(node);
    if (!fault?.rule) return;
    const { since, message } = node.ready ?? {};
    const isOff = node.taints.some(({ key }) => key === SHUTDOWN_TAINT);
    return {
      severity: "warning",
      field: "status.conditions[Ready]",
      reported: ["Unknown"],
      computed: [],
      message: `Node ${node.name} has stopped reporting, so it is dead or cut off.${endpointsLeft(node, cluster)}`,
      remedy: fault.remedy,
      kubectl: fault.kubectl,
      evidence: [
        `Ready ${since === undefined ? "is Unknown" : `has been Unknown since ${formatTime(since)}`}`,
        ...(message ? [`the condition says ${quotedMessage(message)}`] : []),
        ...(isOff ? ["the cloud says that its machine is shut down"] : []),
      ],
      cause: "stopped reporting",
    };
  },
});

interface Listed {
  readonly nodeName: string;
  readonly service: string;
  /** The same for all the families and ports of one backend of one Service. */
  readonly key: string;
  readonly isReady: boolean;
}

const endpointsOnDeadNodes = oncePerSnapshot((cluster) => {
  const dead = new Set(cluster.all(Node).flatMap((node) => (deadNode(node) ? node.name : [])));
  const all = cluster.all(EndpointSlice).flatMap(({ namespace, name, serviceName = name, endpoints }) =>
    endpoints.flatMap(({ nodeName = "", podName, address, isReady }): Listed[] => {
      if (!dead.has(nodeName)) return [];
      const service = qualifiedName({ namespace, name: serviceName });
      return [{ nodeName, service, key: `${service} ${podName ?? address.text}`, isReady }];
    }),
  );
  return indexBy(all, ({ nodeName }) => [nodeName]);
});

/** A sentence with a space before it, or nothing if no such endpoint was read. */
function endpointsLeft({ name }: Node, cluster: Snapshot): string {
  const endpoints = endpointsOnDeadNodes(cluster).get(name);
  if (!endpoints) return "";
  const { covers } = cluster.coverageOf(EndpointSlice);
  const isPart = covers !== "all" && covers.length > 0;
  const count = counted(unique(endpoints.map(({ key }) => key)).length, "endpoint");
  const served = unique(endpoints.flatMap(({ service, isReady }) => (isReady ? service : []))).sort();
  const traffic = served.length > 0 ? `and gets traffic for ${listed(served)}` : "but none that is ready";
  return ` It still has ${count}${isPart ? ` in ${listed(covers)}` : ""}, ${traffic}.`;
}
