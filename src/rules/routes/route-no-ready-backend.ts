import { objectNames } from "../../connections/object-names.ts";
import { failingServices } from "../../connections/route/failing.ts";
import { servicesNamedBy } from "../../facts/routes/backends.ts";
import { isRoute } from "../../facts/routes/objects.ts";
import { forwardingsOf } from "../../facts/services/forwarding.ts";
import { offersGap } from "../../facts/services/offers.ts";
import { routeDetails } from "../../inputs/details.ts";
import { BACKENDS_OF_ROUTES } from "../../inputs/route-rules.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isExternalName } from "../../replay/apiserver/service-families.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { Route } from "../../resources/routes/route.ts";
import { unique } from "../../util/collections.ts";
import { routeRule } from "../route-rule.ts";
import { shareEvidence } from "../wording/routes.ts";

export const routeNoReadyBackend = routeRule({
  id: "route-no-ready-backend",
  summary: "A route leads to a Service that has no backend to answer.",
  docs: {
    fires:
      "The Service and its port exist, but no ready pod is behind that port. The finding gives the Service's own fault.",
    severity: "Info. The route is right, and the application is down.",
    quietOn: "Services that are idle because their workload is scaled to zero.",
    fix: "Repair the Service or its pods.",
  },
  needs: [routeDetails],
  consults: BACKENDS_OF_ROUTES,
  judges: isRoute,
  check(route, cluster) {
    if (!isRoute(route)) return;
    const failing = failingServices(route, cluster);
    const [first, ...others] = failing;
    if (!first) return whyBackendsAreUnknown(route, cluster);
    const { service, fault } = first;
    const services = unique(servicesNamedBy([route]).map(qualifiedName));
    return {
      severity: "info",
      field: "backend",
      reported: failing.map((each) => qualifiedName(each.service)),
      computed: [],
      message: `${objectNames([route])} leads to Service ${qualifiedName(service)}, which fails: ${fault.because}.`,
      evidence: [
        shareEvidence(failing.length, services.length),
        ...others.map((each) => `Service ${qualifiedName(each.service)} fails too: ${each.fault.because}`),
      ],
      remedy: fault.remedy,
      kubectl: fault.kubectl,
      related: failing.map((each) => each.service),
    };
  },
});

function whyBackendsAreUnknown(route: Route, cluster: Snapshot): Gap | undefined {
  const gaps = servicesNamedBy([route]).map(({ namespace, name }) => {
    const service = cluster.get(Service, name, namespace);
    if (!service) return cluster.gap(Service, namespace);
    const forwardings = isExternalName(service) || !offersGap(service, cluster) ? [] : forwardingsOf(service, cluster);
    return "code" in forwardings ? forwardings : undefined;
  });
  return gaps.find(Boolean);
}
