import { texts } from "../../../address/ip.ts";
import { kubectl } from "../../../advice/kubectl.ts";
import { allOfferLists, type OfferList } from "../../../facts/services/offers.ts";
import { isMirrored } from "../../../facts/services/slices.ts";
import type { APIServerAddresses } from "../../../facts/serving/apiserver-endpoints.ts";
import { isAPIServerService, type PodRangeEndpoint } from "../../../facts/serving/hand-written.ts";
import type { ObjectRef } from "../../../model/report.ts";
import type { Snapshot } from "../../../model/snapshot.ts";
import type { Absence } from "../../../model/source.ts";
import { HEADLESS_LABEL } from "../../../resources/core/endpoint-slice.ts";
import { Endpoints } from "../../../resources/core/endpoints.ts";
import { Node } from "../../../resources/core/node.ts";
import { Pod } from "../../../resources/core/pod.ts";
import type { Service } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { type NonEmpty, unique } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import { absentSlice } from "../endpoint-drift.ts";
import type { Diagnosis } from "./diagnosis.ts";

/** For a Service without a selector that has no endpoint at all. */
export function noEndpoints(service: Service, cluster: Snapshot): Diagnosis {
  const restsOn = allOfferLists(service, cluster).length > 0 ? undefined : absentSlice(service);
  if (isAPIServerService(service)) {
    return {
      because: "no apiserver has written its address into it",
      remedy:
        "Check the apiservers' --endpoint-reconciler-type and --advertise-address, and look for errors in their logs.",
      restsOn,
    };
  }
  return {
    because: "it has no selector, and nothing has written endpoints for it",
    remedy:
      "Give it a selector, or write an EndpointSlice for it. If a controller is meant to do that, check that it runs.",
    restsOn,
  };
}

/** An edit of a mirrored slice would be undone, so the change belongs in the Endpoints behind it. */
function writtenAs(list: OfferList, { name, namespace }: Service): ObjectRef {
  return list.kind === "EndpointSlice" && isMirrored(list) ? { ...Endpoints.ref, namespace, name } : list;
}

export function markedHeadless(lists: NonEmpty<OfferList>, service: Service): Diagnosis {
  const names = listed(lists.map(({ kind, name }) => `${kind} ${name}`));
  return {
    because: `kube-proxy ignores ${names} for the label ${HEADLESS_LABEL}, although the Service is not headless`,
    remedy: "Remove that label, and make sure that whatever writes the endpoints does not put it back.",
    kubectl: [kubectl("label", writtenAs(lists[0], service), `${HEADLESS_LABEL}-`)],
  };
}

export function unheldEndpoint(unheld: NonEmpty<PodRangeEndpoint>, service: Service): Diagnosis {
  const addresses = listed(unique(unheld.map(({ ip }) => ip.text)));
  const what = `a pod at ${addresses}, to which ${qualifiedName(service)} sends traffic`;
  return {
    because: `it has a hand-written endpoint at ${addresses}, a pod address that no pod holds`,
    remedy:
      "A pod's IP changes whenever it is replaced, so give the Service a selector. Otherwise correct the address.",
    kubectl: [kubectl("edit", writtenAs(unheld[0].list, service))],
    restsOn: unheld.every(({ wasHeld }) => wasHeld) ? undefined : { absenceOf: Pod, what },
  };
}

export function virtualEndpoint(address: string, holder: Service): Diagnosis {
  return {
    because: `its endpoint ${address} is the ClusterIP of Service ${qualifiedName(holder)}, and kube-proxy does not forward to one`,
    remedy: "List the backends' own addresses, or make this an ExternalName Service for the other's DNS name.",
  };
}

export function strayAPIServer({ strays }: APIServerAddresses): Diagnosis {
  return {
    because: `it lists ${listed(texts(strays))} as an apiserver, but no node has that address`,
    remedy:
      "If an apiserver still runs with that --advertise-address, correct or stop it. Otherwise restart the apiservers; " +
      "if the address stays, its entry under /registry/masterleases in the datastore has failed to expire.",
    restsOn: {
      absenceOf: Node,
      what: `a node at ${listed(texts(strays))}, which default/kubernetes lists as an apiserver`,
    },
  };
}

export function nodesLeftOut(nodes: readonly Node[], affected: "clients" | "node port" | "external IP"): Diagnosis {
  const names = listed(nodes.map(({ name }) => name));
  const policy = affected === "clients" ? "internal" : "external";
  const clients = affected === "clients" ? `clients on ${names} get` : `its ${affected} on ${names} gives`;
  return {
    because: `its ${policy}TrafficPolicy is Local, so ${clients} no answer for lack of a backend there`,
    remedy: `Unless that is intended, run a backend on every node, or set ${policy}TrafficPolicy to Cluster.`,
  };
}

/** Without EndpointSlices, only the pods show which nodes have a backend. */
export function absentLocalBackends(service: Service): Absence {
  return { absenceOf: Pod, what: `a backend of ${qualifiedName(service)} on some nodes, which its Local policy needs` };
}
