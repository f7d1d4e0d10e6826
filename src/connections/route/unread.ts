// That a rule takes a request, or that none does, follows only from lists that are whole.
import type { Entry } from "../../facts/routes/entries.ts";
import { routeObjects } from "../../facts/routes/objects.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import type { Resource } from "../../resources/resource.ts";
import { GATEWAY_ROUTES } from "../../resources/routes/gateway-route.ts";
import { Gateway, ListenerSet } from "../../resources/routes/gateway.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import { IngressRoute } from "../../resources/traefik/ingress-route.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { whyMoreMayExist } from "../unread-kinds.ts";

function kindsServedBy({ product }: Entry): readonly Resource[] {
  if (product === "traefik") return [Ingress, ...GATEWAY_ROUTES, Gateway, IngressRoute];
  if (product === "gateway") return [...GATEWAY_ROUTES, ListenerSet];
  return product === "router" ? [OpenShiftRoute] : [Ingress];
}

const malformedRoutes = oncePerSnapshot((cluster) => routeObjects(cluster).filter(({ isMalformed }) => isMalformed));

/** Without an entry, it is about the routes of all. */
export function whyRoutesMayBeUnread(entry: Entry | undefined, cluster: Snapshot): Unknown | undefined {
  const kinds = entry ? kindsServedBy(entry) : ROUTE_KINDS;
  const malformed = kinds.includes(Ingress) ? malformedRoutes(cluster) : [];
  if (malformed.length > 0)
    return undecided("addresses", `${objectNames(malformed)} may take the request, but is malformed`);
  return whyMoreMayExist({ link: "addresses", kinds, noun: "Ingresses and routes" }, cluster);
}
