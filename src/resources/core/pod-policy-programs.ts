// The programs in a pod, or in a DaemonSet's template, that show whether network policies are enforced.
import { lastValue, splitShellScript, switchValue, tagOfImage } from "../command-line.ts";
import { lenient } from "../shapes/modifiers.ts";
import { looseText, requiredText, text } from "../shapes/scalars.ts";
import { tryParse, type Value } from "../shapes/shape.ts";
import { type Labels, list, object } from "../shapes/structures.ts";
import { rememberingLast } from "../shared-values.ts";
import { savedTable, withTable } from "./pod-saved-variable.ts";

const containerShape = object({
  name: lenient(text),
  image: lenient(text),
  env: lenient(list(lenient(object({ name: text, value: looseText })))),
  command: lenient(list(requiredText)),
  args: lenient(list(requiredText)),
});
type Container = Value<typeof containerShape>;

/** What an image, a flag or a variable says. Only these words are kept, so that no other text can get through. */
const TRAITS = [
  /** It leaves NetworkPolicies alone. */
  "off",
  /** Its settings are not shown, or come from a variable. */
  "unclear",
  /** It isolates the pods that no policy selects. */
  "strict",
  /** It does not connect the pods, so another network does. */
  "no-network",
  "admin",
  "baseline",
  "cluster",
] as const;
type Trait = (typeof TRAITS)[number];

export interface PolicyProgram {
  readonly name: ProgramName;
  /** The numbers that its image's tag begins with, such as `3.29` or `20240813`. */
  readonly version?: string;
  readonly traits: readonly Trait[];
}

interface Signs {
  /** The values that one of `NAME_LABELS` has on its pods. */
  readonly labels?: readonly string[];
  /** The names of its container. */
  readonly containers: readonly string[];
  /** The last part of its image's name, where only this program uses that image. */
  readonly image?: string;
  readonly traits?: (main: Container, all: readonly Container[]) => Trait[];
}

const NAME_LABELS = ["k8s-app", "app", "component", "name", "app.kubernetes.io/name"];

const PROGRAMS = {
  calico: { labels: ["calico-node", "calico-node-windows", "canal"], containers: ["calico-node"] },
  cilium: { labels: ["cilium-agent"], containers: ["cilium-agent"] },
  flannel: { labels: ["flannel"], containers: ["kube-flannel"] },
  kindnet: { labels: ["kindnet"], containers: ["kindnet-cni"] },
  "kube-router": { labels: ["kube-router"], containers: ["kube-router"], image: "kube-router", traits: ofKubeRouter },
  "aws-node": { labels: ["aws-node"], containers: ["aws-node"], traits: ofAWSNode },
  "azure-npm": { labels: ["azure-npm"], containers: ["azure-npm"] },
  antrea: { labels: ["antrea-agent"], containers: ["antrea-agent"] },
  ovn: { labels: ["ovnkube-node"], containers: ["ovnkube-node"] },
  "kube-ovn": { labels: ["kube-ovn-cni"], containers: [] },
  "kube-ovn-controller": {
    labels: ["kube-ovn-controller"],
    containers: ["kube-ovn-controller"],
    traits: (main) => offUnless(switchOf("enable-np", main, true)),
  },
  weave: {
    labels: ["weave-net"],
    containers: ["weave"],
    traits: (_, all) => offUnless(all.some((each) => isNamed(each, "weave-npc"))),
  },
  "kube-network-policies": {
    containers: ["kube-network-policies"],
    image: "kube-network-policies",
    traits: ofKubeNetworkPolicies,
  },
} as const satisfies Record<string, Signs>;

/** `anetd` is GKE's build of Cilium. `other` is not known, but is named like an engine of policies. */
export type ProgramName = keyof typeof PROGRAMS | "anetd" | "other";
const KNOWN = Object.entries(PROGRAMS) as [ProgramName, Signs][];
const PROGRAM_NAMES: readonly ProgramName[] = [...KNOWN.map(([name]) => name), "anetd", "other"];

const LIKE_AN_ENGINE =
  /polic(y|ies)|netpol|firewall|felix|calico[/-]node|cilium\/cilium$|terway|contiv|contrail|romana|trireme|everoute|illumio|aci-containers|neuvector|\b(np[cm]|nsx|sdn)\b/;
/** It guards only the secondary networks. */
const MULTUS_ENGINE = /multi-?networkpolicy|multus/;

const SAVED_VARIABLE = "NETWORK_INSPECT_POLICY_PROGRAMS";
const VERSION = /^(\d{8}|\d{1,3}\.\d{1,3})(?!\d)/;
const NO_PROGRAMS: readonly PolicyProgram[] = [];

/** An engine sets up the node's own kernel, so only pods with hostNetwork count. */
export function policyProgramsOf(
  { name, labels }: { readonly name: string; readonly labels: Labels },
  spec: { readonly hostNetwork: boolean; readonly containers: unknown },
): readonly PolicyProgram[] {
  if (!spec.hostNetwork) return NO_PROGRAMS;
  const containers: readonly unknown[] = Array.isArray(spec.containers) ? spec.containers : [];
  // Other pods of Cilium's can have that value under the other labels.
  const names = NAME_LABELS.map((key) =>
    key === "k8s-app" && labels[key] === "cilium" ? "cilium-agent" : labels[key],
  );
  const programs = programsIn(containers, names);
  if (!/^anetd(-|$)/.test(name)) return programs;
  return programs.map((program) => (program.name === "cilium" ? { ...program, name: "anetd" } : program));
}

const programsIn = rememberingLast((raw: readonly unknown[], names: readonly (string | undefined)[]) => {
  const containers = tryParse(list(containerShape), raw) ?? [];
  const saved = savedTable(containers, SAVED_VARIABLE);
  if (saved) return saved.map(savedProgram);
  const known = KNOWN.flatMap(([name, signs]) => recognised(name, signs, containers, names) ?? []);
  if (known.length > 0) return known;
  const words = [...names, ...containers.flatMap((each) => [each.name, repositoryOf(each)])].join(" ");
  const isSuspect = LIKE_AN_ENGINE.test(words) && !MULTUS_ENGINE.test(words);
  return isSuspect ? [{ name: "other", version: undefined, traits: [] } satisfies PolicyProgram] : NO_PROGRAMS;
});

function recognised(
  name: ProgramName,
  { labels = [], containers, image, traits }: Signs,
  all: readonly Container[],
  names: readonly (string | undefined)[],
): PolicyProgram | undefined {
  const named = all.find((each) => containers.includes(each.name ?? "") || (image && isNamed(each, image)));
  if (!named && !labels.some((label) => names.includes(label))) return undefined;
  const main = named ?? all[0];
  // What has lost its image has lost its flags too, and their defaults would mislead.
  if (main?.image === undefined) return { name, version: undefined, traits: traits ? ["unclear"] : [] };
  // Calico Enterprise numbers its releases differently.
  const isOtherSeries = name === "calico" && !/^(?!.*(tigera|cnx)).*calico/.test(repositoryOf(main));
  return { name, version: isOtherSeries ? undefined : versionIn(tagOf(main)), traits: traits?.(main, all) ?? [] };
}

function ofKubeRouter(main: Container): Trait[] {
  const routes = switchOf("run-router", main, true) === true && switchOf("enable-cni", main, true) === true;
  return [...offUnless(switchOf("run-firewall", main, true)), ...(routes ? [] : (["no-network"] as const))];
}

function ofAWSNode(main: Container, all: readonly Container[]): Trait[] {
  const agent = all.find((each) => each.name === "aws-eks-nodeagent" || isNamed(each, "aws-network-policy-agent"));
  const isOn = agent ? switchOf("enable-network-policy", agent, false) : false;
  const mode = main.env.findLast(({ name }) => name === "NETWORK_POLICY_ENFORCING_MODE")?.value;
  return isOn && mode?.toLowerCase() === "strict" ? ["strict"] : offUnless(isOn);
}

/** Earlier releases take the admin kinds by flags, and later ones have an image for each version of that API. */
function ofKubeNetworkPolicies(main: Container): Trait[] {
  const tag = tagOf(main);
  if (tag.endsWith("-npa-v1alpha1")) return ["admin", "baseline"];
  if (tag.endsWith("-npa-v1alpha2")) return ["cluster"];
  const admin = switchOf("admin-network-policy", main, false);
  const baseline = switchOf("baseline-admin-network-policy", main, false);
  if (!/^v?[\d.]+$/.test(tag) || admin === undefined || baseline === undefined) return ["unclear"];
  return TRAITS.filter((trait) => (trait === "admin" && admin) || (trait === "baseline" && baseline));
}

function offUnless(isOn: boolean | undefined): Trait[] {
  if (isOn === undefined) return ["unclear"];
  return isOn ? [] : ["off"];
}

/** Undefined if its value is not written out. */
function switchOf(flag: string, { command, args }: Container, byDefault: boolean): boolean | undefined {
  const value = lastValue([...command, ...args].flatMap(splitShellScript), flag);
  return value === undefined ? byDefault : switchValue(value);
}

function isNamed(container: Container, name: string): boolean {
  return container.name === name || `/${repositoryOf(container)}`.endsWith(`/${name}`);
}

/** Without the registry, whose name says nothing of the program. */
function repositoryOf({ image = "" }: Container): string {
  return image.replace(/^[^/@]*[.:][^/@]*\//, "").replace(/[:@].*/s, "");
}

function tagOf({ image }: Container): string {
  return tagOfImage(image) ?? "";
}

function versionIn(tag: string): string | undefined {
  return VERSION.exec(tag.replace(/^v/, ""))?.[1];
}

/** Saves the programs in place of the images, flags and variables that showed them. */
export function withPolicyPrograms(
  savedPod: Record<string, unknown>,
  programs: readonly PolicyProgram[],
): Record<string, unknown> {
  const rows = programs.map(({ name, version = "", traits }) => [name, version, ...traits]);
  return withTable(savedPod, SAVED_VARIABLE, rows);
}

/** A later release may save a program that this one does not know. */
function savedProgram([name, version = "", ...traits]: readonly string[]): PolicyProgram {
  return {
    name: PROGRAM_NAMES.find((each) => each === name) ?? "other",
    version: versionIn(version),
    traits: traits.map((trait) => TRAITS.find((each) => each === trait) ?? "unclear"),
  };
}
