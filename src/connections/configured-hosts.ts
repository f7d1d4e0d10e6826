// The hosts in a pod's arguments and variables that lead nowhere from that pod.
import type { Snapshot } from "../model/snapshot.ts";
import { isHeadless } from "../replay/apiserver/service-families.ts";
import type { Dial } from "../resources/core/pod-dials.ts";
import type { Pod } from "../resources/core/pod.ts";
import { blocks, type Fault, type Unknown } from "./fault.ts";
import { meshOf } from "./mesh.ts";
import { lookUpName, type Resolution } from "./name/resolve.ts";
import { slipAt } from "./service/dialled-port.ts";

/** A sweep leaves ready pods alone, as they often name a host that they never dial. */
export function isLookedInto(pod: Pod, isNamed: boolean): boolean {
  return pod.dials.length > 0 && (isNamed || !pod.isReady);
}

export interface DeadEnd {
  readonly dial: Dial;
  readonly resolution: Resolution;
  readonly fault: Fault | Unknown;
}

export function deadEndsOf(pod: Pod, cluster: Snapshot): DeadEnd[] {
  return pod.dials.flatMap((dial) => {
    const resolution = lookUpName(dial.host, pod, cluster);
    const fault = faultOf(dial, resolution, pod, cluster) ?? resolution.doubt;
    return fault ? { dial, resolution, fault } : [];
  });
}

function faultOf({ port }: Dial, { answer }: Resolution, pod: Pod, cluster: Snapshot): Fault | Unknown | undefined {
  if (answer.type === "failure") return answer.fault;
  // The clients of a headless Service can use any port, and a mesh can route one that the Service lacks.
  if (answer.type === "outside" || !answer.service || isHeadless(answer.service) || port === undefined)
    return undefined;
  const hasPort = answer.service.ports.some((each) => each.port === port);
  // A name such as db-0.db is that of an endpoint, and does not lead through the Service.
  const isOfService = answer.name.startsWith(`${answer.service.name}.${answer.service.namespace}.svc.`);
  if (hasPort || !isOfService) return undefined;
  return meshOf(pod) ?? blocks("addresses", slipAt(answer.service, { number: port }, cluster));
}
