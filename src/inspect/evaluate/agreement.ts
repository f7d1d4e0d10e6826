import { texts } from "../../address/ip.ts";
import { type Agreement, compareObjects, concernKey, type ObjectRef, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { kindKey, objectKey } from "../../resources/reference.ts";
import { traitsOf } from "../../rules/subjects.ts";
import { unique } from "../../util/collections.ts";
import type { Subjects } from "./index.ts";
import type { Judgement } from "./judge.ts";

/** Computed beside reported, for the live objects without findings. */
export function agreements(subjects: Subjects, judgements: readonly Judgement[], cluster: Snapshot): Agreement[] {
  const findings = judgements.flatMap((judgement) => judgement.findings);
  const flagged = new Set(findings.map(({ rule, object }) => concernKey(rule, object)));
  const isFlagged = (object: ObjectRef): boolean => flagged.has(objectKey(object)) || flagged.has(kindKey(object));
  const unchecked = new Set(judgements.flatMap((judgement) => judgement.unchecked.map(({ object }) => object)));
  const rows = [...subjects].flatMap(([resource, objects]) => {
    const { whyNotLive, sideBySide } = traitsOf(resource);
    const agreeing = objects.filter((object) => !isFlagged(object) && !whyNotLive(object, cluster));
    return agreeing.map((object): Agreement => {
      const { reported = [], computed = [] } = sideBySide?.(object, cluster) ?? {};
      return {
        object: refTo(object),
        reported: texts(reported),
        computed: unique(texts(computed)),
        isPartial: unchecked.has(object),
      };
    });
  });
  return rows.sort((a, b) => compareObjects(a.object, b.object));
}
