import type { Drift, EndpointComparison } from "../../facts/services/endpoint-drift.ts";
import type { Service } from "../../model/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { earliest } from "../../util/time.ts";
import { sinceGiven } from "../grace.ts";
import type { Declaration, Discrepancy } from "../rule.ts";

/** What the two rules on a Service's endpoints have in common. */
export const ENDPOINT_RULE: Pick<Declaration, "needs" | "consults" | "grace"> = {
  needs: ["endpoint-slices"],
  consults: ["namespace-pods", "nodes"],
  grace: sinceGiven(
    "the latest of the Service's creation and the pod's creation, condition transitions and start of deletion " +
      "or, with the pod gone, the slice's creation and last change",
  ),
};

export const CHECK_SLICE_CONTROLLER =
  "Check that kube-controller-manager runs and has a leader, and look for endpointslice errors in its log. Restarting it rewrites the slices.";

export function endpointsUnread({ namespace, selector }: Service, cluster: Snapshot): Gap | undefined {
  return cluster.gap("EndpointSlice", namespace) ?? (selector && cluster.gap("Pod", namespace));
}

export function driftDetails(
  service: Service,
  { offered, computed }: EndpointComparison,
  drifts: readonly Drift[],
): Pick<Discrepancy, "field" | "reported" | "computed" | "since" | "disputed" | "rereads"> {
  const disputed = new Set(drifts.map(({ address }) => address));
  // A table shows only the start of a long list.
  const disputedFirst = (addresses: readonly string[]): string[] =>
    addresses.toSorted((a, b) => Number(disputed.has(b)) - Number(disputed.has(a)));
  return {
    field: "endpoints[].addresses",
    reported: disputedFirst(offered),
    computed: disputedFirst(computed),
    since: earliest(drifts.map(({ since }) => since)),
    disputed: [...disputed],
    rereads: (["EndpointSlice", "Pod"] as const).map((kind) => ({ kind, namespace: service.namespace })),
  };
}
