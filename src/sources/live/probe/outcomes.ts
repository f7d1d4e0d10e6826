// Reads what came of a probe from its tool's exit code and output. Each gives nothing if the tool did not do its job.
import { type IP, parseIP } from "../../../address/ip.ts";
import type { ProbeOutcome, ProbeResult } from "../../../model/probe.ts";
import { uniqueBy } from "../../../util/collections.ts";

export interface Ended {
  readonly code: number;
  readonly output: string;
  readonly errors: string;
}

export type Reading = Pick<ProbeResult, "outcome" | "addresses"> | undefined;

/** What `timeout` exits with, and the codes of a process that SIGALRM or SIGTERM has ended. */
const DEADLINE_CODES = [124, 142, 143];

/** In the words of glibc, musl, Go and Node.js. A node's own blackhole route gives "invalid argument". */
const FAILURES: readonly (readonly [RegExp, ProbeOutcome])[] = [
  [/connection refused|ECONNREFUSED/i, "refused"],
  [/no route to host|(host|network) (is )?unreachable|E(HOST|NET)UNREACH/i, "unreachable"],
  [/(connect|failed|fail for).*(invalid argument|not permitted|permission denied|EINVAL|EPERM|EACCES)/i, "unreachable"],
  [/timed out|i\/o timeout|Ncat: TIMEOUT|ETIMEDOUT/i, "timed-out"],
];

export function failureIn(text: string): ProbeOutcome | undefined {
  return FAILURES.find(([pattern]) => pattern.test(text))?.[1];
}

/** For a program that exits with 0 if it succeeds, and otherwise names the error or is ended at its deadline. */
export function byExitCode({ code, errors }: Ended): Reading {
  if (code === 0) return { outcome: "answered" };
  const outcome = DEADLINE_CODES.includes(code) ? "timed-out" : failureIn(errors);
  return outcome && { outcome };
}

const CURL = {
  couldNotResolve: 6,
  couldNotConnect: 7,
  timedOut: 28,
  badTelnetOption: [48, 49],
  oddAnswer: [1, 8, 52, 56],
};

export function ofCurlHandshake(ended: Ended): Reading {
  if (CURL.badTelnetOption.includes(ended.code)) {
    return /^\* (Connected|Established connection) to /m.test(ended.errors) ? { outcome: "answered" } : undefined;
  }
  if (ended.code === CURL.timedOut) return { outcome: "timed-out" };
  return ended.code === CURL.couldNotConnect ? byExitCode(ended) : undefined;
}

/** Any reaction shows that the request has arrived, even a reset or an answer that is not HTTP. */
export function ofCurlRequest({ code }: Ended): Reading {
  if (code === 0 || CURL.oddAnswer.includes(code)) return { outcome: "answered" };
  if (code === CURL.timedOut) return { outcome: "timed-out" };
  return code === CURL.couldNotConnect ? { outcome: "refused" } : undefined;
}

/** Only the line on connecting counts, as the later ones can quote the server. */
export function ofWget({ errors }: Ended): Reading {
  const [, result] = /^Connecting to \S+\.\.\. (.*)$/m.exec(errors) ?? [];
  const outcome = result === "connected." ? "answered" : failureIn(result ?? "");
  return outcome && { outcome };
}

export function ofPing({ code, output, errors }: Ended): Reading {
  if (code === 0) return { outcome: "answered" };
  if (!/\b0 (packets )?received/.test(output)) return undefined;
  // Whoever is told that a packet is too large sends smaller ones, so that is no silent loss.
  return { outcome: /\+\d+ errors|too long/i.test(output + errors) ? "unreachable" : "timed-out" };
}

function withAddresses(words: readonly string[]): Reading {
  const addresses = uniqueBy(
    words.flatMap((word): IP | [] => parseIP(word) ?? []),
    ({ text }) => text,
  );
  return addresses.length > 0 ? { outcome: "answered", addresses } : undefined;
}

const NOT_FOUND = 2;

/** For getent, and for the scripts that do as it does: each line starts with an address. */
export function ofAddressLines({ code, output, errors }: Ended): Reading {
  if (DEADLINE_CODES.includes(code)) return { outcome: "timed-out" };
  if (code === NOT_FOUND && errors === "") return { outcome: "no-address" };
  return code === 0 ? withAddresses(output.split("\n").map((line) => line.replace(/\s.*/s, ""))) : undefined;
}

export function ofCurlLookup({ code, errors }: Ended): Reading {
  if (code === CURL.couldNotResolve) return { outcome: "no-address" };
  if (code === CURL.timedOut) return { outcome: "timed-out" };
  const lines = [...errors.matchAll(/^\* +Trying \[?([\da-f.:]+?)\]?:23\.\.\./gm)];
  return withAddresses(lines.map(([, address = ""]) => address));
}

/** The addresses before the first name are the server's own. */
export function ofNslookup({ code, output, errors }: Ended): Reading {
  const [, ...answers] = output.split(/^Name:/m);
  const lines = [...answers.join("\n").matchAll(/^Address(?: \d+)?:\s+(\S+)/gm)];
  const found = withAddresses(lines.map(([, address = ""]) => address));
  if (found) return found;
  const said = output + errors;
  if (/can't (find|resolve)|connection refused/i.test(said)) return { outcome: "no-address" };
  const isSilent = DEADLINE_CODES.includes(code) || /timed out|no servers could be reached/.test(said);
  return isSilent ? { outcome: "timed-out" } : undefined;
}
