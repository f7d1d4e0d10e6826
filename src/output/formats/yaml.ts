import yaml from "js-yaml";

const STYLE = { noRefs: true, noArrayIndent: true, lineWidth: -1, skipInvalid: true };
/** YAML allows these raw, but a terminal would act on them. */
const LEFT_RAW = /\p{Cf}/gu;

export function formatYAML(document: object): string {
  const plain = yaml.dump(document, STYLE);
  if (plain.search(LEFT_RAW) < 0) return plain;
  // Only double-quoted text can hold an escape.
  return yaml
    .dump(document, { ...STYLE, forceQuotes: true, quotingType: '"' })
    .replace(LEFT_RAW, (character) => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`);
}
