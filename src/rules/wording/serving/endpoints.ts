import { texts } from "../../../address/ip.ts";
import type { APIServerAddresses } from "../../../facts/serving/apiserver-endpoints.ts";
import { isAPIServerService, type PodRangeEndpoint } from "../../../facts/serving/hand-written.ts";
import { isMirrored } from "../../../facts/services/slices.ts";
import type { Node } from "../../../resources/core/node.ts";
import { Endpoints } from "../../../resources/core/endpoints.ts";
import type { Service } from "../../../resources/core/service.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { type NonEmpty, unique } from "../../../util/collections.ts";
import { listed } from "../../../util/words.ts";
import { kubectl } from "../kubectl.ts";
import type { Diagnosis } from "./diagnosis.ts";

/** For a Service without a selector that has no endpoint at all. */
export function noEndpoints(service: Service): Diagnosis {
  if (isAPIServerService(service)) {
    return {
      because: "no apiserver has written its address into it",
      remedy:
        "Check the apiservers' --endpoint-reconciler-type and --advertise-address, and look for errors in their logs.",
    };
  }
  return {
    because: "it has no selector, and nothing has written endpoints for it",
    remedy:
      "Give it a selector, or write an EndpointSlice for it. If a controller is meant to do that, check that it runs.",
  };
}

export function unheldEndpoint(unheld: NonEmpty<PodRangeEndpoint>, { name, namespace }: Service): Diagnosis {
  const [{ list }] = unheld;
  // An edit of a mirrored slice would be undone.
  const written = list.kind === "EndpointSlice" && isMirrored(list) ? { ...Endpoints.ref, namespace, name } : list;
  return {
    because: `it has a hand-written endpoint at ${listed(unique(unheld.map(({ ip }) => ip.text)))}, a pod address that no pod holds`,
    remedy:
      "A pod's IP changes whenever it is replaced, so give the Service a selector. Otherwise correct the address.",
    kubectl: [kubectl("edit", written)],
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
