import { whyUnread } from "../../connections/route/backend.ts";
import { claimsOn, runningControllers } from "../../facts/routes/controllers.ts";
import { workloadNames } from "../../connections/wording.ts";
import { routeDetails } from "../../inputs/details.ts";
import { ENTRIES_OF_ROUTES } from "../../inputs/route-rules.ts";
import { isOfResource, type SlimObject } from "../../resources/resource.ts";
import { Gateway, GatewayClass } from "../../resources/routes/gateway.ts";
import { Ingress, IngressClass } from "../../resources/routes/ingress.ts";
import { present } from "../../util/collections.ts";
import { sinceCreation } from "../grace.ts";
import { routeRule } from "../route-rule.ts";
import { asRouteFinding, unservedFault } from "../wording/routes.ts";

function hasClass(object: SlimObject): object is Ingress | Gateway {
  return isOfResource(object, Ingress) || isOfResource(object, Gateway);
}

export const routeUnclaimed = routeRule({
  id: "route-unclaimed",
  summary: "No controller takes an Ingress or a Gateway.",
  docs: {
    fires:
      "Its class does not exist, or it names none and no controller takes such Ingresses, or the controller's flags leave it " +
      "out, or it is a canary of no other Ingress, or a Gateway's status still waits for a controller. The finding lists the classes that exist.",
    severity:
      "Warning. Nothing serves it. Info if its status still has the address of a controller that does not serve it.",
    quietOn:
      "One that has any other address in its status, and an Ingress that a controller whose settings are unknown may take.",
    fix: "Name a class that exists, or install its controller.",
  },
  needs: [routeDetails],
  consults: ENTRIES_OF_ROUTES,
  grace: sinceCreation,
  judges: hasClass,
  check(object, cluster) {
    if (!hasClass(object)) return;
    const isIngress = isOfResource(object, Ingress);
    const classes = isIngress ? cluster.all(IngressClass) : cluster.all(GatewayClass);
    const fault = unservedFault("route-unclaimed", object, cluster);
    const hasAddress = object.addresses.length > 0;
    if (!fault) return hasAddress ? undefined : whyUnread(isIngress ? IngressClass : GatewayClass, undefined, cluster);
    const named = present([object.className, isIngress ? object.classAnnotation : undefined]);
    const running = isIngress && claimsOn(object, cluster).length === 0 ? runningControllers(cluster) : [];
    return {
      ...asRouteFinding(fault),
      severity: hasAddress ? "info" : "warning",
      field: isIngress ? "spec.ingressClassName" : "spec.gatewayClassName",
      reported: named.slice(0, 1),
      computed: classes.map(({ name }) => name).sort(),
      evidence: [
        hasAddress
          ? "the address in its status is that of a controller which does not serve it"
          : "its status has no address",
        ...classes.map(({ name, controller }) => `class ${name} is for the controller ${controller}`),
        ...running.map(({ product, pods }) => `by the flags of ${workloadNames(pods)}, ${product} does not take it`),
      ],
      rereads: [(isIngress ? IngressClass : GatewayClass).ref],
    };
  },
});
