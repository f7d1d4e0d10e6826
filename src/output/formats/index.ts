import type { ExitPolicy } from "../../model/conclusion.ts";
import type { AcrossContexts } from "../../model/contexts.ts";
import type { FindingEvent } from "../../model/finding-event.ts";
import type { Origin } from "../../model/source.ts";
import type { FullReport } from "../../queries/report.ts";
import { findingEventDocument } from "../documents/finding-event.ts";
import { reportDocument, reportListDocument } from "../documents/report.ts";
import type { Terminal } from "../terminal/text.ts";
import { formatEvents } from "./events.ts";
import { formatJSON, formatJSONLine } from "./json.ts";
import { formatTable, formatWide } from "./table.ts";
import { formatTableList } from "./table-list.ts";
import { formatYAML } from "./yaml.ts";

export interface RenderContext {
  readonly terminal: Terminal;
  readonly policy: ExitPolicy;
}

export interface ReportFormat {
  readonly render: (report: FullReport, context: RenderContext) => string | Promise<string>;
  /** The same for the reports of several contexts. */
  readonly renderList: (reports: AcrossContexts<FullReport>, context: RenderContext) => string | Promise<string>;
  /** The changes that a watch has seen. Absent if the format cannot be added to. */
  readonly renderEvents?: (events: readonly FindingEvent[], origin: Origin, terminal: Terminal) => string;
  /** Whether people read it, so that a command may add a hint below it. */
  readonly isForPeople?: true;
  /** Whether it also lists the objects without findings. Those are compared only for such a format. */
  readonly showsAgreements?: true;
  /** Whether it also says how full the ranges are. */
  readonly showsRanges?: true;
  /** Whether it also draws the address plan. */
  readonly showsPlan?: true;
}

/** The formats of a report. The values, help and completion of `-o` follow from this table. */
export const REPORT_FORMATS = {
  table: {
    render: (report, { terminal }) => formatTable(report, terminal),
    renderList: (reports, { terminal }) => formatTableList(reports, false, terminal),
    renderEvents: (events, _, terminal) => formatEvents(events, false, terminal),
    isForPeople: true,
  },
  wide: {
    render: (report, { terminal }) => formatWide(report, terminal),
    renderList: (reports, { terminal }) => formatTableList(reports, true, terminal),
    renderEvents: (events, _, terminal) => formatEvents(events, true, terminal),
    isForPeople: true,
    showsAgreements: true,
  },
  json: {
    render: (report) => formatJSON(reportDocument(report)),
    renderList: (reports) => formatJSON(reportListDocument(reports)),
    renderEvents: (events, origin) => events.map((each) => formatJSONLine(findingEventDocument(each, origin))).join(""),
  },
  yaml: {
    render: (report) => formatYAML(reportDocument(report)),
    renderList: (reports) => formatYAML(reportListDocument(reports)),
    renderEvents: (events, origin) =>
      events.map((each) => `---\n${formatYAML(findingEventDocument(each, origin))}`).join(""),
  },
  // These are loaded on demand, so that other runs do not pay for starting their libraries.
  junit: {
    render: async (report, { policy }) => (await import("./junit.ts")).formatJUnit(report, policy),
    renderList: async (reports, { policy }) => (await import("./junit.ts")).formatJUnitList(reports, policy),
  },
  markdown: {
    render: async (report) => (await import("../markdown/report.ts")).reportMarkdown(report),
    renderList: async (reports) => (await import("../markdown/report.ts")).reportListMarkdown(reports),
  },
  html: {
    render: async (report) => (await import("../html/index.tsx")).formatHTML(report, "findings"),
    renderList: async (reports) => (await import("../html/index.tsx")).formatHTMLList(reports, "findings"),
    showsPlan: true,
  },
  prometheus: {
    render: async (report) => (await import("./prometheus.ts")).formatPrometheus(report),
    renderList: async (reports) => (await import("./prometheus.ts")).formatPrometheusList(reports),
    showsRanges: true,
  },
} satisfies Record<string, ReportFormat>;
