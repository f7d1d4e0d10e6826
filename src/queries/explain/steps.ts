import { texts } from "../../address/ip.ts";
import { asEvidence, type Evidenced } from "../../facts/fact.ts";
import { kubeletFlagsGap } from "../../facts/nodes/kubelet.ts";
import { nodeIPFlag } from "../../facts/nodes/node-ip.ts";
import { isAuthoritative, podCIDRAuthority } from "../../facts/nodes/pod-cidr-authority.ts";
import { isHidden, type Redactable, REDACTED } from "../../facts/redaction.ts";
import type { Inspection } from "../../inspect/inspect.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Node, type NodeAddress, podCIDRTexts } from "../../resources/core/node.ts";
import { objectKey } from "../../resources/reference.ts";
import type { SlimObject } from "../../resources/resource.ts";
import type { RuleID } from "../../rules/index.ts";
import { whyNotLive } from "../../rules/subjects.ts";
import type { Step } from "./types.ts";

export type Content = Omit<Step, "id" | "title">;

export function known(values: readonly string[], because: string): Content {
  return { certainty: "known", values, because };
}

export function unknown(because: string): Content {
  return { certainty: "unknown", values: [], because };
}

export function evidenced(values: readonly string[], { certainty, source }: Evidenced): Content {
  return { certainty, values, because: source };
}

export function typed(addresses: readonly NodeAddress[]): string[] {
  return addresses.map(({ type, text }) => `${type}=${text}`);
}

export function step(id: string, title: string, content: Content): Step {
  return { id, title, ...content };
}

/**
 * Whether these rules accept the object, or undefined if they could not judge it. An explanation asks the rules
 * instead of comparing values itself, so that it never disagrees with a report.
 */
export function rulesAccept(
  rules: readonly RuleID[],
  object: SlimObject,
  { judgements, cluster }: Inspection,
): boolean | undefined {
  const own = [...judgements].flatMap(([rule, judgement]) => (rules.some((id) => id === rule) ? judgement : []));
  const key = objectKey(object);
  const hasFinding = own.some(({ findings }) => findings.some((finding) => objectKey(finding.object) === key));
  if (hasFinding) return false;
  if (whyNotLive(object, cluster)) return undefined;
  return own.some(({ unchecked }) => unchecked.some((each) => each.object === object)) ? undefined : true;
}

/** For each step, the values that it is computed from and that a redacted input may hide. */
const STEP_INPUTS: Readonly<Partial<Record<string, readonly Redactable[]>>> = {
  "node-ip": ["node IP"],
  "preferred-family": ["node IP", "node addresses", "pod IPs"],
  "pod-ips": ["node addresses", "pod IPs"],
  "host-ips": ["node addresses"],
  "downward-api": ["node addresses", "pod IPs"],
  "flag-match": ["node addresses"],
  annotation: ["node IP", "node addresses"],
  families: ["ClusterIPs"],
  range: ["ClusterIPs"],
  allocation: ["ClusterIPs", "allocations"],
  endpoints: ["pod IPs", "endpoints"],
};

/** Makes a step unknown if one of its inputs is redacted. A result from the remaining addresses could be wrong. */
export function unlessRedacted(steps: readonly Step[], object: SlimObject, cluster: Snapshot): Step[] {
  return steps.map((each) =>
    isHidden(STEP_INPUTS[each.id] ?? [], object, cluster) ? step(each.id, each.title, unknown(REDACTED.reason)) : each,
  );
}

export function livenessSteps(object: SlimObject, cluster: Snapshot): Step[] {
  const reason = whyNotLive(object, cluster);
  return reason
    ? [step("state", "Not live", known([reason], "its status is no kubelet's current word, so it is not judged"))]
    : [];
}

export function nodeIPStep(node: Node | undefined, cluster: Snapshot, whyNoNode: string = ""): Step {
  return step("node-ip", "--node-ip", node ? nodeIPOf(node, cluster) : unknown(whyNoNode));
}

function nodeIPOf(node: Node, cluster: Snapshot): Content {
  const flag = nodeIPFlag(node, cluster);
  if (flag?.certainty === "known") return evidenced(texts(flag.ips), flag);
  const whyUnread = kubeletFlagsGap(node, cluster)?.reason ?? "pass --kubelet to read it";
  if (flag) return { ...evidenced(texts(flag.ips), flag), because: `${flag.source}; ${whyUnread}` };
  return unknown(`the API does not show this flag, and nothing on node ${node.name} gives it away; ${whyUnread}`);
}

export function podCIDRStep(node: Node, cluster: Snapshot): Step {
  const authority = podCIDRAuthority(node, cluster);
  const use = isAuthoritative(authority) ? asEvidence(authority) : authority.reason;
  return step(
    "pod-cidrs",
    "podCIDRs",
    known(texts(podCIDRTexts(node)), `from spec.podCIDRs of node ${node.name}; ${use}`),
  );
}
