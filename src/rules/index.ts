import type { Resource } from "../resources/resource.ts";
import { unique } from "../util/collections.ts";
import { nodeAddressDuplicate } from "./nodes/node-address-duplicate.ts";
import { nodeAddressInCIDR } from "./nodes/node-address-in-cidr.ts";
import { nodeAddressInvalid } from "./nodes/node-address-invalid.ts";
import { nodeAddressIsNAT } from "./nodes/node-address-is-nat.ts";
import { nodeAddressIsVIP } from "./nodes/node-address-is-vip.ts";
import { nodeAddressMissing } from "./nodes/node-address-missing.ts";
import { nodeAgentDown } from "./nodes/node-agent-down.ts";
import { nodeCIDRCapacity } from "./nodes/node-cidr-capacity.ts";
import { nodeCIDRFamilyMissing } from "./nodes/node-cidr-family-missing.ts";
import { nodeCIDRInvalid } from "./nodes/node-cidr-invalid.ts";
import { nodeCIDRMissing } from "./nodes/node-cidr-missing.ts";
import { nodeCIDROutsideCluster } from "./nodes/node-cidr-outside-cluster.ts";
import { nodeCIDROverlap } from "./nodes/node-cidr-overlap.ts";
import { nodeCNIAddress } from "./nodes/node-cni-address.ts";
import { nodeConntrack } from "./nodes/node-conntrack.ts";
import { nodeDown } from "./nodes/node-down.ts";
import { nodeFirewall } from "./nodes/node-firewall.ts";
import { nodeForwarding } from "./nodes/node-forwarding.ts";
import { nodeInterfaceIP } from "./nodes/node-interface-ip.ts";
import { nodeIPInvalid } from "./nodes/node-ip-invalid.ts";
import { nodeIPNotPrimary } from "./nodes/node-ip-not-primary.ts";
import { nodeIPUnmatched } from "./nodes/node-ip-unmatched.ts";
import { nodeKubeletUnreachable } from "./nodes/node-kubelet-unreachable.ts";
import { nodeMTU } from "./nodes/node-mtu.ts";
import { nodeNetworkNotReady } from "./nodes/node-network-not-ready.ts";
import { nodeNetworkUnavailable } from "./nodes/node-network-unavailable.ts";
import { nodeRoute } from "./nodes/node-route.ts";
import { nodeServiceRules } from "./nodes/node-service-rules.ts";
import { nodeUninitialized } from "./nodes/node-uninitialized.ts";
import { podBandwidth } from "./pods/pod-bandwidth.ts";
import { podCNIRecord } from "./pods/pod-cni-record.ts";
import { podDialsNothing } from "./pods/pod-dials-nothing.ts";
import { podDownwardAPI } from "./pods/pod-downward-api.ts";
import { podHostIP } from "./pods/pod-host-ip.ts";
import { podHostNetworkIP } from "./pods/pod-host-network-ip.ts";
import { podHostPortClash } from "./pods/pod-host-port-clash.ts";
import { podHostsFile } from "./pods/pod-hosts-file.ts";
import { podInterfaceIP } from "./pods/pod-interface-ip.ts";
import { podIPDuplicate } from "./pods/pod-ip-duplicate.ts";
import { podIPFamilyMissing } from "./pods/pod-ip-family-missing.ts";
import { podIPInvalid } from "./pods/pod-ip-invalid.ts";
import { podIPMissing } from "./pods/pod-ip-missing.ts";
import { podIPOrder } from "./pods/pod-ip-order.ts";
import { podIPOutsideCIDR } from "./pods/pod-ip-outside-cidr.ts";
import { podIPPrimary } from "./pods/pod-ip-primary.ts";
import { podIPUnallocated } from "./pods/pod-ip-unallocated.ts";
import { podSandboxCondition } from "./pods/pod-sandbox-condition.ts";
import { podSandboxStuck } from "./pods/pod-sandbox-stuck.ts";
import { podSecondaryIPDuplicate } from "./pods/pod-secondary-ip-duplicate.ts";
import { policyBlocksDNS } from "./policies/policy-blocks-dns.ts";
import { policyBlocksRoute } from "./policies/policy-blocks-route.ts";
import { policyInvalid } from "./policies/policy-invalid.ts";
import { policyNotEnforced } from "./policies/policy-not-enforced.ts";
import { policySelectsNothing } from "./policies/policy-selects-nothing.ts";
import { policyServicePort } from "./policies/policy-service-port.ts";
import { poolExhausted } from "./pools/pool-exhausted.ts";
import { poolInvalid } from "./pools/pool-invalid.ts";
import { poolLeak } from "./pools/pool-leak.ts";
import { poolOutsideCluster } from "./pools/pool-outside-cluster.ts";
import { poolOverlap } from "./pools/pool-overlap.ts";
import { routeBackendMissing } from "./routes/route-backend-missing.ts";
import { routeConflict } from "./routes/route-conflict.ts";
import { routeNoReadyBackend } from "./routes/route-no-ready-backend.ts";
import { routeNotAccepted } from "./routes/route-not-accepted.ts";
import { routeUnclaimed } from "./routes/route-unclaimed.ts";
import { webhookUnreachable } from "./routes/webhook-unreachable.ts";
import type { Rule } from "./rule.ts";
import { serviceAddressAmbiguous } from "./services/service-address-ambiguous.ts";
import { serviceAPIServerEndpoint } from "./services/service-apiserver-endpoint.ts";
import { serviceBackendForeign } from "./services/service-backend-foreign.ts";
import { serviceBackendOmitted } from "./services/service-backend-omitted.ts";
import { serviceClusterIPDuplicate } from "./services/service-cluster-ip-duplicate.ts";
import { serviceClusterIPInvalid } from "./services/service-cluster-ip-invalid.ts";
import { serviceClusterIPRange } from "./services/service-cluster-ip-range.ts";
import { serviceDNSAddress } from "./services/service-dns-address.ts";
import { serviceDNSConfig } from "./services/service-dns-config.ts";
import { serviceDNSDown } from "./services/service-dns-down.ts";
import { serviceEndpointMissing } from "./services/service-endpoint-missing.ts";
import { serviceEndpointStale } from "./services/service-endpoint-stale.ts";
import { serviceEndpointUnheld } from "./services/service-endpoint-unheld.ts";
import { serviceExternalIPIsNode } from "./services/service-external-ip-is-node.ts";
import { serviceExternalName } from "./services/service-external-name.ts";
import { serviceHeadlessConversion } from "./services/service-headless-conversion.ts";
import { serviceIPAllocation } from "./services/service-ip-allocation.ts";
import { serviceIPFamilies } from "./services/service-ip-families.ts";
import { serviceLoadBalancerDuplicate } from "./services/service-load-balancer-duplicate.ts";
import { serviceLoadBalancerIPIsNode } from "./services/service-load-balancer-ip-is-node.ts";
import { serviceLoadBalancerPending } from "./services/service-load-balancer-pending.ts";
import { serviceLoadBalancerUnannounced } from "./services/service-load-balancer-unannounced.ts";
import { serviceLocalPolicy } from "./services/service-local-policy.ts";
import { serviceNoReadyBackend } from "./services/service-no-ready-backend.ts";
import { serviceNodePortDuplicate } from "./services/service-node-port-duplicate.ts";
import { serviceRangeOverlap } from "./services/service-range-overlap.ts";
import { serviceSelectorUnmatched } from "./services/service-selector-unmatched.ts";
import { serviceSlicePorts } from "./services/service-slice-ports.ts";
import { serviceTargetPort } from "./services/service-target-port.ts";

export const RULES = [
  podIPOrder,
  podIPPrimary,
  podIPInvalid,
  podIPMissing,
  podIPDuplicate,
  podIPUnallocated,
  podCNIRecord,
  podSecondaryIPDuplicate,
  podIPOutsideCIDR,
  podIPFamilyMissing,
  podHostIP,
  podHostNetworkIP,
  podHostPortClash,
  podSandboxCondition,
  podSandboxStuck,
  podBandwidth,
  podDialsNothing,
  podDownwardAPI,
  podHostsFile,
  podInterfaceIP,
  nodeIPInvalid,
  nodeIPUnmatched,
  nodeIPNotPrimary,
  nodeAddressMissing,
  nodeAddressInvalid,
  nodeAddressDuplicate,
  nodeAddressInCIDR,
  nodeAddressIsVIP,
  nodeAddressIsNAT,
  nodeKubeletUnreachable,
  nodeInterfaceIP,
  nodeServiceRules,
  nodeRoute,
  nodeForwarding,
  nodeFirewall,
  nodeMTU,
  nodeConntrack,
  nodeCNIAddress,
  nodeUninitialized,
  nodeDown,
  nodeAgentDown,
  nodeNetworkUnavailable,
  nodeNetworkNotReady,
  nodeCIDRInvalid,
  nodeCIDRMissing,
  nodeCIDRFamilyMissing,
  nodeCIDROverlap,
  nodeCIDROutsideCluster,
  nodeCIDRCapacity,
  serviceClusterIPInvalid,
  serviceIPFamilies,
  serviceExternalName,
  serviceHeadlessConversion,
  serviceClusterIPRange,
  serviceClusterIPDuplicate,
  serviceIPAllocation,
  serviceRangeOverlap,
  serviceNodePortDuplicate,
  serviceExternalIPIsNode,
  serviceEndpointStale,
  serviceEndpointMissing,
  serviceBackendOmitted,
  serviceSelectorUnmatched,
  serviceNoReadyBackend,
  serviceBackendForeign,
  serviceTargetPort,
  serviceSlicePorts,
  serviceEndpointUnheld,
  serviceAPIServerEndpoint,
  serviceLocalPolicy,
  serviceDNSAddress,
  serviceDNSDown,
  serviceDNSConfig,
  serviceLoadBalancerPending,
  serviceLoadBalancerDuplicate,
  serviceLoadBalancerIPIsNode,
  serviceLoadBalancerUnannounced,
  serviceAddressAmbiguous,
  poolInvalid,
  poolExhausted,
  poolLeak,
  poolOverlap,
  poolOutsideCluster,
  policyNotEnforced,
  policyInvalid,
  policyBlocksDNS,
  policyServicePort,
  policyBlocksRoute,
  policySelectsNothing,
  routeUnclaimed,
  routeNotAccepted,
  routeBackendMissing,
  routeConflict,
  routeNoReadyBackend,
  webhookUnreachable,
] as const satisfies readonly Rule[];

/** A table that names rules uses this, so that a mistyped id does not compile. */
export type RuleID = (typeof RULES)[number]["id"];

/** The rules that run unless others are asked for. One that needs `--exec` would otherwise be "not checked" every time. */
export function usualRules(hasExec: boolean = false): Rule[] {
  return RULES.filter(({ needsExec }) => hasExec || !needsExec);
}

/** The kinds that rules report on. `all` and `snapshot` read them all. */
export const RULE_SUBJECTS: readonly Resource[] = unique(RULES.map(({ subject }) => subject));
