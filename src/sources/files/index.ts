import type { Listing, Omission, Source } from "../../model/source.ts";
import type { Decoder } from "../../resources/decoder.ts";
import { INSPECTED_RESOURCES } from "../../resources/index.ts";
import type { Resource } from "../../resources/resource.ts";
import { unique } from "../../util/collections.ts";
import { Problem } from "../../util/problem.ts";
import { Collection } from "./collection.ts";
import type { FileIntake } from "./objects/file-intake.ts";
import { readMember } from "./read-member.ts";
import { withAdvice } from "./unpack/file-fault.ts";
import { type SkipListener, visitPath } from "./unpack/members.ts";
import type { Visitor } from "./unpack/unwrap.ts";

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
  const collection = await readAll(files, stdin, decode);
  collection.signs.requireOneCluster();
  const omissions = collection.allOmissions();
  requireObjects(collection, omissions);

  const [record, ...olderRecords] = collection.records.toSorted((a, b) => b.asOf - a.asOf);
  const newestEvent = collection.newestEvent();
  const usesRecordTime = record !== undefined && record.asOf >= (newestEvent ?? -Infinity);
  const isOneSnapshot = olderRecords.length === 0 && newestEvent === undefined;
  function listingOf(resource: Resource): Listing {
    const listing = collection.listing(resource);
    const read = isOneSnapshot ? record?.reads.find((each) => each.resource === resource) : undefined;
    const isListed = listing.covers.length > 0;
    if (!isListed || (read && !read.mayLackSome)) return listing;
    return isComplete && !listing.gap ? { ...listing, covers: "all" } : { ...listing, mayLackSome: true };
  }
  return {
    origin: { files },
    namespace: isOneSnapshot ? record?.namespace : undefined,
    omissions,
    known: {
      ...record?.facts,
      knowsCoverage: isOneSnapshot && record?.facts.knowsCoverage === true,
      serverVersion: record?.facts.serverVersion ?? collection.serverVersion,
      lacks: Object.fromEntries(collection.records.flatMap(({ facts }) => Object.entries(facts.lacks ?? {}))),
    },
    read: ({ resource }) => Promise.resolve(listingOf(resource)),
    names: (of, namespace) => Promise.resolve(collection.names(of, namespace)),
    pause: () => Promise.resolve(),
    now: () => (usesRecordTime ? record.asOf : (newestEvent ?? Date.now())),
    infersTime: !usesRecordTime || record.isTimeInferred,
  };
}

async function readAll(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
  decode: Decoder,
): Promise<Collection> {
  const collection = new Collection(decode);
  const inDoubt: FileIntake[] = [];
  const visit: Visitor["visit"] = async (member, content) => {
    const intake = await readMember(member, content, collection);
    if (intake?.hasObjectsInDoubt) inDoubt.push(intake);
  };
  const listener: SkipListener = {
    leftUnread: (file) => collection.omissions.addUnread(file),
    linkNotFollowed: (path) => collection.omissions.addFile("link", path),
  };
  for (const path of paths) await visitPath(path, stdin, ADVICE, visit, listener);

  for (const intake of inDoubt) {
    try {
      intake.settleObjectsInDoubt();
    } catch (error) {
      throw withAdvice(intake.file.name, error, ADVICE);
    }
  }
  return collection;
}

/** If the files gave nothing to inspect and it is known why, that cause is of more use than a list of absent kinds. */
function requireObjects(collection: Collection, omissions: readonly Omission[]): void {
  const cause = omissions[0]?.reason ?? collection.mistakenFile;
  if (!cause) return;
  const isUsable = ({ objects, covers }: Listing): boolean => objects.length > 0 || covers.length > 0;
  if (INSPECTED_RESOURCES.some((resource) => isUsable(collection.listing(resource)))) return;
  throw new Problem(`the input holds nothing to inspect: ${cause}`, ADVICE.unusable);
}
