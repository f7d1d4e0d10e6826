import type { Snapshot } from "../../model/snapshot.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { type Named, qualifiedName } from "../../resources/reference.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";

// k3s's ServiceLB runs a pod for each Service on each node, which takes the Service's ports as host ports.

export const SERVICE_LB_LABEL = "svccontroller.k3s.cattle.io/svcname";

/** The Service that a pod of ServiceLB is for. Older releases put the pod into that Service's own namespace. */
export function serviceLBOwner({ labels, namespace }: Pod): Named | undefined {
  const name = labels[SERVICE_LB_LABEL];
  if (name === undefined) return undefined;
  return { namespace: labels["svccontroller.k3s.cattle.io/svcnamespace"] ?? namespace, name };
}

const podsByService = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => {
    const owner = serviceLBOwner(pod);
    return owner && !isFinished(pod) ? [qualifiedName(owner)] : [];
  }),
);

export function serviceLBPods(service: Service, cluster: Snapshot): readonly Pod[] {
  return podsByService(cluster).get(qualifiedName(service)) ?? [];
}

/** Such as `80/TCP`. */
export function hostPortsOf({ ports }: Pod): string[] {
  return ports.declared.flatMap(({ hostPort, protocol }) => (hostPort === undefined ? [] : `${hostPort}/${protocol}`));
}

const podsByHostPort = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(Pod), (pod) => (pod.nodeName === undefined || isFinished(pod) ? [] : hostPortsOf(pod))),
);

/** Why ServiceLB's pod for a Service finds no node. */
export interface TakenHostPort {
  readonly waiting: Pod;
  /** The port that is taken or, if no holder was read, all that it needs. */
  readonly ports: readonly string[];
  readonly holder?: Pod;
}

export function takenHostPort(service: Service, cluster: Snapshot): TakenHostPort | undefined {
  const own = serviceLBPods(service, cluster);
  // A pod that runs would give the Service its node's address.
  const waiting = own.every(({ nodeName }) => nodeName === undefined) ? own[0] : undefined;
  if (!waiting) return undefined;
  const ports = hostPortsOf(waiting);
  for (const port of ports) {
    const [holder] = podsByHostPort(cluster).get(port) ?? [];
    if (holder) return { waiting, ports: [port], holder };
  }
  const lacksPorts = waiting.obstacle?.type === "scheduling" && waiting.obstacle.message?.includes("free ports");
  return lacksPorts ? { waiting, ports } : undefined;
}
