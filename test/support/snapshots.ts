import { Snapshot } from "../../src/model/snapshot.ts";
import { resourceOfType } from "../../src/resources/index.ts";

export function resourceOfRaw({ kind, apiVersion }) {
  return resourceOfType(kind, apiVersion.includes("/") ? apiVersion.split("/")[0] : "");
}

/** A snapshot that holds these API objects, and covers their kinds in all namespaces. */
export function snapshotOf(raws) {
  return new Snapshot(
    raws.map((raw) => {
      const resource = resourceOfRaw(raw);
      return { resource, objects: [resource.decode(raw)], covers: "all" };
    }),
  );
}
