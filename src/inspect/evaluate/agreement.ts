import { texts } from "../../address/ip.ts";
import { type Agreement, compareObjects, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { objectKey } from "../../resources/reference.ts";
import { traitsOf } from "../../rules/subjects.ts";
import { unique } from "../../util/collections.ts";
import type { Subjects } from "./index.ts";
import type { Judgement } from "./judge.ts";

/** Computed beside reported, for the live objects without findings. */
export function agreements(subjects: Subjects, judgements: readonly Judgement[], cluster: Snapshot): Agreement[] {
  const flagged = new Set(judgements.flatMap(({ findings }) => findings.map(({ object }) => objectKey(object))));
  const unchecked = new Set(judgements.flatMap((judgement) => judgement.unchecked.map(({ object }) => object)));
  const rows = [...subjects].flatMap(([resource, objects]) => {
    const { whyNotLive, sideBySide } = traitsOf(resource);
    const agreeing = objects.filter((object) => !flagged.has(objectKey(object)) && !whyNotLive(object, cluster));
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
