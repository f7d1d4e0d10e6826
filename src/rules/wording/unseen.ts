import { Pod } from "../../resources/core/pod.ts";
import { Service } from "../../resources/core/service.ts";
import type { Gap } from "../../model/source.ts";
import type { RuleRun } from "../rule.ts";

/** For a rule whose answer the pods of other namespaces could change. Only a live run can be made wider. */
export function otherPodsUnseen({ cluster, isLive }: RuleRun, effect: string): string[] {
  // Where a wider read was refused or failed, the report already says so.
  const couldBeWider =
    isLive && !cluster.coversAllNamespaces(Pod) && !cluster.unread.some(({ resource }) => resource === Pod);
  return couldBeWider ? [`${effect}; "all -A" checks that.`] : [];
}

/** For a rule on something that two Services can hold. It asks for all Services, so only a failed read leaves some out. */
export function otherServicesUnseen(holdsAny: (service: Service) => boolean): (run: RuleRun) => (Gap | undefined)[] {
  return ({ cluster, subjects }) =>
    cluster.coversAllNamespaces(Service) || !subjects(Service).some(holdsAny) ? [] : [cluster.failureOf(Service)];
}
