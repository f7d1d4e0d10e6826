import { readFileSync } from "node:fs";
import type { Baseline, BaselineFile } from "../../model/baseline.ts";
import { SEVERITIES } from "../../model/report.ts";
import { lenient, optional, requiredList } from "../../resources/shapes/modifiers.ts";
import { anything, choice, requiredText, text } from "../../resources/shapes/scalars.ts";
import { isRecord, parse, ShapeError } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import { decodeText, parseJSON, parseYAML } from "../../util/syntax.ts";
import { whyUnusable } from "../system-error.ts";
import { migrateBaseline } from "./migrate.ts";

// Rule ids and kinds are not checked: a later release may know more of them.
const knownFields = {
  rule: requiredText,
  severity: choice(SEVERITIES, "a severity"),
  object: object({ kind: requiredText, group: text, namespace: text, name: requiredText, owner: text }),
  signature: optional(list(requiredText)),
};
const report = object({
  source: lenient(object({ context: text, server: text })),
  cluster: object({ serviceUID: text, nodeUIDs: list(requiredText) }),
  findings: requiredList(object({ ...knownFields, explains: list(object(knownFields)) })),
});
const reportList = object({ reports: requiredList(anything) });

/** Reads a report, or a list of reports, that `-o json` or `-o yaml` wrote. */
export function readBaseline(path: string): BaselineFile {
  try {
    const content = decodeText(readFileSync(path));
    const document = /^\s*\{/.test(content) ? parseJSON(content) : parseYAML(content)[0];
    const kind = isRecord(document) && document.apiVersion === "network-inspect/v1" ? document.kind : undefined;
    if (kind !== "Report" && kind !== "ReportList") throw new ShapeError("it is not a report of this plugin");
    const isList = kind === "ReportList";
    const reports = (isList ? parse(reportList, document).reports : [document]).map((stored): Baseline => {
      const { source, cluster, findings } = parse(report, migrateBaseline(stored));
      return { path, ...source, cluster, findings: findings.flatMap((finding) => [finding, ...finding.explains]) };
    });
    return { path, isList, reports };
  } catch (error) {
    if (error instanceof Problem) throw error;
    throw new Problem(
      `cannot use baseline ${path}: ${whyUnusable(error)}`,
      "Make one by saving this command's output with -o json.",
    );
  }
}
