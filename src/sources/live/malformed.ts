import type { Gap } from "../../model/source.ts";
import { ConfigMap } from "../../resources/core/config-map.ts";
import { Event } from "../../resources/core/event.ts";
import { Network } from "../../resources/openshift/network.ts";
import type { Resource } from "../../resources/resource.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";

/** No rule takes the absence of one of these for a fault, so the others of the kind can be used without it. */
const EVIDENCE: readonly Resource[] = [Event, ConfigMap, Network];

/**
 * Says why an object that could not be decoded is left out, if it only adds evidence. Any other error is thrown
 * again, and fails the whole read.
 */
export function leftOut(resource: Resource, error: unknown): Gap {
  if (!(error instanceof ShapeError) || !EVIDENCE.includes(resource)) throw error;
  return { code: "not-in-input", reason: `a malformed ${resource.singular} was left out (${error.message})` };
}
