import { Namespace } from "../resources/core/namespace.ts";
import { mainKindOf } from "../resources/resource.ts";
import type { Input } from "./input.ts";

/**
 * The apiserver lists a namespace that does not exist as an empty one. So where a run has found nothing in its namespace,
 * it asks whether the name is mistyped.
 */
export const namespaceInDoubt: Input = {
  resource: Namespace,
  after: [],
  queries: () => [],
  followUp({ cluster, scope: { namespace, resources, names } }) {
    const subjects = resources.filter(({ isNamespaced }) => isNamespaced);
    // Policies count only in a run on nothing else, as a user who may list pods may well not list those.
    const namespaced = subjects.length > 1 ? subjects.filter(({ isDerived }) => !isDerived) : subjects.map(mainKindOf);
    if (namespace === undefined || namespaced.length === 0) return [];
    const isEmpty = namespaced.every((resource) => {
      const hasLooked =
        !cluster.gap(resource, namespace) || names.some((name) => cluster.hasLookedFor(resource, { namespace, name }));
      return hasLooked && !cluster.all(resource).some((object) => object.namespace === namespace);
    });
    return isEmpty ? [{ resource: Namespace, name: namespace }] : [];
  },
  permission: { resource: Namespace, object: "any" },
  gap: () => undefined,
};
