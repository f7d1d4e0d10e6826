import { LOG_END_BYTES, LoggedLoop, loggedLoopObject } from "../../resources/core/dns-loop.ts";
import { StatedRanges } from "../../resources/core/stated-range.ts";
import { isPolicyOrRoute, RESOURCES } from "../../resources/index.ts";
import type { Named } from "../../resources/reference.ts";
import type { Resource } from "../../resources/resource.ts";
import { ShapeError } from "../../resources/shapes/shape.ts";
import { SyntaxFault } from "../../util/syntax.ts";
import type { Collection } from "./collection.ts";
import { showsNullAsText } from "./dialects.ts";
import { FileIntake, type ObjectFile } from "./intake.ts";
import {
  dnsPodOfLog,
  type DumpPlace,
  isLog,
  isNamedAsJSONOrYAML,
  namedAfterResource,
  placeInDump,
  rangesInFlags,
  resourceByPath,
} from "./layout.ts";
import { ObjectReader } from "./object-reader.ts";
import { readDocuments } from "./parse/read-documents.ts";
import {
  asText,
  EndsWithinLog,
  formatOf,
  NoDocument,
  type Text,
  TextForPeople,
  withoutLeadingNoise,
} from "./parse/text.ts";
import { failureInBundle } from "./recorded-failures.ts";
import { lastBytes, type Peeked, TooMuchInput } from "./unpack/bytes.ts";
import type { Member } from "./unpack/walk.ts";

/** Tools save the server's version as JSON, or as Go prints it. */
const SERVER_VERSION = /gitVersion"?:\s*"(v[\w.+-]{1,60})"/i;

/** Adds what one file holds to the collection. Gives the file's intake if it may hold objects. */
export async function readFile(
  member: Member,
  content: Peeked,
  collection: Collection,
): Promise<FileIntake | undefined> {
  const text = asText(content);
  const { start } = text;
  const { path, isNamed } = member;
  const place = placeInDump(path);
  const statedRanges = rangesInFlags(path, start);
  const dnsPod = isNamed ? undefined : dnsPodOfLog(path);
  if (dnsPod) {
    addLoop(dnsPod, await lastBytes(text.bytes, LOG_END_BYTES), collection);
  } else if (statedRanges) {
    collection.add(StatedRanges, statedRanges, -Infinity);
  } else if (place?.holds === "version") {
    collection.serverVersion = SERVER_VERSION.exec(start)?.[1] ?? collection.serverVersion;
  } else if (place?.holds === "errors" && !isNamed) {
    if (place.resource && start.includes('"')) collection.addFailure(failureInBundle(place.resource, start));
  } else if (isNamed || mayHoldObjects(member, place, start)) {
    const resource = resourceByPath(path);
    const impliedResource = place ? place.resource : namedAfterResource(path).resource;
    const errorsCount = isNamed || resource !== undefined || showsObjects(path, start) || startsAsList(start);
    const hasNullAsText = place?.tool === "Rancher" || showsNullAsText(start);
    return readObjects({ ...member, place, impliedResource, errorsCount, hasNullAsText }, text, collection);
  }
  return undefined;
}

function addLoop(pod: Named, logEnd: Buffer, collection: Collection): void {
  const loop = loggedLoopObject(pod, logEnd);
  if (loop) collection.add(LoggedLoop, loop, -Infinity);
}

/** Logs, and a dump's files of other kinds, are read only if their start looks like objects. */
function mayHoldObjects({ path, innerPath }: Member, place: DumpPlace | undefined, start: string): boolean {
  if (place) return (place.resource ?? policyOrRouteIn(path, start)) !== undefined || showsObjects(path, start);
  return !isLog(innerPath) || startsAsList(start);
}

async function readObjects(file: ObjectFile, text: Text, collection: Collection): Promise<FileIntake | undefined> {
  const intake = new FileIntake(collection, file);
  const allowsProse = file.isNamed || file.impliedResource !== undefined || showsObjects(file.path, text.start);
  try {
    const format = formatOf(text.start, allowsProse, (line) => intake.addNoise(line));
    const reader = new ObjectReader(intake, format.syntax);
    const podOfLastLog = await readDocuments(text, format, reader, (pod, end) => addLoop(pod, end, collection));
    // A dump prints the logs in the order of its list of pods.
    if (podOfLastLog !== undefined && intake.podNames.includes(podOfLastLog) && intake.podNames.at(-1) !== podOfLastLog)
      throw new EndsWithinLog("cut off between two logs, so any later namespaces are not checked");
    if (reader.documentCount === 0) throw new NoDocument("empty");
    return intake;
  } catch (error) {
    if (error instanceof EndsWithinLog) {
      collection.omitFile(file.name, error.message);
      return intake;
    }
    const isAboutContent = error instanceof SyntaxFault || error instanceof ShapeError;
    // Keeping only the first objects of a file would make the cluster look smaller than it is.
    if (!isAboutContent || error instanceof TooMuchInput || intake.hasObjects) throw error;
    const policyOrRoute = error instanceof SyntaxFault ? policyOrRouteIn(file.path, text.start) : undefined;
    const isDamaged = policyOrRoute !== undefined || holdsDamagedObjects(file, text.start, error);
    // kubectl's error stands in place of the objects, and says more than "no document" would.
    if (error instanceof NoDocument && intake.hasRecordedFailure && !isDamaged) return undefined;
    const resource = policyOrRoute ?? resourceByPath(file.path);
    const fileClass = classOf(file, resource, text.start, error, isDamaged);
    if (file.isNamed || (fileClass === "expected" && isDamaged)) throw error;
    if (error instanceof TextForPeople) collection.mistakenFile ??= `${file.name} is ${error.message}`;
    if (fileClass === "expected" || (fileClass === "evidence" && isDamaged)) {
      const fault = error instanceof SyntaxFault ? error.message : `not usable: ${error.message}`;
      collection.omitFile(file.name, fault, resource, file.place?.namespace);
    }
    return undefined;
  }
}

/**
 * What a file that could not be read was meant to be:
 * - `expected` should hold objects that findings rest on. Damage stops the run, and a file without any is a failed read.
 * - `evidence` holds objects that only add to findings, such as events. Damage is a failed read.
 * - `stray` is no part of the cluster, and is passed over in silence.
 */
type FileClass = "expected" | "evidence" | "stray";

function classOf(
  file: ObjectFile,
  resource: Resource | undefined,
  start: string,
  error: Error,
  isDamaged: boolean,
): FileClass {
  if (resource && isEvidence(resource)) return "evidence";
  if (file.place && !resource) return "stray";
  if (isDamaged) return "expected";
  // A support bundle's collector writes Go's `null` when it has nothing to save.
  if (!resource || start.trim() === "null") return "stray";
  if (file.place) return "expected";
  // Other programs name their own data, and their templates, after pods or nodes too.
  const isOtherData = error instanceof ShapeError && (!file.impliedResource || /^\W*\[/.test(start));
  return isNamedAsJSONOrYAML(file.path) && !isOtherData && !TEMPLATE.test(start) ? "expected" : "stray";
}

function holdsDamagedObjects({ path, place }: ObjectFile, start: string, error: Error): boolean {
  if (startsAsList(start)) return true;
  // An audit log or a kustomization is well-formed, and can mention a kind without holding an object of it.
  if (error instanceof ShapeError) return false;
  // kubectl describe prints the last-applied annotation, and a program's output can quote an object.
  if (error instanceof TextForPeople) return false;
  if (error instanceof NoDocument) return isNamedAsJSONOrYAML(path) && showsObjects(path, start);
  return place?.resource !== undefined || showsObjects(path, start);
}

/** No finding rests on a policy or a route, whichever project defines it. */
function isEvidence(resource: Resource): boolean {
  return (resource.isOnlyEvidence === true && !resource.isAddOn) || isPolicyOrRoute(resource);
}

function kindPattern(kinds: readonly string[]): RegExp {
  return new RegExp(String.raw`\bkind["'”]?\s*:\s*["'“]?(${kinds.join("|")})(List)?\b`);
}

const KINDS = RESOURCES.flatMap((resource) => (isEvidence(resource) ? [] : resource.kind));
const KIND_IN_USE = kindPattern(KINDS);
const POLICY_AND_ROUTE_PATTERNS = RESOURCES.filter(isPolicyOrRoute).map((resource) => ({
  resource,
  pattern: kindPattern([resource.kind]),
}));
/** kubectl writes a list's kind after its items, or not at all, so a list is recognised by its first keys. */
const LIST_STARTS = [
  /^\W*apiVersion\W+v1\W+(items|kind\W+List)\b/,
  new RegExp(String.raw`^\W*(apiVersion\W+\S+\W+)?kind\W+(${KINDS.join("|")}|Event)List\b`),
  /^\W*(metadata\W+)?selfLink\W+api\/v1\//,
];
const TEMPLATE = /(^\s*|: ){\{-? /m;
const PROSE_OR_CODE = /\.(md|rst|adoc|html?|go|py|[jt]s|sh|tf)$/;

function startsAsList(start: string): boolean {
  const text = withoutLeadingNoise(start);
  return LIST_STARTS.some((pattern) => pattern.test(text));
}

/** Whether the start of the text looks like objects that rules use. */
function showsObjects(path: string, start: string): boolean {
  return KIND_IN_USE.test(start) && start.includes("metadata") && !TEMPLATE.test(start) && !PROSE_OR_CODE.test(path);
}

/** The kind of policy or route that the text starts with, unless it may hold objects that rules use too. */
function policyOrRouteIn(path: string, start: string): Resource | undefined {
  if (!isNamedAsJSONOrYAML(path) || TEMPLATE.test(start)) return undefined;
  const shown = POLICY_AND_ROUTE_PATTERNS.find(
    ({ resource, pattern }) => start.includes(`${resource.group}/`) && pattern.test(start),
  );
  return shown && !startsAsList(start) && !showsObjects(path, start) ? shown.resource : undefined;
}
