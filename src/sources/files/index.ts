import type { Gap, Source } from "../../model/source.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { Collection } from "./collection.ts";
import { readMember } from "./read-member.ts";
import { visitPath } from "./unpack/members.ts";

const ADVICE = {
  unreadable: "Check the path given to -f.",
  unusable: "Get the file again, or save it with: kubectl get nodes,pods,services -A -o json",
};

/** Reads files, directories and archives of saved objects. The path `-` is standard input. */
export async function openFiles(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
  decode: Decoder,
): Promise<Source> {
  const files = unique(paths);
  const collection = new Collection(decode);
  for (const path of files)
    await visitPath(path, stdin, ADVICE, (member, content) => readMember(member, content, collection));

  const [record, ...olderRecords] = collection.records.toSorted((a, b) => b.asOf - a.asOf);
  const newestEvent = collection.newestEvent();
  const usesRecordTime = record !== undefined && record.asOf >= (newestEvent ?? -Infinity);
  const isOneSnapshot = olderRecords.length === 0 && newestEvent === undefined;
  return {
    origin: { files },
    namespace: isOneSnapshot ? record?.namespace : undefined,
    omissions: omissionsOf(collection),
    known: { ...record?.facts, serverVersion: record?.facts.serverVersion ?? collection.serverVersion },
    read: ({ resource }) => Promise.resolve(collection.listing(resource)),
    names: (of, namespace) => Promise.resolve(collection.names(of, namespace)),
    pause: () => Promise.resolve(),
    now: () => (usesRecordTime ? record.asOf : (newestEvent ?? Date.now())),
    infersTime: !usesRecordTime || record.isTimeInferred,
  };
}

function omissionsOf(collection: Collection): Gap[] {
  // A missing fallback kind matters only where its own kind is missing too, and the rules say so there.
  const failed = collection.failedResources().flatMap(({ plural, isFallback }) => (isFallback ? [] : plural));
  const { unusableFiles } = collection;
  return [
    failed.length > 0 && `the bundle records a failure to collect ${listed(failed)}`,
    unusableFiles.length > 0 &&
      `${listed(unusableFiles)} ${unusableFiles.length > 1 ? "are" : "is"} empty, or not JSON or YAML`,
  ].flatMap((reason) => (reason ? { code: "not-in-input", reason } : []));
}
