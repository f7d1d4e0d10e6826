import type { CIDR } from "../../address/cidr.ts";
import { fromNumber, type IP, toNumber } from "../../address/ip.ts";
import type { IPAddress } from "../../resources/core/ip-address.ts";
import type { Service } from "../../resources/core/service.ts";

/** The allocator never hands out a range's network address, nor an IPv4 range's broadcast address. */
export function isAllocatable(range: CIDR, ip: IP): boolean {
  if (range.family !== ip.family) return false;
  const value = toNumber(ip);
  return value > range.first && (ip.family === "IPv4" ? value < range.last : value <= range.last);
}

export function allocatableCount({ family, first, last }: CIDR): bigint {
  return last > first ? last - first - (family === "IPv4" ? 1n : 0n) : 0n;
}

/** The address that `default/kubernetes` takes from the primary range. */
export function firstServiceIP(range: CIDR): IP {
  return fromNumber(range.family, range.first + 1n);
}

/** The Service that an IPAddress names as its holder, if its parent is a Service at all. */
export function parentService({ parent }: IPAddress): { namespace: string; name: string } | undefined {
  return parent?.resource === "services" ? { namespace: parent.namespace ?? "", name: parent.name } : undefined;
}

export function isAllocatedTo(record: IPAddress, service: Service): boolean {
  const parent = parentService(record);
  return parent?.namespace === service.namespace && parent.name === service.name;
}
