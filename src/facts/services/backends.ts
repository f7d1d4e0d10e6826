import type { Snapshot } from "../../model/snapshot.ts";
import { backendIPs, isReadyBackend, selects } from "../../replay/controllers/endpoints.ts";
import { Node } from "../../resources/core/node.ts";
import { Pod, podAddresses } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { isRedacted } from "../../resources/redacted.ts";
import type { Labels } from "../../resources/shapes/structures.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { nodeOf } from "../pods/liveness.ts";

function labelKeys(namespace: string, labels: Labels = {}): string[] {
  return Object.entries(labels).map(([key, value = ""]) => `${namespace} ${key}=${value}`);
}

const podsByLabel = oncePerSnapshot((cluster) => {
  const inUse = new Set(cluster.all(Service).flatMap(({ namespace, selector }) => labelKeys(namespace, selector)));
  return indexBy(cluster.all(Pod), ({ namespace, labels }) =>
    labelKeys(namespace, labels).filter((key) => inUse.has(key)),
  );
});

/** Searches only the pods that have the selector's rarest label. */
export function selectedPods(service: Service, cluster: Snapshot): Pod[] {
  const candidates = labelKeys(service.namespace, service.selector).map((key) => podsByLabel(cluster).get(key) ?? []);
  const [fewest = []] = candidates.sort((a, b) => a.length - b.length);
  return fewest.filter((pod) => selects(service, pod));
}

/** If the nodes could not be read, every pod's node is assumed to exist. */
export function nodeExists(pod: Pod, cluster: Snapshot): boolean {
  return nodeOf(pod, cluster) !== undefined || cluster.gap(Node) !== undefined;
}

/** Whether the controller would offer a selected pod as ready. A redacted IP is taken to be of the right family. */
export function shouldServe(service: Service, pod: Pod, cluster: Snapshot): boolean {
  const hasAddress = backendIPs(service, pod).length > 0 || podAddresses(pod).some(({ text }) => isRedacted(text));
  return hasAddress && isReadyBackend(service, pod, nodeExists(pod, cluster));
}

export function readyBackends(service: Service, cluster: Snapshot): Pod[] {
  return selectedPods(service, cluster).filter((pod) => isReadyBackend(service, pod, nodeExists(pod, cluster)));
}
