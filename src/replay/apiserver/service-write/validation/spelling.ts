import { parseCIDR } from "../../../../address/cidr.ts";
import { bitLength, isAmbiguous, parseIP, toAddress, toNumber } from "../../../../address/ip.ts";

/** How an IP or CIDR that Kubernetes can read differs from its standard spelling. */
export interface Misspelling {
  /** Completes a sentence about the value, as in "has leading zeros". */
  readonly flaw: string;
  /** What to write in its place. */
  readonly better: string;
  /** Whether strict validation refuses it. An IPv6 address that is merely not canonical only gets a warning. */
  readonly isInvalid: boolean;
}

export function ipMisspelling(text: string): Misspelling | undefined {
  const ip = parseIP(text);
  if (!ip || ip.text === text) return undefined;
  const flaw = ambiguityOf(text);
  return { flaw: flaw ?? "is not in canonical form", better: ip.text, isInvalid: flaw !== undefined };
}

export function cidrMisspelling(text: string): Misspelling | undefined {
  const cidr = parseCIDR(text);
  const [ipText = "", lengthText = ""] = text.split("/");
  const ip = parseIP(ipText);
  if (!cidr || !ip || cidr.text === text) return undefined;
  if (toNumber(ip) !== cidr.first) {
    const better = `${cidr.text} for the network, or ${ip.text}/${bitLength(ip.family)} for the one address`;
    return { flaw: "has bits set beyond its prefix length", better, isInvalid: true };
  }
  const flaw = /^0./.test(lengthText) ? "has leading zeros" : ambiguityOf(ipText);
  return { flaw: flaw ?? "is not in canonical form", better: cidr.text, isInvalid: flaw !== undefined };
}

function ambiguityOf(text: string): string | undefined {
  if (isAmbiguous(toAddress(text))) return text.includes(":") ? "is an IPv4-mapped IPv6 address" : "has leading zeros";
  // A group of an IPv6 address may be padded with zeros, but only to four digits.
  const hasLongGroup = /[\da-f]{5}/i.test(text);
  const dottedTail = text.includes(".") ? text.slice(text.lastIndexOf(":") + 1) : "";
  return hasLongGroup || isAmbiguous(toAddress(dottedTail)) ? "has leading zeros" : undefined;
}
