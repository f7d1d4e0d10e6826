import yaml from "js-yaml";

const STYLE = { noRefs: true, noArrayIndent: true, lineWidth: -1, skipInvalid: true };
/** YAML allows these characters without an escape, but a terminal would act on them. */
const UNSAFE_IN_TERMINAL = /\p{Cf}/gu;

export function formatYAML(document: object): string {
  const plain = yaml.dump(document, STYLE);
  if (plain.search(UNSAFE_IN_TERMINAL) < 0) return plain;
  // YAML has escapes only inside double quotes, so the document is written again with every string quoted.
  return yaml
    .dump(document, { ...STYLE, forceQuotes: true, quotingType: '"' })
    .replace(UNSAFE_IN_TERMINAL, (character) => `\\U${(character.codePointAt(0) ?? 0).toString(16).padStart(8, "0")}`);
}

/** The document `{ ...head, [key]: items }`, piece by piece. Neither the head nor any batch of items may be empty. */
export function* formatYAMLInParts(head: object, key: string, batches: Iterable<readonly object[]>): Generator<string> {
  yield `${formatYAML(head)}${key}:\n`;
  for (const batch of batches) yield formatYAML(batch);
}

const manifestTexts = new WeakMap<object, string>();

/** Many checks can share one suggested object, which is then written once. */
export function manifestText(manifest: object): string {
  const text = manifestTexts.get(manifest) ?? formatYAML(manifest);
  manifestTexts.set(manifest, text);
  return text;
}
