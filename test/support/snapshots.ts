import { Snapshot } from "../../src/model/snapshot.ts";
import { resourceWithKey } from "../../src/resources/index.ts";

/** A snapshot that holds these API objects, and covers their kinds in all namespaces. */
export function snapshotOf(raws) {
  return new Snapshot(
    raws.map((raw) => {
      const resource = resourceWithKey(raw.kind);
      return { resource, objects: [resource.decode(raw)], covers: "all" };
    }),
  );
}
