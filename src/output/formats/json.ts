import { unicodeEscape } from "../terminal/escape.ts";

/** JSON allows these characters without an escape, but a terminal would act on them. */
const UNSAFE_IN_TERMINAL = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}]/gu;

export function formatJSON(document: object): string {
  return `${JSON.stringify(document, undefined, 2).replace(UNSAFE_IN_TERMINAL, unicodeEscape)}\n`;
}
