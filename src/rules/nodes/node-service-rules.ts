import { repairOf, rulesName, whatDiffers } from "../../connections/nodes/service-rules.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { serviceTablesOn } from "../../facts/nodes/service-tables.ts";
import {
  CAUSES,
  type Difference,
  disagreementsOn,
  disputeOf,
  isDifference,
  isOfAllServices,
  placesOf,
} from "../../facts/services/node-rules.ts";
import { offersGap } from "../../facts/services/offers.ts";
import { servicesForNodes, slicesForNodes, STATES_OF_SUBJECTS } from "../../inputs/node-state.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure } from "../../model/source.ts";
import { EndpointSlice } from "../../resources/core/endpoint-slice.ts";
import { Node } from "../../resources/core/node.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { type NonEmpty, unique, uniqueBy } from "../../util/collections.ts";
import { capitalized, counted, listed, MAX_LISTED } from "../../util/words.ts";
import { type Discrepancy, rule } from "../rule.ts";

/** A live run that has left out the slices of a Service was asked about another one. */
const servicesToCompare = oncePerSnapshot((cluster) => {
  const isByChoice = cluster.supplied.isLiveRead && !cluster.failureOf(EndpointSlice) && !cluster.gap(EndpointSlice);
  const all = cluster.all(Service);
  return isByChoice ? all.filter((service) => !offersGap(service, cluster)) : all;
});

export const nodeServiceRules = rule({
  id: "node-service-rules",
  subject: Node,
  summary: "A node's rules for a Service are missing, or lead to other backends than its EndpointSlices list.",
  docs: {
    fires:
      "With `--exec`, a node has no rules for a Service that has endpoints, no hook leads to those rules, or they lead " +
      "to other backends. It reads iptables, nftables, IPVS and Cilium's list of services. A difference counts only " +
      "if the node leaves it as it is for several seconds.",
    severity: "Error.",
    computed: "The backends that kube-proxy picks from the EndpointSlices, for each address and port of each Service.",
    quietOn:
      "Headless and ExternalName Services, and rules for a Service that no longer exists. A part of the backends, if " +
      "the slices have topology hints. Rules that another mode has left behind. It is not checked where another " +
      "program may replace kube-proxy, or where a rule is not as kube-proxy writes it.",
    fix:
      "Restart kube-proxy on the node. If chains of nftables were emptied, delete its table first. If the rules are " +
      "stale, see in its log whether it reaches the apiserver.",
  },
  consults: [...STATES_OF_SUBJECTS, servicesForNodes, slicesForNodes],
  needsExec: true,
  check(node, cluster) {
    const tables = serviceTablesOn(node, cluster);
    if ("code" in tables) return tables;
    const found = disagreementsOn(node, servicesToCompare(cluster), cluster);
    const gaps = found.filter((each): each is Gap => !isDifference(each));
    const gap = cluster.gap(Service) ?? cluster.failureOf(Service) ?? gaps.find(isReadFailure) ?? gaps[0];
    const [first, ...others] = found
      .filter(isDifference)
      .sort((a, b) => CAUSES.indexOf(a.cause) - CAUSES.indexOf(b.cause));
    return first ? [discrepancy([first, ...others], cluster), gap] : gap;
  },
});

function discrepancy(differences: NonEmpty<Difference>, cluster: Snapshot): Discrepancy {
  const [first] = differences;
  const { node, table, expected } = first;
  const onePerService = uniqueBy(differences, (each) => qualifiedName(each.expected.service));
  const services = onePerService.map((each) => each.expected.service);
  const isOfWholeNode = isOfAllServices(first);
  const concerned = ` That concerns ${counted(services.length, "Service")}: ${listed(services.map(qualifiedName))}.`;
  const shown = onePerService.slice(0, isOfWholeNode ? 1 : MAX_LISTED);
  return {
    severity: "error",
    field: isOfWholeNode ? "rules for Services" : `rules for ${expected.at}`,
    reported: whereTo(first).slice(0, MAX_BACKENDS_SHOWN),
    computed: first.computed.slice(0, MAX_BACKENDS_SHOWN),
    message: `${capitalized(whatDiffers(first))}.${services.length > 1 || isOfWholeNode ? concerned : ""}`,
    ...repairOf(first, cluster),
    evidence: [`--exec read ${rulesName(node, table)}`, ...shown.map(sideBySide)],
    rereads: placesOf(node, differences),
    disputed: unique(differences.map(disputeOf)),
  };
}

const MAX_BACKENDS_SHOWN = 10;

function whereTo({ cut, outcome }: Difference): string[] {
  if (cut) return ["cut off"];
  return outcome ? [...(outcome.rest ? [outcome.rest] : []), ...outcome.to] : ["no rule"];
}

function sideBySide(difference: Difference): string {
  const { expected, computed } = difference;
  const sides = `${listed(whereTo(difference))} in place of ${listed(computed) || "no backend"}`;
  return `${qualifiedName(expected.service)} ${expected.at}: ${sides}`;
}
