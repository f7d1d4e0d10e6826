import { indexBy } from "../../util/collections.ts";
import { type EndpointSlice, qualifiedName, type Service } from "../../model/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { oncePerSnapshot } from "../fact.ts";

const SLICE_CONTROLLER = "endpointslice-controller.k8s.io";
const MIRRORING_CONTROLLER = "endpointslicemirroring-controller.k8s.io";

const slicesByService = oncePerSnapshot((cluster) =>
  indexBy(cluster.all("EndpointSlice"), ({ namespace, serviceName }) =>
    serviceName === undefined ? [] : [qualifiedName({ namespace, name: serviceName })],
  ),
);

export function allSlicesOf(service: Service, cluster: Snapshot): readonly EndpointSlice[] {
  return slicesByService(cluster).get(qualifiedName(service)) ?? [];
}

/** The slices that Kubernetes' controllers answer for. Other managers' slices, and rightly mirrored ones, are not. */
export function slicesOf(service: Service, cluster: Snapshot): EndpointSlice[] {
  const mirroredAreLeftovers = service.selector !== undefined || isExternalName(service);
  return allSlicesOf(service, cluster).filter(
    ({ managedBy, serviceUID }) =>
      (managedBy === SLICE_CONTROLLER || (managedBy === MIRRORING_CONTROLLER && mirroredAreLeftovers)) &&
      (serviceUID === undefined || service.uid === undefined || serviceUID === service.uid),
  );
}

export function isMirrored({ managedBy }: EndpointSlice): boolean {
  return managedBy === MIRRORING_CONTROLLER;
}
