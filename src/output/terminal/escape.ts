import { shortened } from "../../util/words.ts";

/** Control characters, format characters such as direction overrides, line separators and lone surrogates. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Cs}]/gu;

/** This is longer than any valid name or address, so only garbage is ever shortened. */
export const MAX_VALUE_LENGTH = 330;

/** Writes each UTF-16 code unit of a character as `\uXXXX`. */
export function unicodeEscape(character: string): string {
  return character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Escapes the characters with which text from the cluster could move the cursor or fake a line of output. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, unicodeEscape);
}

/** Prepares text for a table cell. Valid names and addresses are ASCII, so any other character is shown as an escape. */
export function asciiCell(text: string): string {
  const escaped = text.replace(/[^ -~]/g, unicodeEscape);
  return shortened(escaped, MAX_VALUE_LENGTH);
}
