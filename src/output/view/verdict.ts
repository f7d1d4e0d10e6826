import type { Link, LinkID, LinkProblem, ServiceVerdict, ServingState } from "../../model/verdict.ts";
import { listed, listedInFull } from "../../util/words.ts";
import { manifestText } from "../formats/yaml.ts";
import { objectName, sentence, truncated } from "./wording.ts";

const PREDICATES: Record<ServingState, string> = {
  serves: "serves",
  partly: "partly serves",
  fails: "fails",
  doubtful: "is doubtful",
  idle: "is idle",
  unknown: "cannot be judged",
};

const TITLES: Record<LinkID, string> = {
  addresses: "Addresses",
  policies: "Traffic policy",
  selector: "Selector",
  backends: "Backends",
  "target-ports": "Target ports",
  "network-policy": "Network policy",
};

const MAX_PROBLEMS = 3;
const MAX_REFERRERS = 5;

export const REFERRERS_HEADING = "What leads to it:";

export interface LinkView {
  readonly mark: string;
  readonly title: string;
  readonly values: readonly string[];
  readonly problems: readonly ProblemView[];
  readonly leftOut: readonly string[];
}

export interface ProblemView extends Pick<LinkProblem, "commands"> {
  /** What is wrong, and then the fix. */
  readonly sentences: readonly string[];
  /** The YAML that the fix says to apply. */
  readonly manifest?: string;
}

export function verdictSentence({ object, state, because }: ServiceVerdict): string {
  return `${objectName(object)} ${PREDICATES[state]}: ${because}.`;
}

/** One entry for each link. The first that is broken is marked in capitals, and each that is gives its fix. */
export function pathView(verdict: ServiceVerdict, isWide: boolean): LinkView[] {
  const firstBroken = verdict.path.find(({ state }) => state === "broken");
  return verdict.path.map((link) => {
    const mark = link === firstBroken && verdict.state !== "idle" ? "BROKEN" : markOf(link, verdict);
    return linkView(link, { mark, title: TITLES[link.id] }, verdict.because, isWide);
  });
}

/** `headline` is the reason that the answer has started with, and that a problem need not repeat. */
export function linkView(
  { values, problems }: Pick<Link, "values" | "problems">,
  heading: Pick<LinkView, "mark" | "title">,
  headline: string,
  isWide: boolean,
): LinkView {
  const { shown, leftOut } = truncated(problems, isWide ? Infinity : MAX_PROBLEMS);
  return { ...heading, values, problems: shown.map((problem) => problemView(problem, headline)), leftOut };
}

function markOf({ state, id }: Link, verdict: ServiceVerdict): string {
  if (state === "broken") return verdict.state === "idle" && id === "backends" ? "idle" : "broken";
  if (state === "unreached") return "-";
  return state === "ok" ? "ok" : "?";
}

function problemView({ because, details = [], fix, manifest, commands }: LinkProblem, headline: string): ProblemView {
  const reason = because === headline ? [] : [sentence(because)];
  const sentences = [...reason, ...details, ...(fix === undefined ? [] : [`Fix: ${fix}`])];
  return { sentences, manifest: manifest && manifestText(manifest), commands };
}

/** One line for each thing that leads to the Service. There is none only if no list of them was unread. */
export function referrersView({ referrers, referrersGap }: ServiceVerdict, isWide: boolean): string[] {
  const { shown, leftOut } = truncated(referrers, isWide ? Infinity : MAX_REFERRERS);
  const lines = shown.map(({ object, port, matches }) => {
    const ways = (isWide ? listedInFull : listed)(matches);
    return `${objectName(object)}${ways && `: ${ways}`}${port === undefined ? "" : ` -> port ${port}`}`;
  });
  const unread = referrersGap ? [`not all is known, as ${referrersGap.reason}`] : [];
  return [...lines, ...leftOut.map((line) => line.trim()), ...unread];
}
