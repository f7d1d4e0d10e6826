import type { Finding } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { RESOURCES, resourceOf } from "../../resources/index.ts";
import { objectKey } from "../../resources/reference.ts";
import type { Resource } from "../../resources/resource.ts";
import { RULES } from "../../rules/index.ts";
import { inputsOf } from "../../rules/rule.ts";
import { getOrMake } from "../../util/collections.ts";
import type { Evaluation } from "../evaluate/index.ts";

/** The kinds of which some read was forbidden, failed or met a malformed object. */
export function unreadKinds(cluster: Snapshot): Set<Resource> {
  return new Set(RESOURCES.filter((kind) => (cluster.failureOf(kind)?.code ?? "not-applicable") !== "not-applicable"));
}

/** Whether an evaluation had less to go on than the one that made a finding. `unreadThen` is what that one lacked. */
export type BlindnessTest = (finding: Finding, unreadThen: ReadonlySet<Resource>) => boolean;

export function blindnessOf({ cluster, judgements }: Evaluation): BlindnessTest {
  const unreadNow = [...unreadKinds(cluster)];
  const uncheckedByRule = new Map<string, Set<string>>();
  return ({ rule, object }, unreadThen) => {
    const resource = resourceOf(object);
    const isDeleted = !resource.isDerived && !cluster.find(object) && !cluster.gap(resource, object.namespace);
    if (isDeleted) return false;
    const unchecked = getOrMake(uncheckedByRule, rule, () => new Set(judgements.get(rule)?.unchecked.map(objectKey)));
    const newlyUnread = unreadNow.filter((kind) => !unreadThen.has(kind));
    return unchecked.has(objectKey(object)) || newlyUnread.some((kind) => kind === resource || reads(rule, kind));
  };
}

function reads(ruleID: string, kind: Resource): boolean {
  return [...inputsOf(RULES.filter(({ id }) => id === ruleID))].some(({ resource }) => resource === kind);
}
