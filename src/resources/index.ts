import { AgentLog } from "./agent-log.ts";
import { BATCH_WORKLOADS, WORKLOADS } from "./apps/workloads.ts";
import { NodeNetworkConfig } from "./azure/node-network-config.ts";
import { CALICO_AFFINITIES, CALICO_BLOCKS } from "./calico/blocks.ts";
import { CALICO_GLOBAL_POLICIES, CALICO_POLICIES } from "./calico/policies.ts";
import { CALICO_GLOBAL_SETS, CALICO_HOST_ENDPOINTS, CALICO_SETS, CALICO_TIERS } from "./calico/policy-parts.ts";
import { CALICO_IPAM_SETTINGS, CALICO_POOLS, CALICO_RESERVATIONS } from "./calico/pools.ts";
import { CiliumEndpoint, CiliumNode } from "./cilium/node.ts";
import { CiliumCIDRGroup, CiliumClusterwidePolicy, CiliumNetworkPolicy } from "./cilium/policies.ts";
import { CiliumBalancerPool, CiliumPodPool } from "./cilium/pools.ts";
import { ConfigMap } from "./core/config-map.ts";
import { LoggedLoop } from "./core/dns-loop.ts";
import { EndpointSlice } from "./core/endpoint-slice.ts";
import { Endpoints } from "./core/endpoints.ts";
import { Event } from "./core/event.ts";
import { IPAddress } from "./core/ip-address.ts";
import { Namespace } from "./core/namespace.ts";
import { Node } from "./core/node.ts";
import { Pod } from "./core/pod.ts";
import { ServiceAccount } from "./core/service-account.ts";
import { ServiceCIDR } from "./core/service-cidr.ts";
import { Service } from "./core/service.ts";
import { StatedRanges } from "./core/stated-range.ts";
import { KubeletAnswer } from "./kubelet/answer.ts";
import { ADVERTISEMENTS, MetalLBPool } from "./metallb/pools.ts";
import { AttachmentDefinition } from "./multus/definition.ts";
import { NodeState } from "./node-state/state.ts";
import { Network } from "./openshift/network.ts";
import { PodView } from "./pod-view.ts";
import { ADMIN_POLICIES } from "./policies/admin.ts";
import { AnyPolicy } from "./policies/any-policy.ts";
import { NetworkPolicy } from "./policies/network-policy.ts";
import { UNEVALUATED_POLICIES } from "./policies/unevaluated.ts";
import { AnyPool, BareRange } from "./pool.ts";
import { kindKey, type KindRef } from "./reference.ts";
import type { Resource } from "./resource.ts";
import { AnyRoute, ROUTE_EVIDENCE, ROUTE_KINDS } from "./routes/index.ts";
import { GatewayClass } from "./routes/gateway.ts";
import { IngressClass } from "./routes/ingress.ts";
import { WEBHOOK_KINDS } from "./webhooks/index.ts";
import { WhereaboutsPool, WhereaboutsReservation } from "./whereabouts/pools.ts";

const POLICIES_AND_ROUTES: readonly Resource[] = [
  NetworkPolicy,
  ...ADMIN_POLICIES,
  ...CALICO_POLICIES,
  ...CALICO_GLOBAL_POLICIES,
  ...CALICO_TIERS,
  ...CALICO_SETS,
  ...CALICO_GLOBAL_SETS,
  ...CALICO_HOST_ENDPOINTS,
  CiliumNetworkPolicy,
  CiliumClusterwidePolicy,
  CiliumCIDRGroup,
  ...ROUTE_KINDS,
  ...ROUTE_EVIDENCE,
  ...WEBHOOK_KINDS,
];

/** Every kind that the plugin reads, in the order in which a snapshot lists them. */
export const RESOURCES: readonly Resource[] = [
  Pod,
  Node,
  Service,
  ConfigMap,
  Event,
  Network,
  EndpointSlice,
  IPAddress,
  ServiceCIDR,
  Endpoints,
  ...WORKLOADS,
  ...BATCH_WORKLOADS,
  StatedRanges,
  KubeletAnswer,
  LoggedLoop,
  AgentLog,
  NodeState,
  PodView,
  ...CALICO_POOLS,
  ...CALICO_BLOCKS,
  ...CALICO_AFFINITIES,
  ...CALICO_RESERVATIONS,
  ...CALICO_IPAM_SETTINGS,
  CiliumNode,
  CiliumEndpoint,
  CiliumPodPool,
  CiliumBalancerPool,
  NodeNetworkConfig,
  AttachmentDefinition,
  WhereaboutsPool,
  WhereaboutsReservation,
  MetalLBPool,
  ...ADVERTISEMENTS,
  ...UNEVALUATED_POLICIES,
  Namespace,
  ServiceAccount,
  ...POLICIES_AND_ROUTES,
];

/** The kinds that hold addresses, which `explain`, `ip` and `ranges` read. */
export const INSPECTED_RESOURCES: readonly Resource[] = [Pod, Node, Service];

/** Whether objects of this kind can stand in the way of a connection. */
export function isPolicyOrRoute(resource: Resource): boolean {
  return POLICIES_AND_ROUTES.includes(resource);
}

/** Whether `--complete` says that there is none of this kind, if the files hold none. People save routes without their classes. */
export function isVouchedForUnlisted(resource: Resource): boolean {
  return isPolicyOrRoute(resource) && resource !== IngressClass && resource !== GatewayClass;
}

/** The resource of an object, or of a reference that the plugin made itself. */
export function resourceOf(ref: KindRef): Resource {
  const found =
    resourceWithKey(kindKey(ref)) ?? [AnyPool, BareRange, AnyPolicy, AnyRoute].find(({ key }) => key === kindKey(ref));
  if (!found) throw new Error(`${kindKey(ref)} is not in the list of resources`);
  return found;
}

const RESOURCES_BY_KEY = new Map(RESOURCES.map((resource) => [resource.key, resource]));

/** Undefined for a kind that only a later release knows. */
export function resourceWithKey(key: string): Resource | undefined {
  return RESOURCES_BY_KEY.get(key);
}

/**
 * The resource of an object in a file. Other groups have kinds named Service, Node and IPAddress too, so the group has
 * to match. Where the file gives no group, the kind is enough. Of several resources that share it,
 * only Kubernetes' own can be meant.
 */
export function resourceOfType(
  kind: string,
  group: string | undefined,
  among: readonly Resource[] = RESOURCES,
): Resource | undefined {
  return inGroup(
    group,
    among.filter((each) => each.kind === kind),
  );
}

/** The same for a name such as `pods`, by which dumps name their files. */
export function resourceOfAPIName(apiName: string | undefined, group: string | undefined): Resource | undefined {
  return inGroup(
    group,
    RESOURCES.filter((each) => each.apiName === apiName),
  );
}

function inGroup(group: string | undefined, candidates: readonly Resource[]): Resource | undefined {
  if (group !== undefined) return candidates.find((each) => each.group === group || each.otherGroups?.includes(group));
  if (candidates.length === 1) return candidates[0];
  return candidates.find(({ ref }) => !ref.group) ?? candidates.find((each) => each.group.endsWith(".k8s.io"));
}
