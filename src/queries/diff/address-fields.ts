import { type Address, toAddress } from "../../address/ip.ts";
import { enclosingCIDR, sizeOf, type Span } from "../../address/span.ts";
import { allocationsGapOf, nodePlan } from "../../facts/networks/index.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import type { Pool } from "../../facts/networks/types.ts";
import { allPools } from "../../facts/pools/index.ts";
import { serviceDetails } from "../../inputs/details.ts";
import { type Scope, subjectsOf } from "../../inspect/scope.ts";
import { type ObjectRef, refTo } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { Node, NODE_IP_ANNOTATION, podCIDRTexts } from "../../resources/core/node.ts";
import { ServiceCIDR } from "../../resources/core/service-cidr.ts";
import { Service, serviceAddresses, type ServicePort } from "../../resources/core/service.ts";
import { BareRange } from "../../resources/pool.ts";
import { objectKey } from "../../resources/reference.ts";
import { groupBy, indexBy, unique } from "../../util/collections.ts";
import { knownRanges } from "../known-ranges.ts";

/** The values of one field. Where their order means nothing, they are sorted. A field that is unknown has no entry. */
export interface AddressField {
  /** Equal for the fields of the two sides that are to be compared. */
  readonly key: string;
  readonly object: ObjectRef;
  readonly field: string;
  readonly values: readonly string[];
  /** Set if it is of no interest on an object that is new or gone. */
  readonly isDetail: boolean;
}

type Fields = Record<string, readonly string[] | undefined>;

/** The addresses of the nodes, Services and pools in scope. */
export function addressFields(cluster: Snapshot, scope: Scope): AddressField[] {
  const blocks = indexBy(knownRanges(cluster), ({ range }) => (range.type === "block" ? [range.node ?? ""] : []));
  const blocksOf = ({ name }: Node): string[] => blocks.get(name)?.map(({ span }) => span.text) ?? [];
  return [
    ...subjectsOf(Node, scope, cluster).flatMap((node) => ofNode(node, blocksOf(node), cluster)),
    ...subjectsOf(Service, scope, cluster).flatMap((service) => ofService(service, cluster)),
    ...ofPools(cluster),
    ...ofSecondaryNetworks(cluster),
  ];
}

function fieldsOf(object: ObjectRef, main: Fields, details: Fields): AddressField[] {
  return Object.entries({ ...main, ...details }).flatMap(([field, values]) => {
    const key = `${objectKey(object)} ${field}`;
    return values ? { key, object: refTo(object), field, values, isDetail: field in details } : [];
  });
}

/** Two spellings of one address are no change. */
function canonical(addresses: readonly Address[]): string[] {
  return addresses.map(({ ip, text }) => ip?.text ?? text);
}

/** A range that is a CIDR is written as one, even if it was given by its first and last address. */
function rangeTexts(spans: readonly Span[]): string[] {
  const textOf = (span: Span): string => {
    const cidr = enclosingCIDR(span);
    return sizeOf(cidr) === sizeOf(span) ? cidr.text : span.text;
  };
  return unique(spans.map(textOf)).sort();
}

function ofNode(node: Node, blocks: readonly string[], cluster: Snapshot): AddressField[] {
  const ofTypes = (...types: string[]): Fields =>
    Object.fromEntries(
      types.map((type) => [
        `status.addresses[${type}]`,
        canonical(node.addresses.filter((each) => each.type === type)),
      ]),
    );
  const plan = nodePlan(node, cluster);
  const areBlocksKnown = plan && !allocationsGapOf(plan.network.system, cluster);
  const main = {
    ...ofTypes("InternalIP", "ExternalIP"),
    "spec.podCIDRs": podCIDRTexts(node).map(({ cidr, text }) => cidr?.text ?? text),
    ...(areBlocksKnown && { [plan.field]: blocks.toSorted() }),
  };
  const details = {
    ...ofTypes("Hostname", "InternalDNS", "ExternalDNS"),
    [`metadata.annotations[${NODE_IP_ANNOTATION}]`]: canonical(node.providedNodeIP?.split(",").map(toAddress) ?? []),
  };
  return fieldsOf(node, main, details);
}

function ofService(service: Service, cluster: Snapshot): AddressField[] {
  const hasStatus = !serviceDetails.gap(cluster);
  const main = {
    "spec.clusterIPs": canonical(serviceAddresses(service)),
    "spec.externalIPs": canonical(service.externalIPs).sort(),
    "spec.externalName": service.externalName ? [service.externalName] : [],
    "status.loadBalancer.ingress": service.loadBalancer && !hasStatus ? undefined : ingressOf(service),
  };
  const details = {
    "spec.type": [service.type],
    "spec.ports": service.ports.map(portText).sort(),
    "spec.ipFamilies": service.ipFamilies,
    "spec.ipFamilyPolicy": service.ipFamilyPolicy ? [service.ipFamilyPolicy] : [],
  };
  return fieldsOf(service, main, details);
}

function ingressOf({ loadBalancer }: Service): string[] {
  return canonical(loadBalancer?.addresses.map(toAddress) ?? []).sort();
}

/** As kubectl writes a port and its node port, and then the target, such as `80:30080/TCP->8080`. */
function portText({ port = 0, nodePort, protocol, targetName, targetNumber = port }: ServicePort): string {
  return `${port}${nodePort ? `:${nodePort}` : ""}/${protocol}->${targetName ?? targetNumber}`;
}

function ofPools(cluster: Snapshot): AddressField[] {
  const pools = allPools(cluster).filter(({ isOnlyPart }) => !isOnlyPart);
  return groupBy(pools, poolKey).map((parts) => {
    const [first] = parts;
    const values = rangeTexts(parts.flatMap(spansOf));
    return { key: poolKey(first), object: refTo(first.object), field: first.field, values, isDetail: false };
  });
}

/** A pool of Whereabouts keeps its CIDR when a network's definition moves the part that is handed out. */
function ofSecondaryNetworks(cluster: Snapshot): AddressField[] {
  const choices = allPools(cluster).flatMap(({ chosenBy = [], handsOut = [] }) =>
    chosenBy.map((network) => ({ network, handsOut })),
  );
  return groupBy(choices, ({ network }) => objectKey(network)).flatMap((ofNetwork) => {
    const ranges = rangeTexts(ofNetwork.flatMap(({ handsOut }) => handsOut));
    return fieldsOf(ofNetwork[0].network, { "spec.config": ranges }, {});
  });
}

function poolKey({ object, system, use, field }: Pool): string {
  // A bare range is named by its CIDR, which is what may have changed. The default ServiceCIDR repeats such a range.
  const isSetting =
    object.kind === BareRange.kind || (object.kind === ServiceCIDR.kind && object.name === "kubernetes");
  return isSetting ? `${system} ${use}` : `${objectKey(object)} ${field}`;
}
