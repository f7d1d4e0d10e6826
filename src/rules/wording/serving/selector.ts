import { type LabelDifference, nearestPod } from "../../../facts/serving/nearest-pod.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Service } from "../../../resources/core/service.ts";
import { listed } from "../../../util/words.ts";
import { kubectl } from "../kubectl.ts";
import { type Diagnosis, selectorTexts } from "./diagnosis.ts";

/** For a Service whose selector matches no pod and no workload. */
export function unmatchedSelector(service: Service, cluster: Snapshot): Diagnosis {
  const nearest = nearestPod(service, cluster);
  const lead = `its selector ${selectorTexts(service).join()} matches no pod`;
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

function differenceText({ key, found }: LabelDifference): string {
  return found === undefined ? `lacks ${key}` : `has ${key}=${found}`;
}
