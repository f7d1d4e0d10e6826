// A Service without a selector whose endpoints, which people or other programs write, give kube-proxy nothing to use.
import { kubectl } from "../../advice/kubectl.ts";
import type { Forwarding } from "../../facts/services/forwarding.ts";
import {
  allEndpoints,
  allOfferLists,
  isAPIServerService,
  listsUnseenByProxy,
  type OfferList,
} from "../../facts/services/offers.ts";
import { isMirrored } from "../../facts/services/slices.ts";
import type { ObjectRef } from "../../model/report.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { pairedPort, usablePorts } from "../../replay/kube-proxy/endpoints.ts";
import { type Endpoint, HEADLESS_LABEL } from "../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../resources/core/endpoints.ts";
import type { Service, ServicePort } from "../../resources/core/service.ts";
import { type NonEmpty, unique } from "../../util/collections.ts";
import { listed, quoted } from "../../util/words.ts";
import { blocks, type Fault } from "../fault.ts";
import { absentSlice, absentSliceOfFamily } from "./stale-slices.ts";

/** The Service's ports that none of these endpoints has. */
export function unpairedPorts({ ports }: Service, endpoints: readonly Endpoint[]): ServicePort[] {
  return ports.filter((port) => !endpoints.some((endpoint) => pairedPort(endpoint, port)));
}

/** For a port that has no target in one family. */
export function withoutEndpoints({ family, port }: Forwarding, service: Service, cluster: Snapshot): Fault {
  const unpaired = unpairedPorts(service, allEndpoints(service, cluster));
  const ofLists = markedHeadless(service, cluster) ?? noEndpoints(service, cluster);
  // The rule is about ports, so it is quiet on a Service that has none, or whose other endpoints have them all.
  if (ofLists) return unpaired.length > 0 ? ofLists : { ...ofLists, rule: undefined };
  if (port && unpaired.includes(port)) return unpairedPort(unpaired, service, cluster);
  return blocks("backends", {
    because: `it has no selector, and its EndpointSlices list no ready ${family} address${port ? ` for port ${String(port.port)}` : ""}`,
    remedy: "Check whoever writes its EndpointSlices.",
    restsOn: absentSliceOfFamily(service, family, cluster),
  });
}

export function markedHeadless(
  service: Service,
  cluster: Snapshot,
): (Fault & { readonly lists: NonEmpty<OfferList> }) | undefined {
  const [first, ...rest] = listsUnseenByProxy(service, cluster);
  if (!first) return undefined;
  const lists: NonEmpty<OfferList> = [first, ...rest];
  const names = listed(lists.map(({ kind, name }) => `${kind} ${name}`));
  return blocks("backends", {
    rule: "service-slice-ports",
    because: `kube-proxy ignores ${names} for the label ${HEADLESS_LABEL}, although the Service is not headless`,
    remedy: "Remove that label, and make sure that whatever writes the endpoints does not put it back.",
    kubectl: [kubectl("label", writtenAs(first, service), `${HEADLESS_LABEL}-`)],
    lists,
  });
}

export function noEndpoints(service: Service, cluster: Snapshot): Fault | undefined {
  if (allEndpoints(service, cluster).length > 0) return undefined;
  const restsOn = allOfferLists(service, cluster).length > 0 ? undefined : absentSlice(service);
  const wording = isAPIServerService(service) ? NO_APISERVER : NOTHING_WRITTEN;
  return blocks("backends", { ...wording, rule: "service-slice-ports", restsOn });
}

const NO_APISERVER = {
  because: "no apiserver has written its address into it",
  remedy:
    "Check the apiservers' --endpoint-reconciler-type and --advertise-address, and look for errors in their logs.",
};

const NOTHING_WRITTEN = {
  because: "it has no selector, and nothing has written endpoints for it",
  remedy:
    "Give it a selector, or write an EndpointSlice for it. If a controller is meant to do that, check that it runs.",
};

function pairingText({ name, protocol }: Pick<ServicePort, "name" | "protocol">): string {
  return name ? `a ${protocol} port named ${quoted(name)}` : `a ${protocol} port without a name`;
}

/** For the ports of a Service without a selector that its endpoints lack. */
export function unpairedPort(ports: readonly ServicePort[], service: Service, cluster: Snapshot): Fault {
  const offered = unique(usablePorts(allEndpoints(service, cluster)).map(pairingText));
  const theirs = offered.length > 0 ? `only ${listed(offered)}` : "no port with a number";
  return blocks("target-ports", {
    rule: "service-slice-ports",
    because: `it has ${listed(ports.map(pairingText))}, but its endpoints have ${theirs}`,
    remedy:
      "kube-proxy pairs ports by name and protocol, and not by number. Make those the same in the Service and in its EndpointSlices or Endpoints.",
  });
}

/** An edit of a mirrored slice would be undone, so the change belongs in the Endpoints behind it. */
export function writtenAs(list: OfferList, { name, namespace }: Service): ObjectRef {
  return list.kind === "EndpointSlice" && isMirrored(list) ? { ...Endpoints.ref, namespace, name } : list;
}
