import { readFileSync } from "node:fs";
import * as v from "valibot";
import type { Kind } from "../../model/objects.ts";
import { Problem } from "../../util/problem.ts";
import { type KnownFinding, SEVERITIES } from "../../model/report.ts";
import { checked, isRecord, part, ShapeError, text } from "../decode/fields.ts";
import { decodeText, parseJSON, parseYAML } from "../../util/syntax.ts";
import { whyUnusable } from "../system-error.ts";

// Rule ids and kinds are not checked: a later release may know more of them.
const schema = part({
  findings: v.array(
    part({
      rule: v.string(),
      severity: v.custom<KnownFinding["severity"]>((value) => SEVERITIES.some((each) => each === value), "a severity"),
      object: part({ kind: v.string(), namespace: text, name: v.string(), owner: text }),
    }),
  ),
});

/** The findings of a report that `-o json` or `-o yaml` wrote. */
export function readBaseline(path: string): KnownFinding[] {
  try {
    const content = decodeText(readFileSync(path));
    const report = /^\s*\{/.test(content) ? parseJSON(content) : parseYAML(content)[0];
    if (!isRecord(report) || report.kind !== "Report" || report.apiVersion !== "network-inspect/v1")
      throw new ShapeError("it is not a report of this plugin");
    return checked(schema, report).findings.map((known) => ({
      ...known,
      object: { ...known.object, kind: known.object.kind as Kind },
    }));
  } catch (error) {
    throw new Problem(
      `cannot use baseline ${path}: ${whyUnusable(error)}`,
      "Make one by saving this command's output with -o json.",
    );
  }
}
