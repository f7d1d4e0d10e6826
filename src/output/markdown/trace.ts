import type { Trace, Traces } from "../../model/trace.ts";
import { PLUGIN_FACT, sourceName, timeText } from "../view/heading.ts";
import { checksSummary, checkView, hopsView, traceNotes, traceSentence } from "../view/trace.ts";
import { type Block, code, heading, markdown, paragraph, strong, table } from "./nodes.ts";
import { factList, linkBlocks } from "./parts.ts";

function runFacts({ source, asOf }: Traces): Block[] {
  return factList([
    { label: "files" in source ? "Input" : "Cluster", value: sourceName(source) },
    { label: "Time", value: timeText(asOf) },
    PLUGIN_FACT,
  ]);
}

function traceBlocks(trace: Trace): Block[] {
  return [
    paragraph([strong(traceSentence(trace))]),
    ...linkBlocks("Hop", hopsView(trace, false)),
    ...traceNotes(trace).map(paragraph),
  ];
}

export function traceMarkdown(trace: Trace, run: Traces): string {
  return markdown([heading(2, `Trace from ${trace.from} to ${trace.to}`), ...runFacts(run), ...traceBlocks(trace)]);
}

/** A row for each check, and then the hops of those that are not as expected. */
export function checksMarkdown(run: Traces): string {
  const { traces } = run;
  const rows = traces.map((trace) => {
    const { from, to, expected, state } = trace;
    return [checkView(trace).mark, [code(from)], [code(to)], expected, state];
  });
  const surprises = traces.filter(({ state, expected }) => state !== expected);
  return markdown([
    heading(2, "Checks of connections"),
    ...runFacts(run),
    paragraph(checksSummary(traces)),
    ...table(["Result", "From", "To", "Expected", "State"], rows),
    ...surprises.flatMap((trace) => [heading(3, `From ${trace.from} to ${trace.to}`), ...traceBlocks(trace)]),
  ]);
}
