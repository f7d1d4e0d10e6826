import type { Link, LinkProblem, Referrer, ServiceVerdict } from "../../model/verdict.ts";
import { manifestText } from "../formats/yaml.ts";
import { commandText } from "../terminal/shell.ts";
import { gapDocument, type GapDocument, objectRefDocument, type ObjectRefDocument } from "./common.ts";

/** Whether a Service can serve, in the documents of `explain service/NAME` and `services NAME`. */
export interface VerdictDocument {
  readonly object: ObjectRefDocument;
  readonly state: "serves" | "partly" | "fails" | "doubtful" | "idle" | "unknown";
  readonly certainty: "known" | "inferred" | "unknown";
  readonly because: string;
  readonly path: readonly LinkDocument[];
  /** What leads to the Service. Absent if nothing was found. */
  readonly referrers?: readonly ReferrerDocument[];
  /** Why there may be more referrers. */
  readonly referrersUnread?: GapDocument;
}

export interface ReferrerDocument {
  readonly object: ObjectRefDocument;
  readonly port?: number | string;
  /** The hosts and paths that lead there, or the names of the webhooks. */
  readonly matches: readonly string[];
}

export interface LinkDocument {
  readonly id: "addresses" | "policies" | "selector" | "backends" | "target-ports" | "network-policy";
  readonly state: "ok" | "broken" | "doubtful" | "unknown" | "unreached";
  readonly values: readonly string[];
  readonly problems: readonly LinkProblemDocument[];
}

export interface LinkProblemDocument {
  readonly because: string;
  /** Sentences that explain it further, such as the rule of a policy that comes closest. */
  readonly details?: readonly string[];
  readonly fix?: string;
  /** The YAML of an object that the fix says to apply. */
  readonly manifest?: string;
  /** Each command is one line, quoted for a POSIX shell. */
  readonly commands: readonly string[];
  readonly rule?: string;
}

export function verdictDocument(verdict: ServiceVerdict): VerdictDocument {
  return {
    object: objectRefDocument(verdict.object),
    state: verdict.state,
    certainty: verdict.certainty,
    because: verdict.because,
    path: verdict.path.map(linkDocument),
    referrers: verdict.referrers.length > 0 ? verdict.referrers.map(referrerDocument) : undefined,
    referrersUnread: verdict.referrersGap && gapDocument(verdict.referrersGap),
  };
}

function referrerDocument({ object, port, matches }: Referrer): ReferrerDocument {
  return { object: objectRefDocument(object), port, matches };
}

function linkDocument({ id, state, values, problems }: Link): LinkDocument {
  return { id, state, values, problems: problems.map(problemDocument) };
}

export function problemDocument(problem: LinkProblem): LinkProblemDocument {
  const { because, details, fix, manifest, commands, rule } = problem;
  return {
    because,
    details,
    fix,
    manifest: manifest && manifestText(manifest),
    commands: commands.map(commandText),
    rule,
  };
}
