import { briefMetadata, identity } from "./metadata.ts";
import { type Resource, resource } from "./resource.ts";
import { object } from "./shapes/structures.ts";

/** Declares a kind that no apiserver has. It lets rules report on the objects of several kinds as one subject. */
export function derived(names: Pick<Resource, "kind" | "singular" | "plural" | "standsFor">): Resource {
  const declared = resource({
    ...names,
    group: "",
    versions: [],
    apiName: names.plural,
    isNamespaced: false,
    isDerived: true,
    shape: object({ metadata: briefMetadata }),
    slim: ({ metadata }) => ({ kind: names.kind, ...identity(metadata) }),
  });
  return { ...declared, isNamespaced: names.standsFor?.some(({ isNamespaced }) => isNamespaced) ?? false };
}
