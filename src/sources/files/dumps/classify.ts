import { RESOURCES } from "../../../resources/index.ts";
import type { Resource } from "../../../resources/resource.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import type { Member } from "../unpack/members.ts";
import { type DumpPlace, isLog, placeInDump, resourceByFileName, suggestsObjects } from "./layout.ts";

/** Why a file is expected to hold objects that rules use, from the strongest reason to the weakest. */
export type Expectation =
  | "named by the user"
  | "in a must-gather"
  | "in a support bundle"
  | "named after a resource"
  | "suggested by its name"
  | "stray"
  // The dump keeps a resource here that no rule uses. The file's name may still mention one that rules do use.
  | "unused, but suggested"
  | "unused";

/** What a file turned out to be when no object could be read from it. */
export type Failure =
  | "empty"
  // A support bundle's collector writes Go's `null` when it has nothing to save.
  | "null"
  // It is neither JSON nor YAML, and shows no sign of objects.
  | "not structured"
  // It is well-formed, but not Kubernetes objects. An audit log, for example, can mention `kind: Pod` without holding one.
  | "other data"
  // It looks like objects, but does not parse.
  | "damaged objects"
  // It starts as kubectl's lists do and parses, but has the wrong shape.
  | "malformed list";

export interface ObjectFile {
  readonly type: "objects";
  readonly expectation: Expectation;
  readonly place?: DumpPlace;
  /** The kind that the file's path implies. */
  readonly impliedResource?: Resource;
  /** Whether the start of the text looks like objects that rules use. */
  readonly showsObjects: boolean;
}

export type FileClass =
  | ObjectFile
  | { readonly type: "server version" }
  | { readonly type: "collection errors"; readonly resource: Resource }
  | { readonly type: "irrelevant" };

const ESSENTIAL_KINDS = RESOURCES.filter(({ isFallback }) => !isFallback).map(({ kind }) => kind);
const KIND_IN_USE = new RegExp(String.raw`\bkind["']?\s*:\s*["']?(${ESSENTIAL_KINDS.join("|")})(List)?\b`);
/** kubectl writes a list's kind after its items, so a list is recognised by its first keys. */
const LIST_START = /^\W*apiVersion\W+v1\W+(items|kind\W+List)\b/;
const ARRAY_START = /^\W*\[/;
const PROSE_OR_CODE = /\.(md|rst|adoc|html?|go|py|[jt]s|sh|tf)$/;

/** Tells what a file is from its path and the start of its text. */
export function classifyFile(member: Member, start: string): FileClass {
  const place = placeInDump(member.path);
  if (place?.holds === "version") return { type: "server version" };
  if (place?.holds === "errors" && !member.isNamed) {
    const hasMessages = start.includes('"');
    return place.resource && hasMessages
      ? { type: "collection errors", resource: place.resource }
      : { type: "irrelevant" };
  }

  const showsObjects = looksLikeObjects(member.path, start);
  if (!member.isNamed) {
    if (isLog(member.path) && !LIST_START.test(start)) return { type: "irrelevant" };
    if (place && !place.resource && !showsObjects) return { type: "irrelevant" };
  }
  return {
    type: "objects",
    expectation: expectationOf(member, place, start),
    place,
    impliedResource: place ? place.resource : resourceByFileName(member.path),
    showsObjects,
  };
}

function looksLikeObjects(path: string, start: string): boolean {
  if (!KIND_IN_USE.test(start) || !start.includes("metadata")) return false;
  const isTemplate = start.includes("{{ ");
  return !isTemplate && !PROSE_OR_CODE.test(path);
}

function expectationOf({ path, isNamed }: Member, place: DumpPlace | undefined, start: string): Expectation {
  if (isNamed) return "named by the user";
  // A damaged file of a fallback kind stops the run no more than one of a kind that is not used at all.
  if (place?.resource && !place.resource.isFallback) {
    return path.includes("/cluster-resources/") ? "in a support bundle" : "in a must-gather";
  }
  if (place) return suggestsObjects(path) ? "unused, but suggested" : "unused";
  // Other tools also write arrays to files such as nodes.json, so the name of an array is only a hint.
  if (resourceByFileName(path) && !ARRAY_START.test(start)) return "named after a resource";
  return suggestsObjects(path) ? "suggested by its name" : "stray";
}

/** Tells what went wrong with a file, given the syntax or shape error that reading it raised. */
export function classifyFailure(file: ObjectFile, start: string, error: Error): Failure {
  const text = start.trim();
  if (text === "") return "empty";
  if (text === "null") return "null";
  const startsAsList = LIST_START.test(start);
  if (error instanceof SyntaxFault) return startsAsList || file.showsObjects ? "damaged objects" : "not structured";
  return startsAsList ? "malformed list" : "other data";
}
