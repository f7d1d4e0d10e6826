import { parseCIDR } from "../../address/cidr.ts";
import { type Family, otherFamily } from "../../address/ip.ts";
import { serverReleases } from "../../facts/control-plane.ts";
import { closedServiceRanges, serviceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Release } from "../../model/release.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { clusterIPs, isExternalName } from "../../replay/apiserver/service-families.ts";
import type { Server } from "../../replay/apiserver/service-write/server.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Service } from "../../resources/core/service.ts";
import { unique } from "../../util/collections.ts";

/** One configuration that the apiserver could have. For a less likely one, `given` words the assumption. */
export interface Possibility extends Omit<Server, "holderOf" | "isFull"> {
  readonly given?: string;
}

const ASSUMED_RELEASE = { minor: 34, patch: 0 };
const FIRST_STRICT_RELEASE = { minor: 36, patch: 0 };
const RELEASE_THAT_PANICS = { minor: 21, patch: 2 };

export interface PossibleServers {
  readonly likeliest: Possibility;
  /** The same apiserver with a second family, if the cluster could have one unseen. */
  readonly otherFamilies?: Possibility;
  /** The same apiserver at an older release, if its exact release is not known. */
  readonly otherRelease?: Possibility;
  /** The same apiserver at a newer release, if its release is not known or the control plane is being upgraded. */
  readonly newerRelease?: Possibility;
}

export function possibleServers(cluster: Snapshot): PossibleServers {
  const releases = serverReleases(cluster).toSorted((a, b) => a.minor - b.minor || (a.patch ?? 0) - (b.patch ?? 0));
  const [oldest] = releases;
  const { families, isCertain } = familiesOf(cluster);
  const likeliest = {
    release: oldest ? withPatch(oldest, Infinity) : ASSUMED_RELEASE,
    families,
    ranges: serviceRanges(cluster)?.ranges,
    closedRanges: closedServiceRanges(cluster),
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
            release: oldest ? withPatch(oldest, 0) : RELEASE_THAT_PANICS,
            given: `the apiserver is ${oldest ? `1.${oldest.minor}.0` : "as old as 1.21.2"} (pass --server-version)`,
          }
        : undefined,
    newerRelease: atNewerRelease(likeliest, releases.at(-1)),
  };
}

function atNewerRelease(likeliest: Possibility, newest: Release | undefined): Possibility | undefined {
  if (!newest)
    return {
      ...likeliest,
      release: FIRST_STRICT_RELEASE,
      given: "the apiserver is 1.36 or later (pass --server-version)",
    };
  if (newest.minor === likeliest.release.minor) return undefined;
  return {
    ...likeliest,
    release: withPatch(newest, Infinity),
    given: `the request reaches an apiserver of 1.${newest.minor}`,
  };
}

function withPatch({ minor, patch }: Release, defaultPatch: number): Required<Release> {
  return { minor, patch: patch ?? defaultPatch };
}

function familiesOf(cluster: Snapshot): { families: Server["families"]; isCertain: boolean } {
  const services = cluster.all(Service).filter((service) => !isExternalName(service));
  const kubernetes = cluster.get(Service, "kubernetes", "default");
  // Further ServiceCIDRs add room, but no family.
  const configured =
    cluster.supplied.serviceCIDRs ??
    cluster.get(ServiceCIDR, "kubernetes")?.cidrs.flatMap((text) => parseCIDR(text) ?? []) ??
    serviceRanges(cluster)?.ranges;
  const seen: Family[] = (configured ?? services.flatMap(clusterIPs)).map(({ family }) => family);
  // The Service default/kubernetes always has the primary family.
  const own = kubernetes
    ? clusterIPs(kubernetes)
        .map(({ family }) => family)
        .filter((family) => seen.includes(family))
    : [];
  const [primary = "IPv4", ...others] = unique([...own, ...seen]);
  // A PreferDualStack Service with one ClusterIP shows that there was no second range to give it another.
  const showsSingleStack = services.some(
    (service) => service.ipFamilyPolicy === "PreferDualStack" && clusterIPs(service).length === 1,
  );
  return {
    families: [primary, ...others],
    isCertain: configured !== undefined || others.length > 0 || showsSingleStack,
  };
}
