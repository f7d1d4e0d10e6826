import { parseIP } from "../../../address/ip.ts";
import { isRecord } from "../../../resources/shapes/shape.ts";

// Tools that save YAML again, or redact it as plain text, leave two sorts of value without the quotes that they need. An
// IPv6 address that ends in colons is then read as a key, and a redacted value as an alias.

const UNQUOTED_VALUE = /^( *(?:- +)*(?:[\w./-]+: +|- +))([\da-fA-F.:,]{0,90}::|\*\*\*HIDDEN\*\*\*[^\s"']*) *$/;

/** Only for text that has failed to parse, because a line within a long string can look the same. */
export function withQuotes(line: string): string {
  return line.replace(UNQUOTED_VALUE, '$1"$2"');
}

/** As an item of a list, such an address does parse: `- fd00::` gives an object whose only key is `fd00:`. */
export function withAddressesAsText(_key: string, value: unknown): unknown {
  if (!Array.isArray(value)) return value;
  return value.map((item: unknown) => {
    const [entry, ...others] = isRecord(item) ? Object.entries(item) : [];
    const isAddress = entry?.[1] === null && others.length === 0 && parseIP(`${entry[0]}:`) !== undefined;
    return isAddress ? `${entry[0]}:` : item;
  });
}
