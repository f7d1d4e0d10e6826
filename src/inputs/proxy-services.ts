// The Services in front of the proxies that serve the routes in scope. The rules do without them, but `explain` shows them.
import { entriesServing, type Entry } from "../facts/routes/entries.ts";
import { isRoute } from "../facts/routes/objects.ts";
import { Pod } from "../resources/core/pod.ts";
import { Service } from "../resources/core/service.ts";
import { AnyRoute } from "../resources/routes/index.ts";
import { type Input, listInput, type Progress } from "./input.ts";
import { listsFor } from "./referred-services.ts";
import { ENTRIES_OF_ROUTES } from "./route-rules.ts";

export function runsInCloud({ product }: Entry): boolean {
  return product === "alb" || product === "gce";
}

function entriesIn({ cluster, subjects }: Progress): Entry[] {
  const routes = subjects(AnyRoute).filter(isRoute);
  return routes.flatMap((route) => entriesServing(route, cluster)).filter((entry) => !runsInCloud(entry));
}

const services = listInput({
  description: "the Services of their proxies",
  resource: Service,
  after: ENTRIES_OF_ROUTES,
  queries(progress) {
    const { cluster } = progress;
    const entries = entriesIn(progress);
    // A proxy whose pods have no known label is found by its address, which a Service of any namespace can have.
    if (entries.some(({ pods }) => pods.length === 0)) return [{ resource: Service }];
    const wanted = entries.flatMap(({ pods }) => pods.map(({ namespace }) => ({ namespace })));
    return listsFor(Service, wanted, cluster);
  },
  onlyAddsEvidence: () => true,
});

const pods = listInput({
  description: "the pods behind the Services of their proxies",
  resource: Pod,
  after: [services],
  queries(progress) {
    const withoutPods = entriesIn(progress).filter((entry) => entry.pods.length === 0);
    const wanted = withoutPods
      .flatMap((entry) => entry.services)
      .flatMap(({ namespace, selector }) => (selector ? { namespace, labels: selector } : []));
    return listsFor(Pod, wanted, progress.cluster);
  },
  onlyAddsEvidence: () => true,
});

export const SERVICES_OF_PROXIES: readonly Input[] = [services, pods];
