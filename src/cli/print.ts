import { formatJSON } from "../output/formats/json.ts";
import { formatYAML } from "../output/formats/yaml.ts";
import { OUTPUT_FORMATS } from "./flags.ts";
import type { Invocation } from "./parse.ts";
import { flagValue, oneOf } from "./values.ts";

export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

export function outputFormat(invocation: Invocation): OutputFormat {
  return flagValue(invocation, "output", oneOf(OUTPUT_FORMATS)) ?? "table";
}

/** The document in a format for scripts, or else the text for people. */
export function render(format: OutputFormat, document: () => object, text: () => string): string {
  if (format === "json") return formatJSON(document());
  return format === "yaml" ? formatYAML(document()) : text();
}
