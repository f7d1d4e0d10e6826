import { type HopID, isUnexpected, type Trace } from "../../model/trace.ts";
import { counted } from "../../util/words.ts";
import { linkView, type LinkView } from "./verdict.ts";
import { sentence, truncated } from "./wording.ts";

const TITLES: Record<HopID, string> = {
  name: "Name",
  route: "Route",
  service: "Service",
  "egress-policy": "Egress policy",
  nodes: "Nodes",
  "ingress-policy": "Ingress policy",
  port: "Port",
};

const MARKS = { ok: "ok", broken: "broken", doubtful: "?", unknown: "?", unreached: "-" } as const;
const MAX_VALUES = 6;

export function traceSentence({ state, because }: Trace): string {
  return `${state}: ${because}.`;
}

/** One entry for each hop. The first that is broken is marked in capitals. */
export function hopsView({ hops, because }: Trace, isWide: boolean): LinkView[] {
  const firstBroken = hops.find(({ state }) => state === "broken");
  return hops.map((hop) => {
    const { shown, leftOut } = truncated(hop.values, isWide ? Infinity : MAX_VALUES);
    const heading = { mark: hop === firstBroken ? "BROKEN" : MARKS[hop.state], title: TITLES[hop.id] };
    return linkView({ ...hop, values: [...shown, ...leftOut] }, heading, because, isWide);
  });
}

export function traceNotes({ notes }: Trace): string[] {
  return notes.map((note) => `Note: ${note}.`);
}

export interface CheckView {
  readonly mark: "ok" | "FAILED" | "?";
  readonly question: string;
  /** What came of it, if that is not what was expected. */
  readonly surprise?: string;
}

export function checkView(trace: Trace): CheckView {
  const { from, to, state, expected } = trace;
  const question = `${from} ${to} ${expected}`;
  if (state === expected) return { mark: "ok", question };
  return { mark: isUnexpected(trace) ? "FAILED" : "?", question, surprise: traceSentence(trace) };
}

export function checksSummary(traces: readonly Trace[]): string {
  const failed = traces.filter(isUnexpected).length;
  const unknown = traces.filter(({ state }) => state === "unknown").length;
  const parts = [
    `${traces.length - failed - unknown} as expected`,
    ...(failed > 0 ? [`${failed} not`] : []),
    ...(unknown > 0 ? [`${unknown} unknown`] : []),
  ];
  const caveat = traces.some(({ state }) => state === "reaches") ? " The nodes were not looked at." : "";
  return sentence(`${counted(traces.length, "check")}: ${parts.join(", ")}`) + caveat;
}
