import type { Snapshot } from "../../model/snapshot.ts";
import type { Place } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { EndpointSlice, SLICE_CONTROLLER, sliceLabelsOf } from "../../resources/core/endpoint-slice.ts";
import type { Service } from "../../resources/core/service.ts";
import { type Named, qualifiedName } from "../../resources/reference.ts";
import { indexBy } from "../../util/collections.ts";
import { oncePerSnapshot } from "../fact.ts";

const MIRRORING_CONTROLLER = "endpointslicemirroring-controller.k8s.io";

const slicesByService = oncePerSnapshot((cluster) =>
  indexBy(cluster.all(EndpointSlice), ({ namespace, serviceName }) =>
    serviceName === undefined ? [] : [qualifiedName({ namespace, name: serviceName })],
  ),
);

export function allSlicesOf(service: Named, cluster: Snapshot): readonly EndpointSlice[] {
  return slicesByService(cluster).get(qualifiedName(service)) ?? [];
}

/** Where to read the Service's slices again. */
export function placeOfSlices({ namespace, name }: Service): Place {
  return { ...EndpointSlice.ref, namespace, labels: sliceLabelsOf(name) };
}

/**
 * The slices that should follow from the Service's selector. That leaves out those of other managers, and those that
 * mirror the hand-written Endpoints of a Service without a selector.
 */
export function slicesOf(service: Service, cluster: Snapshot): EndpointSlice[] {
  const mirroredAreLeftovers = service.selector !== undefined || isExternalName(service);
  return allSlicesOf(service, cluster).filter(
    (slice) => slice.managedBy === SLICE_CONTROLLER || (isMirrored(slice) && mirroredAreLeftovers),
  );
}

/** Whether it belongs to an earlier Service of the same name. kube-proxy goes by the name, and so still uses it. */
export function isOfFormerService({ serviceUID }: EndpointSlice, { uid }: Service): boolean {
  return serviceUID !== undefined && uid !== undefined && serviceUID !== uid;
}

export function isMirrored({ managedBy }: EndpointSlice): boolean {
  return managedBy === MIRRORING_CONTROLLER;
}
