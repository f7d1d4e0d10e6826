import { formatJSON } from "../output/formats/json.ts";
import { formatYAML } from "../output/formats/yaml.ts";
import type { AnswerFormat } from "./flags/result.ts";
import type { IO } from "./io.ts";

/** The two forms of an answer. Only the one that is printed is built. */
interface Answer {
  readonly document: () => object;
  readonly text: () => string;
}

/** Prints the document in a format for scripts, or else the text for people. */
export function printAnswer({ stdout }: IO, format: AnswerFormat, { document, text }: Answer): void {
  if (format === "json") stdout.write(formatJSON(document()));
  else if (format === "yaml") stdout.write(formatYAML(document()));
  else stdout.write(text());
}
