import { texts } from "../../address/ip.ts";
import { handWrittenLists } from "../../facts/services/offers.ts";
import { endpointSlices, savedEndpoints } from "../../inputs/services.ts";
import {
  cidrMisspelling,
  ipMisspelling,
  type Misspelling,
} from "../../replay/apiserver/service-write/validation/spelling.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";
import { rule } from "../rule.ts";

export const serviceAddressAmbiguous = rule({
  id: "service-address-ambiguous",
  subject: Service,
  summary: "A Service has an address in a spelling that strict validation refuses.",
  docs: {
    fires:
      "An external IP, a load balancer's source range or a hand-written endpoint has leading zeros, is an " +
      "IPv4-mapped IPv6 address, or is a range with bits set beyond its prefix. From 1.36 the apiserver refuses " +
      "such a value when it is written anew.",
    severity: "Warning for leading zeros, which some programs read as octal. Otherwise info.",
    quietOn: "IPv6 addresses that are only not in their shortest form.",
    fix: "Write the address in its standard form.",
  },
  consults: [endpointSlices, savedEndpoints],
  check(service, cluster) {
    const endpoints = handWrittenLists(service, cluster).flatMap((list) =>
      list.endpoints.map(({ address }) => address),
    );
    const { sourceRanges = [], annotatedSourceRanges = [] } = service.loadBalancer ?? {};
    const all = [
      ...refused("spec.externalIPs", texts(service.externalIPs), ipMisspelling),
      ...refused("spec.loadBalancerSourceRanges", [...sourceRanges, ...annotatedSourceRanges], cidrMisspelling),
      ...refused("endpoints[].addresses", texts(endpoints), ipMisspelling),
    ];
    const withZeros = all.find(
      ({ text }) => /(^|[.:])0\d+(?=[./]|$)/.test(text.split("/")[0] ?? "") && text.includes("."),
    );
    const first = withZeros ?? all[0];
    if (!first) return;
    const risk = withZeros
      ? "Kubernetes reads it as decimal, but other programs may read it as octal, and"
      : "It works, but";
    return {
      severity: withZeros ? "warning" : "info",
      field: first.field,
      reported: texts(all),
      computed: [],
      message: `${qualifiedName(service)} has ${first.text}, which ${first.flaw}. ${risk} from 1.36 the apiserver refuses it as a new value.`,
      remedy: `Write ${listed(all.map(({ text, better }) => `${text} as ${better}`))}.`,
      evidence: unique(all.map(({ field }) => `it stands in ${field}`)),
    };
  },
});

interface Refused extends Misspelling {
  readonly field: string;
  readonly text: string;
}

function refused(field: string, values: readonly string[], misspelling: typeof ipMisspelling): Refused[] {
  return unique(values).flatMap((text) => {
    const found = misspelling(text);
    return found?.isInvalid ? { ...found, field, text } : [];
  });
}
