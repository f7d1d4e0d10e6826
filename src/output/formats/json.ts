import { unicodeEscape } from "../terminal/escape.ts";

/** JSON allows these characters without an escape, but a terminal would act on them. */
const UNSAFE_IN_TERMINAL = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}]/gu;

export function formatJSON(document: object, indent: number = 2): string {
  return `${JSON.stringify(document, undefined, indent).replace(UNSAFE_IN_TERMINAL, unicodeEscape)}\n`;
}

export function formatJSONLine(document: object): string {
  return formatJSON(document, 0);
}
