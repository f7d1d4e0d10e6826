import { unique } from "../../model/collections.ts";
import type { Source } from "../../model/source.ts";
import type { Decoder } from "../decode/index.ts";
import { Collection } from "./collection.ts";
import { visitPath } from "./members.ts";
import { readMember } from "./read-member.ts";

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
  const recordsTime = record !== undefined && record.asOf >= (newestEvent ?? -Infinity);
  const isOneSnapshot = olderRecords.length === 0 && newestEvent === undefined;
  return {
    origin: { files },
    namespace: isOneSnapshot ? record?.namespace : undefined,
    known: { ...record?.facts, serverVersion: record?.facts.serverVersion ?? collection.serverVersion },
    read: ({ kind }) => Promise.resolve(collection.listing(kind)),
    names: (kind, namespace) => Promise.resolve(collection.names(kind, namespace)),
    pause: () => Promise.resolve(),
    now: () => (recordsTime ? record.asOf : (newestEvent ?? Date.now())),
    infersTime: !recordsTime || record.isTimeInferred,
  };
}
