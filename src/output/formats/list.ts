import { formatJSON } from "./json.ts";
import { formatYAML } from "./yaml.ts";

/** A Kubernetes `List`, in pieces, as a large one is too long for a string. Its kind comes last, so a cut shows. */
export function* listPieces(metadata: object, items: Iterable<object>, format: "json" | "yaml"): Generator<string> {
  let count = 0;
  if (format === "yaml") {
    yield `${formatYAML({ apiVersion: "v1", metadata })}items:\n`;
    for (const item of items) yield formatYAML([item]);
    yield "kind: List\n";
    return;
  }
  yield `${formatJSON({ apiVersion: "v1", metadata }).replace(/\n}\n$/, "")},\n  "items": [`;
  for (const item of items) yield `${count++ > 0 ? "," : ""}\n${formatJSON(item).trimEnd().replace(/^/gm, "    ")}`;
  yield '\n  ],\n  "kind": "List"\n}\n';
}
