import type { Node } from "../resources/core/node.ts";
import type { Time } from "../util/time.ts";

/** The outcome of asking several contexts the same question. */
export interface AcrossContexts<T> {
  /** Every context that was chosen, in the order in which they are shown. */
  readonly contexts: readonly string[];
  readonly results: readonly ContextResult<T>[];
  readonly failures: readonly ContextFailure[];
  /** When the last of them was done. */
  readonly asOf: Time;
}

export interface ContextResult<T> {
  readonly context: string;
  readonly value: T;
  /** The first context that leads to the same cluster, unless this is that one. */
  readonly sameClusterAs?: string;
}

export interface ContextFailure {
  readonly context: string;
  /** A clause. */
  readonly reason: string;
  readonly nextStep: string;
}

/** What tells one cluster from another. It is taken from whatever a run reads anyway. */
export interface ClusterIdentity {
  /** The server's address, with whatever else decides where a request goes. */
  readonly address: string;
  /** The UID of the Service `default/kubernetes`. */
  readonly serviceUID?: string;
  readonly oldestNodeUID?: string;
}

/** UIDs outrank the address, because a cluster can have several addresses, and a gateway serves many clusters at one. */
export function isSameCluster(a: ClusterIdentity, b: ClusterIdentity): boolean {
  const telling = (["serviceUID", "oldestNodeUID"] as const).find((sign) => a[sign] && b[sign]) ?? "address";
  return a[telling] === b[telling];
}

/** Many clusters give their nodes the same names, so the UIDs have to agree too, where both lists have them. */
export function shareANode(some: readonly Node[], others: readonly Node[]): boolean {
  const byName = new Map(some.map((node) => [node.name, node]));
  return others.some(({ name, uid }) => {
    const same = byName.get(name);
    return same !== undefined && (!uid || !same.uid || uid === same.uid);
  });
}
