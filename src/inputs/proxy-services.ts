// A proxy whose pods have no known label is found by its address, which a Service of any namespace can have.
import { type Entry, runsInCloud } from "../facts/routes/entries.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { type Input, listInput, type Progress } from "./input.ts";
import { listsFor } from "./referred-services.ts";

/** The Services and then the pods of those entries that have not been found yet. */
export function unlabelledProxies(entries: (progress: Progress) => readonly Entry[], after: readonly Input[]): Input[] {
  const unfound = (progress: Progress): Entry[] =>
    entries(progress).filter((entry) => entry.pods.length === 0 && !runsInCloud(entry));
  const services = listInput({
    description: "Services of all namespaces, if the pods of a proxy have no known label",
    resource: Service,
    after,
    queries: (progress) => (unfound(progress).length > 0 ? [{ resource: Service }] : []),
    onlyAddsEvidence: () => true,
  });
  const pods = listInput({
    description: "the pods behind the Services of such proxies",
    resource: Pod,
    after: [services],
    queries(progress) {
      const wanted = unfound(progress)
        .flatMap((entry) => entry.services)
        .flatMap(({ namespace, selector }) => (selector ? { namespace, labels: selector } : []));
      return listsFor(Pod, wanted, progress.cluster);
    },
    onlyAddsEvidence: () => true,
  });
  return [services, pods];
}
