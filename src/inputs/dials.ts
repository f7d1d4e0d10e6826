// What it takes to look up the hosts that pods dial. Nothing is read unless a pod in question dials one.
import { deadEndsOf, isLookedInto } from "../connections/configured-hosts.ts";
import { oncePerObject } from "../facts/fact.ts";
import { isLivePod } from "../facts/pods/liveness.ts";
import { offersGap } from "../facts/services/offers.ts";
import { selectedPodsGap } from "../facts/services/selection.ts";
import { EndpointSlice, sliceLabelsOf } from "../resources/core/endpoint-slice.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { unique } from "../util/collections.ts";
import { nameInputs } from "./dns.ts";
import { type Input, listInput, MAX_NARROW_READS, type Progress } from "./input.ts";
import { allNodes } from "./nodes.ts";

const diallersIn = oncePerObject(({ subjects, scope }: Progress, cluster): Pod[] => {
  const areNamed = scope.names.length > 0 && !scope.service;
  // This spares a healthy cluster from working out the pods in scope in every round.
  if (!cluster.all(Pod).some((pod) => isLookedInto(pod, areNamed))) return [];
  return subjects(Pod).filter((pod) => isLookedInto(pod, areNamed) && isLivePod(pod, cluster));
});

function diallers(progress: Progress): Pod[] {
  return diallersIn(progress, progress.cluster);
}

const anyPodDials = (progress: Progress): boolean => diallers(progress).length > 0;

const services = listInput({
  description: "Services of all namespaces, if a pod that is named or not ready dials a name in the cluster",
  resource: Service,
  after: [allNodes],
  queries: (progress) => (anyPodDials(progress) ? [{ resource: Service }] : []),
  // A user who may not look into other namespaces can still have the names of this one looked up.
  followUp(progress) {
    const { cluster, scope } = progress;
    const isNeeded = scope.namespace !== undefined && cluster.gap(Service, scope.namespace) && anyPodDials(progress);
    return isNeeded ? [{ resource: Service, namespace: scope.namespace }] : [];
  },
  // The rule says so itself if a name depends on what was not read.
  onlyAddsEvidence: () => true,
});

const settings = nameInputs(anyPodDials, [services]);

/** The Services whose endpoints decide whether a name resolves, as those of a headless one do. */
function servicesInDoubt(progress: Progress): Service[] {
  const deadEnds = diallers(progress).flatMap((pod) => deadEndsOf(pod, progress.cluster));
  return unique(
    deadEnds.flatMap(({ resolution: { answer, service } }) => (answer.type === "failure" && service) || []),
  );
}

const slices = listInput({
  description: "EndpointSlices of the headless Services that such a pod dials",
  resource: EndpointSlice,
  after: [services, ...settings],
  onlyAddsEvidence: () => true,
  queries(progress) {
    const unread = servicesInDoubt(progress).filter((service) => offersGap(service, progress.cluster));
    if (unread.length > MAX_NARROW_READS) return [{ resource: EndpointSlice }];
    return unread.map(({ name, namespace }) => ({ resource: EndpointSlice, namespace, labels: sliceLabelsOf(name) }));
  },
});

/** They show why a name has no endpoint. */
const backends = listInput({
  description: "pods of those Services",
  resource: Pod,
  after: [slices],
  onlyAddsEvidence: () => true,
  queries(progress) {
    const unread = servicesInDoubt(progress).filter((each) => each.selector && selectedPodsGap(each, progress.cluster));
    return unread
      .slice(0, MAX_NARROW_READS)
      .map(({ namespace, selector }) => ({ resource: Pod, namespace, labels: selector }));
  },
});

export const DIAL_INPUTS: readonly Input[] = [allNodes, services, ...settings, slices, backends];
