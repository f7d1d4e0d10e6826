import type { InspectedKind } from "../model/objects.ts";
import { type FlagName, withSourceFlags } from "./flags.ts";

export const PROGRAM = "kubectl network-inspect";

export interface Command {
  readonly name: string;
  readonly aliases?: readonly string[];
  /** The words that it takes, for help. */
  readonly operands?: string;
  readonly maxOperands: number;
  readonly summary: string;
  readonly flags: readonly FlagName[];
  readonly examples: readonly (readonly [purpose: string, words: string])[];
  /** Set on the commands that run rules. */
  readonly kinds?: readonly InspectedKind[];
}

const SCOPE: FlagName[] = ["namespace", "all-namespaces", "selector", "rule", "skip-rule"];
const RESULT: FlagName[] = ["output", "grace", "as-of", "fail-on", "baseline", "allow-partial"];
const WITH_PODS = withSourceFlags(...SCOPE, ...RESULT, "exec");
const ofOneKind = { operands: "[NAME...]", maxOperands: Infinity, flags: withSourceFlags(...SCOPE, ...RESULT) };

export const COMMANDS: readonly Command[] = [
  {
    ...ofOneKind,
    name: "pods",
    aliases: ["po", "pod"],
    kinds: ["Pod"],
    flags: WITH_PODS,
    summary: "Check pod IPs, host IPs and sandboxes",
    examples: [
      ["Check the pods of every namespace", "pods -A"],
      ["Show computed beside reported for one pod, even if they agree", "pods web-0 -n shop -o wide"],
    ],
  },
  {
    ...ofOneKind,
    name: "nodes",
    aliases: ["no", "node"],
    kinds: ["Node"],
    summary: "Check node addresses, podCIDRs and network conditions",
    examples: [["Check the nodes of another cluster", "nodes --context prod"]],
  },
  {
    ...ofOneKind,
    name: "services",
    aliases: ["svc", "service"],
    kinds: ["Service"],
    summary: "Check ClusterIPs, node ports and endpoints",
    examples: [["Check Services where the API hides the range", "services -A --service-cidr 10.96.0.0/12"]],
  },
  {
    name: "all",
    maxOperands: 0,
    flags: WITH_PODS,
    kinds: ["Pod", "Node", "Service"],
    summary: "Check pods, nodes and Services",
    examples: [
      ["Check a whole cluster, for a script", "all -A -o json --fail-on error"],
      ["Check what kubectl get nodes,pods,services -A -o json saved", "all -f cluster.json"],
    ],
  },
  {
    name: "explain",
    operands: "TYPE/NAME",
    maxOperands: 2,
    flags: withSourceFlags("namespace", "exec", "node-ip", "cloud-address", "output", "grace", "as-of"),
    summary: "Show step by step how a pod, node or Service gets its addresses",
    examples: [
      ["Follow a Service to its backends and their faults", "explain service/web -n shop"],
      ["See what another --node-ip would do", "explain node/n1 --node-ip 2001:db8::1,192.0.2.1"],
    ],
  },
  {
    name: "ip",
    operands: "ADDRESS|CIDR",
    maxOperands: 1,
    flags: withSourceFlags("namespace", "all-namespaces", "output", "allow-partial"),
    summary: "Find who has an address, in any namespace",
    examples: [["Look up an address from a log", "ip 10.244.1.5"]],
  },
  {
    name: "ranges",
    maxOperands: 0,
    flags: withSourceFlags("all-namespaces", "output"),
    summary: "Show the address plan, and how full each range is",
    examples: [["See how much room is left", "ranges"]],
  },
  {
    name: "preflight",
    operands: "MANIFEST...",
    maxOperands: Infinity,
    flags: withSourceFlags("namespace", "output"),
    summary: "Predict what kubectl apply would do to Services, without sending it",
    examples: [
      ["Check a change before you apply it; - reads a pipe", "preflight service.yaml"],
      ["Check it against a saved cluster", "preflight service.yaml -f cluster.json"],
    ],
  },
  {
    name: "snapshot",
    maxOperands: 0,
    flags: withSourceFlags("namespace", "all-namespaces", "output", "as-of", "allow-partial"),
    summary: "Save what the rules need, without secrets, as JSON or YAML",
    examples: [["Print a cluster for a bug report; -f reads it back", "snapshot -A"]],
  },
  {
    name: "rules",
    operands: "[ID]",
    maxOperands: 1,
    flags: ["output", "role"],
    summary: "List the rules, or describe one",
    examples: [
      ["See when a rule fires and what to do", "rules pod-ip-order"],
      ["Print the role that they need, for kubectl apply", "rules --role"],
    ],
  },
  {
    name: "version",
    maxOperands: 0,
    flags: ["output"],
    summary: "Print the plugin's version",
    examples: [["Print it for a script", "version -o json"]],
  },
];

export function spellings({ name, aliases = [] }: Command): string[] {
  return [name, ...aliases];
}

export function commandNamed(name: string): Command | undefined {
  return COMMANDS.find((command) => spellings(command).includes(name.toLowerCase()));
}

/** The kind that a word such as `po` or `services` stands for. */
export function kindNamed(word: string): InspectedKind | undefined {
  const kinds = commandNamed(word)?.kinds;
  return kinds?.length === 1 ? kinds[0] : undefined;
}
