import { isUnexpected, type Trace, type Traces } from "../../model/trace.ts";
import { checkView, traceNotes, traceSentence } from "../view/trace.ts";
import { type Case, toXML, xmlText } from "./junit.ts";

/** One test case for each connection. It fails exactly when it would make the command exit with a failure. */
export function formatTracesJUnit({ traces }: Traces, allowPartial: boolean): string {
  return toXML([{ name: "trace", cases: traces.map((trace) => traceCase(trace, allowPartial)) }]);
}

function traceCase(trace: Trace, allowPartial: boolean): Case {
  const name = checkView(trace).question;
  const text = xmlText([traceSentence(trace), ...(trace.sent ? traceNotes(trace) : [])].join(" "));
  if (isUnexpected(trace)) return { name, outcome: "failure", detail: { "@_type": trace.state, "@_message": text } };
  if (trace.state !== "unknown") return { name, outcome: "system-out", detail: text };
  return { name, outcome: allowPartial ? "skipped" : "error", detail: { "@_message": text } };
}
