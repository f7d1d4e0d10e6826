import { findingKey } from "../../model/report.ts";
import type { Listing, Omission, Source } from "../../model/source.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { Collection } from "./collection.ts";
import type { FileIntake } from "./intake.ts";
import { leadsToDNSLog } from "./layout.ts";
import { readFile } from "./read-file.ts";
import { withAdvice } from "./unpack/file-fault.ts";
import { visitPaths } from "./unpack/walk.ts";

const ADVICE = {
  unreadable: "Check the path.",
  unusable: "Get the file again, or save it with: kubectl get nodes,pods,services -A -o json",
};

/** Reads files, directories and archives of saved objects. The path `-` is standard input. `isComplete` is the user's word that the files hold every object of their kinds. */
export async function openFiles(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
  decode: Decoder,
  isComplete = false,
): Promise<Source> {
  const files = unique(paths);
  const collection = new Collection(decode, isComplete);
  await readAll(files, stdin, collection);
  collection.signs.requireOneCluster();
  const omissions = collection.omissions();
  requireObjects(collection, omissions);

  const [record, ...olderRecords] = collection.records.toSorted((a, b) => b.asOf - a.asOf);
  const newestEvent = collection.clock.newest;
  const usesRecordTime = record !== undefined && record.asOf >= (newestEvent ?? -Infinity);
  const isOneSnapshot = olderRecords.length === 0 && newestEvent === undefined;
  return {
    origin: { files, savedFrom: record?.context },
    namespace: isOneSnapshot ? record?.namespace : undefined,
    omissions,
    known: {
      ...record?.facts,
      disputedBefore: isOneSnapshot ? record?.facts.disputedBefore : undefined,
      isLiveRead: isOneSnapshot && record?.facts.isLiveRead === true,
      serverVersion: record?.facts.serverVersion ?? collection.serverVersion,
      lacks: collection.lacks(),
    },
    read: ({ resource }) => Promise.resolve(collection.listing(resource)),
    names: (of, namespace) => Promise.resolve(collection.names(of, namespace)),
    pause: () => Promise.resolve(),
    now: () => (usesRecordTime ? record.asOf : (newestEvent ?? Date.now())),
    infersTime: !usesRecordTime || record.isTimeInferred,
    // A snapshot has lost most timestamps, so it records what they showed.
    isUndated: ({ rule, object, related }, since) =>
      usesRecordTime
        ? record.undated.includes(findingKey(rule, object))
        : collection.clock.newestBesides([object, ...related]) <= since,
  };
}

async function readAll(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
  collection: Collection,
): Promise<void> {
  const inDoubt: FileIntake[] = [];
  const doubtfulArchives: { name: string; fault: string }[] = [];
  await visitPaths(paths, stdin, ADVICE, {
    async visit(member, content) {
      const intake = await readFile(member, content, collection);
      if (intake?.hasObjectsInDoubt) inDoubt.push(intake);
    },
    wantsLog: leadsToDNSLog,
    leftUnread: (name, fault) => collection.omitFile(name, fault),
    mayHaveLostFiles: (name, fault) => doubtfulArchives.push({ name, fault }),
  });
  for (const intake of inDoubt) {
    try {
      intake.settleObjectsInDoubt();
    } catch (error) {
      throw withAdvice(intake.file.name, error, ADVICE);
    }
  }
  // These count as a loss only if a kind that every dump has is absent too.
  for (const { name, fault } of doubtfulArchives) {
    for (const resource of INSPECTED_RESOURCES.filter((each) => !isUsable(collection.listing(each))))
      collection.omitFile(name, fault, resource);
  }
}

function isUsable({ objects, covers }: Listing): boolean {
  return objects.length > 0 || covers.length > 0;
}

/** If the files gave nothing to inspect and it is known why, that cause is of more use than a list of absent kinds. */
function requireObjects(collection: Collection, omissions: readonly Omission[]): void {
  const cause = omissions[0]?.reason ?? collection.mistakenFile;
  if (!cause) return;
  if (INSPECTED_RESOURCES.some((resource) => isUsable(collection.listing(resource)))) return;
  throw new Problem(`the input holds nothing to inspect: ${cause}`, ADVICE.unusable);
}
