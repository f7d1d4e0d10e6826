import type { GapCode, Omission } from "../../model/source.ts";
import { resourceOfAPIName } from "../../resources/index.ts";
import type { Resource } from "../../resources/resource.ts";

/** A read that went wrong while the files were being saved. */
export interface RecordedFailure {
  readonly code: GapCode;
  /** Absent if the message does not say what was being read. */
  readonly resource?: Resource;
  readonly namespace?: string;
}

const FORBIDDEN = /^error(?: from server \(Forbidden\))?: .*?\bcannot (?:list|get) (?:resource )?"?([\w./-]+)/i;
const ONLY_FORBIDDEN = /^Error from server \(Forbidden\): ([\w./-]+) (?:"[^"]*" )?is forbidden(?!.*\bcannot )/;
const IN_GROUP = /in API group "([\w.-]*)"/;
const IN_NAMESPACE = /in (?:the namespace|project) "([\w-]+)"/;

/** kubectl's messages for a server that was not reached, or that gave no whole answer. */
const FAILED = [
  /^Error from server \((Timeout|ServerTimeout|InternalError|ServiceUnavailable|TooManyRequests|Expired|Gone|Unauthorized)\)/,
  /^Error from server: .*(etcdserver|timeout|timed out)/i,
  /^(Unable to connect to the server|The connection to the server)\b/,
  /^error: (You must be logged in|unexpected error when reading response|stream error|http2:|unexpected EOF|Get "http)/,
  /^error: .*(context deadline exceeded|Client\.Timeout)/,
];
/** The apiserver ends such a message with what was asked for, as in "(get pods.metrics.k8s.io)". */
const REQUEST = /\((?:get|list) ([\w./-]+)[^)]*\)\s*$/;

/** Reads a line that kubectl wrote to stderr. Undefined unless it tells that objects in use could not be read. */
export function failureInLine(line: string): RecordedFailure | undefined {
  const forbidden = FORBIDDEN.exec(line)?.[1] ?? ONLY_FORBIDDEN.exec(line)?.[1];
  if (forbidden !== undefined) {
    const resource = resourceNamed(forbidden, IN_GROUP.exec(line)?.[1]);
    return resource && { code: "forbidden", resource, namespace: IN_NAMESPACE.exec(line)?.[1] };
  }
  if (!FAILED.some((pattern) => pattern.test(line))) return undefined;
  const asked = REQUEST.exec(line)?.[1];
  if (asked === undefined) return { code: "failed" };
  const resource = resourceNamed(asked, undefined);
  return resource && { code: "failed", resource };
}

/** Takes `pods`, or `endpointslices.discovery.k8s.io`. */
function resourceNamed(qualified: string, group: string | undefined): Resource | undefined {
  const [name, ...groupParts] = qualified.split(".");
  return resourceOfAPIName(name, group ?? (groupParts.join(".") || undefined));
}

/** Reads a `Status`, which curl saves in place of the list that was asked for. */
export function failureInStatus({
  status,
  code,
  reason,
  message,
}: Record<string, unknown>): RecordedFailure | undefined {
  if (status !== "Failure" || code === 404) return undefined;
  return code === 403 ? failureInLine(`Error from server (${String(reason)}): ${String(message)}`) : { code: "failed" };
}

/** Reads the messages that a support bundle keeps beside the lists of a resource. */
export function failureInBundle(resource: Resource, messages: string): RecordedFailure {
  if (/forbidden/i.test(messages)) return { code: "forbidden", resource };
  // A collector also asks for kinds that the cluster's release does not have.
  const isNotServed = /could not find the requested resource|no matches for|not found/i.test(messages);
  return { code: isNotServed ? "not-in-input" : "failed", resource };
}

export function describeFailure({ code, resource, namespace }: RecordedFailure): Omission {
  if (!resource) return { code, reason: "a request to the cluster failed when the input was saved" };
  const outcome = code === "forbidden" ? "were forbidden" : "could not be read";
  return { code, resource, namespace, reason: `${resource.plural} ${outcome} when the input was saved` };
}
