import { RESOURCES } from "../../../resources/index.ts";
import type { Resource } from "../../../resources/resource.ts";
import { SyntaxFault } from "../../../util/syntax.ts";
import { NoDocument, TextForPeople, withoutLeadingNoise } from "../parse/detect.ts";
import type { Member } from "../unpack/unwrap.ts";
import {
  type DumpPlace,
  isLog,
  isNamedAsJSONOrYAML,
  mentionsObjects,
  placeInDump,
  resourceByFileName,
  suggestsEvidence,
  suggestsObjects,
} from "./layout.ts";

/** Why a file is expected to hold objects that rules use, from the strongest reason to the weakest. */
export type Expectation =
  | "named by the user"
  | "in a must-gather"
  // The bundle of any other tool.
  | "in a support bundle"
  | "named after a resource"
  | "suggested by its name"
  | "stray"
  // Its place or its name says that it holds a kind that only adds evidence, such as events.
  | "evidence only"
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
  // It is other text with an object somewhere in it, such as a program's output.
  | "quoted objects"
  // It looks like objects, but does not parse.
  | "damaged objects"
  // It starts as kubectl's lists do and parses, but has the wrong shape.
  | "malformed list";

export interface ObjectFile extends Member {
  readonly type: "objects";
  readonly expectation: Expectation;
  readonly place?: DumpPlace;
  /** The kind that the file's path implies. */
  readonly impliedResource?: Resource;
  /** Whether the start of the text looks like objects that rules use. */
  readonly showsObjects: boolean;
  /** Whether an error in it tells of objects that are missing. One that some stray script printed does not. */
  readonly errorsCount: boolean;
}

export type FileClass =
  | ObjectFile
  | { readonly type: "server version" }
  | { readonly type: "collection errors"; readonly resource: Resource }
  | { readonly type: "irrelevant" };

const ESSENTIAL_KINDS = RESOURCES.flatMap(({ kind, isOnlyEvidence }) => (isOnlyEvidence ? [] : kind)).join("|");
const KIND_IN_USE = new RegExp(String.raw`\bkind["'”]?\s*:\s*["'“]?(${ESSENTIAL_KINDS})(List)?\b`);
/** kubectl writes a list's kind after its items, or not at all, so a list is recognised by its first keys. */
const LIST_STARTS = [
  /^\W*apiVersion\W+v1\W+(items|kind\W+List)\b/,
  new RegExp(String.raw`^\W*(apiVersion\W+\S+\W+)?kind\W+(${ESSENTIAL_KINDS})List\b`),
  /^\W*metadata\W+selfLink\W+api\/v1\/nodes\b/,
];
const ARRAY_START = /^\W*\[/;
const TEMPLATE = /(^\s*|: ){\{-? /m;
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
    if (isLog(member.innerPath) && !place && !startsAsList(start)) return { type: "irrelevant" };
    if (place && !place.resource && !showsObjects) return { type: "irrelevant" };
  }
  const impliedResource = place ? place.resource : resourceByFileName(member.path);
  const isMeantForObjects = member.isNamed || impliedResource !== undefined || mentionsObjects(member.path);
  return {
    ...member,
    type: "objects",
    expectation: expectationOf(member, place, start),
    place,
    impliedResource,
    showsObjects,
    errorsCount: isMeantForObjects || showsObjects || startsAsList(start),
  };
}

function startsAsList(start: string): boolean {
  const text = withoutLeadingNoise(start);
  return LIST_STARTS.some((pattern) => pattern.test(text));
}

function looksLikeObjects(path: string, start: string): boolean {
  if (!KIND_IN_USE.test(start) || !start.includes("metadata")) return false;
  return !TEMPLATE.test(start) && !PROSE_OR_CODE.test(path);
}

function expectationOf({ path, isNamed }: Member, place: DumpPlace | undefined, start: string): Expectation {
  if (isNamed) return "named by the user";
  if (place?.resource?.isOnlyEvidence) return "evidence only";
  if (place?.resource) return place.tool === "must-gather" ? "in a must-gather" : "in a support bundle";
  if (place) return suggestsObjects(path) ? "unused, but suggested" : "unused";
  if (TEMPLATE.test(start) && !startsAsList(start)) return "stray";
  // Other tools also write arrays to files such as nodes.json, so the name of an array is only a hint.
  if (resourceByFileName(path) && !ARRAY_START.test(start)) return "named after a resource";
  if (suggestsObjects(path)) return "suggested by its name";
  return suggestsEvidence(path) ? "evidence only" : "stray";
}

/** Tells what went wrong with a file, given the syntax or shape error that reading it raised. */
export function classifyFailure(file: ObjectFile, start: string, error: Error): Failure {
  const text = start.trim();
  if (text === "") return "empty";
  if (text === "null") return "null";
  if (!(error instanceof SyntaxFault)) return startsAsList(start) ? "malformed list" : "other data";
  if (startsAsList(start)) return "damaged objects";
  // kubectl describe prints the last-applied annotation, which is an object.
  if (!file.showsObjects || error instanceof TextForPeople) return "not structured";
  return error instanceof NoDocument && !isNamedAsJSONOrYAML(file.path) ? "quoted objects" : "damaged objects";
}
