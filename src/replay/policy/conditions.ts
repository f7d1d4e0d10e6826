// The conditions that several kinds of policy have in common, and how rules read in a sentence.
import { type CIDR, contains } from "../../address/cidr.ts";
import { fromNumber, isPrivate, localScope, texts } from "../../address/ip.ts";
import { NAMESPACE_NAME_LABEL } from "../../resources/core/namespace.ts";
import { listed, quoted } from "../../util/words.ts";
import { type Condition, type Party, type Peer, type PortRange, PROTOCOLS, type Rule } from "./model.ts";
import { anyOf, both, type Match, matches, negated, type Selector, selectorText } from "./selector.ts";

export function podsWith(selector: Selector): Condition {
  return {
    aspect: "labels",
    text: selector.type === "all" ? "all pods" : `pods with ${selectorText(selector)}`,
    selector,
    holds: ({ type, labels }) => type === "pod" && matches(selector, labels),
  };
}

export function inNamespace(name: string): Condition {
  return {
    aspect: "namespace",
    text: `in namespace ${name}`,
    namespace: name,
    holds: ({ pod }) => pod?.namespace === name,
  };
}

export function inNamespacesWith(selector: Selector): Condition {
  return {
    aspect: "namespace",
    text: namespacesText(selector),
    selector,
    holds: ({ pod, namespaceLabels }) => pod !== undefined && matches(selector, namespaceLabels),
  };
}

export function namespacesText(selector: Selector, nameLabel: string = NAMESPACE_NAME_LABEL): string {
  if (selector.type === "all") return "in any namespace";
  const isByName = selector.type === "in" && selector.key === nameLabel;
  return isByName ? `in namespace ${selector.values.join(" or ")}` : `in namespaces with ${selectorText(selector)}`;
}

export function inRanges(ranges: readonly CIDR[], exceptions: readonly CIDR[] = []): Condition {
  const except = exceptions.length > 0 ? ` except ${listed(texts(exceptions))}` : "";
  return {
    aspect: "address",
    text: listed(texts(ranges)) + except,
    ranges: [...ranges, ...exceptions],
    holds: (party) => party.isMatchedByAddress && both(isIn(ranges, party), negated(isIn(exceptions, party))),
  };
}

export function isIn(ranges: readonly CIDR[], party: Party): Match {
  const { ip, family, isPublic } = party;
  if (ip) return ranges.some((range) => contains(range, ip));
  return anyOf(ranges, (range) => {
    if (range.family !== (family ?? range.family)) return false;
    if (range.length === 0) return true;
    if (isPublic && isOffInternet(range)) return false;
    return { because: `it is unknown whether ${addressOwner(party)} lies in ${range.text}` };
  });
}

/** The shortest prefix of a private range, which is that of fc00::/7. */
const WIDEST_PRIVATE = 7;

function isOffInternet({ family, first, last, length }: CIDR): boolean {
  const ends = [first, last].map((value) => fromNumber(family, value));
  return length >= WIDEST_PRIVATE && ends.every((ip) => isPrivate(ip) || localScope(ip) !== undefined);
}

function addressOwner({ name, type }: Party): string {
  return name === undefined ? `the ${type === "outside" ? "outside" : `${type}'s`} address` : `the address of ${name}`;
}

export function peerText(peer: Peer): string {
  return peer.map(({ text }) => text).join(" ") || "anyone";
}

/** Such as "port 80", "ports 8000-8999/UDP" or "every port". */
export function portsText({ ports, exceptPorts = [] }: Pick<Rule, "ports" | "exceptPorts">): string {
  const except = exceptPorts.length > 0 ? ` except ${rangesText(exceptPorts)}` : "";
  const [only] = ports;
  if (!only) return "no port";
  if (ports.length > 1) return `ports ${rangesText(ports)}${except}`;
  if (only.name === undefined && only.first === undefined) {
    return `every ${only.protocols.length === PROTOCOLS.length ? "" : `${only.protocols.join(" and ")} `}port${except}`;
  }
  return `${only.first === only.last ? "port" : "ports"} ${rangesText(ports)}${except}`;
}

/** TCP goes without saying, unless some of the ranges are for other protocols only. */
function rangesText(ranges: readonly PortRange[]): string {
  const areAllTCP = ranges.every(({ protocols }) => protocols.includes("TCP"));
  return listed(
    ranges.map(({ protocols, first, last, name }) => {
      const numbers = first === last ? String(first ?? "all") : `${String(first)}-${String(last)}`;
      const text = name === undefined ? numbers : quoted(name);
      const isPlain = (first ?? name) !== undefined && (areAllTCP || protocols.length === PROTOCOLS.length);
      return isPlain ? text : `${text}/${protocols.join("+")}`;
    }),
  );
}
