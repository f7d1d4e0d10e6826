// Looks for a path that passes only small packets, by sending a large probe beside a small one of the same kind.
import type { Fault } from "../../../connections/fault.ts";
import { faultsAt, type Leg } from "../../../connections/leg.ts";
import { meshName } from "../../../connections/mesh.ts";
import { agentPodsOn } from "../../../facts/nodes/agents.ts";
import { whatMustPass } from "../../../facts/nodes/transport.ts";
import { nodeOf } from "../../../facts/pods/liveness.ts";
import type { Probe } from "../../../model/probe.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { getOrMake } from "../../../util/collections.ts";
import { grouped } from "../../../util/words.ts";
import {
  allFaults,
  type Break,
  broken,
  changed,
  type Found,
  isOfRule,
  observed,
  passed,
  withFault,
} from "./evidence.ts";
import { type Destination, isAnswered, outcomeOf, type Prober, sendersIn } from "./prober.ts";
import type { Direct } from "./ways.ts";
import { endText, withExec } from "./wording.ts";

/** A single loss can be chance, or the packet by which the sender learns the path's MTU. */
const ROUNDS = { request: 2, ping: 3 };
/** Cilium puts the MTU on a pod's route, which leaves room for a tunnel and for WireGuard. */
const CILIUM_HEADROOM = 150;

/** Undefined if even the small probe gets no answer, or none can be sent. */
type Finding = { readonly passes: boolean; readonly bytes: number } | undefined;

interface Findings {
  readonly request: Finding;
  readonly ping: Finding;
}

/** The tests from one client. */
export class SizeTests {
  readonly #pod: Pod;
  readonly #prober: Prober;
  readonly #byPath = new Map<string, Promise<Findings>>();

  constructor(pod: Pod, prober: Prober) {
    this.#pod = pod;
    this.#prober = prober;
  }

  /** Takes on a leg whose handshakes succeed. If only small packets pass, it gives one leg for each size. */
  async past(leg: Leg, to: Destination, backend: Direct): Promise<Leg[]> {
    if ([this.#pod, backend.pod].some((pod) => pod && meshName(pod) !== undefined)) return [leg];
    // The backends of one node share their path.
    const path = [backend.node?.name ?? to.ip.text, to.ip.family, to.speaksHTTP].join();
    const findings = await getOrMake(this.#byPath, path, () => this.#test(to, backend));
    return judged(leg, backend, findings, this.#prober);
  }

  async #test({ ip, port, speaksHTTP }: Destination, backend: Direct): Promise<Findings> {
    const { cluster } = this.#prober;
    const from = sendersIn(this.#pod);
    const node = nodeOf(this.#pod, cluster);
    const headroom = node && agentPodsOn(node, cluster).some(({ name }) => name === "cilium") ? CILIUM_HEADROOM : 0;
    // Many networks outside drop large echoes on purpose, and a node's uplink need not be the interface that was read.
    const mayPing = backend.node !== undefined && !this.#pod.hostNetwork;
    const [request, ping] = await Promise.all([
      speaksHTTP
        ? this.#compare(ROUNDS.request, (isLarge) => ({ type: "request", from, ip, port, isLarge }))
        : undefined,
      mayPing
        ? this.#compare(ROUNDS.ping, (isLarge) => ({ type: "ping", from, ip: backend.ip, isLarge, headroom }))
        : undefined,
    ]);
    return { request, ping };
  }

  async #compare(rounds: number, probeOf: (isLarge: boolean) => Probe): Promise<Finding> {
    const [small, large] = await Promise.all([false, true].map((isLarge) => this.#prober.send(probeOf(isLarge))));
    if (!large || "code" in large || large.bytes === undefined) return undefined;
    if (isAnswered(large)) return { passes: true, bytes: large.bytes };
    if (!isAnswered(small)) return undefined;
    if (rounds > 1) return this.#compare(rounds - 1, probeOf);
    return outcomeOf(large) === "timed-out" ? { passes: false, bytes: large.bytes } : undefined;
  }
}

function isOfMTU(fault: Found): boolean {
  return isOfRule(fault, "node-mtu");
}

function judged(start: Leg, backend: Direct, { request, ping }: Findings, prober: Prober): Leg[] {
  const seen = [...findingText(request, "a request", "stalls"), ...findingText(ping, "a ping", "is lost")];
  const leg = observed(start, start.steps.nodes ? "nodes" : "port", ...seen);
  const lost = [request, ping].find((finding) => finding?.passes === false);
  if (lost) {
    const found = breakBySize(leg, backend, lost.bytes, prober);
    const isSure = lost === request || faultsAt(leg, "nodes").some(isOfMTU);
    if (!isSure) return [{ ...withFault(leg, "nodes", onlyByPing(found)), probed: undefined }];
    const ofSmall = changed(leg, "nodes", { faults: faultsAt(leg, "nodes").filter((fault) => !isOfMTU(fault)) });
    return [broken(leg, found), decided(ofSmall)];
  }
  if (!request && !ping)
    prober.notes.add("large packets were not tested, as that takes an HTTP port or a ping that is answered");
  else if (!ping) prober.notes.add("large packets were tested only towards the backend, as no ping was answered");
  // Each of the two can miss a fault that the other finds.
  return [decided(request && ping ? passed(leg, ["nodes"], isOfMTU) : leg, ping ? "both ways" : request && "one way")];
}

function decided(leg: Leg, largePackets?: "both ways" | "one way"): Leg {
  return { ...leg, probed: allFaults(leg).length === 0 ? { largePackets } : undefined };
}

function findingText(finding: Finding, what: string, fate: string): string[] {
  if (!finding) return [];
  const large = `${what} of ${grouped(finding.bytes)} bytes`;
  return [finding.passes ? `${large} is answered` : `${large} ${fate}, and a small one is answered`];
}

function breakBySize({ client }: Leg, backend: Direct, bytes: number, { cluster }: Prober): Break {
  const [from, to] = [client.node, backend.node];
  const isAcross = from !== undefined && to !== undefined && from.name !== to.name;
  const place = isAcross ? `between nodes ${from.name} and ${to.name}` : `on the way to ${endText(backend)}`;
  const symptom = `only small packets pass ${place}`;
  const packets = isAcross ? whatMustPass(from, to, backend.ip, cluster) : "these packets";
  const remedy =
    `Have the network pass ${packets} at full size, or lower the pods' MTU in the CNI's settings. ` +
    'Let ICMP "fragmentation needed" and "packet too big" through.';
  return {
    hop: "nodes",
    symptom,
    because: `${symptom}: those of ${grouped(bytes)} bytes are lost, so the path's MTU is below the client's`,
    remedy: withExec(remedy, cluster),
    couldBe: isOfMTU,
  };
}

/** TCP can agree on smaller packets than a ping uses. */
function onlyByPing({ symptom, remedy }: Break): Fault {
  const because = `test connections get through, but by ping ${symptom}, so large transfers may stall at the MTU`;
  return { link: "backends", effect: "doubt", because, remedy };
}
