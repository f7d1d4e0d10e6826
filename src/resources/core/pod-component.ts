import { lastValue, splitShellScript, tagOfImage } from "../command-line.ts";
import type { Metadata } from "../metadata.ts";
import { requiredText, text } from "../shapes/scalars.ts";
import { isRecord, parse } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

/** A program of the control plane, kube-proxy or the node-local DNS cache, as its pod shows it. */
export interface Component {
  readonly name: string;
  readonly imageTag?: string;
  /** The values of the flags in use, by their names without the dashes. */
  readonly flags: Readonly<Partial<Record<string, string>>>;
}

/** The `k8s-app` labels under which Kubernetes' own add-on and Kubespray run the node-local DNS cache. */
export const DNS_CACHES = ["node-local-dns", "nodelocaldns"];

/** The flags that rules use. The rest of a command line can hold credentials, and is never kept. */
const FLAGS_IN_USE = new Map([
  [
    "kube-apiserver",
    ["service-cluster-ip-range", "advertise-address", "enable-aggregator-routing", "egress-selector-config-file"],
  ],
  [
    "kube-controller-manager",
    [
      "service-cluster-ip-range",
      "cluster-cidr",
      "allocate-node-cidrs",
      "cidr-allocator-type",
      "node-cidr-mask-size",
      "node-cidr-mask-size-ipv4",
      "node-cidr-mask-size-ipv6",
    ],
  ],
  ["kube-proxy", ["proxy-mode", "config", "cluster-cidr", "detect-local-mode", "masquerade-all"]],
  ...DNS_CACHES.map((name): [string, string[]] => [name, ["localip"]]),
]);

/** The fields that are left unchecked on all other pods. */
const commandLines = object({
  spec: object({
    containers: list(object({ name: text, image: text, command: list(requiredText), args: list(requiredText) })),
  }),
});

function componentName({ namespace, labels }: Metadata<never>): string | undefined {
  // OpenShift has a namespace for each, which also holds installers and guards.
  if (namespace === "openshift-kube-controller-manager" && labels.app === "kube-controller-manager") return labels.app;
  if (namespace === "openshift-kube-apiserver" && labels.app === namespace) return "kube-apiserver";
  if (namespace !== "kube-system") return undefined;
  return [labels.component, labels["k8s-app"]].find((label) => FLAGS_IN_USE.has(label ?? ""));
}

export function componentOf(metadata: Metadata<never>, spec: object): Component | undefined {
  const name = componentName(metadata);
  if (name === undefined) return undefined;
  const { containers } = parse(commandLines, { spec }).spec;
  const main = containers.find((candidate) => candidate.name === name) ?? containers[0];
  const words = [...(main?.command ?? []), ...(main?.args ?? [])].flatMap(splitShellScript);
  const flags = Object.fromEntries(FLAGS_IN_USE.get(name)?.map((flag) => [flag, lastValue(words, flag)]) ?? []);
  // An empty --config means to kube-proxy that there is none. Saving it so lets a snapshot show that too.
  // If the pod shows no flag at all, they come from the image's entry point and are unknown.
  if (name === "kube-proxy" && words.some((word) => word.startsWith("--"))) flags.config ??= "";
  return { name, imageTag: tagOfImage(main?.image), flags };
}

/** Gives the containers of a saved pod an image and a command line that hold only what was read of the real ones. */
export function withComponentFlags(savedPod: Record<string, unknown>, { name, imageTag, flags }: Component): object {
  const { spec } = savedPod;
  if (!isRecord(spec) || !Array.isArray(spec.containers)) return savedPod;
  const image = imageTag === undefined ? name : `${name}:${imageTag}`;
  const words = Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
  const containers = spec.containers.map((each: object) => ({ ...each, image, command: [name, ...words] }));
  return { ...savedPod, spec: { ...spec, containers } };
}
