import { objectNames } from "../../connections/object-names.ts";
import { routeDenialsByPolicy } from "../../connections/route/denials.ts";
import { workloadNames } from "../../connections/wording.ts";
import { routeDetails } from "../../inputs/details.ts";
import { ROUTES_FOR_POLICIES } from "../../inputs/route-rules.ts";
import { isReadFailure } from "../../model/source.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { ROUTE_KINDS } from "../../resources/routes/index.ts";
import { flatMap, unique } from "../../util/collections.ts";
import { capitalized } from "../../util/words.ts";
import { sinceCreation } from "../grace.ts";
import { policyRule } from "../policy-rule.ts";

export const policyBlocksRoute = policyRule({
  id: "policy-blocks-route",
  summary: "A policy keeps the proxy of an Ingress or a Gateway from a route's backends.",
  docs: {
    fires:
      "The pods that run the proxy may not connect to some or all backends of a route that it serves, on their own egress side " +
      "or on the backends' ingress side. Of several policies that isolate a pod, the finding stands on the oldest.",
    severity: "Warning. Those requests time out or fail at the proxy.",
    quietOn:
      "Proxies whose pods cannot be found, such as a cloud's load balancer, and connections that a policy only may deny.",
    fix: "Allow the proxy's pods at the backends' own port, or their nodes if they have hostNetwork. `trace outside URL` prints such a policy.",
  },
  consults: [routeDetails, ...ROUTES_FOR_POLICIES],
  grace: sinceCreation,
  check(policy, cluster) {
    const lacking = ROUTE_KINDS.some((kind) => cluster.holdsAny(kind)) ? routeDetails.gap(cluster) : undefined;
    if (lacking) return lacking;
    const denials = routeDenialsByPolicy(cluster).get(policy) ?? [];
    const [first, ...others] = denials;
    if (!first) return ROUTE_KINDS.map((kind) => cluster.failureOf(kind)).find((gap) => gap && isReadFailure(gap));
    const { entry, service, routes, fault, isPartial } = first;
    const [host] = routes[0]?.hosts ?? [];
    const url = host === undefined ? "its URL" : `http://${host.replace("*", "www")}/`;
    return {
      severity: "warning",
      field: "backends of routes",
      reported: unique(denials.map((each) => qualifiedName(each.service))).sort(),
      computed: [],
      message: `${isPartial ? "Some requests" : "Requests"} for ${objectNames(unique(routes))} do not get from ${entry.name} to Service ${qualifiedName(service)}. ${capitalized(fault.because)}.`,
      evidence: [
        `the proxy runs in ${workloadNames(entry.pods)} of namespace ${entry.pods[0]?.namespace ?? ""}`,
        ...(fault.details ?? []).map((sentence) => sentence.replace(/\.$/, "")),
        ...others.map((each) => `it also keeps ${each.entry.name} from Service ${qualifiedName(each.service)}`),
      ],
      remedy: `Allow the proxy's connections. A trace from outside to ${url} prints the policy that would.`,
      related: unique(flatMap(denials, (each) => each.routes)),
    };
  },
});
