// Whom a pool of Calico's serves unasked.
import type { Snapshot } from "../../../model/snapshot.ts";
import { parseCalicoSelector } from "../../../replay/policy/calico-selector.ts";
import { CALICO_POOLS, type CalicoPool } from "../../../resources/calico/pools.ts";
import { Namespace } from "../../../resources/core/namespace.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { oncePerObject } from "../../fact.ts";
import { nodeOf } from "../../pods/liveness.ts";
import { isMalformed, namespaceLabels, picks, poolSelector } from "../selectors.ts";
import type { PoolFault } from "../types.ts";
import { calicoObjects } from "./objects.ts";

const FIELDS = ["nodeSelector", "namespaceSelector"] as const;

const selectorsOf = oncePerObject(({ nodeSelector, namespaceSelector }: CalicoPool) => ({
  nodeSelector: poolSelector(() => parseCalicoSelector(nodeSelector)),
  namespaceSelector: poolSelector(() => parseCalicoSelector(namespaceSelector)),
}));

/** Whether a pool for this use is for some nodes or namespaces only. */
export function hasSelectivePool(use: "Workload" | "LoadBalancer", cluster: Snapshot): boolean {
  return calicoObjects(CALICO_POOLS, cluster).some(
    ({ uses, isForAll, isManual, isDisabled }) => uses.includes(use) && !isForAll && !isManual && !isDisabled,
  );
}

/** A Service is on no node, so nothing shows what a nodeSelector means for it. */
export function selectsService(pool: CalicoPool, service: Service, cluster: Snapshot): boolean | "maybe" {
  const { nodeSelector, namespaceSelector } = selectorsOf(pool, cluster);
  return together(
    picks(nodeSelector, undefined),
    picks(namespaceSelector, namespaceLabels(service.namespace, cluster)),
  );
}

/** An annotation on the pod or on its namespace overrides the selectors, so they decide only where both were read. */
export function selectsPod(pool: CalicoPool, pod: Pod, cluster: Snapshot): boolean | "maybe" {
  const namespace = cluster.get(Namespace, pod.namespace);
  const { networks } = pod;
  if (!namespace || namespace.choosesPools || networks?.choosesPools || networks?.choosesAddresses) return "maybe";
  if (pool.isManual || !pool.uses.includes("Workload")) return false;
  const { nodeSelector, namespaceSelector } = selectorsOf(pool, cluster);
  return together(
    picks(nodeSelector, nodeOf(pod, cluster)?.labels),
    picks(namespaceSelector, namespaceLabels(pod.namespace, cluster)),
  );
}

function together(a: boolean | "maybe", b: boolean | "maybe"): boolean | "maybe" {
  return a === true || b === false ? b : a;
}

/** Calico looks at the selectors only when it chooses a pool itself. */
export function selectorFault(pool: CalicoPool, cluster: Snapshot): PoolFault | undefined {
  if (pool.isManual || pool.isDisabled) return undefined;
  for (const field of FIELDS) {
    const selector = selectorsOf(pool, cluster)[field];
    if (!isMalformed(selector)) continue;
    return {
      what: `has a ${field} that ${selector.message}`,
      values: [pool[field]],
      effect: "Calico cannot tell whom the pool is for, so it hands out its addresses only to those who ask for them.",
      remedy: `Correct spec.${field}.`,
      isMinor: true,
    };
  }
  return undefined;
}
