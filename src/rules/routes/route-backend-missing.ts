import { resolveBackend, whyUnread } from "../../connections/route/backend.ts";
import { backendText } from "../../connections/route/wording.ts";
import { backendsOf, portMeaningOf } from "../../facts/routes/backends.ts";
import { isRoute } from "../../facts/routes/objects.ts";
import { routeDetails } from "../../inputs/details.ts";
import { BACKENDS_OF_ROUTES, ENTRIES_OF_ROUTES } from "../../inputs/route-rules.ts";
import { Service } from "../../resources/core/service.ts";
import { ReferenceGrant } from "../../resources/routes/gateway.ts";
import { isServiceRef } from "../../resources/routes/route.ts";
import { sinceGiven } from "../grace.ts";
import { routeRule } from "../route-rule.ts";
import { asRouteFinding, shareEvidence, statusEvidence } from "../wording/routes.ts";

export const routeBackendMissing = routeRule({
  id: "route-backend-missing",
  summary: "A route leads to a Service or a port that does not exist.",
  docs: {
    fires:
      "A backend of an Ingress, a route of the Gateway API or an OpenShift Route names a Service or a port that does not " +
      "exist, or a Service of another namespace that no ReferenceGrant allows.",
    severity: "Error. The requests for that backend fail, or go to another rule.",
    quietOn:
      "Backends with a weight of 0, the actions of AWS's controller, a controller's own kinds of backend, and a target port under ingress-nginx, which takes that too.",
    fix: "Correct the backend, create the Service, or apply the ReferenceGrant that `trace` prints.",
  },
  needs: [routeDetails],
  consults: [...ENTRIES_OF_ROUTES, ...BACKENDS_OF_ROUTES],
  grace: sinceGiven("the route's creation, if a Service or a grant is absent"),
  judges: isRoute,
  check(route, cluster) {
    if (!isRoute(route)) return;
    const results = backendsOf(route).map((backend) => ({
      backend,
      found: resolveBackend(route, backend, portMeaningOf(route, cluster), cluster),
    }));
    const broken = results.flatMap(({ backend, found }) =>
      "effect" in found && found.effect === "blocks" ? { backend, fault: found } : [],
    );
    const open = results.find(
      ({ backend, found }) => "effect" in found && found.effect !== "blocks" && isServiceRef(backend),
    )?.backend;
    const gap =
      open && (whyUnread(Service, open.namespace, cluster) ?? whyUnread(ReferenceGrant, open.namespace, cluster));
    // A fault that files prove comes before one that they may not.
    const first = broken.find(({ fault }) => !fault.restsOn) ?? broken[0];
    if (!first) return gap;
    const { fault, backend } = first;
    const services = broken.map((each) => each.backend).filter(isServiceRef);
    const discrepancy = {
      ...asRouteFinding(fault),
      ...(fault.manifest && {
        remedy: `Have the owner of namespace ${backend.namespace} allow it with a ReferenceGrant. A trace of its URL prints one.`,
      }),
      severity: "error",
      field: "backend",
      reported: broken.map((each) => backendText(each.backend, route)),
      computed: [],
      evidence: [
        shareEvidence(broken.length, results.length),
        ...broken.filter((each) => each !== first).map((each) => each.fault.because),
        ...statusEvidence(route),
      ],
      since: fault.restsOn && route.created,
      rereads: services.flatMap(({ namespace, name }) => [
        { ...Service.ref, namespace, name },
        ...(namespace === route.namespace ? [] : [{ ...ReferenceGrant.ref, namespace }]),
      ]),
    } as const;
    return [discrepancy, gap];
  },
});
