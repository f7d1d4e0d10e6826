import { Readable } from "node:stream";
import { collect } from "../../src/inspect/collect/index.ts";
import { Snapshot } from "../../src/model/snapshot.ts";
import { decode } from "../../src/resources/decoder.ts";
import { INSPECTED_RESOURCES, resourceOfType } from "../../src/resources/index.ts";
import { PodView } from "../../src/resources/pod-view.ts";
import { openFiles } from "../../src/sources/files/index.ts";
import { list } from "./objects.ts";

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

/** What a run with these inputs reads from a plain file of these API objects. */
export async function collectedFrom(raws, inputs, isComplete = true) {
  const stdin = () => Readable.from([Buffer.from(JSON.stringify(list(raws)))]);
  const source = await openFiles(["-"], stdin, decode, isComplete);
  return collect(source, {
    scope: { resources: INSPECTED_RESOURCES, names: [] },
    inputs: new Set(inputs),
    supplied: {},
  });
}

/** The same cluster, after `--exec` has seen this in one pod. */
export function withView(cluster, { namespace, name }, seen) {
  const view = PodView.decode({ metadata: { namespace, name }, ...seen });
  return cluster.with([{ resource: PodView, objects: [view], covers: "all" }]);
}
