import picocolors from "picocolors";
import type { Trace, Traces } from "../../model/trace.ts";
import { printable } from "../terminal/escape.ts";
import { paragraph, sections, sentenceList, type Terminal } from "../terminal/text.ts";
import { checksSummary, checkView, hopsView, traceNotes, traceSentence } from "../view/trace.ts";
import { linkLines } from "./verdict.ts";

const COLORS = { reaches: "green", partly: "yellow", blocked: "red", unknown: "cyan" } as const;
const MARK_WIDTH = "FAILED  ".length;
const INDENT = " ".repeat(MARK_WIDTH);

export function formatTrace(trace: Trace, isWide: boolean, terminal: Terminal): string {
  const colors = picocolors.createColors(terminal.hasColor);
  return sections([
    paragraph(traceSentence(trace), terminal).map((line) => colors.bold(colors[COLORS[trace.state]](line))),
    linkLines(hopsView(trace, isWide), terminal),
    sentenceList(traceNotes(trace), terminal),
  ]);
}

/** A line for each check. One that is not as expected also gets its reason, and with `-o wide` its hops. */
export function formatChecks({ traces }: Traces, isWide: boolean, terminal: Terminal): string {
  const { red } = picocolors.createColors(terminal.hasColor);
  const lines = traces.flatMap((trace) => {
    const { mark, question, surprise } = checkView(trace);
    const heading = mark.padEnd(MARK_WIDTH).replace("FAILED", red) + printable(question);
    if (surprise === undefined) return [heading];
    const narrower = { ...terminal, columns: (terminal.columns ?? 80) - MARK_WIDTH };
    const hops = isWide ? linkLines(hopsView(trace, true), narrower).map((line) => INDENT + line) : [];
    return [heading, ...paragraph(surprise, terminal, INDENT), ...hops];
  });
  return sections([lines, paragraph(checksSummary(traces), terminal)]);
}
