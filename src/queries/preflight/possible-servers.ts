import { type Family, otherFamily } from "../../address/ip.ts";
import { parseCIDR } from "../../address/cidr.ts";
import { serverReleases } from "../../facts/control-plane.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { unique } from "../../util/collections.ts";
import type { Release } from "../../model/release.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Server } from "../../replay/apiserver/service-write/terms.ts";
import { clusterIPs, isExternalName } from "../../replay/apiserver/service-families.ts";

/** One way that the apiserver could be. `given` says how, where it is not the only one. */
export interface Possibility extends Omit<Server, "holderOf"> {
  readonly given?: string;
}

const CURRENT = { minor: 34, patch: 0 };
const WITH_THE_PANIC = { minor: 21, patch: 2 };

/** The likeliest, and for each hidden fact one that differs from it in that. */
export function possibleServers(cluster: Snapshot): {
  likeliest: Possibility;
  otherFamilies?: Possibility;
  otherRelease?: Possibility;
} {
  const [oldest] = serverReleases(cluster).toSorted((a, b) => a.minor - b.minor || (a.patch ?? 0) - (b.patch ?? 0));
  const { families, isCertain } = familiesOf(cluster);
  const likeliest = {
    release: oldest ? exact(oldest, Infinity) : CURRENT,
    families,
    ranges: serviceRanges(cluster)?.ranges,
  };
  const second = otherFamily(families[0]);
  return {
    likeliest,
    otherFamilies: isCertain
      ? undefined
      : {
          ...likeliest,
          families: [families[0], second],
          given: `the cluster has an ${second} Service range (pass --service-cidr)`,
        },
    otherRelease:
      oldest?.patch === undefined
        ? {
            ...likeliest,
            release: oldest ? exact(oldest, 0) : WITH_THE_PANIC,
            given: `the apiserver is ${oldest ? `1.${oldest.minor}.0` : "as old as 1.21.2"} (pass --server-version)`,
          }
        : undefined,
  };
}

function exact({ minor, patch }: Release, otherwise: number): Required<Release> {
  return { minor, patch: patch ?? otherwise };
}

function familiesOf(cluster: Snapshot): { families: Server["families"]; isCertain: boolean } {
  const services = cluster.all("Service").filter((service) => !isExternalName(service));
  const kubernetes = cluster.get("Service", "kubernetes", "default");
  // Further ServiceCIDRs add room, but no family.
  const configured =
    cluster.supplied.serviceCIDRs ??
    cluster.get("ServiceCIDR", "kubernetes")?.cidrs.flatMap((text) => parseCIDR(text) ?? []) ??
    serviceRanges(cluster)?.ranges;
  const seen: Family[] = (configured ?? services.flatMap(clusterIPs)).map(({ family }) => family);
  const own = kubernetes
    ? clusterIPs(kubernetes)
        .map(({ family }) => family)
        .filter((family) => seen.includes(family))
    : [];
  const [primary = "IPv4", ...others] = unique([...own, ...seen]);
  const wasDenied = services.some(
    (service) => service.ipFamilyPolicy === "PreferDualStack" && clusterIPs(service).length === 1,
  );
  return { families: [primary, ...others], isCertain: configured !== undefined || others.length > 0 || wasDenied };
}
