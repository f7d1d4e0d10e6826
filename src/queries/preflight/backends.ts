import { faultOnTheWay } from "../../connections/follow.ts";
import { type Forwarding, knownForwardings } from "../../facts/services/forwarding.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, mayLackSomeGap, type Source, type Supplied } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import type { PlacedWorkload } from "../../resources/apps/planned-workload.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { ServiceSpec } from "../../resources/core/service-spec.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { unique } from "../../util/collections.ts";
import { isPlanned, whyStillEmpty } from "./planned-backends.ts";
import { type Move, readBackends } from "./read-backends.ts";
import type { ServiceChange } from "./types.ts";

const SELECTOR_REMOVED =
  "without its selector, Kubernetes would no longer keep the Service's endpoints up to date, so they would go stale";
const NO_POD_YET = "it has backends today, and no pod would serve it right after the change";

/**
 * Warns where a change leaves a Service without backends, which the apiserver accepts without a word.
 * `planned` are the workloads of the same manifests. Their pods are still to come, so today's pods say nothing of them.
 */
export async function withBackendWarnings(
  changes: readonly ServiceChange[],
  planned: readonly PlacedWorkload[],
  source: Source,
  supplied: Supplied,
): Promise<{ services: ServiceChange[]; gaps: Gap[] }> {
  const moves = new Map(changes.filter(picksBackendsAnew).map((change) => [change, moveOf(change)] as const));
  const cluster = await readBackends([...moves.values()], planned, source, supplied);

  const todays = [...moves.values()].flatMap(({ today }) => today ?? []);
  const before = cluster.replacing([{ resource: Service, objects: todays, covers: [] }], cluster.supplied);

  const gaps: Gap[] = [...cluster.unread];
  const services = changes.map((change): ServiceChange => {
    const move = moves.get(change);
    if (!move) return losesSelector(change) ? { ...change, warnings: [...change.warnings, SELECTOR_REMOVED] } : change;
    const gap = selectedPodsGap(move.future, cluster) ?? (move.today && selectedPodsGap(move.today, cluster));
    if (gap && isPlanned(move.future, planned)) return change;
    // A new Service has no connections that it could lose.
    if (gap && move.today) gaps.push(gap);
    if (gap) return { ...change, notes: [...change.notes, `its backends were not checked: ${gap.reason}`] };

    const warnings = warningsOn(move.future, planned, cluster);
    const warned = { ...change, warnings: [...change.warnings, ...warnings] };
    const forwardingsToday = move.today ? knownForwardings(move.today, before) : [];
    if (!losesBackends(forwardingsToday, move.future, planned, cluster)) return warned;
    if (cluster.mayLackSome(Pod)) {
      gaps.push(mayLackSomeGap(Pod));
      return warned;
    }
    return {
      ...warned,
      losesBackends: true,
      ...(warnings.length === 0 && { warnings: [...change.warnings, NO_POD_YET] }),
    };
  });
  return { services, gaps };
}

/** Whether a port that has backends today would have none, and the same manifests bring none either. */
function losesBackends(
  forwardingsToday: readonly Forwarding[],
  future: Service,
  planned: readonly PlacedWorkload[],
  cluster: Snapshot,
): boolean {
  const served = forwardingsToday.filter(({ targets }) => targets.length > 0);
  const forwardings = knownForwardings(future, cluster);
  // A port that is renumbered is the same port to its owner, so a Service without any backend counts too.
  const losesAll = served.length > 0 && forwardings.every(({ targets }) => targets.length === 0);
  const wasServed = (forwarding: Forwarding): boolean =>
    losesAll || served.some(({ family, port }) => family === forwarding.family && port?.port === forwarding.port?.port);
  const staysEmpty = (forwarding: Forwarding): boolean =>
    !isPlanned(future, planned) || whyStillEmpty(forwarding, future, planned, cluster) !== undefined;
  return forwardings.some(
    (forwarding) => forwarding.targets.length === 0 && wasServed(forwarding) && staysEmpty(forwarding),
  );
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

function moveOf({ object: { namespace, name }, before, after }: ServiceChange): Move {
  const serviceWith = (spec?: ServiceSpec): Service => Service.decode({ metadata: { namespace, name }, spec });
  const hasBackends = before?.selector !== undefined && !isExternalName(before);
  return { today: hasBackends ? serviceWith(before) : undefined, future: serviceWith(after) };
}

function warningsOn(service: Service, planned: readonly PlacedWorkload[], cluster: Snapshot): string[] {
  const forwardings = knownForwardings(service, cluster);
  const empty = forwardings.filter(({ targets }) => targets.length === 0);
  const ofEmpty = empty.flatMap((forwarding) => {
    const because = whyStillEmpty(forwarding, service, planned, cluster);
    return because ? `it would have no backend${whereEmpty(forwarding, forwardings, empty)}: ${because}` : [];
  });
  if (isPlanned(service, planned)) return unique(ofEmpty);

  const deliveries = forwardings.flatMap((forwarding) =>
    forwarding.targets.map((target) => ({ service, forwarding, target })),
  );
  const faults = deliveries.flatMap((delivery) => faultOnTheWay(delivery, cluster) ?? []);
  const misfits = faults.filter(({ link, effect }) => link !== "backends" && effect !== "undecided");
  return unique([...ofEmpty, ...misfits.map(({ because }) => `after the change, ${because}`)]);
}

/** Names the family or the port, unless the Service would have no backend at all. */
function whereEmpty(forwarding: Forwarding, all: readonly Forwarding[], empty: readonly Forwarding[]): string {
  if (empty.length === all.length) return "";
  const isWholeFamily = all.every((other) => other.family !== forwarding.family || empty.includes(other));
  return isWholeFamily ? ` in ${forwarding.family}` : ` for port ${String(forwarding.port?.port)}`;
}
