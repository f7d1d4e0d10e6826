// Sorts one client's legs by what it dials, and picks the backends that are dialled directly.
import type { IP } from "../../../address/ip.ts";
import type { Backend } from "../../../connections/arrive.ts";
import { type Leg, portOf } from "../../../connections/leg.ts";
import type { TraceQuestion } from "../../../model/trace.ts";
import { groupBy, type NonEmpty } from "../../../util/collections.ts";
import { inTurns } from "./clients.ts";
import type { Destination, Prober } from "./prober.ts";

export const MAX_BACKENDS = 6;

/** A backend, as the client could dial it itself. */
export interface Direct extends Destination, Pick<Backend, "pod" | "node"> {
  readonly leg: Leg;
}

/** The legs that start with the same packet. */
export interface Way {
  readonly legs: NonEmpty<Leg>;
  /** The address of a Service, or of a host port. Absent if the client dials the backends themselves. */
  readonly front?: Destination;
  readonly backends: readonly Direct[];
}

function dialledPort(leg: Leg, question: TraceQuestion): Leg["port"] {
  return leg.port ?? portOf(question.port);
}

/** Why no handshake can test the leg, if none can. */
export function whyNoHandshake(leg: Leg, question: TraceQuestion): string | undefined {
  const port = dialledPort(leg, question);
  if (!leg.address || !port) return `it has no ${leg.address ? "port" : "address"} to connect to`;
  return port.protocol === "TCP" ? undefined : `--probe tries only TCP, as silence on ${port.protocol} proves nothing`;
}

export function waysOf(legs: readonly Leg[], question: TraceQuestion, { notes }: Prober): Way[] {
  const fronts = new Map(legs.map((leg) => [leg, frontOf(leg, question)]));
  const keyOf = (leg: Leg): string =>
    [fronts.get(leg)?.ip.text ?? leg.address?.family, dialledPort(leg, question)?.number].join();
  return groupBy(legs, keyOf).map((same) => {
    const ofLegs = same.map((leg) => inTurns(groupBy(directsOf(leg, question), ({ node }) => node?.name ?? "")));
    const all = inTurns(ofLegs);
    if (all.length > MAX_BACKENDS) notes.add(`${MAX_BACKENDS} of the ${all.length} backends were probed`);
    return { legs: same, front: fronts.get(same[0]), backends: all.slice(0, MAX_BACKENDS) };
  });
}

function frontOf(leg: Leg, question: TraceQuestion): Destination | undefined {
  const { address, backends = [], way } = leg;
  const port = dialledPort(leg, question);
  const isDirect = !way && backends.some(({ ip }) => !ip || ip.text === address?.text);
  if (!address || !port || isDirect) return undefined;
  return { ip: address, port: port.number, speaksHTTP: speaksHTTP(leg, question) };
}

/** A backend outside the cluster has no address other than the one that is dialled. */
export function directsOf(leg: Leg, question: TraceQuestion): Direct[] {
  const backends: readonly Partial<Backend>[] = leg.backends ?? [];
  const isHTTP = speaksHTTP(leg, question);
  return backends.flatMap(({ pod, node, ip: own, port = dialledPort(leg, question) }) => {
    const ip: IP | undefined = leg.way ? own : (own ?? leg.address);
    return ip && port ? [{ leg, pod, node, ip, port: port.number, speaksHTTP: isHTTP }] : [];
  });
}

const WEB_PORTS = [80, 443, 8080, 8443];
/** Such as `http`, `https-metrics` or `web`. */
const WEB_PORT_NAME = /(^|-)(https?|web)(-|$)/;

/** Whether a HEAD request does no harm at the port. A server of TLS just turns it away. */
function speaksHTTP(leg: Leg, question: TraceQuestion): boolean {
  const number = dialledPort(leg, question)?.number;
  const [backend]: readonly Partial<Backend>[] = leg.backends ?? [];
  const ofService = leg.service?.ports.filter(({ port, nodePort }) => [port, nodePort].includes(number)) ?? [];
  const ofPod = backend?.pod?.ports.declared.filter((each) => each.number === (backend.port?.number ?? number)) ?? [];
  const names = [...ofService, ...ofPod].flatMap(({ name }) => name ?? []);
  if (question.isURL || names.some((name) => WEB_PORT_NAME.test(name))) return true;
  return names.length === 0 && WEB_PORTS.includes(number ?? 0);
}
