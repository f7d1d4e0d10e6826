import { formatJSON } from "./json.ts";
import { formatYAML } from "./yaml.ts";

/**
 * Writes a Kubernetes `List` in pieces, because a large one does not fit in one string.
 * Its `kind` comes last, so that a reader can tell when a file was cut short.
 */
export function listPieces(metadata: object, items: Iterable<object>, format: "json" | "yaml"): Generator<string> {
  return format === "yaml" ? yamlPieces(metadata, items) : jsonPieces(metadata, items);
}

function* yamlPieces(metadata: object, items: Iterable<object>): Generator<string> {
  yield `${formatYAML({ apiVersion: "v1", metadata })}items:\n`;
  for (const item of items) yield formatYAML([item]);
  yield "kind: List\n";
}

function* jsonPieces(metadata: object, items: Iterable<object>): Generator<string> {
  const headWithoutClosingBrace = formatJSON({ apiVersion: "v1", metadata }).replace(/\n}\n$/, "");
  yield `${headWithoutClosingBrace},\n  "items": [`;
  let separator = "";
  for (const item of items) {
    const indented = formatJSON(item).trimEnd().replace(/^/gm, "    ");
    yield `${separator}\n${indented}`;
    separator = ",";
  }
  yield '\n  ],\n  "kind": "List"\n}\n';
}
