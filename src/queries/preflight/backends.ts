import { type Route, routingOf } from "../../facts/serving/routes.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Source, Supplied } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { ServiceSpec } from "../../resources/core/service-spec.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { unique } from "../../util/collections.ts";
import { targetCheck } from "../verdict/targets.ts";
import { isPlanned, whyStillEmpty } from "./planned-backends.ts";
import { readBackends } from "./read-backends.ts";
import type { ServiceChange } from "./types.ts";

const SELECTOR_REMOVED =
  "without its selector, Kubernetes would no longer keep the Service's endpoints up to date, so they would go stale";

/**
 * Warns where a change leaves a Service without backends, which the apiserver accepts without a word.
 * `planned` are the workloads of the same manifests. Their pods are still to come, so today's pods say nothing of them.
 */
export async function withBackendWarnings(
  changes: readonly ServiceChange[],
  planned: readonly PlacedWorkload[],
  source: Source,
  supplied: Supplied,
): Promise<readonly ServiceChange[]> {
  const futures = new Map(changes.filter(picksBackendsAnew).map((change) => [change, asItWouldBe(change)] as const));
  const cluster = await readBackends([...futures.values()], planned, source, supplied);

  return changes.map((change) => {
    const service = futures.get(change);
    if (!service)
      return losesSelector(change) ? { ...change, warnings: [...change.warnings, SELECTOR_REMOVED] } : change;
    const gap = cluster.gap(Pod, service.namespace);
    if (gap)
      return isPlanned(service, planned)
        ? change
        : { ...change, notes: [...change.notes, `its backends were not checked: ${gap.reason}`] };
    return { ...change, warnings: [...change.warnings, ...warningsOn(service, planned, cluster)] };
  });
}

function picksBackendsAnew({ before, after }: ServiceChange): boolean {
  if (!after?.selector || isExternalName(after)) return false;
  return !before || isExternalName(before) || backendSettings(before) !== backendSettings(after);
}

/** The part of a spec that decides where its connections go. */
function backendSettings({ selector, ipFamilies, ports = [] }: ServiceSpec): string {
  const targets = ports.map(({ port, protocol = "TCP", targetPort = port }) => `${String(targetPort)}/${protocol}`);
  return JSON.stringify([labelTexts(selector).sort(), ipFamilies, unique(targets).sort()]);
}

function losesSelector({ before, after }: ServiceChange): boolean {
  return before?.selector !== undefined && after !== undefined && !after.selector && !isExternalName(after);
}

function asItWouldBe({ object: { namespace, name }, after }: ServiceChange): Service {
  return Service.decode({ metadata: { namespace, name }, spec: after });
}

function warningsOn(service: Service, planned: readonly PlacedWorkload[], cluster: Snapshot): string[] {
  const routing = routingOf(service, cluster);
  if ("code" in routing) return [];
  const { routes } = routing;
  const empty = routes.filter(({ targets }) => targets.length === 0);
  const ofEmpty = empty.flatMap((route) => {
    const because = whyStillEmpty(route, service, planned, cluster);
    return because ? `it would have no backend${whereEmpty(route, routes, empty)}: ${because}` : [];
  });
  if (isPlanned(service, planned)) return unique(ofEmpty);

  const check = targetCheck(service, cluster);
  const troubles = routes.flatMap((route) => route.targets.flatMap((target) => check(target, route) ?? []));
  const misfits = troubles.filter(({ link }) => link !== "backends");
  return unique([...ofEmpty, ...misfits.map(({ because }) => `after the change, ${because}`)]);
}

/** Names the family or the port, unless the Service would have no backend at all. */
function whereEmpty(route: Route, all: readonly Route[], empty: readonly Route[]): string {
  if (empty.length === all.length) return "";
  const isWholeFamily = all.every((other) => other.family !== route.family || empty.includes(other));
  return isWholeFamily ? ` in ${route.family}` : ` for port ${String(route.port?.port)}`;
}
