import { briefMetadata, identity } from "./metadata.ts";
import { type Resource, resource } from "./resource.ts";
import { object } from "./shapes/structures.ts";

function derived(kind: string, singular: string): Resource {
  return resource({
    group: "",
    versions: [],
    kind,
    apiName: `${singular}s`,
    isNamespaced: false,
    isDerived: true,
    singular,
    plural: `${singular}s`,
    shape: object({ metadata: briefMetadata }),
    slim: ({ metadata }) => ({ kind, ...identity(metadata) }),
  });
}

/** What the `pool-*` rules report on: any object that defines a range of addresses, whatever its own kind. */
export const AnyPool = derived("Pool", "pool");

/** Stands in for the object of a range that only a flag or a default defines. It is named by its CIDR. */
export const BareRange = derived("Range", "range");
