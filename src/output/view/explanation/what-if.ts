import type { PodChange, TypedAddress, WhatIf } from "../../../queries/explain/types.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { groupBy } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import type { Fact } from "../heading.ts";
import { sentence, truncated, valueList } from "../wording.ts";

const CHANGING_FIELDS = ["status.hostIP", "status.hostIPs", "status.podIPs"] as const;

export interface WhatIfView {
  readonly heading: string;
  readonly outcome: string;
  readonly reason: string;
  readonly effects: readonly Fact[];
  /** Each row has the pods, their field and its new value. */
  readonly podRows: readonly (readonly string[])[];
  readonly leftOut: readonly string[];
  readonly notes: readonly string[];
}

export function whatIfView(whatIf: WhatIf, maxRows: number): WhatIfView {
  const { outcome, because, addresses, dropped, hostIPs, pods, notes } = whatIf;
  const rows = CHANGING_FIELDS.flatMap((field) => podChangeRows(pods, field));
  const { shown, leftOut } = truncated(rows, maxRows);
  const effects = [
    addresses && { label: "Addresses", value: addressList(addresses) },
    addresses && { label: "Dropped", value: addressList(dropped) },
    hostIPs && { label: "Host IPs", value: valueList(hostIPs) },
    { label: "Pods that change", value: changedPodCount(whatIf) },
  ];
  return {
    heading: headingOf(whatIf),
    outcome,
    reason: sentence(because),
    effects: effects.filter((effect) => effect !== undefined),
    podRows: shown,
    leftOut,
    notes: notes.map((note) => `Note: ${note}`),
  };
}

function headingOf({ nodeIP, keepsInvalidAnnotation }: WhatIf): string {
  if (keepsInvalidAnnotation) return "What if the annotation stays as it is";
  return nodeIP.length > 0 ? `What if --node-ip=${nodeIP.join()}` : "What if there is no --node-ip";
}

function addressList(addresses: readonly TypedAddress[]): string {
  return valueList(addresses.map(({ type, address }) => `${type}=${address}`));
}

/** Pods whose field changes in the same way share a row. That is usual for host IPs, which all pods of a node share. */
function podChangeRows(changes: readonly PodChange[], field: PodChange["field"]): string[][] {
  const ofField = changes.filter((change) => change.field === field);
  const verb = field.endsWith("s") ? "become" : "becomes";
  return groupBy(ofField, ({ before, after }) => `${before.join()} ${after.join()}`).map((group) => [
    listed(group.map(({ pod }) => qualifiedName(pod))),
    `${field.replace("status.", "")} ${verb}`,
    group[0].after.join(", "),
  ]);
}

function changedPodCount({ pods, mayChangeOtherPods }: WhatIf): string {
  const count = new Set(pods.map(({ pod }) => qualifiedName(pod))).size;
  if (mayChangeOtherPods) return count > 0 ? `at least ${count}` : "unknown";
  return count > 0 ? String(count) : "none";
}
