import { type Address, type IP, parsedIPs } from "../../address/ip.ts";
import type { Release } from "../../model/release.ts";
import { type Service, serviceAddresses } from "../../resources/core/service.ts";
import { sameList } from "../../util/collections.ts";

export function isExternalName({ type }: { readonly type?: string }): boolean {
  return type === "ExternalName";
}

/** Whether the list is the `[None]` of a headless Service. */
export function isNone(addresses: readonly Address[]): boolean {
  return addresses.length === 1 && addresses[0]?.text === "None";
}

export function isHeadless(service: Service): boolean {
  return isNone(serviceAddresses(service));
}

export function clusterIPs(service: Service): IP[] {
  return parsedIPs(serviceAddresses(service));
}

const FAMILY_COUNTS = new Map([
  ["SingleStack", [1]],
  ["PreferDualStack", [1, 2]],
  ["RequireDualStack", [2]],
]);

/** Which of the apiserver's conditions on `ipFamilies` a stored Service breaks, if any. */
export function familyFault(service: Service): "cluster-ips" | "malformed" | "policy" | undefined {
  const { ipFamilies, ipFamilyPolicy } = service;
  if (ipFamilies.length === 0) return undefined;
  const held = clusterIPs(service).map((ip) => ip.family);
  if (held.length > 0 && !sameList<string>(ipFamilies, held)) return "cluster-ips";
  const isWellFormed = ipFamilies.every(
    (family, index) => /^IPv[46]$/.test(family) && ipFamilies.indexOf(family) === index,
  );
  if (!isWellFormed) return "malformed";
  if (ipFamilyPolicy === undefined || FAMILY_COUNTS.get(ipFamilyPolicy)?.includes(ipFamilies.length)) return undefined;
  return "policy";
}

// The first patch of each minor release without the panic. The fix has no release note, so these numbers come from
// the dates of its backports.
const FIRST_FIXED_PATCH = new Map([
  [20, 12],
  [21, 6],
  [22, 3],
]);

/**
 * Whether the apiserver panics when a headless Service with two families becomes ExternalName
 * (kubernetes/kubernetes#104329). Undefined if that depends on a patch number that is not given.
 */
export function panicsOnHeadlessConversion({ minor, patch }: Release): boolean | undefined {
  if (minor < 20) return true;
  const fixed = FIRST_FIXED_PATCH.get(minor);
  if (fixed === undefined) return false;
  return patch === undefined ? undefined : patch < fixed;
}
