import type { SentProbe } from "../../model/probe.ts";
import { type Hop, type HopID, isUnexpected, type Trace } from "../../model/trace.ts";
import { type LinkProblem } from "../../model/verdict.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { counted, listed } from "../../util/words.ts";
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
  const ofName = hops.find(({ id }) => id === "name")?.problems ?? [];
  // A fault of a node often stops the query for the name as well as the connection, and is explained only once.
  const briefly = (problem: LinkProblem): LinkProblem =>
    problem.fix !== undefined &&
    ofName.some((earlier) => earlier.fix === problem.fix && earlier.because.endsWith(`, ${problem.because}`))
      ? { because: "the connection itself meets the same fault", commands: [] }
      : problem;
  return (isWide ? hops : withoutQuietWayIn(hops)).map((hop) => {
    const heading = { mark: hop === firstBroken ? "BROKEN" : MARKS[hop.state], title: TITLES[hop.id] };
    const { values: observed = [], overruled = [] } = hop.observed ?? {};
    const values = [
      ...fewOf(hop.values, isWide),
      ...fewOf(
        observed.map((value) => `observed: ${value}`),
        isWide,
      ),
      ...fewOf(
        overruled.map((clause) => `overruled: ${clause}`),
        isWide,
      ),
    ];
    const problems = hop.id === "nodes" ? hop.problems.map(briefly) : hop.problems;
    return linkView({ problems, values }, heading, because, isWide);
  });
}

/** A request through a proxy passes most hops twice. Of the way to the proxy, those with nothing to say are left out. */
function withoutQuietWayIn(hops: readonly Hop[]): readonly Hop[] {
  const route = hops.findIndex(({ id }) => id === "route");
  const isQuiet = ({ id, state, observed }: Hop): boolean =>
    state === "ok" && !observed && (id === "port" || id.endsWith("-policy"));
  return hops.filter((hop, index) => index > route || !isQuiet(hop));
}

function fewOf(values: readonly string[], isWide: boolean): string[] {
  const { shown, leftOut } = truncated(values, isWide ? Infinity : MAX_VALUES);
  return [...shown, ...leftOut];
}

export function traceNotes({ notes, sent }: Trace): string[] {
  return [...notes.map((note) => `Note: ${note}.`), ...(sent ? sentSentences(sent) : [])];
}

const PROBE_NAMES: Record<SentProbe["type"], string> = {
  lookup: "lookup",
  handshake: "TCP handshake",
  request: "HEAD request",
  ping: "ping",
  relay: "GET request",
};

/** One sentence for each sender. */
function sentSentences(sent: readonly SentProbe[]): string[] {
  if (sent.length === 0) return ["Nothing was sent."];
  return groupBy(sent, ({ from }) => from).map((ofSender) => {
    const parts = groupBy(ofSender, ({ type }) => type).map((same) => {
      const [{ type }] = same;
      const total = same.reduce((sum, { count }) => sum + count, 0);
      const targets = listed(unique(same.map(({ to }) => to)));
      const tools = unique(same.map(({ tool }) => tool)).join(", ");
      return `${counted(total, PROBE_NAMES[type])} ${type === "lookup" ? "of" : "to"} ${targets} (${tools})`;
    });
    return `Sent from ${ofSender[0].from}: ${parts.join("; ")}.`;
  });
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
  return sentence(`${counted(traces.length, "check")}: ${parts.join(", ")}`) + basisOf(traces);
}

function basisOf(traces: readonly Trace[]): string {
  const reaching = traces.filter(({ state }) => state === "reaches");
  if (!traces.some(({ sent }) => sent)) return reaching.length > 0 ? ` ${whatWasNotSeen(reaching)}` : "";
  const total = traces.flatMap(({ sent = [] }) => sent).reduce((sum, { count }) => sum + count, 0);
  const observed = traces.filter(({ certainty }) => certainty === "observed").length;
  return ` Test connections decided ${observed}. ${counted(total, "probe")} went out, which -o json lists.`;
}

function whatWasNotSeen(traces: readonly Trace[]): string {
  if (traces.every(({ areNodesSeen }) => areNodesSeen === undefined)) return "The nodes were not looked at.";
  if (traces.every(({ areNodesSeen }) => areNodesSeen)) return "What lies beyond the nodes was not looked at.";
  return "The nodes could not be checked in full.";
}
