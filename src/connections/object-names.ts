import { resourceOf } from "../resources/index.ts";
import { qualifiedName } from "../resources/reference.ts";
import type { SlimObject } from "../resources/resource.ts";
import { listed } from "../util/words.ts";

/** Such as "Ingress shop/web and HTTPRoute shop/cart". */
export function objectNames(objects: readonly SlimObject[]): string {
  return listed(objects.map((object) => `${resourceOf(object).singular} ${qualifiedName(object)}`));
}
