// Addresses that the plugin has itself read on a machine, and that therefore have to parse.
import { type CIDR, parseCIDR } from "../../address/cidr.ts";
import { type IP, parseIP } from "../../address/ip.ts";
import { getOrMake } from "../../util/collections.ts";
import { requiredText } from "./scalars.ts";
import { isRecord, isUnset, Mismatch, type Shape } from "./shape.ts";

export const ipText = parsedText<IP>(parseIP, "an IP");
export const cidrText = parsedText<CIDR>(parseCIDR, "a CIDR");

/** It comes as text from a file, and may come parsed from a cluster. Many nodes have the same, which is then shared. */
function parsedText<T>(parse: (written: string) => T | undefined, expected: string): Shape<T> {
  const values = new Map<string, T | undefined>();
  const textOf = (raw: unknown): string => requiredText.read(isRecord(raw) ? raw.text : raw);
  return {
    read(raw) {
      const written = textOf(raw);
      const value = getOrMake(values, written, () => parse(written));
      if (value === undefined) throw new Mismatch(expected, raw);
      return value;
    },
    save: (raw) => (isUnset(raw) ? undefined : textOf(raw)),
  };
}
