import { lenient } from "../shapes/modifiers.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, message } from "../shapes/structures.ts";

export const dnsConfig = message({
  nameservers: [1, list(requiredText)],
  searches: [2, list(requiredText)],
  options: [3, list(message({ name: [1, text], value: [2, lenient(text)] }))],
});

export const hostAliases = list(message({ ip: [1, text], hostnames: [2, list(requiredText)] }));

/** What a pod's spec says about how it looks up names, and about its own name. */
export interface PodDNS {
  readonly dnsPolicy?: string;
  readonly dnsConfig: Value<typeof dnsConfig>;
  readonly hostAliases: Value<typeof hostAliases>;
  readonly subdomain?: string;
}

const USUAL: PodDNS = {
  dnsPolicy: "ClusterFirst",
  dnsConfig: { nameservers: [], searches: [], options: [] },
  hostAliases: [],
  subdomain: undefined,
};

/** Nearly all pods have the defaults, and share one value. */
export function podDNSOf({ dnsPolicy = "ClusterFirst", dnsConfig, hostAliases, subdomain }: PodDNS): PodDNS {
  const { nameservers, searches, options } = dnsConfig;
  const addsNothing = nameservers.length + searches.length + options.length + hostAliases.length === 0;
  if (addsNothing && dnsPolicy === USUAL.dnsPolicy && subdomain === undefined) return USUAL;
  return { dnsPolicy, dnsConfig, hostAliases, subdomain };
}

export function hasUsualDNS({ dns }: { readonly dns: PodDNS }): boolean {
  return dns === USUAL;
}
