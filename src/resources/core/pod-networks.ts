import { CHOICE_ANNOTATIONS, NO_IPAM_ANNOTATION, POOL_ANNOTATIONS } from "../calico/annotations.ts";
import {
  type Attachment,
  type AttachmentRequest,
  attachmentsIn,
  OLD_STATUS_ANNOTATION,
  REQUEST_ANNOTATION,
  requestsIn,
  STATUS_ANNOTATION,
} from "../multus/annotations.ts";
import { POD_NETWORKS_ANNOTATION, podIPsIn } from "../ovn/annotations.ts";
import type { Labels } from "../shapes/structures.ts";

/** What CNIs have written on a pod, and what it asks of them. */
export interface PodNetworks {
  readonly attachments: readonly Attachment[] | "malformed";
  readonly requests: readonly AttachmentRequest[];
  /** The addresses that OVN has given it, each with its prefix length. */
  readonly ovnIPs?: readonly string[] | "malformed";
  readonly bypassesIPAM: boolean;
  readonly choosesAddresses: boolean;
  readonly choosesPools: boolean;
}

const KEYS = [
  STATUS_ANNOTATION,
  OLD_STATUS_ANNOTATION,
  REQUEST_ANNOTATION,
  POD_NETWORKS_ANNOTATION,
  NO_IPAM_ANNOTATION,
  ...CHOICE_ANNOTATIONS,
  ...POOL_ANNOTATIONS,
];

/** Undefined for most pods, which have none of these annotations. */
export function podNetworksIn(annotations: Labels): PodNetworks | undefined {
  if (!KEYS.some((key) => annotations[key])) return undefined;
  const status = annotations[STATUS_ANNOTATION] || annotations[OLD_STATUS_ANNOTATION];
  const ofOVN = annotations[POD_NETWORKS_ANNOTATION];
  return {
    attachments: status ? (attachmentsIn(status) ?? "malformed") : [],
    requests: requestsIn(annotations[REQUEST_ANNOTATION] ?? ""),
    ovnIPs: ofOVN ? (podIPsIn(ofOVN) ?? "malformed") : undefined,
    bypassesIPAM: Boolean(annotations[NO_IPAM_ANNOTATION]),
    choosesAddresses: CHOICE_ANNOTATIONS.some((key) => annotations[key]),
    choosesPools: POOL_ANNOTATIONS.some((key) => annotations[key]),
  };
}

/** A pod's owner can write anything into these annotations, so a snapshot keeps only what is read of them. */
export function saveNetworkAnnotation(key: string, value: unknown): string | undefined {
  if (!KEYS.includes(key) || typeof value !== "string" || value === "") return undefined;
  if (key === REQUEST_ANNOTATION) return JSON.stringify(requestsIn(value));
  if (key === POD_NETWORKS_ANNOTATION) {
    const ips = podIPsIn(value);
    return ips ? JSON.stringify({ default: { ip_addresses: ips } }) : "malformed";
  }
  if (key !== STATUS_ANNOTATION && key !== OLD_STATUS_ANNOTATION) return "set";
  const attachments = attachmentsIn(value);
  // The first entry stands for the cluster's own network, so that no other is taken for it.
  return attachments ? JSON.stringify([{ name: "", default: true }, ...attachments]) : "malformed";
}
