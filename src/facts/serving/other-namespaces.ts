import type { Snapshot } from "../../model/snapshot.ts";
import { selects } from "../../replay/controllers/endpoints.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { getOrMake, indexBy, unique } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";
import { selectsNoPod } from "./workloads.ts";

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
export function namespacesWithMatch(service: Service, cluster: Snapshot): readonly string[] {
  const labels = labelTexts(service.selector);
  return getOrMake(namespacesBySelector(cluster), JSON.stringify(labels.toSorted()), () => {
    const candidates = labels.map((label) => podsByLabel(cluster).get(label) ?? []);
    const [fewest = []] = candidates.sort((a, b) => a.length - b.length);
    return unique(fewest.filter((pod) => selects(service, pod)).map(({ namespace }) => namespace)).sort();
  });
}
