import type { Gap } from "../../model/source.ts";
import type { Resource } from "../../resources/resource.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";

/**
 * Says why an object that could not be decoded is left out, if it only adds evidence. Any other error is thrown
 * again, and fails the whole read.
 */
export function leftOut(resource: Resource, error: unknown): Gap {
  if (!(error instanceof ShapeError) || !resource.isOnlyEvidence) throw error;
  return { code: "failed", reason: `a malformed ${resource.singular} was left out (${error.message})` };
}
