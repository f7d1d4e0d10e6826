// Sends the probes of one question through the source, and keeps the list of what was sent.
import { type IP, socketText } from "../../../address/ip.ts";
import { type Probe, type ProbeOutcome, type ProbeResult, type Sender, type SentProbe } from "../../../model/probe.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap, Source } from "../../../model/source.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { groupBy, present } from "../../../util/collections.ts";

export type Tried = ProbeResult | Gap;

/** Undefined if nothing could be sent. */
export function outcomeOf(tried: Tried | undefined): ProbeOutcome | undefined {
  return tried && "outcome" in tried ? tried.outcome : undefined;
}

export function isAnswered(tried: Tried | undefined): boolean {
  return outcomeOf(tried) === "answered";
}

export function sendersIn({ namespace, name, containers }: Pod): Sender[] {
  return containers
    .filter(({ isRunning }) => isRunning)
    .map((each) => ({ namespace, pod: name, container: each.name }));
}

/** Where a TCP connection goes. */
export interface Destination {
  readonly ip: IP;
  readonly port: number;
  readonly speaksHTTP: boolean;
}

export function destinationText({ ip, port }: Pick<Destination, "ip" | "port">): string {
  return socketText(ip, port);
}

const NOT_LIVE: Gap = { code: "not-applicable", reason: "only a live cluster can be probed" };

export class Prober {
  readonly source: Source;
  readonly cluster: Snapshot;
  /** Clauses on what the probes leave out. */
  readonly notes = new Set<string>();
  /** In the order in which they were started. */
  readonly #sent: (SentProbe | undefined)[] = [];

  constructor(source: Source, cluster: Snapshot) {
    this.source = source;
    this.cluster = cluster;
  }

  async send(probe: Probe): Promise<Tried> {
    const index = this.#sent.push(undefined) - 1;
    const tried = (await this.source.probe?.(probe)) ?? NOT_LIVE;
    if ("outcome" in tried) {
      const { outcome, tool, bytes } = tried;
      this.#sent[index] = { type: probe.type, ...endsOf(probe), tool, bytes, outcome, count: 1 };
    }
    return tried;
  }

  connect(pod: Pod, { ip, port, speaksHTTP }: Destination): Promise<Tried> {
    return this.send({ type: "handshake", from: sendersIn(pod), ip, port, speaksHTTP });
  }

  get sent(): SentProbe[] {
    const equal = groupBy(present(this.#sent), (each) => JSON.stringify(each));
    return equal.map((same) => ({ ...same[0], count: same.length }));
  }
}

function endsOf(probe: Probe): Pick<SentProbe, "from" | "to"> {
  if (probe.type === "relay") return { from: "apiserver", to: `${probe.namespace}/${probe.pod}:${probe.port}` };
  const from = probe.from.map(({ namespace, pod }) => `${namespace}/${pod}`)[0] ?? "";
  if (probe.type === "lookup") return { from, to: probe.name };
  return { from, to: probe.type === "ping" ? probe.ip.text : destinationText(probe) };
}
