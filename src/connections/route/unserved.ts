// Why no proxy serves an Ingress, a Gateway or a route, and what its controller has written of it.
import { kubectl } from "../../advice/kubectl.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import {
  type Attachment,
  attachmentsOf,
  conditionIn,
  currently,
  hasListeners,
  isGatewayRoute,
} from "../../facts/routes/attachment.ts";
import { backendsOf } from "../../facts/routes/backends.ts";
import { claimsOn, runningControllers } from "../../facts/routes/controllers.ts";
import { ownerOfHost, routersAdmitting } from "../../facts/routes/entries.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isGranted, type Socket } from "../../replay/routes/gateway.ts";
import { isCanary } from "../../replay/routes/nginx.ts";
import { OpenShiftRoute } from "../../resources/openshift/route.ts";
import { qualifiedName } from "../../resources/reference.ts";
import { isOfResource, type Resource } from "../../resources/resource.ts";
import { CLASS_ANNOTATION } from "../../resources/routes/annotations.ts";
import { type GatewayRoute, HTTPRoute } from "../../resources/routes/gateway-route.ts";
import { Gateway, GatewayClass, ListenerSet } from "../../resources/routes/gateway.ts";
import { Ingress, IngressClass } from "../../resources/routes/ingress.ts";
import type { Route, StatusCondition } from "../../resources/routes/route.ts";
import { flatMap, unique } from "../../util/collections.ts";
import { nearestWord } from "../../util/nearest-word.ts";
import { listed, quoted, quotedMessage } from "../../util/words.ts";
import { blocks, type Fault, type FaultRule, type FaultWording, undecided, type Unknown } from "../fault.ts";
import { objectNames } from "../object-names.ts";
import { grantsIn, missingGrant, whyUnread } from "./backend.ts";
import { conditionText } from "./wording.ts";

function saying(condition: StatusCondition): string {
  return `its status says ${conditionText(condition)}${condition.message ? `: ${quotedMessage(condition.message)}` : ""}`;
}

function faultOn(route: Route, rule: FaultRule | undefined, wording: FaultWording): Fault {
  return blocks("addresses", { kubectl: [kubectl("describe", route)], ...wording, rule });
}

/** Undefined if some proxy serves it, or may. */
export function whyUnserved(route: Route, cluster: Snapshot): Fault | Unknown | undefined {
  if (isOfResource(route, Ingress)) return unclaimedIngress(route, cluster);
  if (isOfResource(route, Gateway)) return unclaimedGateway(route, cluster);
  if (isOfResource(route, OpenShiftRoute)) return unadmittedRoute(route, cluster);
  return isGatewayRoute(route) ? unacceptedRoute(route, cluster) : undefined;
}

function classesText(kind: Resource, cluster: Snapshot): string {
  if (cluster.gap(kind)) return `the ${kind.plural} were not read`;
  const names = cluster
    .all(kind)
    .map(({ name }) => name)
    .sort();
  return names.length === 0
    ? `the cluster has no ${kind.singular}`
    : `the ${names.length === 1 ? "only class is" : "classes are"} ${listed(names)}`;
}

function chooseClass(field: string, named: string | undefined, kind: Resource, cluster: Snapshot): string {
  const names = cluster.all(kind).map(({ name }) => name);
  if (cluster.gap(kind)) return `Set ${field} to the class of its controller.`;
  const meant = names.length === 1 ? names[0] : nearestWord(named ?? "", names);
  return names.length === 0
    ? `Install a controller, and set ${field} to its class.`
    : `Set ${field} to ${meant ?? "one of those classes"}.`;
}

function unclaimedIngress(ingress: Ingress, cluster: Snapshot): Fault | undefined {
  if (ingress.isMalformed) return undefined;
  const claims = claimsOn(ingress, cluster);
  if (claims.length > 0)
    return claims.every(({ controller }) => controller.product === "ingress-nginx")
      ? loneCanary(ingress, cluster)
      : undefined;
  const { className, classAnnotation, namespace } = ingress;
  const lead = `no controller takes ${objectNames([ingress])}`;
  const named = cluster.get(IngressClass, className ?? "");
  if (named) {
    const pods = runningControllers(cluster)
      .filter(({ id }) => id === named.controller)
      .flatMap((each) => each.pods);
    return faultOn(ingress, "route-unclaimed", {
      because: `${lead}: the flags of the controller of class ${named.name} leave out that class or namespace ${namespace}`,
      remedy: "Have the controller watch it, or choose another class.",
      kubectl: pods.slice(0, 1).map((pod) => kubectl("get", pod, "-o", "yaml")),
    });
  }
  const byAnnotation = classAnnotation && `its annotation ${CLASS_ANNOTATION} is ${quoted(classAnnotation)}`;
  const why =
    className === undefined ? (byAnnotation ?? "it names no class") : `its class ${quoted(className)} does not exist`;
  const dropAnnotation = classAnnotation === undefined ? "" : " Remove the annotation.";
  return faultOn(ingress, "route-unclaimed", {
    because: `${lead}: ${why}, and ${classesText(IngressClass, cluster)}`,
    remedy: chooseClass("spec.ingressClassName", className ?? classAnnotation, IngressClass, cluster) + dropAnnotation,
    restsOn: { absenceOf: IngressClass, what: `an IngressClass for ${objectNames([ingress])}` },
  });
}

/** ingress-nginx uses a canary only beside an Ingress that has the same host and path. */
function loneCanary(canary: Ingress, cluster: Snapshot): Fault | undefined {
  if (!isCanary(canary) || canary.paths.length === 0 || !cluster.provesAbsence(Ingress)) return undefined;
  const hasPrimary = canary.paths.some(({ host = "", path }) => primaryPaths(cluster).has(host + path));
  if (hasPrimary) return undefined;
  return faultOn(canary, "route-unclaimed", {
    because: `ingress-nginx passes over ${objectNames([canary])}: it is a canary, and no other Ingress has its host and path`,
    remedy: "Create the Ingress that it is a canary of, or remove its canary annotations.",
  });
}

const primaryPaths = oncePerSnapshot((cluster) => {
  const primaries = cluster.all(Ingress).filter((ingress) => !isCanary(ingress));
  return new Set(flatMap(primaries, ({ paths }) => paths.map(({ host = "", path }) => host + path)));
});

/** The apiserver gives a new Gateway and a new class this status, until a controller writes its own. */
function isWaiting(conditions: readonly StatusCondition[]): boolean {
  return (
    conditions.length > 0 &&
    conditions.every(
      ({ status, reason = "" }) => status === "Unknown" && /^(Pending|Waiting|NotReconciled)$/.test(reason),
    )
  );
}

function unclaimedGateway(gateway: Gateway, cluster: Snapshot): Fault | Unknown | undefined {
  const { className, conditions, addresses } = gateway;
  const name = objectNames([gateway]);
  const refusal = currently(conditions, "Accepted", "False");
  // Some controllers refuse a Gateway for one bad listener, and go on serving its others.
  const hasSoundListener = gateway.listeners.some((listener) => currently(listener.conditions, "Accepted", "True"));
  if (refusal && !(refusal.reason === "ListenersNotValid" && hasSoundListener)) {
    const because = `the controller of ${name} does not accept it: ${saying(refusal)}`;
    return faultOn(gateway, "route-not-accepted", { because, remedy: "Correct what its status names." });
  }
  if (addresses.length > 0) return undefined;
  const named = cluster.get(GatewayClass, className);
  if (!named && !currently(conditions, "Accepted", "True") && !whyUnread(GatewayClass, undefined, cluster)) {
    return faultOn(gateway, "route-unclaimed", {
      because: `no controller takes ${name}: its class ${quoted(className)} does not exist, and ${classesText(GatewayClass, cluster)}`,
      remedy: chooseClass("spec.gatewayClassName", className, GatewayClass, cluster),
      restsOn: { absenceOf: GatewayClass, what: `GatewayClass ${className}, which ${name} names` },
    });
  }
  if (!isWaiting(conditions)) return undefined;
  const ofClass = named && currently(named.conditions, "Accepted", "False");
  const why = ofClass
    ? `its class ${className} is refused, and ${saying(ofClass)}`
    : `its status still waits for the controller of class ${className}`;
  return faultOn(gateway, "route-unclaimed", {
    because: `no controller takes ${name}: ${why}, and ${classesText(GatewayClass, cluster)}`,
    remedy: `Check that ${named ? `the controller ${named.controller}` : "its controller"} runs, or choose another class.`,
  });
}

/** What keeps a listener from taking requests. Its certificates are never read, but their references and its status are. */
export function whyListenerFails({ listener, owner, gateway }: Socket, cluster: Snapshot): Fault | Unknown | undefined {
  const name = `listener ${listener.name} of ${objectNames([owner])}`;
  const { conditions, certificates } = listener;
  const refusal =
    currently(conditions, "Conflicted", "True") ??
    currently(conditions, "Accepted", "False") ??
    (currently(conditions, "Programmed", "False") && currently(conditions, "ResolvedRefs", "False"));
  if (refusal)
    return faultOn(gateway, undefined, {
      because: `${name} does not serve: ${saying(refusal)}`,
      remedy: "Correct what its status names.",
    });
  const foreign = certificates.find(
    (each) => each.namespace !== owner.namespace && !isGranted(owner, each, grantsIn(each.namespace, cluster)),
  );
  if (foreign && !currently(conditions, "ResolvedRefs", "True"))
    return missingGrant(owner, foreign, `${name} has its certificate in`, cluster);
  const pending = currently(conditions, "Programmed", "False") ?? currently(gateway.conditions, "Programmed", "False");
  // A Gateway whose load balancer has no address yet is not programmed, and may serve at its node ports.
  return (
    pending && {
      ...faultOn(gateway, undefined, {
        because: `${name} may not serve: ${saying(pending)}`,
        remedy: "Correct what its status names.",
      }),
      effect: "threatens",
    }
  );
}

/** Some controllers let a route hand requests on to other routes, which then need no parent. */
const hasDelegation = oncePerSnapshot((cluster) =>
  flatMap(cluster.all(HTTPRoute), backendsOf).some(({ kind }) => kind === HTTPRoute.kind),
);

function unacceptedRoute(route: GatewayRoute, cluster: Snapshot): Fault | Unknown | undefined {
  const faults = attachmentsOf(route, cluster).map((attachment) => whyUnattached(route, attachment, cluster));
  if (faults.includes(undefined) || (faults.length === 0 && hasDelegation(cluster))) return undefined;
  const because = `${objectNames([route])} names no parent`;
  const withoutParent = faultOn(route, "route-not-accepted", {
    because,
    remedy: "Name its Gateway in spec.parentRefs.",
  });
  return faults.find((fault) => fault?.effect !== "blocks") ?? faults[0] ?? withoutParent;
}

/** Undefined if that parent takes the route, or may. */
export function whyUnattached(
  route: GatewayRoute,
  attachment: Attachment,
  cluster: Snapshot,
): Fault | Unknown | undefined {
  const { parent, conditions, refusal, sockets } = attachment;
  if (sockets.length > 0) return undefined;
  const parentName = `${parent.kind} ${qualifiedName(parent)}`;
  const lead = `${parentName} does not accept ${objectNames([route])}`;
  const byStatus = currently(conditions, "Accepted", "False");
  const kind = parent.kind === Gateway.kind ? Gateway : ListenerSet;
  const isAbsent = hasListeners(parent) && !cluster.get<Gateway | ListenerSet>(kind, parent.name, parent.namespace);
  if (isAbsent && !byStatus) {
    if (cluster.mayLackSome(kind) && conditionIn(conditions, "Accepted")) return undefined;
    const unread = whyUnread(kind, parent.namespace, cluster);
    if (unread) return undecided("addresses", `it is unknown whether ${parentName} exists: ${unread.reason}`);
    const elsewhere = cluster.all(Gateway).find(({ name }) => name === parent.name);
    return faultOn(route, "route-not-accepted", {
      because: `${objectNames([route])} names ${parentName}, which does not exist`,
      remedy: elsewhere
        ? `Set the parent's namespace to ${elsewhere.namespace}, which has a Gateway of that name.`
        : "Correct spec.parentRefs.",
      restsOn: { absenceOf: kind, what: `${parentName}, which ${objectNames([route])} names` },
    });
  }
  const replayed = refusal && !isAbsent ? refusalWording(route, attachment) : undefined;
  const reasons = [replayed?.because, byStatus && saying(byStatus)].filter(Boolean);
  if (reasons.length === 0) return undefined;
  return faultOn(route, "route-not-accepted", {
    because: `${lead}: ${reasons.join("; ")}`,
    remedy: replayed?.remedy ?? "Correct what its status names.",
  });
}

function refusalWording(route: GatewayRoute, { parent, named, refusal }: Attachment): FaultWording {
  const listeners = named.map(({ listener }) => listener);
  switch (refusal) {
    case "kind":
      return {
        because: `its listeners for ${listed(unique(listeners.map(({ protocol }) => protocol)))} allow no ${route.kind}`,
        remedy: "Attach the route to a listener of its own protocol.",
      };
    case "namespace":
      return {
        because: `its listeners allow no routes from namespace ${route.namespace}`,
        remedy: `Have the Gateway's owner select namespace ${route.namespace} in the listener's allowedRoutes.`,
      };
    case "hostname":
      return {
        because: `its listeners are for ${listed(unique(listeners.flatMap(({ hostname }) => hostname ?? [])))}, and the route is for ${listed(route.hosts)}`,
        remedy: "Correct the route's hostnames, or add a listener for them.",
      };
    case "no listener": {
      const section = parent.sectionName === undefined ? "" : ` named ${quoted(parent.sectionName)}`;
      const because = `it has no listener${section}${parent.port === undefined ? "" : ` on port ${parent.port}`}`;
      return { because, remedy: "Correct the sectionName and the port in the route's spec.parentRefs." };
    }
    default:
      return {
        because: "no Gateway has its listeners",
        remedy: "Check its parentRef, and the allowedListeners of that Gateway.",
      };
  }
}

function unadmittedRoute(route: OpenShiftRoute, cluster: Snapshot): Fault | undefined {
  if (routersAdmitting(route, cluster).length > 0) return undefined;
  const refusal = route.routers.map(({ conditions }) => currently(conditions, "Admitted", "False")).find(Boolean);
  const owner = ownerOfHost(route, cluster);
  const isTaken = refusal ? refusal.reason === "HostAlreadyClaimed" : owner !== undefined;
  const why = refusal
    ? saying(refusal)
    : `the older ${objectNames(owner ? [owner] : [])} has the host ${listed(route.hosts)}`;
  return faultOn(route, isTaken ? "route-conflict" : "route-not-accepted", {
    because: `no router admits ${objectNames([route])}: ${why}`,
    remedy: isTaken
      ? "Give it another host, or remove the Route that is no longer wanted."
      : "Correct what its status names.",
  });
}
