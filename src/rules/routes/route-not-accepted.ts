import { whyUnread } from "../../connections/route/backend.ts";
import { whyUnserved } from "../../connections/route/unserved.ts";
import { hasListeners, isGatewayRoute } from "../../facts/routes/attachment.ts";
import { isRoute } from "../../facts/routes/objects.ts";
import { routeDetails } from "../../inputs/details.ts";
import { ENTRIES_OF_ROUTES } from "../../inputs/route-rules.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { Gateway } from "../../resources/routes/gateway.ts";
import { Ingress } from "../../resources/routes/ingress.ts";
import { unique } from "../../util/collections.ts";
import { sinceGiven } from "../grace.ts";
import { routeRule } from "../route-rule.ts";
import { unknownFact } from "../rule.ts";
import { asRouteFinding, statusEvidence, unservedFault } from "../wording/routes.ts";

export const routeNotAccepted = routeRule({
  id: "route-not-accepted",
  summary: "No Gateway or router accepts a route.",
  docs: {
    fires:
      "Every parent of a route refuses it, or the controller refuses a Gateway. A status decides that if it is about the " +
      "object as it is now. Otherwise the plugin replays the parent's listeners: their names, ports, kinds, namespaces and hostnames.",
    severity: "Warning. Nothing serves it.",
    quietOn: "A route that one parent or router refuses and another accepts.",
    fix: "Correct the route's `parentRefs` or `hostnames`, or have the listener allow it.",
  },
  needs: [routeDetails],
  consults: ENTRIES_OF_ROUTES,
  grace: sinceGiven("the route's creation, if its parent is absent"),
  judges: (object) => isRoute(object) && object.kind !== Ingress.kind,
  check(route, cluster) {
    if (!isRoute(route)) return;
    const parents = isGatewayRoute(route) ? route.parents : [];
    const fault = unservedFault("route-not-accepted", route, cluster);
    if (!fault) {
      if (whyUnserved(route, cluster)?.effect !== "undecided") return;
      return (
        parents.map(({ namespace }) => whyUnread(Gateway, namespace, cluster)).find(Boolean) ??
        unknownFact("its parents were not read")
      );
    }
    const gateways = parents.filter((parent) => hasListeners(parent) && parent.kind === Gateway.kind);
    return {
      ...asRouteFinding(fault),
      severity: "warning",
      field: isGatewayRoute(route) ? "spec.parentRefs" : "status",
      reported: unique(parents.map(qualifiedName)),
      computed: [],
      evidence: isGatewayRoute(route) ? statusEvidence(route) : ["its controller has written that into its status"],
      since: fault.restsOn && route.created,
      related: gateways.flatMap(({ namespace, name }) => cluster.get(Gateway, name, namespace) ?? []),
      rereads: gateways.map(({ namespace, name }) => ({ ...Gateway.ref, namespace, name })),
    };
  },
});
