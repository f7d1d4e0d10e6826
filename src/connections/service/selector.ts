// A Service whose selector picks no pod.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import type { Forwarding } from "../../facts/services/forwarding.ts";
import { allEndpoints, hasOtherBackends, managedOfferLists } from "../../facts/services/offers.ts";
import { selectedPods, selectedPodsGap } from "../../facts/services/selection.ts";
import { matchingWorkloads, selectsNoPod, workloadsGap } from "../../facts/services/workloads.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Absence, isReadFailure } from "../../model/source.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { blocks, type Fault, type FaultWording, type Unknown } from "../fault.ts";
import { type LabelDifference, nearestPod } from "./nearest-pod.ts";
import { absentSliceOfFamily } from "./stale-slices.ts";

/** Its workload may be scaled to zero or unable to make pods, or the selector may be wrong. */
export function withoutPods({ family }: Forwarding, service: Service, cluster: Snapshot): Fault | Unknown {
  const workloads = matchingWorkloads(service, cluster);
  const running = workloads.filter(({ isScaledToZero }) => !isScaledToZero);
  const [first] = running.length > 0 ? running : workloads;
  if (first && running.length === 0) {
    return {
      link: "backends",
      effect: "idles",
      because: `${first.kind}/${first.name} matches its selector, and is scaled to zero`,
      remedy: "Scale it up, unless an autoscaler does that on demand.",
      kubectl: [kubectl("scale", first, "--replicas=1")],
    };
  }
  const podGap = selectedPodsGap(service, cluster);
  const listsAbsentPods = cluster.mayLackSome(Pod) && allEndpoints(service, cluster).length > 0;
  if (podGap || listsAbsentPods) {
    return blocks("backends", {
      because: `its EndpointSlices list no ready backend, and ${podGap?.reason ?? "the input lacks its pods"}`,
      remedy: "Run this again with the pods of its namespace, to see why.",
      restsOn: absentSliceOfFamily(service, family, cluster),
    });
  }
  if (first) {
    return blocks("backends", {
      because: `${first.kind}/${first.name} matches its selector, but has no such pod`,
      remedy:
        "See in the workload's conditions and events why it creates none. A quota or a node selector can do that.",
      kubectl: [kubectl("describe", first)],
      restsOn: absentPods(service, cluster),
    });
  }
  const fault = unmatchedSelector(service, cluster);
  const gap = workloadsGap(service.namespace, cluster);
  if (!gap) return fault;
  const because = `${fault.because} (workloads were not read, so one may be scaled to zero)`;
  return isReadFailure(gap) ? { ...fault, because, effect: "undecided" } : { ...fault, because };
}

/**
 * For a Service that selects no pod of the input. Undefined if something that is there bears that out: an empty
 * EndpointSlice, a pod that has finished, or a near miss. Slices that list backends speak against all of those.
 */
function absentPods(service: Service, cluster: Snapshot): Absence | undefined {
  const lists = managedOfferLists(service, cluster);
  const hasSign =
    lists.length > 0 || selectedPods(service, cluster).length > 0 || nearestPod(service, cluster)?.isNearMiss === true;
  if (hasSign && lists.every(({ endpoints }) => endpoints.length === 0)) return undefined;
  const what = `a pod with ${labelTexts(service.selector).join()}, which ${qualifiedName(service)} selects`;
  return { absenceOf: Pod, what };
}

/** For a Service whose selector matches no pod and no workload. */
export function unmatchedSelector(service: Service, cluster: Snapshot): Fault {
  return blocks("selector", {
    ...likeliestCause(service, cluster),
    // A sweep stays quiet about a Service that is served by others than its own pods.
    rule: hasOtherBackends(service, cluster) ? undefined : "service-selector-unmatched",
    restsOn: absentPods(service, cluster),
  });
}

function likeliestCause(service: Service, cluster: Snapshot): FaultWording {
  const nearest = nearestPod(service, cluster);
  const lead = `its selector ${labelTexts(service.selector).join()} matches no pod`;
  const evident = nearest?.isNearMiss ? undefined : (onlyFinished(service, cluster) ?? onlyElsewhere(service, cluster));
  if (evident) return evident;
  const orDelete = "If nothing is meant to run behind it, the Service can be deleted.";
  if (!nearest) {
    return {
      because: `${lead} of namespace ${service.namespace}`,
      remedy: `Start its pods in that namespace, or correct the selector. ${orDelete}`,
      kubectl: [["get", "pods", "-n", service.namespace, "--show-labels"]],
    };
  }
  const { pod, differences, isNearMiss } = nearest;
  const lacking = differences.filter(({ found }) => found === undefined).map(({ key }) => key);
  const changes = [
    ...differences.flatMap(({ key, found }) => (found === undefined ? [] : `set ${key} to ${found} in the selector`)),
    ...(lacking.length > 0 ? [`remove ${listed(lacking)} from the selector`] : []),
  ];
  const correction = `If pod ${pod.name} is meant, ${listed(changes)}.`;
  return {
    because: `${lead}; the nearest, ${pod.name}, ${listed(differences.map(differenceText))}`,
    remedy: isNearMiss ? correction : `${correction} Otherwise start its pods. ${orDelete}`,
    kubectl: [kubectl("edit", service)],
  };
}

function onlyFinished(service: Service, cluster: Snapshot): FaultWording | undefined {
  const [pod] = selectedPods(service, cluster);
  if (!pod) return undefined;
  return {
    because: `its selector ${labelTexts(service.selector).join()} matches only pods that have finished or failed, such as ${pod.name}`,
    remedy: "See why the pod ended, and start a new one.",
    kubectl: [kubectl("describe", pod)],
  };
}

function onlyElsewhere(service: Service, cluster: Snapshot): FaultWording | undefined {
  const namespaces = namespacesWithMatch(service, cluster);
  if (namespaces.length === 0) return undefined;
  return {
    because: `its selector ${labelTexts(service.selector).join()} matches no pod of namespace ${service.namespace}, only pods of ${listed(namespaces)}`,
    remedy:
      "A selector does not reach into other namespaces. Create the Service where the pods are, or start pods in this one.",
  };
}

function differenceText({ key, found }: LabelDifference): string {
  return found === undefined ? `lacks ${key}` : `has ${key}=${found}`;
}

/** Only the labels that a Service without pods asks for are indexed. */
const podsByLabel = oncePerSnapshot((cluster) => {
  const unmatched = cluster.all(Service).filter((service) => selectsNoPod(service, cluster));
  const wanted = new Set(unmatched.flatMap(({ selector }) => labelTexts(selector)));
  return indexBy(cluster.all(Pod), (pod) =>
    isFinished(pod) ? [] : labelTexts(pod.labels).filter((label) => wanted.has(label)),
  );
});

const namespacesBySelector = oncePerSnapshot(() => new Map<string, readonly string[]>());

/** For a Service that selects no pod: the namespaces in which it would, as far as their pods were read. */
function namespacesWithMatch(service: Service, cluster: Snapshot): readonly string[] {
  const labels = labelTexts(service.selector);
  return getOrMake(namespacesBySelector(cluster), JSON.stringify(labels.toSorted()), () => {
    const candidates = labels.map((label) => podsByLabel(cluster).get(label) ?? []);
    const [fewest = []] = candidates.sort((a, b) => a.length - b.length);
    return unique(fewest.filter((pod) => selects(service, pod)).map(({ namespace }) => namespace)).sort();
  });
}
