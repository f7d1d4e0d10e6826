import { decodeManifest, type ServiceManifest } from "../../resources/core/service-spec.ts";
import { isRecord, ShapeError } from "../../resources/shapes/shape.ts";
import { YAMLParser } from "../../util/syntax.ts";
import { formatOf } from "./parse/detect.ts";
import { readDocuments } from "./parse/read-documents.ts";
import { asPlainText } from "./unpack/bytes.ts";
import { visitPath } from "./unpack/members.ts";

/** The Services of some manifests, in order. Other kinds are passed over. */
export async function readManifests(
  paths: readonly string[],
  stdin: () => AsyncIterable<Uint8Array>,
): Promise<ServiceManifest[]> {
  const manifests: ServiceManifest[] = [];
  const take = (value: unknown, line: number): void => {
    if (value === null) return;
    const items = isRecord(value) && String(value.kind).endsWith("List") ? (value.items ?? []) : value;
    try {
      if (Array.isArray(items)) for (const item of items) take(item, line);
      else if (!isRecord(value) || typeof value.kind !== "string") throw new ShapeError("a document has no kind");
      else if (value.kind === "Service" && (value.apiVersion ?? "v1") === "v1") manifests.push(decodeManifest(value));
    } catch (error) {
      throw error instanceof ShapeError && !Array.isArray(items)
        ? new ShapeError(`at line ${line}, ${error.message}`)
        : error;
    }
  };
  const advice = { unreadable: "Check the manifest's path.", unusable: "Correct the manifest, or what generates it." };
  for (const path of paths) {
    await visitPath(path, stdin, advice, async ({ isNamed, path: place }, content) => {
      if (!isNamed && !/\.(json|ya?ml)$/.test(place)) return;
      const { head, bytes } = await asPlainText(content);
      await readDocuments(
        bytes,
        formatOf(head, true),
        { listStart() {}, item: take, document: take },
        new YAMLParser("configuration"),
      );
    });
  }
  return manifests;
}
