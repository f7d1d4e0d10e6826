import type { Explanation } from "../../queries/explain/types.ts";
import { answerDocument } from "./head.ts";
import { findingDocument } from "./report.ts";

export function explanationDocument({ report, ...explanation }: Explanation): object {
  const { findings, skipped, notes } = report;
  return { ...answerDocument("Explanation", explanation), findings: findings.map(findingDocument), skipped, notes };
}
