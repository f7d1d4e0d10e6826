import * as v from "valibot";
import { ADDRESS_FIELDS, type AddressVariable, type Container } from "../../model/objects.ts";
import { isRecord } from "./fields.ts";
import { sharedValues } from "./shared-values.ts";

/** Most of a pod's fields are in these two lists, and few of them matter, so they are searched rather than checked. */
export const searched = v.nullish(v.custom<unknown[]>(Array.isArray, "a list"), []);

interface RawContainer {
  readonly name?: string;
  readonly env: readonly unknown[];
  readonly volumeMounts: readonly unknown[];
}

const sharedContainers = sharedValues<readonly Container[]>();

export function decodeContainers(
  all: readonly RawContainer[],
  running: readonly (string | undefined)[],
): readonly Container[] {
  const containers = all.map(({ name = "", env, volumeMounts }) => ({
    name,
    isRunning: running.includes(name),
    variables: addressVariables(env),
    mountsHosts: volumeMounts.some(
      (mount) => isRecord(mount) && typeof mount.mountPath === "string" && /^\/etc(\/hosts)?\/?$/.test(mount.mountPath),
    ),
  }));
  return sharedContainers(JSON.stringify(containers), () => containers);
}

/** Only where a variable comes from is looked at, never a value. Of two with one name, the later wins. */
function addressVariables(env: readonly unknown[]): AddressVariable[] {
  const variables: AddressVariable[] = [];
  for (const [index, entry] of env.entries()) {
    if (!isRecord(entry) || !isRecord(entry.valueFrom) || !isRecord(entry.valueFrom.fieldRef)) continue;
    const [{ name }, { fieldPath }] = [entry, entry.valueFrom.fieldRef];
    const field = ADDRESS_FIELDS.find((each) => each === fieldPath);
    if (!field || typeof name !== "string") continue;
    if (env.findLastIndex((other) => isRecord(other) && other.name === name) === index) variables.push({ name, field });
  }
  return variables;
}
