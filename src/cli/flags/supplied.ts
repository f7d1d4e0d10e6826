import { ENFORCER_FLAGS, type ReservedNetwork, type Supplied } from "../../model/source.ts";
import { flag, type FlagValues, listFlag } from "../args/flag.ts";
import { cidrList, namedCIDRs, oneOf, release } from "../args/values.ts";

/** The flags with which the user states what the API does not reveal. */
export const suppliedFlags = {
  "service-cidr": listFlag({
    heading: "facts",
    placeholder: "CIDRS",
    describe: "The Service ranges, joined by commas",
    type: cidrList,
  }),
  "cluster-cidr": listFlag({
    heading: "facts",
    placeholder: "CIDRS",
    describe: "The ranges that podCIDRs are cut from, joined by commas",
    type: cidrList,
  }),
  "pod-cidrs": flag({
    heading: "facts",
    placeholder: "USE",
    describe: "Whether the CNI takes pod IPs from podCIDRs: used or ignored",
    type: oneOf(["used", "ignored"]),
  }),
  enforcer: flag({
    heading: "facts",
    placeholder: "ENGINE",
    describe: "Who enforces network policies: kubernetes, calico, cilium or none",
    type: oneOf(ENFORCER_FLAGS),
  }),
  "server-version": flag({
    heading: "facts",
    placeholder: "VERSION",
    describe: "The apiserver's release, such as 1.21.2",
    type: release,
  }),
};

/** Only the commands that look at ranges have this one. */
export const reserved = listFlag({
  heading: "facts",
  placeholder: "NAME=CIDR",
  describe: "An office, VPN or cloud network that no range may overlap; repeatable",
  type: namedCIDRs,
});

export function suppliedFacts(
  flags: FlagValues<typeof suppliedFlags> & { readonly reserved?: readonly ReservedNetwork[][] },
): Supplied {
  return {
    serviceCIDRs: joinedIfGiven(flags["service-cidr"]),
    clusterCIDRs: joinedIfGiven(flags["cluster-cidr"]),
    podCIDRs: flags["pod-cidrs"],
    enforcer: flags.enforcer,
    serverVersion: flags["server-version"],
    reserved: joinedIfGiven(flags.reserved ?? []),
  };
}

function joinedIfGiven<T>(lists: readonly T[][]): T[] | undefined {
  return lists.length > 0 ? lists.flat() : undefined;
}
