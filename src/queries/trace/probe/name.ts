// Looks the target's name up in the client, and holds the answer against the computed one.
import { type IP, texts } from "../../../address/ip.ts";
import { legsOf } from "../../../connections/dial.ts";
import { undecided } from "../../../connections/fault.ts";
import { isStopped, type Leg, usableBy } from "../../../connections/leg.ts";
import { fullNameOf } from "../../../connections/name/missing-name.ts";
import { resolveName } from "../../../connections/name/resolve.ts";
import type { ProbeOutcome } from "../../../model/probe.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { TraceQuestion } from "../../../model/trace.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { present, uniqueBy } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import { targetOf } from "../ends.ts";
import { allFaults, type Break, broken, observed, passed, withFault } from "./evidence.ts";
import { type Prober, sendersIn, type Tried } from "./prober.ts";
import { withExec } from "./wording.ts";

/** A search list rarely gives more. */
const MAX_FULL_NAMES = 6;

interface Named {
  /** Where the client goes from here. If the lookup has failed, the computed addresses are tried all the same. */
  readonly legs: readonly Leg[];
  /** Adds a failed lookup to those legs, once they have been tried. */
  readonly finish: (legs: Leg[]) => Leg[];
}

export async function lookUp(legs: readonly Leg[], pod: Pod, question: TraceQuestion, prober: Prober): Promise<Named> {
  const { cluster } = prober;
  const name = dialledName(question, cluster);
  const [first] = legs;
  if (name === undefined || !first?.steps.name) return { legs, finish: (tried) => tried };

  const tried = await send(name, pod, first, prober);
  if ("code" in tried) {
    const fault = undecided("addresses", `${name} was not looked up: ${tried.reason}`);
    // A leg that is stopped or open anyway has a better reason than this one.
    const open = (leg: Leg): Leg =>
      allFaults(leg).length > 0 ? leg : { ...withFault(leg, "name", fault), probed: undefined };
    return { legs, finish: (all) => all.map(open) };
  }
  const { outcome, addresses = [] } = tried;
  if (outcome !== "answered") {
    return { legs, finish: (all) => all.map((leg) => withFailedLookup(leg, breakAt(name, outcome, cluster))) };
  }
  const resolved = legs.map((leg) => observed(pastName(leg), "name", `${name} is ${listed(texts(addresses))}`));
  return { legs: onwardTo(addresses, resolved, name, question, cluster), finish: (all) => all };
}

/** One answer does not clear a DNS server that the query may not have come to. */
function pastName(leg: Leg): Leg {
  const { lookups = [] } = leg;
  const hasChoice = lookups.some(isStopped) && !lookups.every(isStopped);
  return passed(leg, ["name"], ({ effect }) => !hasChoice || effect !== "threatens");
}

/** Whoever names an ExternalName Service dials its name. */
function dialledName(question: TraceQuestion, cluster: Snapshot): string | undefined {
  const target = targetOf(question.target, cluster);
  if ("unfound" in target) return undefined;
  if (target.type === "service") return `${fullNameOf(target.service, cluster)}.`;
  return target.type === "host" ? target.host : undefined;
}

async function send(name: string, pod: Pod, { client }: Leg, prober: Prober): Promise<Tried> {
  const { source, tried } = resolveName(name, pod, prober.cluster);
  if (!client.pod && ["ClusterFirstWithHostNet", "None"].includes(pod.dns.dnsPolicy ?? "")) {
    return { code: "not-applicable", reason: "the pod that sends for the node has another resolver" };
  }
  // A tool that asks only DNS would miss an entry of /etc/hosts.
  const fullNames = source === "hosts file" ? [] : tried.slice(-MAX_FULL_NAMES);
  return prober.send({ type: "lookup", from: sendersIn(pod), name, fullNames });
}

/** Keeps the computed legs if the answer leads to them, and otherwise follows the address that the client would dial. */
function onwardTo(
  addresses: readonly IP[],
  legs: Leg[],
  name: string,
  question: TraceQuestion,
  cluster: Snapshot,
): Leg[] {
  const [first] = legs;
  const [ip] = first ? usableBy(first.client, addresses) : [];
  const dialled = legs.flatMap(({ address, way, backends = [] }) => [
    address,
    ...(way ? [] : backends.map((end) => end.ip)),
  ]);
  const computed = uniqueBy(present(dialled), ({ text }) => text);
  if (!first || !ip || computed.some(({ text }) => texts(addresses).includes(text))) return legs;
  // The name of a load balancer, or of a route's host, has been followed without its address.
  if (computed.length === 0 && legs.every(({ port }) => port)) return legs.map((leg) => ({ ...leg, address: ip }));

  const dial = { target: { type: "address", ip }, port: question.port, isURL: question.isURL } as const;
  const onward = legsOf(first.client, dial, cluster).map((leg) => ({
    ...leg,
    steps: { ...leg.steps, name: first.steps.name },
  }));
  if (computed.length === 0) return onward;
  const because = `the client finds ${name} at ${ip.text}, whereas the objects give ${listed(texts(computed))}`;
  const remedy = "Check the pod's /etc/hosts and resolv.conf, and the DNS server's cache and rewrites.";
  return onward.map((leg) => withFault(leg, "name", { link: "addresses", effect: "doubt", because, remedy }));
}

function breakAt(name: string, outcome: ProbeOutcome, cluster: Snapshot): Break {
  const isSilent = outcome === "timed-out";
  const symptom = `the lookup of ${name} ${isSilent ? "times out" : "gives no address"}`;
  const toServer = "Trace the way to the DNS server, at port 53 of the nameserver in the pod's resolv.conf.";
  return {
    hop: "name",
    symptom,
    because: `it dies at DNS: ${symptom}`,
    remedy: isSilent ? withExec(toServer, cluster) : "Check the name, and that the DNS server runs and knows it.",
    couldBe: (_, hop) => hop === "name",
  };
}

/** A query is a connection too. Whatever stops the connection itself probably stops the query, and then says more. */
function withFailedLookup(leg: Leg, found: Break): Leg {
  const dead = broken(observed(leg, "name", found.symptom), found);
  return leg.probed?.cause ? { ...dead, probed: leg.probed } : dead;
}
