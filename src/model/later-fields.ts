/**
 * The fields that the first snapshots did not keep, by the name under which a snapshot records that it has them. Without
 * that record, a field that was dropped would pass for one that is unset.
 */
export const LATER_FIELDS = {
  "pod-details": "the pods' probes, host ports and advertised addresses",
  "service-details": "the Services' internal traffic policy and load balancer status",
  "endpoint-details": "the endpoints' nodes and ports",
  "network-details": "what CNIs and load balancers record",
} as const;

export type LaterField = keyof typeof LATER_FIELDS;

export const ALL_LATER_FIELDS = Object.keys(LATER_FIELDS) as LaterField[];
