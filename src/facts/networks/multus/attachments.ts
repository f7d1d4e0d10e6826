import type { IP } from "../../../address/ip.ts";
import { parseInterfaceIP } from "../../../address/span.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Gap } from "../../../model/source.ts";
import type { Pod } from "../../../resources/core/pod.ts";
import { STATUS_ANNOTATION } from "../../../resources/multus/annotations.ts";
import { AttachmentDefinition } from "../../../resources/multus/definition.ts";
import { type Named, qualifiedName } from "../../../resources/reference.ts";
import { malformedAnnotation } from "../presence.ts";

/** One address on a further interface of a pod. */
export interface SecondaryIP {
  readonly pod: Pod;
  readonly ip: IP;
  /** `NAMESPACE/NAME` of its definition, or the bare name of a network that has none. */
  readonly network: string;
  readonly interface?: string;
  readonly definition?: AttachmentDefinition;
  /** Whether the pod has asked for this very address. */
  readonly isRequested: boolean;
}

export function secondaryIPsOf(pod: Pod, cluster: Snapshot): SecondaryIP[] {
  const { attachments = [], requests = [] } = pod.networks ?? {};
  if (attachments === "malformed") return [];
  return attachments.flatMap((attachment) => {
    const [name = "", namespace = pod.namespace] = attachment.name.split("/").reverse();
    const definition = cluster.get(AttachmentDefinition, name, namespace);
    const network = definition ? qualifiedName(definition) : attachment.name;
    const isRequested = requests.some((request) => request.name === name && request.ips.length > 0);
    return attachment.ips
      .flatMap((written) => parseInterfaceIP(written) ?? [])
      .map((ip) => ({ pod, ip, network, interface: attachment.interface, definition, isRequested }));
  });
}

/** Why a pod's secondary addresses cannot be read. */
export function attachmentsGap({ networks }: Pod): Gap | undefined {
  if (!networks) return undefined;
  if (networks.attachments === "malformed") return malformedAnnotation(STATUS_ANNOTATION);
  const broken = networks.attachments.flatMap(({ ips }) => ips).find((ip) => !parseInterfaceIP(ip));
  return broken === undefined ? undefined : malformedAnnotation(STATUS_ANNOTATION, broken);
}

export function asksFor(pod: Pod, { namespace, name }: Named): boolean {
  return (
    pod.networks?.requests.some((each) => each.name === name && (each.namespace ?? pod.namespace) === namespace) ??
    false
  );
}
