import type { ServiceManifest } from "../../../../resources/core/service-manifest.ts";
import {
  LAST_APPLIED,
  type StoredService,
  TOPOLOGY_HINTS,
  TOPOLOGY_MODE,
} from "../../../../resources/core/stored-service.ts";
import type { Labels } from "../../../../resources/shapes/structures.ts";
import { quoted } from "../../../../util/words.ts";
import { isLabelKey, isLabelValue } from "../../label-selector.ts";
import { refuseIf } from "../refusal.ts";
import { allowsLeadingDigit, type Server } from "../server.ts";

const MAX_ANNOTATION_BYTES = 256 * 1024;
const STANDARD_FINALIZERS = ["kubernetes", "orphan", "foregroundDeletion"];
const KEY_ADVICE =
  "Use up to 63 letters, digits, dashes, dots and underscores, after an optional prefix such as example.com/.";

export function isDNSLabel(text: string): boolean {
  return /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(text);
}

export function checkMetadata(manifest: ServiceManifest, live: StoredService | undefined, server: Server): void {
  const { labels, finalizers } = manifest.stated.metadata;
  if (live) checkSameObject(manifest, live);
  else checkNames(manifest, server);
  checkLabels("the label", labels);
  checkAnnotations(manifest);
  checkFinalizers(finalizers);
}

function checkNames({ name, namespace = "default" }: ServiceManifest, server: Server): void {
  const advice = "Use up to 63 lowercase letters, digits and dashes.";
  refuseIf(!isDNSLabel(name), `${quoted(name)} is no name for a Service`, advice);
  refuseIf(
    /^\d/.test(name) && !allowsLeadingDigit(server),
    "before 1.36 the name of a Service cannot start with a digit",
    "Start it with a lowercase letter.",
  );
  refuseIf(!isDNSLabel(namespace), `${quoted(namespace)} is no name for a namespace`, advice);
}

/** A manifest that was saved with `kubectl get` names one object, in one of its versions. */
function checkSameObject({ stated: { metadata } }: ServiceManifest, live: StoredService): void {
  const differs = (field: "uid" | "resourceVersion"): boolean =>
    metadata[field] !== undefined && live[field] !== undefined && metadata[field] !== live[field];
  const advice = "Remove metadata.uid and metadata.resourceVersion from the manifest.";
  refuseIf(differs("uid"), "metadata.uid is that of another Service of this name", advice);
  refuseIf(differs("resourceVersion"), "the Service has changed since the manifest's resourceVersion", advice);
}

/** `what` names one entry, as in "the label". */
export function checkLabels(what: string, labels: Labels): void {
  for (const [key, value = ""] of Object.entries(labels)) {
    refuseIf(!isLabelKey(key), `${what} ${quoted(key)} has an invalid key`, KEY_ADVICE);
    refuseIf(
      !isLabelValue(value),
      `${what} ${quoted(`${key}=${value}`)} has an invalid value`,
      "Use up to 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end.",
    );
  }
}

function checkAnnotations({ document, stated }: ServiceManifest): void {
  const entries = Object.entries(stated.metadata.annotations).filter(([key]) => key !== LAST_APPLIED);
  for (const [key] of entries)
    refuseIf(!isLabelKey(key.toLowerCase()), `the annotation ${quoted(key)} has an invalid key`, KEY_ADVICE);

  // kubectl replaces the last-applied annotation with a copy of the rest of the manifest.
  const copy = JSON.stringify(document, (key, value: unknown) => (key === LAST_APPLIED ? undefined : value));
  refuseIf(
    Buffer.byteLength([...entries.flat(), LAST_APPLIED, copy].join("")) > MAX_ANNOTATION_BYTES,
    "the annotations exceed 256 KiB, with the copy of the manifest that kubectl apply adds to them",
    "Shorten them, or use kubectl apply --server-side.",
  );
}

function checkFinalizers(finalizers: readonly string[]): void {
  for (const name of finalizers) {
    const isValid = STANDARD_FINALIZERS.includes(name) || (name.includes("/") && isLabelKey(name));
    refuseIf(!isValid, `${quoted(name)} is no name for a finalizer`, "Give a name such as example.com/cleanup.");
  }
  refuseIf(
    finalizers.includes("orphan") && finalizers.includes("foregroundDeletion"),
    "the finalizers orphan and foregroundDeletion exclude each other",
    "Remove one.",
  );
}

/** Takes the annotations that the Service would have, including those that apply keeps. */
export function checkTopologyAnnotations(annotations: Labels, { release }: Server): void {
  const mode = annotations[TOPOLOGY_MODE];
  const hints = annotations[TOPOLOGY_HINTS];
  refuseIf(
    release.minor >= 27 && mode !== undefined && hints !== undefined && mode !== hints,
    `the annotations ${TOPOLOGY_MODE} and ${TOPOLOGY_HINTS} differ`,
    "Give both the same value, or remove the second from the Service.",
  );
}
