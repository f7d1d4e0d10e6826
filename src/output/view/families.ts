import type { Conversion, ConversionStep, Plan } from "../../queries/ranges/types.ts";

const FAMILY_LABELS = { nodes: "Nodes", podCIDRs: "Nodes' podCIDRs", pods: "Live pods", services: "Services" };

export function familyRows({ families }: Plan): string[][] {
  return Object.entries(families).map(([name, { IPv4, IPv6, both, none }]) => [
    FAMILY_LABELS[name as keyof typeof FAMILY_LABELS],
    ...[IPv4, IPv6, both, none].map((count) => count.toLocaleString("en")),
  ]);
}

const STEP_NAMES: Record<ConversionStep["id"], string> = {
  "service-range": "Service range",
  "cluster-cidr": "cluster CIDR",
  "node-addresses": "nodes' addresses",
  "node-ranges": "nodes' ranges",
  pods: "pods",
  services: "Services",
};

const ACTIONS: Record<ConversionStep["id"], string> = {
  "service-range": "Append the other family's range to --service-cluster-ip-range.",
  "cluster-cidr": "Add the other family's range to --cluster-cidr and to the CNI.",
  "node-addresses": "Give each kubelet a --node-ip pair.",
  "node-ranges": "A node gets both when it joins again.",
  pods: "Recreate the others once the CNI gives both families.",
  services: "Set ipFamilyPolicy on those that need both families.",
};

function stepName({ id, state, converted, total }: ConversionStep): string {
  if (state !== "to-do" || converted === undefined || total === undefined) return STEP_NAMES[id];
  return `${STEP_NAMES[id]} (${converted.toLocaleString("en")} of ${total.toLocaleString("en")})`;
}

/** Says which steps are done, which comes next, and which come after it. */
export function conversionSentences({ steps }: Conversion): string[] {
  const inState = (wanted: ConversionStep["state"]): ConversionStep[] => steps.filter(({ state }) => state === wanted);
  const line = (label: string, some: readonly ConversionStep[]): string[] =>
    some.length > 0 ? [`${label}: ${some.map(stepName).join(", ")}.`] : [];
  const [next, ...later] = inState("to-do");
  if (!next && inState("unknown").length === 0) return ["Dual stack: every step is done."];
  return [
    `Dual stack steps done: ${inState("done").map(stepName).join(", ") || "none"}.`,
    ...line("Unknown", inState("unknown")),
    ...(next ? [`Next: ${stepName(next)}. ${ACTIONS[next.id]}`] : []),
    ...line("Then", later),
  ];
}
