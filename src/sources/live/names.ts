import { requiredText } from "../../resources/shapes/scalars.ts";
import { parse } from "../../resources/shapes/shape.ts";
import { list, object } from "../../resources/shapes/structures.ts";
import { Problem } from "../../util/problem.ts";
import type { API } from "./transport/api.ts";
import { readFailure } from "./transport/failures.ts";

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json";
const named = object({ items: list(object({ metadata: object({ name: requiredText }) })) });

/** The names in a list of the core group, without the objects' bodies. */
export async function readNames(api: API, resource: string, namespace: string | undefined): Promise<string[]> {
  const scope = namespace === undefined ? "" : `/namespaces/${encodeURIComponent(namespace)}`;
  try {
    const { items } = parse(named, await api.json(`/api/v1${scope}/${resource}`, { accept: METADATA_ONLY }));
    return items.map(({ metadata }) => metadata.name);
  } catch (error) {
    throw new Problem(`could not list ${resource}: ${readFailure(error)}`, "See whether kubectl get fails too.");
  }
}
