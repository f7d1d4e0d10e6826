// A load balancer that has not given a Service its address, or does not announce it.
import { texts } from "../../address/ip.ts";
import { kubectl } from "../../advice/kubectl.ts";
import {
  failedCondition,
  isPending,
  missingFamilies,
  missingIPs,
  signOfLoadBalancer,
  tellingEvent,
} from "../../facts/load-balancers/pending.ts";
import { balancersOf, poolRefusal, unannounced, unreadPools } from "../../facts/load-balancers/refusal.ts";
import { serviceLBOwner, takenHostPort, type TakenHostPort } from "../../facts/load-balancers/service-lb.ts";
import type { Unannounced } from "../../facts/load-balancers/types.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { Pod } from "../../resources/core/pod.ts";
import type { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { listed, quotedMessage } from "../../util/words.ts";
import { blocks, type Fault, type FaultWording } from "../fault.ts";

export interface PendingCause extends FaultWording {
  readonly basis: "a cause" | "a load balancer at work" | "nothing";
  readonly evidence: string;
}

const NO_ADDRESS = "its load balancer has no address";

function whatIsMissing(service: Service): string {
  if (service.ingressIPs.length === 0) return NO_ADDRESS;
  const families = missingFamilies(service);
  const missing = families.length > 0 ? `an ${listed(families)} address` : listed(texts(missingIPs(service, "Cilium")));
  return `its load balancer lacks ${missing}`;
}

export function pendingLoadBalancer(service: Service, cluster: Snapshot): (Fault & PendingCause) | undefined {
  if (!isPending(service)) return undefined;
  return blocks("addresses", { ...whyPending(service, cluster), rule: "service-load-balancer-pending" });
}

function whyPending(service: Service, cluster: Snapshot): PendingCause {
  const describe = [kubectl("describe", service)];
  const taken = takenHostPort(service, cluster);
  if (taken) return { ...hostPortTaken(taken), basis: "a cause" };

  const refusal = refusalOf(service, cluster);
  const ofPools = poolRefusal(service, cluster);
  if (ofPools) {
    const said = refusal ? [`${refusal.source}: ${quotedMessage(refusal.message)}`] : [];
    return {
      basis: "a cause",
      because: `${whatIsMissing(service)}: ${ofPools.because}`,
      evidence:
        [...said, ...ofPools.pools.slice(0, 2).map(({ source }) => source)].join("; ") ||
        "it has no address in its status",
      remedy: ofPools.remedy,
      kubectl: describe,
    };
  }
  if (refusal) {
    return {
      basis: "a cause",
      because: `${whatIsMissing(service)}: ${quotedMessage(refusal.message)}`,
      evidence: refusal.source,
      remedy:
        "Put right what the load balancer objects to: give it addresses that this Service may have, or change what the Service asks for.",
      kubectl: describe,
    };
  }
  const { className } = service.loadBalancer ?? {};
  const controller = className === undefined ? "a load balancer" : `a controller for the class ${className}`;
  const withPools = balancersOf(service, cluster).find(({ pools }) =>
    pools.some(({ use }) => use === "load balancers"),
  );
  const sign =
    signOfLoadBalancer(service, cluster) ?? (withPools && `${withPools.system} has pools for load balancers`);
  if (sign) {
    return {
      basis: "a load balancer at work",
      because: NO_ADDRESS,
      evidence: `no condition or event gives a cause, but ${sign}`,
      remedy: `Check that ${controller} runs and has a free address, and look for this Service in its log.`,
      kubectl: describe,
    };
  }
  const isAllRead = cluster.provesAbsence(Pod) && !unreadPools(service, cluster);
  const install = isAllRead ? "Install" : "If the cluster has none, install";
  return {
    basis: "nothing",
    because: `${NO_ADDRESS}, and nothing ${isAllRead ? "" : "that was read "}shows a load balancer at work in the cluster`,
    evidence: "no Service has a load balancer's address, and this one has no event or condition from one",
    remedy: `Kubernetes has no load balancer of its own. ${install} ${controller}, or use the type NodePort or ClusterIP.`,
  };
}

function refusalOf(service: Service, cluster: Snapshot): { message: string; source: string } | undefined {
  const condition = failedCondition(service);
  if (condition) {
    const { type, reason = "none", message = reason } = condition;
    return { message, source: `its condition ${type} gives the reason ${reason}` };
  }
  const event = tellingEvent(service, cluster);
  return event?.isWarning ? { message: event.message, source: `it has the event ${event.reason}` } : undefined;
}

function hostPortTaken({ waiting, ports, holder }: TakenHostPort): Omit<PendingCause, "basis"> {
  const rival = holder && serviceLBOwner(holder);
  const holderName = holder ? `pod ${qualifiedName(holder)}` : "another pod";
  return {
    because: `${NO_ADDRESS}: k3s's ServiceLB needs host port ${ports.join(" or ")}, which ${rival ? `Service ${qualifiedName(rival)}` : holderName} holds`,
    evidence: `pod ${qualifiedName(waiting)} has no node`,
    remedy: "ServiceLB takes each port on every node. Move one of the two to another port, or to other nodes.",
    kubectl: [kubectl("describe", waiting)],
  };
}

/** Each load balancer's adapter knows why its own nodes would not announce an address. */
export function unannouncedAddress(service: Service, cluster: Snapshot): (Fault & Unannounced) | Gap | undefined {
  const found = unannounced(service, cluster);
  if (!found || "code" in found) return found;
  return blocks("addresses", { ...found, rule: "service-load-balancer-unannounced" });
}
