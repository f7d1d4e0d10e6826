import type { CIDR } from "../address/cidr.ts";
import type { Supplied } from "../model/source.ts";
import { POD_CIDR_USES } from "./flags.ts";
import type { GivenFlags } from "./parse.ts";
import { cidrList, flagValue, flagValues, oneOf, release } from "./values.ts";

export function suppliedFacts(given: GivenFlags): Supplied {
  const ranges = (flag: "service-cidr" | "cluster-cidr"): CIDR[] | undefined =>
    given.flags[flag] && flagValues(given, flag, cidrList).flat();
  return {
    serviceCIDRs: ranges("service-cidr"),
    clusterCIDRs: ranges("cluster-cidr"),
    podCIDRs: flagValue(given, "pod-cidrs", oneOf(POD_CIDR_USES)),
    serverVersion: flagValue(given, "server-version", release),
  };
}
