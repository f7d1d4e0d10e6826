import { kubectl } from "../../../advice/kubectl.ts";
import { managedOfferLists } from "../../../facts/services/offers.ts";
import { selectedPods } from "../../../facts/services/selection.ts";
import { type LabelDifference, nearestPod } from "../../../facts/serving/nearest-pod.ts";
import { namespacesWithMatch } from "../../../facts/serving/other-namespaces.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Absence } from "../../../model/source.ts";
import { Pod } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { labelTexts } from "../../../resources/metadata.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { listed } from "../../../util/words.ts";
import type { Diagnosis } from "./diagnosis.ts";

/**
 * For a Service that selects no pod of the input. Undefined if something that is there bears that out: an empty
 * EndpointSlice, a pod that has finished, or a near miss. Slices that list backends speak against all of those.
 */
export function absentPods(service: Service, cluster: Snapshot): Absence | undefined {
  const lists = managedOfferLists(service, cluster);
  const hasSign =
    lists.length > 0 || selectedPods(service, cluster).length > 0 || nearestPod(service, cluster)?.isNearMiss === true;
  if (hasSign && lists.every(({ endpoints }) => endpoints.length === 0)) return undefined;
  const what = `a pod with ${labelTexts(service.selector).join()}, which ${qualifiedName(service)} selects`;
  return { absenceOf: Pod, what };
}

/** For a Service whose selector matches no pod and no workload. */
export function unmatchedSelector(service: Service, cluster: Snapshot): Diagnosis {
  return { ...likeliestCause(service, cluster), restsOn: absentPods(service, cluster) };
}

function likeliestCause(service: Service, cluster: Snapshot): Diagnosis {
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

function onlyFinished(service: Service, cluster: Snapshot): Diagnosis | undefined {
  const [pod] = selectedPods(service, cluster);
  if (!pod) return undefined;
  return {
    because: `its selector ${labelTexts(service.selector).join()} matches only pods that have finished or failed, such as ${pod.name}`,
    remedy: "See why the pod ended, and start a new one.",
    kubectl: [kubectl("describe", pod)],
  };
}

function onlyElsewhere(service: Service, cluster: Snapshot): Diagnosis | undefined {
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
