import { texts } from "../../address/ip.ts";
import { serviceRulesOf } from "../../facts/nodes/state.ts";
import { machineOf } from "../../facts/nodes/transport.ts";
import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import { isNodeAbsent } from "../../facts/services/backends.ts";
import { compareEndpoints } from "../../facts/services/endpoint-drift.ts";
import { expectedOffers } from "../../facts/services/expected-offers.ts";
import { allEndpoints, offeringResource, offersGap, usesEndpoints } from "../../facts/services/offers.ts";
import { selectedPods, selectedPodsGap } from "../../facts/services/selection.ts";
import { allocationRecord, recordsAllocations } from "../../facts/services/service-allocations.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import { type Snapshot } from "../../model/snapshot.ts";
import type { ServiceVerdict } from "../../model/verdict.ts";
import { isAllocatable } from "../../replay/apiserver/service-allocation.ts";
import { clusterIPs, isExternalName, isHeadless } from "../../replay/apiserver/service-families.ts";
import { IPAddress } from "../../resources/core/ip-address.ts";
import { isReadyMachine, Node } from "../../resources/core/node.ts";
import { isFinished, Pod } from "../../resources/core/pod.ts";
import { type Service, serviceAddresses } from "../../resources/core/service.ts";
import { labelTexts } from "../../resources/metadata.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { RuleID } from "../../rules/index.ts";
import { unique } from "../../util/collections.ts";
import { counted } from "../../util/words.ts";
import { type Content, evidenced, known, rulesAccept, step, unknown } from "./steps.ts";
import type { Step } from "./types.ts";

export function notExaminedBy(verdict: ServiceVerdict | undefined, cluster: Snapshot): string[] {
  const showsPolicies = verdict?.path.some(({ id }) => id === "network-policy");
  const nodes = cluster.all(Node).filter(isReadyMachine);
  const unread = nodes.filter((node) => "code" in serviceRulesOf(node, cluster) || !machineOf(node, cluster));
  const ofNodes =
    unread.length === nodes.length ? "kube-proxy's rules" : `the routes and rules of ${counted(unread.length, "node")}`;
  return [
    ...(showsPolicies ? [] : ["NetworkPolicy"]),
    ...(unread.length > 0 || nodes.length === 0 ? [ofNodes] : []),
    "DNS",
  ];
}

export function serviceSteps(service: Service, inspection: Inspection): Step[] {
  const { cluster } = inspection;
  if (isExternalName(service)) {
    const because = `DNS answers with ${service.externalName ?? "another name"}; it has no ClusterIP and no endpoints`;
    return [step("type", "Type", known([service.type], because))];
  }
  const judged = (content: Content, reported: readonly string[], ...rules: RuleID[]): Content =>
    content.certainty === "unknown"
      ? content
      : { ...content, reported, agrees: rulesAccept(rules, service, inspection) };
  const ips = clusterIPs(service);
  const ports = service.ports.map(
    ({ port = 0, protocol, nodePort }) => `${port}/${protocol}${nodePort ? ` (node port ${nodePort})` : ""}`,
  );
  const families =
    ips.length > 0
      ? judged(
          known(
            ips.map(({ family }) => family),
            `those of its ClusterIPs, under the policy ${service.ipFamilyPolicy ?? "of none"}`,
          ),
          service.ipFamilies,
          "service-ip-families",
        )
      : known(service.ipFamilies, `from spec.ipFamilies, under the policy ${service.ipFamilyPolicy ?? "of none"}`);
  return [
    step("type", "Type", known([service.type], "from spec.type")),
    step(
      "cluster-ips",
      "ClusterIPs",
      known(
        texts(serviceAddresses(service)),
        isHeadless(service) ? "it is headless, so DNS answers with its endpoints" : "from spec.clusterIPs",
      ),
    ),
    step("families", "Families", families),
    ...(ips.length > 0
      ? [
          step("range", "Range", range(service, cluster)),
          step("allocation", "Allocation", allocation(service, cluster)),
        ]
      : []),
    step("ports", "Ports", known(ports, "from spec.ports")),
    step(
      "selector",
      "Selector",
      known(
        labelTexts(service.selector),
        service.selector
          ? "it picks pods of the namespace that have all these labels"
          : "Kubernetes picks no pods for it",
      ),
    ),
    step(
      "endpoints",
      "Ready endpoints",
      service.selector
        ? judged(
            replayedEndpoints(service, cluster),
            compareEndpoints(service, cluster).offered.toSorted(),
            "service-endpoint-stale",
            "service-endpoint-missing",
          )
        : givenEndpoints(service, cluster),
    ),
  ];
}

function range(service: Service, cluster: Snapshot): Content {
  const found = serviceRanges(cluster);
  if (!found) return unknown("pass --service-cidr to supply it");
  const places = clusterIPs(service).map(
    (ip) => `${ip.text} in ${found.ranges.find((each) => isAllocatable(each, ip))?.text ?? "no range"}`,
  );
  return evidenced(places, found);
}

function allocation(service: Service, cluster: Snapshot): Content {
  if (!recordsAllocations(cluster))
    return unknown(cluster.gap(IPAddress)?.reason ?? "the cluster keeps it in a bitmap that no API shows");
  const holders = clusterIPs(service).map((ip) => {
    const parent = allocationRecord(ip, cluster)?.parent;
    return `${ip.text} to ${parent ? qualifiedName(parent) : "nothing"}`;
  });
  return known(holders, "from the IPAddress objects");
}

function replayedEndpoints(service: Service, cluster: Snapshot): Content {
  const gap = selectedPodsGap(service, cluster) ?? offersGap(service, cluster);
  if (gap) return unknown(gap.reason);
  const isOnMissingNode = (pod: Pod): boolean =>
    pod.nodeName !== undefined && !isFinished(pod) && isNodeAbsent(pod, cluster);
  if (selectedPods(service, cluster).some(isOnMissingNode))
    return unknown(
      "some of its pods are on nodes that were not found, and the controller may or may not still offer those",
    );
  return known(expectedOffers(service, cluster).written().toSorted(), whatIsOffered(service, cluster));
}

function whatIsOffered(service: Service, cluster: Snapshot): string {
  const { publishesNotReady } = service;
  const rule = publishesNotReady
    ? "with publishNotReadyAddresses, the controller offers each selected pod that has not finished"
    : "the controller offers each selected pod that is Ready and not terminating";
  if (usesEndpoints(service, cluster)) {
    return `${rule}; the input holds Endpoints in place of EndpointSlices, and those show only the first family`;
  }
  return publishesNotReady ? rule : `${rule}, in each of the families`;
}

function givenEndpoints(service: Service, cluster: Snapshot): Content {
  const gap = offersGap(service, cluster);
  if (gap) return unknown(gap.reason);
  const { plural } = offeringResource(service, cluster);
  return known(offeredAddresses(service, cluster), `from its ${plural}, whoever writes them`);
}

export function offeredAddresses(service: Service, cluster: Snapshot): string[] {
  const ready = allEndpoints(service, cluster).filter(({ isReady }) => isReady);
  return unique(ready.map(({ address }) => (address.ip ?? address).text));
}
