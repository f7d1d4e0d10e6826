import type { AcrossContexts } from "../../model/contexts.ts";
import type { ExitPolicy, Report } from "../../model/report.ts";
import { reportDocument, reportListDocument } from "../documents/report.ts";
import type { Terminal } from "../terminal/text.ts";
import { formatJSON } from "./json.ts";
import { formatTable, formatWide } from "./table.ts";
import { formatTableList } from "./table-list.ts";
import { formatYAML } from "./yaml.ts";

export interface RenderContext {
  readonly terminal: Terminal;
  readonly policy: ExitPolicy;
}

export interface ReportFormat {
  readonly render: (report: Report, context: RenderContext) => string | Promise<string>;
  /** The same for the reports of several contexts. */
  readonly renderList: (reports: AcrossContexts<Report>, context: RenderContext) => string | Promise<string>;
  /** Whether people read it, so that a command may add a hint below it. */
  readonly isForPeople?: true;
  /** Whether it also lists the objects without findings. Those are compared only for such a format. */
  readonly showsAgreements?: true;
}

/** The formats of a report. The values, help and completion of `-o` follow from this table. */
export const REPORT_FORMATS = {
  table: {
    render: (report, { terminal }) => formatTable(report, terminal),
    renderList: (reports, { terminal }) => formatTableList(reports, false, terminal),
    isForPeople: true,
  },
  wide: {
    render: (report, { terminal }) => formatWide(report, terminal),
    renderList: (reports, { terminal }) => formatTableList(reports, true, terminal),
    isForPeople: true,
    showsAgreements: true,
  },
  json: {
    render: (report) => formatJSON(reportDocument(report)),
    renderList: (reports) => formatJSON(reportListDocument(reports)),
  },
  yaml: {
    render: (report) => formatYAML(reportDocument(report)),
    renderList: (reports) => formatYAML(reportListDocument(reports)),
  },
  // Loaded on demand, so that other runs do not pay for starting the XML library.
  junit: {
    render: async (report, { policy }) => (await import("./junit.ts")).formatJUnit(report, policy),
    renderList: async (reports, { policy }) => (await import("./junit.ts")).formatJUnitList(reports, policy),
  },
} satisfies Record<string, ReportFormat>;
