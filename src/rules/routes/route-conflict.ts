import { kubectl } from "../../advice/kubectl.ts";
import { objectNames } from "../../connections/object-names.ts";
import { conflictsByRoute } from "../../connections/route/conflicts.ts";
import { backendsText, matchText } from "../../connections/route/wording.ts";
import { isRoute } from "../../facts/routes/objects.ts";
import { routeDetails } from "../../inputs/details.ts";
import { ENTRIES_OF_ROUTES, servicesOfRoutes } from "../../inputs/route-rules.ts";
import { isReadFailure } from "../../model/source.ts";
import { resourceOf } from "../../resources/index.ts";
import { unique } from "../../util/collections.ts";
import { routeRule } from "../route-rule.ts";
import { asRouteFinding, unservedFault } from "../wording/routes.ts";

export const routeConflict = routeRule({
  id: "route-conflict",
  summary: "Another route wins the same host and path.",
  docs: {
    fires:
      "An older route of the same proxy has the same host, path and conditions, and leads to other backends. Or an OpenShift " +
      "router says that the host is already claimed. The finding stands on the newer route.",
    severity: "Warning. The requests go to only one of the two.",
    quietOn:
      "Canaries, routes that lead to the same backends, a redirect on a plain listener, and Ingresses on different entry points of Traefik.",
    fix: "Remove one of the two rules, or give it another host or path.",
  },
  needs: [routeDetails],
  consults: [...ENTRIES_OF_ROUTES, servicesOfRoutes],
  judges: isRoute,
  check(route, cluster) {
    if (!isRoute(route)) return;
    const finding = { severity: "warning", field: "host and path", computed: [] } as const;
    const ofRouter = unservedFault("route-conflict", route, cluster);
    if (ofRouter)
      return {
        ...finding,
        ...asRouteFinding(ofRouter),
        reported: route.hosts,
        evidence: ["a router gives a host and a path to the oldest Route"],
      };

    const conflicts = conflictsByRoute(cluster).get(route) ?? [];
    const [first] = conflicts;
    if (!first) {
      const failure = cluster.failureOf(resourceOf(route));
      return failure && isReadFailure(failure) ? failure : undefined;
    }
    const { lost, to, entry } = first;
    const oldestWins = entry.product === "ingress-nginx" || entry.product === "gateway";
    const effect = oldestWins
      ? `is older, so ${entry.name} sends all those requests there`
      : `${entry.name} sends the requests to only one of them`;
    return {
      ...finding,
      message: `${objectNames([to.route])} has ${matchText(lost)} too, and ${effect}.`,
      reported: unique(conflicts.map((each) => matchText(each.lost))),
      evidence: [lost, to].map((bid) => `${objectNames([bid.route])} leads to ${backendsText(bid.backends, route)}`),
      remedy: "Remove the rule that is no longer wanted, or give it another host or path.",
      kubectl: [kubectl("get", to.route, "-o", "yaml")],
      related: unique(conflicts.map((each) => each.to.route)),
    };
  },
});
