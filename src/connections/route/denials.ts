// The connections from proxies to their backends that network policies deny.
import { oncePerSnapshot } from "../../facts/fact.ts";
import { type Flow, type Guard, guardOf, ruleOn } from "../../facts/policies/guard.ts";
import { policyObjects } from "../../facts/policies/objects.ts";
import { backendsOf, portMeaningOf } from "../../facts/routes/backends.ts";
import { entriesOf, type Entry, routesOf } from "../../facts/routes/entries.ts";
import { selectedPods } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { targetPortOn } from "../../replay/controllers/endpoints.ts";
import type { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { compareAge, qualifiedName } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import { isServiceRef, type Route } from "../../resources/routes/route.ts";
import { flatMap, getOrMake, groupBy, spreadSample } from "../../util/collections.ts";
import { diallerIn } from "../dial.ts";
import type { Fault } from "../fault.ts";
import { faultsAt, type Leg, portOf, stops } from "../leg.ts";
import { resolveBackend, type Resolved } from "./backend.ts";
import { proxiesAsClients, toBackend } from "./to-backend.ts";

/** Policies tell the replicas of a proxy apart at most by their nodes. */
const MAX_PROXIES = 3;

export interface RouteDenial {
  readonly entry: Entry;
  readonly service: Service;
  readonly routes: readonly Route[];
  readonly fault: Fault;
  /** Whether some connections get past the policies. */
  readonly isPartial: boolean;
}

/** Each denial goes to the oldest of the policies that are behind it. */
export const routeDenialsByPolicy = oncePerSnapshot((cluster) => {
  const byPolicy = new Map<SlimObject, RouteDenial[]>();
  const entries = policyObjects(cluster).length > 0 ? entriesOf(cluster) : [];
  for (const denial of flatMap(entries, (entry) => denialsAt(entry, cluster))) {
    const [policy] = denial.fault.deniedBy?.toSorted(compareAge) ?? [];
    if (policy) getOrMake(byPolicy, policy, () => []).push(denial);
  }
  return byPolicy;
});

function denialsAt(entry: Entry, cluster: Snapshot): RouteDenial[] {
  const pods = spreadSample(
    entry.pods.filter(({ isReady }) => isReady),
    MAX_PROXIES,
  );
  if (pods.length === 0) return [];
  const uses = flatMap(routesOf(entry, cluster), (route) =>
    backendsOf(route)
      .filter(isServiceRef)
      .map((backend) => ({ route, backend })),
  );

  return groupBy(uses, ({ backend }) => `${qualifiedName(backend)} ${String(backend.port)}`).flatMap((same) => {
    const [{ route, backend }] = same;
    const resolved = resolveBackend(route, backend, portMeaningOf(route, cluster), cluster);
    if ("effect" in resolved) return [];
    const { service } = resolved;
    if (pods.every((proxy) => isSurelyAllowed(proxy, resolved, cluster))) return [];
    const denials = legsTo(resolved, entry, pods, cluster).map(denialOn);
    const fault = denials.find(Boolean);
    return fault
      ? { entry, service, routes: same.map((use) => use.route), fault, isPartial: denials.includes(undefined) }
      : [];
  });
}

/** One ruling for each workload spares most backends the whole walk, which a sweep could not afford for thousands of routes. */
function isSurelyAllowed(proxy: Pod, { service, ports }: Resolved, cluster: Snapshot): boolean {
  const egress = guardOf(proxy, "egress", cluster);
  const all = selectedPods(service, cluster);
  const isLikeLast = (pod: Pod, index: number): boolean =>
    pod.labels === all[index - 1]?.labels && pod.owner === all[index - 1]?.owner;
  // A rule on addresses can tell replicas apart.
  const backends = egress.addressConditions.length > 0 ? all : all.filter((pod, index) => !isLikeLast(pod, index));
  const from = { pod: proxy, ip: proxy.podIP?.ip };
  const isPlain = !proxy.hostNetwork && !proxy.isInAmbientMesh && service.selector !== undefined;
  return backends.every((pod) => {
    const ingress = guardOf(pod, "ingress", cluster);
    if (ingress.isOpen && egress.isOpen) return true;
    const to = { pod, ip: pod.podIP?.ip };
    const allows = (guard: Guard, flow: Flow): boolean =>
      guard.isOpen || ruleOn(guard, flow, cluster).outcome === "allowed";
    return (
      isPlain &&
      ports.every((own) => {
        const port = portOf({ number: targetPortOn(pod, own, true), protocol: own.protocol });
        return allows(egress, { subject: from, peer: to, port }) && allows(ingress, { subject: to, peer: from, port });
      })
    );
  });
}

function legsTo(resolved: Resolved, entry: Entry, pods: readonly Pod[], cluster: Snapshot): Leg[] {
  const dialler = diallerIn(cluster);
  return flatMap(proxiesAsClients(entry, pods, cluster), (client) =>
    toBackend(dialler.start(client), resolved, { dials: "pods" }, dialler, cluster),
  );
}

function denialOn(leg: Leg): Fault | undefined {
  return [...faultsAt(leg, "egress-policy"), ...faultsAt(leg, "ingress-policy")].find(stops);
}
