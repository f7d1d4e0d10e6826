import { contains } from "../../address/cidr.ts";
import { type IP, parsedIPs, texts } from "../../address/ip.ts";
import { anyContains } from "../../address/span.ts";
import { asEvidence } from "../../facts/fact.ts";
import { nodePlan, ownAddresses, podNetwork } from "../../facts/networks/index.ts";
import { attachmentsGap, secondaryIPsOf } from "../../facts/networks/multus/attachments.ts";
import { spansOf } from "../../facts/networks/parts.ts";
import type { PodNetwork, Pool } from "../../facts/networks/types.ts";
import { networkPools } from "../../facts/pools/index.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Node } from "../../resources/core/node.ts";
import { type Pod, podAddresses } from "../../resources/core/pod.ts";
import { quoted } from "../../util/words.ts";
import type { RuleID } from "../../rules/index.ts";
import { known, step, unknown, rulesAccept } from "./steps.ts";
import type { Step } from "./types.ts";

// The steps that only a cluster with a plan of its CNI, or with secondary networks, has.

const PLAN_RULES: readonly RuleID[] = ["pod-ip-outside-cidr", "pod-ip-unallocated", "pod-cni-record"];

/** The pool and the block that each of a pod's IPs came from. */
export function podPoolSteps(pod: Pod, inspection: Inspection): Step[] {
  const { cluster } = inspection;
  const network = podNetwork(cluster);
  const ips = parsedIPs(podAddresses(pod));
  if (!network || pod.hostNetwork || ips.length === 0) return [];
  const origins = ips.map((ip) => originOf(ip, pod, network));
  const content = known(
    origins.flatMap(({ ranges }) => ranges),
    [...origins.map(({ clause }) => clause), asEvidence(network)].join("; "),
  );
  return [step("pool", "Pool and block", { ...content, agrees: rulesAccept(PLAN_RULES, pod, inspection) })];
}

function originOf(ip: IP, pod: Pod, { system, pools, nodes }: PodNetwork): { ranges: string[]; clause: string } {
  const pool = pools.find((each) => anyContains(spansOf(each), ip));
  const blocks = [...nodes].flatMap(([node, { cidrs }]) =>
    cidrs.filter((cidr) => contains(cidr, ip)).map((cidr) => ({ node, cidr })),
  );
  const block = blocks.find(({ node }) => node === pod.nodeName) ?? blocks[0];
  const places = [
    ...(block
      ? [`the block ${block.cidr.text} of ${block.node === pod.nodeName ? "its node" : `another node, ${block.node}`}`]
      : []),
    ...(pool ? [pool.title] : []),
  ];
  const poolSpans = pool ? spansOf(pool).filter((span) => contains(span, ip)) : [];
  return {
    ranges: texts([...poolSpans, ...(block ? [block.cidr] : [])]),
    clause: places.length > 0 ? `${ip.text} is from ${places.join(", in ")}` : `${ip.text} is in no range of ${system}`,
  };
}

export function secondaryNetworkSteps(pod: Pod, cluster: Snapshot): Step[] {
  const gap = attachmentsGap(pod);
  const addresses = secondaryIPsOf(pod, cluster);
  if (!gap && addresses.length === 0) return [];
  const origins = addresses.map(({ ip, network, definition }) => {
    const isItsPool = (pool: Pool): boolean =>
      pool.use === "a secondary network" && anyContains(spansOf(pool), ip) && pool.isAskedBy?.(pod) === true;
    const pool = networkPools(cluster).find(isItsPool);
    const ipam = definition?.plugin?.ipam.type;
    const source = pool?.title ?? (ipam && `the IPAM ${quoted(ipam)}`);
    return `${ip.text} is on ${network}${source ? `, from ${source}` : ""}`;
  });
  const content = gap
    ? unknown(gap.reason)
    : known(
        addresses.map(({ ip }) => ip.text),
        origins.join("; "),
      );
  return [step("secondary-ips", "Secondary IPs", content)];
}

/** What the CNI's plan gives a node. */
export function nodePlanSteps(node: Node, cluster: Snapshot): Step[] {
  const plan = nodePlan(node, cluster);
  if (!plan) return [];
  const own = ownAddresses(cluster).filter((address) => address.node === node.name);
  const kept = own.map(({ ip, role }) => `its ${role} has ${ip.text}`);
  const because = [`from ${plan.field}`, ...kept, asEvidence(plan.network)].join("; ");
  return [step("cni-ranges", "CNI's ranges", known(texts(plan.cidrs), because))];
}
