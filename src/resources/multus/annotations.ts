import { json, lenient } from "../shapes/modifiers.ts";
import { flag, requiredText, text } from "../shapes/scalars.ts";
import { tryParse } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";

export const STATUS_ANNOTATION = "k8s.v1.cni.cncf.io/network-status";
export const OLD_STATUS_ANNOTATION = "k8s.v1.cni.cncf.io/networks-status";
export const REQUEST_ANNOTATION = "k8s.v1.cni.cncf.io/networks";

/** A further interface of a pod. */
export interface Attachment {
  /** `NAMESPACE/NAME` of its definition. Old releases, and OVN for its own networks, give only a name. */
  readonly name: string;
  readonly interface?: string;
  readonly ips: readonly string[];
}

const statusList = json(list(object({ name: requiredText, interface: text, ips: list(requiredText), default: flag })));

/** Leaves out the cluster's own network. `default` does not mark that where OVN gives a pod another primary network. */
export function attachmentsIn(annotation: string): Attachment[] | undefined {
  return tryParse(statusList, annotation)
    ?.filter((entry, index) => {
      if (entry.interface !== undefined) return entry.interface !== "eth0";
      return !entry.default && (index > 0 || entry.name.includes("/"));
    })
    .map(({ name, interface: device, ips }) => ({ name, interface: device, ips }));
}

/** A network that a pod asks for. */
export interface AttachmentRequest {
  readonly namespace?: string;
  readonly name: string;
  readonly ips: readonly string[];
}

const requestList = json(list(object({ namespace: text, name: requiredText, ips: lenient(list(requiredText)) })));

/** Reads a JSON list, or `[NAMESPACE/]NAME[@INTERFACE]` joined by commas. Multus itself refuses a malformed request. */
export function requestsIn(annotation: string): readonly AttachmentRequest[] {
  if (annotation.trimStart().startsWith("[")) return tryParse(requestList, annotation) ?? [];
  return annotation.split(",").flatMap((entry) => {
    const [, namespace, name] = /^(?:([\w.-]+)\/)?([\w.-]+)(?:@.*)?$/.exec(entry.trim()) ?? [];
    return name === undefined ? [] : { namespace, name, ips: [] };
  });
}
