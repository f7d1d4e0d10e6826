// The last words of a CoreDNS that got its own query back. A log can hold secrets, so none of its text is ever kept.
import { briefMetadata, identity, namespaceOf } from "../metadata.ts";
import type { Named } from "../reference.ts";
import { resource } from "../resource.ts";
import { text } from "../shapes/scalars.ts";
import { object } from "../shapes/structures.ts";

export interface Loop {
  /** Absent if the line names none, or something else than a plain DNS name. The root is ".". */
  readonly zone?: string;
}

/** The loop plugin ends the process, so its line lies within this many bytes of the log's end. */
export const LOG_END_BYTES = 2048;

const LEAD = "[FATAL] plugin/loop: ";
/** The wordings of CoreDNS's releases, newest first. */
const WORDINGS = [
  /^Loop \(.*?\) detected for zone "([^"]*)"/,
  /^Forwarding loop detected in "([^"]*)" zone/,
  /^Seen .* loop detected/,
];

export function loopIn(log: string | undefined): Loop | undefined {
  const start = log?.lastIndexOf(LEAD) ?? -1;
  if (log === undefined || start < 0) return undefined;
  const words = log.slice(start + LEAD.length, start + LOG_END_BYTES);
  const match = WORDINGS.map((wording) => wording.exec(words)).find(Boolean);
  return match ? { zone: plainZone(match[1]) } : undefined;
}

function plainZone(zone: string | undefined): string | undefined {
  return zone !== undefined && /^[\w.-]{1,254}$/.test(zone) ? zone : undefined;
}

/** A line from which `loopIn` reads the same again. */
export function savedLoop({ zone = "" }: Loop): string {
  return `${LEAD}Loop () detected for zone "${zone}"`;
}

/**
 * Says that the log of the pod with this name ends in a loop. This is no kind of Kubernetes, but it is read and saved as
 * one, so that a snapshot keeps it.
 */
export const LoggedLoop = resource({
  group: "network-inspect",
  versions: ["v1"],
  kind: "LoggedLoop",
  apiName: "loggedloops",
  isNamespaced: true,
  isOnlyEvidence: true,
  isSeldomNeeded: true,
  singular: "DNS pod's log",
  plural: "DNS pods' logs",
  shape: object({ metadata: briefMetadata, zone: text }),
  slim: ({ metadata, zone }) => ({
    kind: "LoggedLoop",
    ...identity(metadata),
    namespace: namespaceOf(metadata),
    zone: plainZone(zone),
  }),
});

/** The object to decode for the end of a pod's log. Undefined if that names no loop. */
export function loggedLoopObject({ namespace, name }: Named, logEnd: Buffer): object | undefined {
  const loop = logEnd.includes(LEAD) ? loopIn(logEnd.toString("latin1")) : undefined;
  return loop && { metadata: { namespace, name }, ...loop };
}
