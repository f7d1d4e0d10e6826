import type { ExitPolicy, Report } from "../../model/report.ts";
import { reportDocument } from "../documents/report.ts";
import type { Terminal } from "../terminal/text.ts";
import { formatJSON } from "./json.ts";
import { formatTable, formatWide } from "./table.ts";
import { formatYAML } from "./yaml.ts";

export interface RenderContext {
  readonly terminal: Terminal;
  readonly policy: ExitPolicy;
}

export interface ReportFormat {
  readonly render: (report: Report, context: RenderContext) => string | Promise<string>;
  /** Whether people read it, so that a command may add a hint below it. */
  readonly isForPeople?: true;
  /** Whether it also lists the objects without findings. Those are compared only for such a format. */
  readonly showsAgreements?: true;
}

/** The formats of a report. The values, help and completion of `-o` follow from this table. */
export const REPORT_FORMATS = {
  table: { render: (report, { terminal }) => formatTable(report, terminal), isForPeople: true },
  wide: { render: (report, { terminal }) => formatWide(report, terminal), isForPeople: true, showsAgreements: true },
  json: { render: (report) => formatJSON(reportDocument(report)) },
  yaml: { render: (report) => formatYAML(reportDocument(report)) },
  // Loaded on demand, so that other runs do not pay for starting the XML library.
  junit: { render: async (report, { policy }) => (await import("./junit.ts")).formatJUnit(report, policy) },
} satisfies Record<string, ReportFormat>;
