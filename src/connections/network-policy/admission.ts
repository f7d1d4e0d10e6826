// Whom the policies let in to a Service's pods, where no one client is in question.
import { kubectl } from "../../advice/kubectl.ts";
import { guardOf, hear, type Hearing, ruleOn } from "../../facts/policies/guard.ts";
import { likenessOf } from "../../facts/policies/policies.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Endpoint, Port } from "../../replay/policy/model.ts";
import type { Doubt } from "../../replay/policy/selector.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { groupBy, unique, uniqueBy } from "../../util/collections.ts";
import { blocks, type Fault, undecided, type Unknown } from "../fault.ts";
import { faultsOf } from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { portText } from "../wording.ts";
import { closestToPort } from "./closest-rule.ts";
import { unenforced, unjudgedSide } from "./side.ts";
import { realDoubtOf, whoMay } from "./who-may.ts";
import { denialReason, endName, policiesBehind } from "./wording.ts";

/** A port of a pod, to which a Service sends its connections. */
export interface Door {
  readonly backend: Endpoint & { readonly pod: Pod };
  readonly port?: Port;
  /** The Service's own port. */
  readonly dialled?: Port;
}

export interface Admission {
  /** Whether no client at all gets to any of the doors, or whether only some pods of a port are closed. */
  readonly closes?: "all" | "some pods";
  readonly values: readonly string[];
  readonly faults: readonly (Fault | Unknown)[];
}

interface AtDoor {
  readonly door: Door;
  readonly admits: "everyone" | "some" | "nobody" | "unknown";
  readonly text?: string;
  readonly fault?: Fault | Unknown;
}

const ANYONE: Endpoint = { isAnyone: true };

export function admissionAt(doors: readonly Door[], cluster: Snapshot): Admission {
  const distinct = uniqueBy(doors, ({ backend: { pod }, port }) =>
    JSON.stringify([likenessOf(pod, cluster).id, guardOf(pod, "ingress", cluster).enforcer.because, port]),
  );
  const all = distinct.map((door) => atDoor(door, cluster));
  const sides = distinct.map(({ backend: { pod } }) => unjudgedSide(pod, guardOf(pod, "ingress", cluster), cluster));
  const unread = sides.flatMap(faultsOf);
  const idle = distinct.flatMap(({ backend }) => unenforced(guardOf(backend.pod, "ingress", cluster)));
  const values = unique([...all.flatMap(({ text }) => text ?? []), ...idle]);

  const byPort = groupBy(all, ({ door }) => JSON.stringify(door.dialled));
  const isClosed = ({ admits }: AtDoor): boolean => admits === "nobody";
  // A port that is closed while another is open is what policies are for, as with a port for metrics.
  const closing = all.every(isClosed)
    ? all
    : byPort
        .filter((same) => !same.every(isClosed))
        .flat()
        .filter(isClosed);
  const ofClosed = closing.flatMap(({ fault }) => fault ?? []);
  const doubts = all.flatMap(({ admits, fault }) => (admits === "unknown" && fault ? fault : []));
  if (ofClosed[0] && unread[0]) {
    return { values, faults: [undecided("network-policy", `${ofClosed[0].because}, but ${unread[0].because}`)] };
  }
  const closes = closing.length === all.length ? "all" : "some pods";
  return {
    closes: closing.length > 0 ? closes : undefined,
    values,
    faults: uniqueBy([...ofClosed, ...doubts, ...unread], ({ because }) => because),
  };
}

function atDoor(door: Door, cluster: Snapshot): AtDoor {
  const { backend, port } = door;
  const guard = guardOf(backend.pod, "ingress", cluster);
  if (guard.isOpen) return { door, admits: "everyone" };
  const flow = { subject: backend, peer: ANYONE, port };
  const ruling = ruleOn(guard, flow, cluster);
  const lead = port ? `port ${portText(port.number, port.protocol)}` : "every port";
  if (ruling.outcome === "allowed") return { door, admits: "everyone", text: `${lead}: anyone` };
  if (ruling.outcome === "denied") {
    return { door, admits: "nobody", text: `${lead}: nobody`, fault: closedDoor(door, ruling) };
  }
  const hearings = guard.readings.map((reading) => hear(reading, "ingress", flow, cluster));
  const admitted = new Map(hearings.map((hearing) => [hearing.reading, whoMay(hearing, cluster)]));
  const closed = hearings.find(({ reading }) => admitted.get(reading) === undefined);
  if (!closed) return { door, admits: "some", text: `${lead}: ${admitted.get(ruling.reading) ?? ""}` };

  const ofCoverage = closed.decision.outcome === "denied" ? guard.whyUnsure : COVERED;
  const doubt = closed.decision.endings.map(realDoubtOf).find(Boolean) ?? ofCoverage;
  const because = `${objectNames(guard.policies) || "Cilium"} may keep every client from its pods${doubt === COVERED ? ", as" : ", but"} ${doubt.because}`;
  const remedy = guard.enforcer.name === undefined ? "If you know the engine, name it with --enforcer." : undefined;
  return {
    door,
    admits: "unknown",
    text: `${lead}: unknown`,
    fault: { ...undecided("network-policy", because), remedy },
  };
}

const COVERED: Doubt = { because: "a deny seems to cover all that the rules allow" };

function closedDoor({ backend, port, dialled }: Door, hearing: Hearing): Fault {
  const { ending } = hearing.decision;
  const closest = closestToPort(hearing, dialled);
  const where = port ? `port ${portText(port.number, port.protocol)} of ` : "";
  return blocks("network-policy", {
    because: `no client may reach ${where}${endName(backend)}, because ${denialReason(ending)}`,
    details: closest && [closest.sentence],
    remedy: closest?.remedy ?? "Allow its clients. A trace from one of them prints the policy that would.",
    kubectl: policiesBehind(ending)
      .slice(0, 1)
      .map((policy) => kubectl("get", policy, "-o", "yaml")),
  });
}
