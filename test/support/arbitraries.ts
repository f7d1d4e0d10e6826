import fc from "fast-check";
import { parseIP, toAddress } from "../../src/address/ip.ts";

export const SEED = 20_250_610;

export function holds(...args) {
  fc.assert(fc.property(...args), { seed: SEED, numRuns: 500 });
}

/** Few enough values that lists often repeat one. */
export const ipText = fc.constantFrom("10.0.0.1", "10.0.0.2", "203.0.113.7", "fd00::1", "fd00::2", "2001:db8::7");
export const ip = ipText.map(parseIP);

export const nodeAddresses = fc.array(
  fc
    .tuple(fc.constantFrom("InternalIP", "ExternalIP", "Hostname"), fc.oneof(ipText, ipText, fc.constant("n1")))
    .map(([type, text]) => ({ type, ...toAddress(text) })),
  { maxLength: 6 },
);

const padded = (digits) => fc.tuple(fc.constantFrom("", "", "", "0", "000"), digits).map((parts) => parts.join(""));
const octet = padded(fc.integer({ min: 0, max: 270 }).map(String));
const dotted = fc.array(octet, { minLength: 4, maxLength: 4 }).map((octets) => octets.join("."));
const group = padded(
  fc.oneof(
    fc.constantFrom("0", "ffff", "FD00"),
    fc.integer({ min: 0, max: 0x10400 }).map((n) => n.toString(16)),
  ),
);
const groups = (minLength, maxLength) => fc.array(group, { minLength, maxLength }).map((all) => all.join(":"));

/** Valid spellings of IPs, and near misses. */
export const ipLikeText = fc.oneof(
  dotted,
  groups(7, 9),
  fc.tuple(groups(0, 5), groups(0, 4)).map((halves) => halves.join("::")),
  fc
    .tuple(fc.oneof(fc.constantFrom(":", "::ffff", "::FFFF", "0:0:0:0:0:ffff", "64:ff9b:"), groups(5, 7)), dotted)
    .map((parts) => parts.join(":")),
  fc.tuple(ipText, fc.constantFrom("%eth0", "/24", ":80", " ", ".", ":", "::", ".1")).map((parts) => parts.join("")),
  fc.string({ unit: fc.constantFrom(..."0123:::...fx-"), minLength: 1, maxLength: 12 }),
);
