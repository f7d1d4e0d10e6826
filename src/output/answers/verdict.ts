import picocolors from "picocolors";
import type { Link, LinkID, LinkProblem, ServiceVerdict, ServingState } from "../../model/verdict.ts";
import { commandLines } from "../terminal/shell.ts";
import { paragraph, type Terminal } from "../terminal/text.ts";
import { objectName, sentence, truncated } from "../view/wording.ts";

const PREDICATES: Record<ServingState, string> = {
  serves: "serves",
  partly: "partly serves",
  fails: "fails",
  doubtful: "is doubtful",
  idle: "is idle",
  unknown: "cannot be judged",
};
const COLORS = {
  serves: "green",
  partly: "yellow",
  fails: "red",
  doubtful: "yellow",
  idle: "cyan",
  unknown: "cyan",
} as const;

const TITLES: Record<LinkID, string> = {
  addresses: "Addresses",
  policies: "Policies",
  selector: "Selector",
  backends: "Backends",
  "target-ports": "Target ports",
};
const TITLE_WIDTH = 14;
const MARK_WIDTH = "BROKEN  ".length;
const INDENT = " ".repeat(MARK_WIDTH + TITLE_WIDTH);
const MAX_PROBLEMS = 3;

export function verdictLines({ object, state, because }: ServiceVerdict, terminal: Terminal): string[] {
  const colors = picocolors.createColors(terminal.hasColor);
  const lines = paragraph(`${objectName(object)} ${PREDICATES[state]}: ${because}.`, terminal);
  return lines.map((line) => colors.bold(colors[COLORS[state]](line)));
}

/** One row for each link. The first that is broken is marked in capitals, and each that is gives its fix. */
export function pathLines(verdict: ServiceVerdict, isWide: boolean, terminal: Terminal): string[] {
  const colors = picocolors.createColors(terminal.hasColor);
  const firstBroken = verdict.path.find(({ state }) => state === "broken");
  return verdict.path.flatMap((link) => {
    const mark = link === firstBroken && verdict.state !== "idle" ? "BROKEN" : markOf(link, verdict);
    const heading = mark.padEnd(MARK_WIDTH) + TITLES[link.id].padEnd(TITLE_WIDTH);
    const rows = link.values.flatMap((value, index) => paragraph(value, terminal, index === 0 ? heading : INDENT));
    const { shown, leftOut } = truncated(link.problems, isWide ? Infinity : MAX_PROBLEMS);
    return [
      ...rows.map((row) => row.replace(/^broken/i, colors.red)),
      ...shown.flatMap((problem) => problemLines(problem, verdict, terminal)),
      ...leftOut.map((line) => " ".repeat(MARK_WIDTH + 2) + line),
    ];
  });
}

function markOf({ state, id }: Link, verdict: ServiceVerdict): string {
  if (state === "broken") return verdict.state === "idle" && id === "backends" ? "idle" : "broken";
  if (state === "unreached") return "-";
  return state === "ok" ? "ok" : "?";
}

function problemLines({ because, fix, commands }: LinkProblem, verdict: ServiceVerdict, terminal: Terminal): string[] {
  const indent = " ".repeat(MARK_WIDTH + 2);
  return [
    // The verdict has just given its own reason.
    ...(because === verdict.because ? [] : paragraph(sentence(because), terminal, indent)),
    ...(fix === undefined ? [] : paragraph(`Fix: ${fix}`, terminal, indent)),
    ...commands.flatMap((words) => commandLines(words, terminal, `${indent}  `)),
  ];
}

/** What `services NAME` starts with. Several Services get only their sentences, so that those stay together. */
export function verdictBlocks(verdicts: readonly ServiceVerdict[], isWide: boolean, terminal: Terminal): string[][] {
  const showsPaths = isWide || verdicts.length === 1;
  return verdicts.flatMap((verdict) => [
    verdictLines(verdict, terminal),
    showsPaths ? pathLines(verdict, isWide, terminal) : [],
  ]);
}
