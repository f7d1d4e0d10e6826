// The rules of an Ingress or a route, and how each of their backends is.
import { asFarAsProven, type Fault, type Unknown } from "../../connections/fault.ts";
import { resolveBackend, type Resolved } from "../../connections/route/backend.ts";
import { outcomesAt } from "../../connections/route/failing.ts";
import { portMeaningOf } from "../../facts/routes/backends.ts";
import { forwardingsOf } from "../../facts/services/forwarding.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { ServingState } from "../../model/verdict.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { isAction } from "../../replay/routes/cloud.ts";
import { type BackendRef, isServiceRef, type Route } from "../../resources/routes/route.ts";
import { getOrMake, present, unique } from "../../util/collections.ts";
import { backendTexts } from "../verdict-path.ts";
import { writtenRules } from "../written-rules.ts";
import type { RouteBackend, RouteRule } from "./types.ts";

type Health = Pick<RouteBackend, "state" | "values" | "because">;

export function rulesOf(route: Route, cluster: Snapshot): RouteRule[] {
  // Many rules can name one backend.
  const known = new Map<string, Health>();
  const described = (backend: BackendRef): RouteBackend => {
    const { group, kind, namespace, name, port, weight } = backend;
    const object = { group: isServiceRef(backend) ? undefined : group || undefined, kind, namespace, name };
    return {
      object,
      port,
      weight,
      ...getOrMake(known, JSON.stringify(backend), () => healthOf(route, backend, cluster)),
    };
  };
  return writtenRules(route).map(({ matches, backends, filters, redirect }) => ({
    matches,
    filters: unique(filters),
    redirect,
    backends: backends.map(described),
  }));
}

function unjudged(because: string): Health {
  return { state: "unknown", values: [], because };
}

function healthOf(route: Route, backend: BackendRef, cluster: Snapshot): Health {
  if (backend.weight === 0) return { state: "unused", values: [], because: "its weight is 0" };
  if (isAction(backend)) return unjudged("it names an action in an annotation, which is not replayed");
  const resolved = resolveBackend(route, backend, portMeaningOf(route, cluster), cluster);
  if (!("effect" in resolved)) return healthOfService(resolved, cluster);
  const { effect, because } = asFarAsProven(resolved, cluster);
  return effect === "blocks" ? { state: "fails", values: [], because } : unjudged(because);
}

function healthOfService({ service, ports }: Resolved, cluster: Snapshot): Health {
  if (isExternalName(service))
    return unjudged(
      `it is an ExternalName Service for ${service.externalName ?? "another name"}, which is not followed`,
    );
  const forwardings = forwardingsOf(service, cluster);
  if ("code" in forwardings) return unjudged(forwardings.reason);
  const outcomes = [...outcomesAt({ service, ports }, cluster)];
  return { ...summedUp(present(outcomes), outcomes.length), values: backendTexts(service, cluster) };
}

/** Of `total` ways to a pod, each has one fault at most. */
function summedUp(faults: readonly (Fault | Unknown)[], total: number): { state: ServingState; because?: string } {
  const [first] = faults;
  if (!first) return { state: total > 0 ? "serves" : "unknown" };
  const blocking = faults.filter(({ effect }) => effect === "blocks");
  if (blocking[0]) return { state: blocking.length === total ? "fails" : "partly", because: blocking[0].because };
  const { effect, because } = first;
  if (effect === "idles") return { state: "idle", because };
  return { state: effect === "doubt" ? "doubtful" : "unknown", because };
}
