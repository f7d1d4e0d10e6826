import { unicodeEscape } from "../terminal/escape.ts";

/** JSON allows these characters without an escape, but a terminal would act on them. */
const UNSAFE_IN_TERMINAL = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}]/gu;

export function formatJSON(document: object, indent: number = 2): string {
  return `${JSON.stringify(document, undefined, indent).replace(UNSAFE_IN_TERMINAL, unicodeEscape)}\n`;
}

/** The document `{ ...head, [key]: items }`, piece by piece. Neither the head nor any batch of items may be empty. */
export function* formatJSONInParts(head: object, key: string, batches: Iterable<readonly object[]>): Generator<string> {
  const [opening, closing] = [`{\n  ${JSON.stringify(key)}: [`, "\n  ]\n}\n"];
  yield `${formatJSON(head).slice(0, -"\n}\n".length)},${opening.slice(1)}`;
  let separator = "";
  for (const batch of batches) {
    yield separator + formatJSON({ [key]: batch }).slice(opening.length, -closing.length);
    separator = ",";
  }
  yield closing;
}

export function formatJSONLine(document: object): string {
  return formatJSON(document, 0);
}
