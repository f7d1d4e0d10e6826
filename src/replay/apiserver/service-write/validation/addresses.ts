import { parseCIDR } from "../../../../address/cidr.ts";
import { type IP, localScope, parseIP } from "../../../../address/ip.ts";
import type { ServiceSpec } from "../../../../resources/core/service-spec.ts";
import { SOURCE_RANGES } from "../../../../resources/core/stored-service.ts";
import type { Labels } from "../../../../resources/shapes/structures.ts";
import { quoted } from "../../../../util/words.ts";
import { Refusal, refuseIf } from "../refusal.ts";
import { type Server, validatesAddressesStrictly } from "../server.ts";
import { cidrMisspelling, ipMisspelling, type Misspelling } from "./spelling.ts";

/** The parts of a Service that hold IPs and CIDRs. */
export interface Addressed {
  readonly spec: ServiceSpec;
  readonly annotations?: Labels;
}

/** An IP or CIDR in a field that the apiserver validates. */
interface WrittenAddress {
  readonly field: string;
  readonly text: string;
  readonly misspelling: Misspelling | undefined;
  /** Whether the stored Service has this very value. It then stays valid under stricter rules. */
  readonly isKept: boolean;
}

const ANNOTATION_FIELD = `the annotation ${SOURCE_RANGES}`;

export function checkAddresses(service: Addressed, old: Addressed | undefined, server: Server): void {
  for (const text of service.spec.externalIPs ?? []) checkExternalIP(text);
  checkSourceRanges(service, old);
  if (!validatesAddressesStrictly(server)) return;
  for (const { field, text, misspelling, isKept } of writtenAddresses(service, old)) {
    if (!misspelling?.isInvalid || isKept) continue;
    throw new Refusal(
      `in ${field}, ${quoted(text)} ${misspelling.flaw}, which is invalid from 1.36`,
      `Write ${misspelling.better}.`,
    );
  }
}

/** The apiserver warns about each accepted address that is not in its standard spelling. */
export function addressWarnings(service: Addressed, server: Server): string[] {
  const warning = (field: string, text: string, { flaw, better }: Misspelling, consequence = ""): string =>
    `${field}: ${quoted(text)} ${flaw}${consequence}; write ${better}`;
  const whenInvalid = validatesAddressesStrictly(server)
    ? ", and is accepted only because the Service already has it"
    : ", and from 1.36 is refused as a new value";
  const warnings = writtenAddresses(service, undefined).flatMap(({ field, text, misspelling }) =>
    misspelling ? warning(field, text, misspelling, misspelling.isInvalid ? whenInvalid : "") : [],
  );
  // No release validates loadBalancerIP.
  const { loadBalancerIP = "" } = service.spec;
  const misspelling = ipMisspelling(loadBalancerIP);
  return misspelling ? [...warnings, warning("spec.loadBalancerIP", loadBalancerIP, misspelling)] : warnings;
}

function writtenAddresses(service: Addressed, old: Addressed | undefined): WrittenAddress[] {
  const inList = (field: "clusterIPs" | "externalIPs" | "loadBalancerSourceRanges"): WrittenAddress[] => {
    const kept = trimmed(old?.spec[field]);
    const misspellingOf = field === "loadBalancerSourceRanges" ? cidrMisspelling : ipMisspelling;
    return trimmed(service.spec[field]).map((text, index) => ({
      field: `spec.${field}[${index}]`,
      text,
      misspelling: misspellingOf(text),
      isKept: kept.includes(text),
    }));
  };
  const inAnnotation = annotatedRanges(service).map((text) => ({
    field: ANNOTATION_FIELD,
    text,
    misspelling: cidrMisspelling(text),
    isKept: keepsAnnotation(service, old),
  }));
  return [...inList("clusterIPs"), ...inList("externalIPs"), ...inList("loadBalancerSourceRanges"), ...inAnnotation];
}

/** Source ranges may be padded with spaces. */
function trimmed(texts: readonly string[] = []): string[] {
  return texts.map((text) => text.trim());
}

/** The annotation counts only where the field that replaced it is empty. */
function rangesAnnotation({ spec, annotations }: Addressed): string | undefined {
  return spec.loadBalancerSourceRanges ? undefined : annotations?.[SOURCE_RANGES];
}

function annotatedRanges(service: Addressed): string[] {
  const text = rangesAnnotation(service)?.trim();
  return text ? trimmed(text.split(",")) : [];
}

function keepsAnnotation(service: Addressed, old: Addressed | undefined): boolean {
  return service.annotations?.[SOURCE_RANGES] === old?.annotations?.[SOURCE_RANGES];
}

function checkSourceRanges(service: Addressed, old: Addressed | undefined): void {
  refuseIf(
    rangesAnnotation(service) !== undefined && service.spec.type !== "LoadBalancer",
    `${ANNOTATION_FIELD} is only for a LoadBalancer`,
    "Remove it from the manifest or, if it is not there, from the Service with kubectl annotate.",
  );
  const annotated = keepsAnnotation(service, old) ? [] : annotatedRanges(service);
  for (const range of [...trimmed(service.spec.loadBalancerSourceRanges), ...annotated])
    refuseIf(
      !parseCIDR(range),
      `the source range ${quoted(range)} is no CIDR`,
      "Give one range in each entry, and write a single address with /32 or /128.",
    );
}

function checkExternalIP(text: string): void {
  const ip = parseIP(text);
  if (!ip) throw new Refusal(`the external IP ${quoted(text)} is no IP address`, "Correct it.");
  const scope = isLinkLocalMulticast(ip) ? "link-local multicast" : localScope(ip);
  refuseIf(
    scope,
    `the external IP ${text} is ${scope === "unspecified" ? "the" : "a"} ${scope ?? ""} address`,
    "Give an address at which other machines reach a node.",
  );
}

/** In IPv6, the fourth digit of a multicast address is its scope. */
function isLinkLocalMulticast({ text }: IP): boolean {
  return text.startsWith("224.0.0.") || /^ff[\da-f]2:/.test(text);
}
