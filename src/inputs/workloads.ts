import { selectedPodsGap } from "../facts/services/selection.ts";
import { selectsNoPod } from "../facts/services/workloads.ts";
import { isExternalName } from "../replay/apiserver/service-families.ts";
import { WORKLOADS } from "../resources/apps/workloads.ts";
import { Service } from "../resources/core/service.ts";
import { unique } from "../util/collections.ts";
import { podsSelected } from "./backends.ts";
import { type Input, listInput, MAX_NARROW_READS } from "./input.ts";

/** Workloads are read only in the namespaces where a Service selects no pod. */
export const WORKLOAD_INPUTS: readonly Input[] = WORKLOADS.map((resource) =>
  listInput({
    description: `${resource.plural} where a Service selects no pod`,
    resource,
    after: [podsSelected],
    queries({ cluster, subjects }) {
      const inDoubt = subjects(Service).filter(
        (service) => !isExternalName(service) && !selectedPodsGap(service, cluster) && selectsNoPod(service, cluster),
      );
      const namespaces = unique(inDoubt.map(({ namespace }) => namespace));
      return namespaces.length <= MAX_NARROW_READS
        ? namespaces.map((namespace) => ({ resource, namespace }))
        : [{ resource }];
    },
  }),
);
