// The hop `route` of a call by the apiserver: who makes it call, and which requests depend on that.
import { type Call, callsTo, webhooksGap } from "../../facts/webhooks.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Service } from "../../resources/core/service.ts";
import { groupBy, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { undecided, type Unknown } from "../fault.ts";
import { faultsAt, isStopped, type Leg, type Step, stops } from "../leg.ts";
import { objectNames } from "../object-names.ts";
import { reportedAvailability } from "./called-service.ts";
import { consequenceOf } from "./requests.ts";

const MAX_CONSEQUENCES = 3;

/** A policy drops packets, whereas a Service without backends refuses them at once. */
export function hangs(leg: Leg): boolean {
  return faultsAt(leg, "ingress-policy").some(stops);
}

export function routeStep(leg: Leg, service: Service, port: number | undefined, cluster: Snapshot): Step {
  const calls = callsTo(service, cluster).filter(({ to }) => to.port === (port ?? to.port));
  if (calls.length === 0) {
    const isUnseen = webhooksGap(cluster) !== undefined;
    const value = isUnseen ? "the webhooks were not read" : "no webhook or APIService calls this port";
    return { values: [value], objects: [service], isUnseen };
  }
  const objects = unique(calls.map(({ object }) => object));
  const apiServices = objects.filter((object) => object.kind === "APIService");
  const consequences = calls
    .map((call) => consequenceOf(call, hangs(leg) ? calls : []))
    .sort((a, b) => Number(b.areRequestsRefused) - Number(a.areRequestsRefused));
  const clauses = unique(consequences.map(({ clause }) => clause));
  const further = clauses.length - MAX_CONSEQUENCES;
  return {
    values: [
      ...groupBy(calls, ({ object }) => `${object.kind} ${object.name}`).map(callerText),
      ...clauses.slice(0, MAX_CONSEQUENCES).map((clause) => `if the call fails, ${clause}`),
      ...(further > 0 ? [`further kinds of request depend on it too (${further})`] : []),
      ...apiServices.flatMap((each) => reportedAvailability(each) ?? []),
    ],
    objects: [...objects, service],
    faults: isStopped(leg) ? [] : calls.map(unexplainedOutage),
  };
}

function callerText(calls: readonly Call[]): string {
  const names = calls.flatMap(({ webhook }) => webhook?.name ?? []);
  const caller = objectNames(unique(calls.map(({ object }) => object)));
  return names.length > 0 ? `${caller}: ${listed(names)}` : caller;
}

/** The apiserver's check also fails for a bad certificate or an error page, so it does not show where the call ends. */
function unexplainedOutage({ object }: Call): Unknown | undefined {
  if (object.kind !== "APIService" || object.available?.status !== "False") return undefined;
  return undecided("backends", `the apiserver reports that APIService ${object.name} is not available`);
}
