import { resourceOf } from "../resources/index.ts";
import { qualifiedName } from "../resources/reference.ts";
import type { SlimObject } from "../resources/resource.ts";
import { unique } from "../util/collections.ts";
import { listed } from "../util/words.ts";

/** Such as "Ingress shop/web and HTTPRoute shop/cart", or "NetworkPolicies shop/a and shop/b". */
export function objectNames(objects: readonly SlimObject[]): string {
  const [kind, ...otherKinds] = unique(objects.map(resourceOf));
  if (kind && otherKinds.length === 0 && objects.length > 1)
    return `${kind.plural} ${listed(objects.map(qualifiedName))}`;
  return listed(objects.map((object) => `${resourceOf(object).singular} ${qualifiedName(object)}`));
}
