import type { Resource } from "../../resources/resource.ts";
import { requiredList } from "../../resources/shapes/modifiers.ts";
import { requiredText, text } from "../../resources/shapes/scalars.ts";
import { parse, type Value } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import type { API } from "./transport/api.ts";

const groupList = object({
  groups: requiredList(object({ name: text, versions: list(object({ version: requiredText })) })),
});

/** A watch has to notice a CNI or a load balancer that is installed later. */
const MAX_AGE_MS = 60_000;

/** Gives the versions of a resource that are worth asking for. */
export type VersionFinder = (resource: Resource) => Promise<readonly string[]>;

/** Asks which API groups the apiserver has, so that a cluster without some add-on is asked nothing about it. */
export function versionFinder(api: API): VersionFinder {
  let discovering: Promise<Value<typeof groupList> | undefined> | undefined;
  let askedAt = -Infinity;
  return async ({ isAddOn, group, versions }) => {
    if (!isAddOn) return versions;
    if (performance.now() - askedAt > MAX_AGE_MS) {
      askedAt = performance.now();
      discovering = discover(api);
      // A login that failed must not fail the reads after the next one.
      discovering.catch(() => (askedAt = -Infinity));
    }
    const discovered = await discovering;
    // Some gateways pass only the resource paths, and there each resource has to be tried.
    if (!discovered) return versions;
    const served = discovered.groups.find(({ name }) => name === group)?.versions ?? [];
    return versions.filter((wanted) => served.some(({ version }) => version === wanted));
  };
}

async function discover(api: API): Promise<Value<typeof groupList> | undefined> {
  try {
    return parse(groupList, await api.json("/apis"));
  } catch (error) {
    if (error instanceof Problem) throw error;
    return undefined;
  }
}
