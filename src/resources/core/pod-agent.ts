import { parseCIDRList } from "../../address/cidr.ts";
import { parseCIDROrIP } from "../../address/span.ts";
import type { Metadata } from "../metadata.ts";
import { lenient } from "../shapes/modifiers.ts";
import { looseText, requiredText, text } from "../shapes/scalars.ts";
import { isRecord, tryParse } from "../shapes/shape.ts";
import { type Labels, list, object } from "../shapes/structures.ts";

export type AgentName = (typeof AGENT_LABELS)[number] | "kube-vip" | "metallb-speaker" | "metallb-controller";

/** A program of a CNI or a load balancer, as its pod shows it. */
export interface Agent {
  readonly name: AgentName;
  /** The variables and flags in use, by name. */
  readonly settings: Labels;
}

/** The values of the label `k8s-app` or `app` by which CNIs mark their pods. */
const AGENT_LABELS = ["aws-node", "azure-cns", "calico-node", "canal", "cilium", "flannel", "ovnkube-node"] as const;

const IS_SWITCH = (value: string): boolean => /^(true|false)$/i.test(value);
const IS_ADDRESS = (value: string): boolean => parseCIDROrIP(value) !== undefined;
const IS_CIDR_LIST = (value: string): boolean => parseCIDRList(value) !== undefined;

/** The variables in use. A value is kept only if it has the expected form, so that no other text can get through. */
const VARIABLES: Partial<Record<AgentName, Readonly<Record<string, (value: string) => boolean>>>> = {
  "calico-node": { USE_POD_CIDR: IS_SWITCH, CALICO_IPV4POOL_CIDR: IS_ADDRESS, CALICO_IPV6POOL_CIDR: IS_ADDRESS },
  "aws-node": { AWS_VPC_K8S_CNI_CUSTOM_NETWORK_CFG: IS_SWITCH },
  "azure-cns": { POD_CIDRs: IS_CIDR_LIST, SERVICE_CIDRs: IS_CIDR_LIST },
  "kube-vip": { address: IS_ADDRESS, vip_address: IS_ADDRESS, cp_enable: IS_SWITCH, svc_enable: IS_SWITCH },
};

export const IGNORE_EXCLUSION_FLAG = "--ignore-exclude-lb";

/** The fields that are left unchecked on all other pods. */
const containerList = list(
  object({
    env: lenient(list(object({ name: text, value: looseText }))),
    command: lenient(list(requiredText)),
    args: lenient(list(requiredText)),
  }),
);

function agentName({ name, labels }: Metadata<never>, hostNetwork: boolean): AgentName | undefined {
  if (labels.app === "metallb" || labels["app.kubernetes.io/name"] === "metallb") {
    const component = labels.component ?? labels["app.kubernetes.io/component"];
    return component === "speaker" || component === "controller" ? `metallb-${component}` : undefined;
  }
  if (!hostNetwork) return undefined;
  // As a static pod, kube-vip has no labels.
  if (name.includes("kube-vip")) return "kube-vip";
  return AGENT_LABELS.find((label) => label === labels["k8s-app"] || label === labels.app);
}

export function agentOf(
  metadata: Metadata<never>,
  spec: { readonly hostNetwork: boolean; readonly containers: unknown },
): Agent | undefined {
  const name = agentName(metadata, spec.hostNetwork);
  if (name === undefined) return undefined;
  const containers = tryParse(containerList, spec.containers) ?? [];
  const variables = containers.flatMap(({ env }) => env);
  const settings: Record<string, string> = {};
  for (const [key, hasExpectedForm] of Object.entries(VARIABLES[name] ?? {})) {
    const value = variables.findLast((variable) => variable.name === key)?.value;
    if (value !== undefined && hasExpectedForm(value)) settings[key] = value.toLowerCase();
  }
  const words = containers.flatMap(({ command, args }) => [...command, ...args]);
  const ignoresExclusion = words.some((word) => /^--?ignore-exclude-lb(=true)?$/.test(word));
  if (name === "metallb-speaker" && ignoresExclusion) settings[IGNORE_EXCLUSION_FLAG] = "true";
  return { name, settings };
}

/** Gives the first container of a saved pod the variables and flags that were read of the real ones. */
export function withAgentSettings(savedPod: Record<string, unknown>, { settings }: Agent): object {
  const { spec } = savedPod;
  if (!isRecord(spec) || !Array.isArray(spec.containers) || Object.keys(settings).length === 0) return savedPod;
  const [first, ...others] = spec.containers as { env?: object[] }[];
  const variables = Object.entries(settings).map(([name, value]) => ({ name, value }));
  const added = settings[IGNORE_EXCLUSION_FLAG]
    ? { args: [IGNORE_EXCLUSION_FLAG] }
    : { env: [...variables, ...(first?.env ?? [])] };
  return { ...savedPod, spec: { ...spec, containers: [{ ...first, ...added }, ...others] } };
}
