import * as v from "valibot";
import { Problem } from "../../util/problem.ts";
import { checked, list, part } from "../decode/fields.ts";
import type { API } from "./transport/api.ts";
import { readFailure } from "./transport/failures.ts";

const METADATA_ONLY = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json";
const named = part({ items: list(part({ metadata: part({ name: v.string() }) })) });

/** The names in a list of the core group, without the objects' bodies. */
export async function readNames(api: API, resource: string, namespace: string | undefined): Promise<string[]> {
  const scope = namespace === undefined ? "" : `/namespaces/${encodeURIComponent(namespace)}`;
  try {
    const { items } = checked(named, await api.json(`/api/v1${scope}/${resource}`, { accept: METADATA_ONLY }));
    return items.map(({ metadata }) => metadata.name);
  } catch (error) {
    throw new Problem(`could not list ${resource}: ${readFailure(error)}`, "See whether kubectl get fails too.");
  }
}
