import { type PlannedWorkload, plannedWorkload } from "../../resources/apps/planned-workload.ts";
import { decodeManifest, isMeantAsService, type ServiceManifest } from "../../resources/core/service-manifest.ts";
import { isRecord, isUnset } from "../../resources/shapes/shape.ts";
import { decodeText, SyntaxFault } from "../../util/syntax.ts";
import { type ManifestDocument, yamlDocuments } from "./manifest-yaml.ts";
import { faultAt } from "./parse/document-sink.ts";
import { readDocuments } from "./parse/read-documents.ts";
import { asText, type Format, formatOf, isBlankOrComment, type Text } from "./parse/text.ts";
import { readUpTo } from "./unpack/bytes.ts";
import { type Visitor, visitPaths } from "./unpack/walk.ts";

/** A YAML manifest is held whole. The largest charts render to a few tens of megabytes. */
const MAX_YAML_BYTES = 200_000_000;

const ADVICE = { unreadable: "Check the manifest's path.", unusable: "Correct the manifest, or what generates it." };

export interface Manifests {
  readonly services: readonly ServiceManifest[];
  readonly workloads: readonly PlannedWorkload[];
  /** Mistakes in the files that belong to no Service, as sentences. */
  readonly warnings: readonly string[];
}

/** The Services of some manifests, in order, with whatever was meant to be one, and all that makes pods. */
export async function readManifests(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
): Promise<Manifests> {
  const services: ServiceManifest[] = [];
  const workloads: PlannedWorkload[] = [];
  const warnings: string[] = [];
  const visit: Visitor["visit"] = async ({ isNamed, name, path: place }, content) => {
    if (!isNamed && !/\.(json|ya?ml)$/.test(place)) return;
    const text = asText(content);
    const format = formatOf(text.start, true);
    if (hasTextAbove(text.start, format))
      warnings.push(`The text above line ${format.line} of ${name} was skipped. kubectl does not skip it.`);

    const documents = format.syntax === "json" ? await readJSON(text, format) : await readYAML(text, format);
    for (const document of documents) {
      const { line, hiddenByLine } = document;
      const countBefore = services.length;
      for (const { object, isInList } of objectsIn(document)) {
        const position = { place: `line ${line} of ${name}`, isInList, hiddenByLine };
        if (isMeantAsService(object)) services.push(decodeManifest(object, position));
        else if (hiddenByLine === undefined) workloads.push(...plannedWorkload(object));
      }
      if (services.length === countBefore && hiddenByLine !== undefined)
        warnings.push(`kubectl ignores the object at line ${line} of ${name}, because no --- follows it.`);
    }
  };
  const leftUnread = (name: string, fault: string): void => void warnings.push(`${name} is ${fault}.`);
  await visitPaths(paths, stdin, ADVICE, { visit, leftUnread });
  return { services, workloads, warnings };
}

/** Whether anything but comments stands before the first document. */
function hasTextAbove(start: string, { line }: Format): boolean {
  return !start.split("\n", line - 1).every(isBlankOrComment);
}

async function readYAML({ bytes }: Text, { line }: Format): Promise<ManifestDocument[]> {
  const whole = await readUpTo(bytes, MAX_YAML_BYTES);
  if (!whole) throw new SyntaxFault(`past the limit of ${MAX_YAML_BYTES / 1e6} MB for a manifest`);
  const lines = decodeText(whole).split("\n");
  return yamlDocuments(lines.slice(line - 1).join("\n"), line);
}

async function readJSON(text: Text, format: Format): Promise<ManifestDocument[]> {
  const documents: ManifestDocument[] = [];
  // The items go back into their list, because its kind may come after them.
  let items: unknown[] = [];
  await readDocuments(text, format, {
    listStart() {},
    item: (value) => items.push(value),
    document(value, line) {
      documents.push({ value: isRecord(value) && items.length > 0 ? { ...value, items } : value, line });
      items = [];
    },
  });
  return documents;
}

interface Found {
  readonly object: Record<string, unknown>;
  readonly isInList: boolean;
}

function objectsIn({ value, line }: ManifestDocument): Found[] {
  const visit = (object: unknown, isInList: boolean): Found[] => {
    if (object === null) return [];
    if (Array.isArray(object)) throw faultAt(line, "objects are listed without a kind: List");
    if (!isRecord(object) || typeof object.kind !== "string") throw faultAt(line, "a document has no kind");
    if (isList(object)) return itemsOf(object, line).flatMap((item) => visit(item, true));
    return [{ object, isInList }];
  };
  return visit(value, false);
}

/** A custom kind such as AllowList may end in "List" too, but it has no items. */
function isList({ kind, items }: Record<string, unknown>): boolean {
  return /list$/i.test(String(kind)) && Array.isArray(items);
}

/** The items of a list such as a ServiceList may leave their kind and apiVersion to the list. */
function itemsOf({ apiVersion, kind, items }: Record<string, unknown>, line: number): unknown[] {
  if (isUnset(apiVersion)) throw faultAt(line, "a list has no apiVersion");
  if (!String(kind).endsWith("List")) throw faultAt(line, "the kind of a list should end in List");
  const inherited = { apiVersion, kind: String(kind).replace(/List$/, "") || undefined };
  const isUntyped = (item: Record<string, unknown>): boolean => isUnset(item.kind) && isUnset(item.apiVersion);
  return (items as unknown[]).map((item) => (isRecord(item) && isUntyped(item) ? { ...item, ...inherited } : item));
}
