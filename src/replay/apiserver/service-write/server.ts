import type { CIDR } from "../../../address/cidr.ts";
import type { Family } from "../../../address/ip.ts";
import type { Release } from "../../../model/release.ts";

/** A Service range that still covers its ClusterIPs, but gives out no new one. */
export interface ClosedRange {
  readonly cidr: CIDR;
  /** Such as "ServiceCIDR extra is being deleted". */
  readonly because: string;
}

/** Everything about an apiserver that decides how it answers a write of a Service. */
export interface Server {
  readonly release: Required<Release>;
  /** The families of its Service ranges, the primary one first. */
  readonly families: readonly [Family, ...Family[]];
  /** Its Service ranges, if they are known. */
  readonly ranges?: readonly CIDR[];
  /** Those of the ranges that give out no more addresses. */
  readonly closedRanges?: readonly ClosedRange[];
  /** Names what already holds a ClusterIP or a node port. Undefined means that it is free. */
  readonly holderOf: (ipOrNodePort: string) => string | undefined;
  /** Whether the ranges of this family are known to have no address left. */
  readonly isFull: (family: string) => boolean;
}

/** From 1.23 the apiserver fills in and allocates before it validates. Before, it validated first. */
export function validatesFirst({ release }: Server): boolean {
  return release.minor < 23;
}

/** The feature gate StrictIPCIDRValidation is on by default from 1.36. */
export function validatesAddressesStrictly({ release }: Server): boolean {
  return release.minor >= 36;
}

/** The feature gate RelaxedServiceNameValidation is on by default from 1.36. */
export function allowsLeadingDigit({ release }: Server): boolean {
  return release.minor >= 36;
}
