import { type Address, sameAddress } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isHeadless } from "../../replay/apiserver/service-families.ts";
import { sliceFamilies, targetPortOn } from "../../replay/controllers/endpoints.ts";
import { pairedPort } from "../../replay/kube-proxy/endpoints.ts";
import type { Endpoint } from "../../resources/core/endpoint-slice.ts";
import { isFinished, Pod, podAddresses } from "../../resources/core/pod.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { isRedacted } from "../../resources/redacted.ts";
import { present } from "../../util/collections.ts";
import { oncePerObject } from "../fact.ts";
import { podsListing } from "../ip-holders.ts";
import { shouldServe } from "./backends.ts";
import { allEndpoints, offersGap, usesEndpoints } from "./offers.ts";
import { selectedPods, selectedPodsGap } from "./selection.ts";
import { mayServeFromSidecars } from "./sidecar-ports.ts";

/** An address to which kube-proxy can send a connection. */
export interface BackendTarget {
  readonly address: Address;
  /** Absent behind a headless Service's name. */
  readonly port?: number;
  readonly nodeName?: string;
  /** The pod that has the address, if one was read. */
  readonly pod?: Pod;
  readonly isDraining: boolean;
}

/** Where the connections to one port of a Service can go, in one family. */
export interface Forwarding {
  readonly family: string;
  /** Absent for a headless Service's name, which DNS answers with the backends whatever their ports. */
  readonly port?: ServicePort;
  readonly targets: readonly BackendTarget[];
  /** Whether the targets are worked out from the pods, because the input does not show what the controller wrote. */
  readonly isReplayed: boolean;
}

/** What kube-proxy builds from the EndpointSlices for each port and family, or why that is unknown. */
export const forwardingsOf = oncePerObject((service: Service, cluster): Forwarding[] | Gap => {
  const gap = offersGap(service, cluster);
  const canReplay = service.selector !== undefined && !selectedPodsGap(service, cluster);
  // Endpoints show only the first family, so the pods say more.
  const isReplayed = canReplay && (gap !== undefined || usesEndpoints(service, cluster));
  if (gap && !isReplayed) return gap;

  const targetsOf = isReplayed ? replayedTargets : listedTargets;
  const families = sliceFamilies(service).slice(0, !isReplayed && usesEndpoints(service, cluster) ? 1 : undefined);
  const ports = isHeadless(service) ? [undefined, ...service.ports] : service.ports;
  const all = families.flatMap((family) =>
    ports.map((port) => ({ family, port, targets: targetsOf(service, family, port, cluster), isReplayed })),
  );
  return hasChosenFamilies(service) ? all : inFamiliesWithTargets(all);
});

/** For callers that have nothing to say where the forwardings are unknown. */
export function knownForwardings(service: Service, cluster: Snapshot): readonly Forwarding[] {
  const forwardings = forwardingsOf(service, cluster);
  return "code" in forwardings ? [] : forwardings;
}

/** The apiserver gives both families to a headless Service without a selector, and an old Service names none. */
function hasChosenFamilies(service: Service): boolean {
  return service.ipFamilies.length > 0 && (service.selector !== undefined || !isHeadless(service));
}

function inFamiliesWithTargets(all: readonly Forwarding[]): Forwarding[] {
  const inUse = new Set(all.filter(({ targets }) => targets.length > 0).map(({ family }) => family));
  return all.filter(({ family }) => (inUse.size > 0 ? inUse.has(family) : family === all[0]?.family));
}

/** A redacted address is taken to be of the right family. */
function isOfFamily({ ip, text }: Address, family: string): boolean {
  return ip ? ip.family === family : isRedacted(text);
}

function listedTargets(
  service: Service,
  family: string,
  port: ServicePort | undefined,
  cluster: Snapshot,
): BackendTarget[] {
  const targets = allEndpoints(service, cluster).map((endpoint) => {
    const { address, nodeName, isReady, isDraining } = endpoint;
    const isUsable = isReady || (isDraining && !isHeadless(service));
    const paired = port && pairedPort(endpoint, port);
    if (!isUsable || !isOfFamily(address, family) || (port && !paired)) return undefined;
    return { address, port: paired?.number, nodeName, pod: podAt(endpoint, service, cluster), isDraining };
  });
  return present(targets);
}

function replayedTargets(
  service: Service,
  family: string,
  port: ServicePort | undefined,
  cluster: Snapshot,
): BackendTarget[] {
  return selectedPods(service, cluster).flatMap((pod) => {
    const isDraining = pod.isReady && pod.isTerminating && !service.publishesNotReady && !isHeadless(service);
    const address = podAddresses(pod).find((each) => isOfFamily(each, family));
    const number = port && targetPortOn(pod, port, mayServeFromSidecars(cluster));
    const isUsable = shouldServe(service, pod, cluster) || (isDraining && !isFinished(pod));
    if (!isUsable || !address || (port && number === undefined)) return [];
    return { address, port: number, nodeName: pod.nodeName, pod, isDraining };
  });
}

function podAt({ address, podName }: Endpoint, service: Service, cluster: Snapshot): Pod | undefined {
  const named = podName === undefined ? undefined : cluster.get(Pod, podName, service.namespace);
  if (named && !isFinished(named) && podAddresses(named).some((own) => sameAddress(own, address))) return named;
  // If the pod that the controller meant has gone, any other with its address is the wrong one.
  if (!address.ip || (service.selector && podName !== undefined)) return undefined;
  return podsListing(address.ip.text, cluster).find((pod) => !pod.hostNetwork && !isFinished(pod));
}
