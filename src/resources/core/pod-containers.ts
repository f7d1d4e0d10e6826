import { notSaved, savedAs, unchecked } from "../shapes/modifiers.ts";
import { recurring } from "../shapes/recurring.ts";
import { flag, text } from "../shapes/scalars.ts";
import { isRecord, type Shape, type Value } from "../shapes/shape.ts";
import { list, message } from "../shapes/structures.ts";
import { rememberingLast, sharedValues } from "../shared-values.ts";
import { savedPortVariables } from "./pod-port-settings.ts";
import { portFields } from "./pod-ports.ts";

/** The fields of a pod's status that the Downward API can put into a variable. */
export const ADDRESS_FIELDS = ["status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs"] as const;
export type AddressField = (typeof ADDRESS_FIELDS)[number];

export interface AddressVariable {
  readonly name: string;
  readonly field: AddressField;
}

export interface Container {
  readonly name: string;
  readonly isRunning: boolean;
  readonly variables: readonly AddressVariable[];
  /** Whether a volume stands in for the kubelet's /etc/hosts. */
  readonly mountsHosts: boolean;
}

/** A pod and a container both have one, with `windowsOptions` under different protobuf numbers. */
export function securityContext(
  protobufNumber: number,
): Shape<{ readonly windowsOptions: { readonly hostProcess: boolean } }> {
  const shape = message({ windowsOptions: [protobufNumber, message({ hostProcess: [4, flag] })] });
  return savedAs(shape, (raw) => (shape.read(raw).windowsOptions.hostProcess ? shape.save(raw) : undefined));
}

// Most of a pod's size is in these two lists, and few entries matter. So the entries are searched rather than checked.
const variable = message({
  name: [1, text],
  // A value can hold credentials. Whoever looks at one keeps only the few settings, hosts or ports in use.
  value: [2, text],
  valueFrom: [3, message({ fieldRef: [1, message({ fieldPath: [2, text] })] })],
});
const env = list(unchecked(variable));
const volumeMounts = list(unchecked(message({ mountPath: [3, text] })));

/** A command line can hold credentials. Whoever looks at one saves only the few flags or ports in use. */
const commandLine = notSaved(unchecked(list(text)));

const containerFields = message({
  ...portFields,
  env: [7, savedAs(env, saveAddressVariables)],
  volumeMounts: [9, savedAs(volumeMounts, saveHostsMount)],
  securityContext: [15, securityContext(10)],
  image: [2, notSaved(unchecked(text))],
  command: [3, commandLine],
  args: [4, commandLine],
});
export const container = recurring(savedAs(containerFields, saveContainer), tokenVolumeSuffix);
type RawContainer = Value<typeof container>;

function saveContainer(raw: unknown): unknown {
  const saved = containerFields.save(raw) as { readonly env?: readonly object[] } | undefined;
  const ports = savedPortVariables(containerFields.read(raw));
  return ports.length > 0 ? { ...saved, env: [...ports, ...(saved?.env ?? [])] } : saved;
}

/** In protobuf, a volume mount with a name of 21 bytes starts like this. Its field `readOnly` comes next. */
const TOKEN_MOUNT = { start: Buffer.from("\x0a\x15kube-api-access-"), suffixLength: 5, next: Buffer.from([0x10, 1]) };

/** Kubernetes mounts the service account's token from a volume whose name has a random suffix in each pod. */
function tokenVolumeSuffix(bytes: Buffer): [start: number, end: number] | undefined {
  const at = bytes.indexOf(TOKEN_MOUNT.start);
  const start = at + TOKEN_MOUNT.start.length;
  const end = start + TOKEN_MOUNT.suffixLength;
  return at >= 0 && bytes.indexOf(TOKEN_MOUNT.next, end) === end ? [start, end] : undefined;
}

const sharedContainers = sharedValues<readonly Container[]>();

export const slimContainers = rememberingLast(toContainers);

function toContainers(all: readonly RawContainer[], running: readonly (string | undefined)[]): readonly Container[] {
  const containers = all.map(({ name = "", env, volumeMounts }) => ({
    name,
    isRunning: running.includes(name),
    variables: addressVariables(env),
    mountsHosts: volumeMounts.some(coversHostsFile),
  }));
  return sharedContainers(JSON.stringify(containers), () => containers);
}

/** Looks only at where each variable comes from, and never at a value. */
function addressVariables(entries: readonly unknown[]): AddressVariable[] {
  const variables: AddressVariable[] = [];
  for (const [index, entry] of entries.entries()) {
    if (!isRecord(entry) || !isRecord(entry.valueFrom) || !isRecord(entry.valueFrom.fieldRef)) continue;
    const { name } = entry;
    const { fieldPath } = entry.valueFrom.fieldRef;
    const field = ADDRESS_FIELDS.find((each) => each === fieldPath);
    if (!field || typeof name !== "string") continue;
    // Of two variables with one name, the container gets the later.
    const isLast = entries.findLastIndex((other) => isRecord(other) && other.name === name) === index;
    if (isLast) variables.push({ name, field });
  }
  return variables;
}

function saveAddressVariables(raw: unknown): unknown {
  const variables = addressVariables(env.read(raw));
  if (variables.length === 0) return undefined;
  return variables.map(({ name, field }) => ({ name, valueFrom: { fieldRef: { fieldPath: field } } }));
}

function coversHostsFile(mount: unknown): boolean {
  return isRecord(mount) && typeof mount.mountPath === "string" && /^\/etc(\/hosts)?\/?$/.test(mount.mountPath);
}

function saveHostsMount(raw: unknown): unknown {
  return volumeMounts.read(raw).some(coversHostsFile) ? [{ name: "hosts", mountPath: "/etc/hosts" }] : undefined;
}
