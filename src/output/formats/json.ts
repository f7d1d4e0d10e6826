import { escapeUnits } from "../terminal/text.ts";

/** JSON allows these raw, but a terminal would act on them. */
const LEFT_RAW = /[\u007f-\u009f\p{Cf}\p{Zl}\p{Zp}]/gu;

export function formatJSON(document: object): string {
  return `${JSON.stringify(document, undefined, 2).replace(LEFT_RAW, escapeUnits)}\n`;
}
