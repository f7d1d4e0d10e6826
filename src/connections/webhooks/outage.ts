// Whether the objects let the apiserver's calls get to one port of a Service. A trace follows the same legs.
import { oncePerSnapshot } from "../../facts/fact.ts";
import { forwardingsOf } from "../../facts/services/forwarding.ts";
import { isAPIServerService } from "../../facts/services/offers.ts";
import { selectedPodsGap } from "../../facts/services/selection.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { NetworkPolicy } from "../../resources/policies/network-policy.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import type { CalledPort } from "../../resources/webhooks/call.ts";
import { getOrMake, unique } from "../../util/collections.ts";
import { apiServerClients } from "../apiserver.ts";
import type { Backend } from "../arrive.ts";
import { legsOf } from "../dial.ts";
import { blocks, type Fault, type Unknown } from "../fault.ts";
import { faultsAt, faultsOf, type Leg, stops } from "../leg.ts";
import { guardsOf } from "../network-policy/index.ts";
import { objectNames } from "../object-names.ts";
import { whyNoBackend } from "../service/no-backend.ts";
import { absentPort, absentService } from "./called-service.ts";
import { hangs } from "./route-step.ts";

export interface Outage {
  /** Where the calls end. */
  readonly at: "Service" | "backends" | "policy";
  readonly fault: Fault;
  /** Set if calls get through from some apiservers, or to some backends. */
  readonly isPartial?: boolean;
  readonly policies?: readonly SlimObject[];
  /** The port of the pods that the policies keep closed. */
  readonly targetPort?: number;
}

/** Nothing, if the calls get through. */
export type Reach = Outage | Unknown | Gap | undefined;

const reachByPort = oncePerSnapshot(() => new Map<string, Reach>());

export function reachOf(to: CalledPort, cluster: Snapshot): Reach {
  return getOrMake(reachByPort(cluster), `${qualifiedName(to)}:${to.port}`, () => judged(to, cluster));
}

export function isOutage(reach: Reach): reach is Outage {
  return reach !== undefined && "fault" in reach;
}

function judged(to: CalledPort, cluster: Snapshot): Reach {
  const service = cluster.get(Service, to.name, to.namespace);
  if (!service) return cluster.gap(Service, to.namespace) ?? { at: "Service", fault: absentService(to) };
  const ofPort = absentPort(service, to.port, cluster);
  if (ofPort) return { at: "Service", fault: ofPort };
  if (isAPIServerService(service)) return undefined;
  const ofBackends = isExternalName(service) ? undefined : withoutBackends(service, to.port, cluster);
  if (ofBackends) return ofBackends;

  const dial = { target: { type: "service", service }, port: { number: to.port }, isURL: false } as const;
  const legs = apiServerClients(cluster).flatMap((client) => legsOf(client, dial, cluster));
  const podGap = service.selector && selectedPodsGap(service, cluster);
  return outageOn(legs) ?? podGap ?? unprovenDenial(legs, service, cluster) ?? doubtOn(legs);
}

/** A leg has this fault too, but no longer says which absence it rests on. */
function withoutBackends(service: Service, number: number, cluster: Snapshot): Reach {
  const forwardings = forwardingsOf(service, cluster);
  if ("code" in forwardings) return forwardings;
  const forwarding = forwardings.find(({ port }) => port?.port === number && port.protocol === "TCP");
  if (!forwarding || forwarding.targets.length > 0 || service.hasOtherProxy) return undefined;
  const found = whyNoBackend(forwarding, service, cluster);
  const fault = { ...found, because: `at Service ${qualifiedName(service)}, ${found.because}` };
  return stops(fault) ? { at: "backends", fault } : (fault as Unknown);
}

/** The faults of nodes and of the pods' ports have rules of their own. */
function faultsOfCall(leg: Leg): (Fault | Unknown)[] {
  return [...faultsAt(leg, "service"), ...faultsAt(leg, "ingress-policy")];
}

function outageOn(legs: readonly Leg[]): Outage | undefined {
  const stopped = legs.filter((leg) => faultsOfCall(leg).some(stops));
  const isPartial = stopped.length < legs.length;
  const denied = stopped.filter(hangs);
  const [denial] = denied.flatMap((leg) => faultsAt(leg, "ingress-policy").filter(stops));
  if (denial) {
    const policies = unique(denied.flatMap(({ steps }) => steps["ingress-policy"]?.objects ?? []));
    const [backend]: readonly Partial<Backend>[] = denied[0]?.backends ?? [];
    return { at: "policy", fault: denial, isPartial, policies, targetPort: backend?.port?.number };
  }
  // One stale endpoint among sound ones is usual in a rollout, and another rule's matter if it lasts.
  const leg = stopped.find(({ backends }) => !isPartial || !backends);
  const fault = leg && faultsOfCall(leg).find(stops);
  return fault && { at: fault.rule === "webhook-unreachable" ? "Service" : "backends", fault, isPartial };
}

/** Policies deny the call, but the input may lack one that allows it. */
function unprovenDenial(legs: readonly Leg[], service: Service, cluster: Snapshot): Outage | Gap | undefined {
  for (const leg of legs) {
    const pod = leg.backends?.[0]?.pod;
    // What is unseen whoever connects to the pod says nothing against this call.
    const general = pod ? faultsOf(guardsOf(pod, "ingress", cluster)).map(({ because }) => because) : [];
    const denial = faultsAt(leg, "ingress-policy").find(
      ({ effect, because }) => effect === "unseen" && !general.includes(because),
    );
    if (!denial) continue;
    if (!cluster.mayLackSome(NetworkPolicy)) return { code: "not-in-input", reason: denial.because };
    const policies = leg.steps["ingress-policy"]?.objects ?? [];
    const what = `a policy that lets the apiserver past ${objectNames(policies)} to Service ${qualifiedName(service)}`;
    const remedy = "Let the apiserver in.";
    const fault = blocks("network-policy", {
      because: denial.because,
      remedy,
      restsOn: { absenceOf: NetworkPolicy, what },
    });
    return { at: "policy", fault, policies };
  }
  return undefined;
}

function doubtOn(legs: readonly Leg[]): Unknown | undefined {
  return legs.flatMap(faultsOfCall).find((fault): fault is Unknown => fault.effect === "undecided");
}
