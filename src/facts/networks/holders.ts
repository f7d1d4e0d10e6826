import { fromNumber, type IP } from "../../address/ip.ts";
import type { Pod } from "../../resources/core/pod.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Allocation, Holder } from "./types.ts";

/** IPAMs record a pod by its name alone. */
export function isHolder(holder: Holder, pod: Pod): boolean {
  return holder.type === "pod" && holder.name === pod.name && holder.namespace === pod.namespace;
}

export function describeHolder(holder: Holder): string {
  if (holder.type === "other") return holder.description;
  return holder.type === "pod" ? `pod ${qualifiedName(holder)}` : `the tunnel of node ${holder.name}`;
}

export function addressOf({ family, value }: Allocation): IP {
  return fromNumber(family, value);
}
