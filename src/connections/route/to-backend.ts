// A proxy's own connections to its backends.
import { nodeOf } from "../../facts/pods/liveness.ts";
import { type Entry, runsInCloud } from "../../facts/routes/entries.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import type { Handling } from "../../replay/routes/model.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { flatMap } from "../../util/collections.ts";
import type { Dial } from "../dial.ts";
import { asFarAsProven } from "../fault.ts";
import { type Client, type Leg, startOf, type Step, withStep } from "../leg.ts";
import { stoppedAt, throughDoors } from "../service/dialled-port.ts";
import { toEndpoints } from "../service/for-client.ts";
import { type Resolved } from "./backend.ts";
import { type Share } from "./decide.ts";
import { answering } from "./wording.ts";

/** How a connection starts, and how it goes to a target. dial.ts has both, and itself depends on this hop. */
export interface Dialler {
  readonly start: (client: Client) => Leg;
  readonly follow: (leg: Leg, dial: Dial) => Leg[];
}

/** The pods that run the proxy or, if none is known, whoever does. */
export function proxiesAsClients(entry: Entry, pods: readonly Pod[], cluster: Snapshot): Client[] {
  if (pods.length > 0) return pods.map((pod) => ({ pod, node: nodeOf(pod, cluster) }));
  return [runsInCloud(entry) ? { isOutside: true, place: "load balancer" } : { place: "proxy" }];
}

/** Takes each proxy to one backend of the rule, or ends there if that backend cannot serve. */
export function toShare(
  step: Step,
  share: Share,
  handling: Handling,
  proxies: readonly Client[],
  dialler: Dialler,
  cluster: Snapshot,
): Leg[] {
  const { backend, resolved, fault, answer } = share;
  const answered = fault && answering(Number(answer) || 0, asFarAsProven(fault, cluster));
  if (!resolved || (answered && isExternalName(resolved.service))) {
    return [withStep(startOf({}), "route", { ...step, faults: [...(step.faults ?? []), answered] })];
  }
  const { service } = resolved;
  if (answered) return [stoppedAt(withStep(startOf({}), "route", step), service, answered)];
  return flatMap(proxies, (client) => {
    const start = withStep(dialler.start(client), "route", step);
    if (!isExternalName(service)) return toBackend(start, resolved, handling, dialler, cluster);
    const number =
      typeof backend.port === "number" ? backend.port : service.ports.find(({ name }) => name === backend.port)?.port;
    return dialler.follow(start, {
      target: { type: "host", host: service.externalName ?? "" },
      port: { number },
      isURL: false,
    });
  });
}

/** Takes a proxy's leg to a Service's backends, in the way in which that proxy dials them. */
export function toBackend(
  start: Leg,
  { service, ports }: Resolved,
  { dials }: Pick<Handling, "dials">,
  dialler: Dialler,
  cluster: Snapshot,
): Leg[] {
  return flatMap(ports, ({ port, nodePort, protocol }) => {
    if (dials === "ClusterIP" && !isHeadless(service)) {
      return dialler.follow(start, {
        target: { type: "service", service },
        port: { number: port, protocol },
        isURL: false,
      });
    }
    const isByNodePort = dials === "node port" || (dials === "either" && nodePort !== undefined);
    if (isByNodePort)
      return throughDoors(start, [{ service, entrance: "node port" }], { number: nodePort, protocol }, cluster);
    return toEndpoints(start, service, { number: port, protocol }, cluster);
  });
}
