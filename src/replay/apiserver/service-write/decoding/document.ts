import type { ServiceManifest } from "../../../../resources/core/service-manifest.ts";
import type { StoredService } from "../../../../resources/core/stored-service.ts";
import { asText } from "../../../../resources/shapes/scalars.ts";
import { isRecord } from "../../../../resources/shapes/shape.ts";
import { quoted } from "../../../../util/words.ts";
import { type FieldFault, fieldFaults } from "./field-faults.ts";
import { Refusal, refuseIf } from "../refusal.ts";
import type { Server } from "../server.ts";

/** Refuses a manifest that cannot be decoded as a Service. Returns warnings about what kubectl silently leaves out. */
export function checkDocument(manifest: ServiceManifest, live: StoredService | undefined, server: Server): string[] {
  checkKind(manifest);
  const faults = fieldFaults(manifest.document, server.release.minor);
  const fatal = faults.find((fault) => !fault.isEmpty || isInAddedPort(fault, manifest, live));
  if (fatal) throw new Refusal(fatal.reason, fatal.wayRound);
  refuseIf(manifest.name === "", `the Service at ${manifest.place} has no name`, "Set metadata.name.");
  if (manifest.unreadable !== undefined)
    throw new Refusal(`the field ${manifest.unreadable}`, "Give it a value, or remove the entry.");
  if (manifest.isInList) checkNoEmptyEntries(manifest);

  const warnings = faults.map(({ reason }) => `${reason}; kubectl ignores it, because it has no value`);
  if (manifest.losesAnnotations)
    warnings.push("kubectl drops all of its annotations, because the value of one is not text; put that in quotes");
  return warnings;
}

function checkKind({ document, place }: ServiceManifest): void {
  const kind = asText(document.kind) ?? "";
  const apiVersion = asText(document.apiVersion) ?? "";
  refuseIf(kind !== "Service", `there is no kind ${quoted(kind)} (${place})`, "Write kind: Service.");
  refuseIf(apiVersion === "", `it has no apiVersion (${place})`, "Add apiVersion: v1.");
  // The core group has no name, so it may be written out as an empty one.
  refuseIf(
    apiVersion !== "v1" && apiVersion !== "/v1",
    `apiVersion ${quoted(apiVersion)} has no Service (${place})`,
    "Write apiVersion: v1.",
  );
}

/** A patch carries a new port whole, even with its empty fields. */
function isInAddedPort({ path }: FieldFault, { spec }: ServiceManifest, live: StoredService | undefined): boolean {
  const [top, list, index] = path;
  if (!live || top !== "spec" || list !== "ports") return false;
  const number = spec.ports?.[Number(index)]?.port;
  return !live.spec.ports?.some(({ port }) => port === number);
}

/** kubectl validates the items of a list by itself, and is stricter than the apiserver about null. */
function checkNoEmptyEntries({ document: { metadata, spec } }: ServiceManifest): void {
  const { labels, annotations } = isRecord(metadata) ? metadata : {};
  const { selector } = isRecord(spec) ? spec : {};
  for (const [field, entries] of Object.entries({ labels, annotations, selector })) {
    const [key] = Object.entries(isRecord(entries) ? entries : {}).find(([, value]) => value === null) ?? [];
    refuseIf(
      key !== undefined,
      `in a List, ${quoted(key ?? "")} in ${field} needs a value`,
      'Give it one, even if that is only "".',
    );
  }
}
