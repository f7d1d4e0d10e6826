// The Ingress controllers of AWS and Google Cloud, whose proxy is a load balancer outside the cluster.
import { RE2JS } from "re2js";
import { qualifiedName } from "../../resources/reference.ts";
import { ALB, GKE_HEALTH, isReplayedAnnotation, UNHEALTHY } from "../../resources/routes/annotations.ts";
import type { Ingress, IngressPath } from "../../resources/routes/ingress.ts";
import type { BackendRef } from "../../resources/routes/route.ts";
import { defaultRule, pathMatchOf, pathRule, rankOfPath, unreplayedAnnotation } from "./ingress.ts";
import { matchesHost, specificityOf } from "./match.ts";
import type { Handling, PathMatch, Request, Rule, Table } from "./model.ts";

/** Such a backend names an annotation, and no Service. */
export function isAction({ port }: BackendRef): boolean {
  return port === "use-annotation";
}

/** The Ingresses are those of one group, which share a load balancer. It tries their rules in order. */
export function albTable(ingresses: readonly Ingress[], request: Request): Table {
  const orderOf = ({ annotations }: Ingress): number => Number(annotations[`${ALB}group.order`]) || 0;
  const inOrder = ingresses.toSorted(
    (a, b) => orderOf(a) - orderOf(b) || (qualifiedName(a) < qualifiedName(b) ? -1 : 1),
  );
  const rules = inOrder.flatMap((ingress, place) => {
    const handling = albHandling(ingress);
    // An annotation can give a rule further hosts.
    const hasConditions = ({ backend }: IngressPath): boolean =>
      `${ALB}conditions.${backend?.name ?? ""}` in ingress.annotations;
    const ofPaths = ingress.paths
      .filter((each) => matchesHost(each.host, request.host, "any") || hasConditions(each))
      .map((each): Rule => {
        const path = each.pathType === "ImplementationSpecific" ? asGlob(each) : pathMatchOf(each, "exact");
        const placeOfHost = ingress.paths.findIndex(({ host }) => host === each.host);
        const ofPath = each.pathType === "Exact" ? [2] : each.pathType === "Prefix" ? [1, each.path.length] : [0];
        return { ...pathRule(ingress, each, path, handling), rank: [0, -place, -placeOfHost, ...ofPath] };
      });
    return [...ofPaths, ...defaultRule(ingress, handling, [-1])].map((rule) =>
      withALBAnnotations(rule, ingress, request),
    );
  });
  return { rules, breaksTies: true, withoutMatch: 404 };
}

/** Without the annotation, the controller's own default decides, and that is not read. */
export function albHandling({ annotations }: Ingress): Handling {
  const type = annotations[`${ALB}target-type`];
  const dials = type === "ip" ? "pods" : type === "instance" ? "node port" : "either";
  return { withoutService: 503, withoutEndpoints: 503, dials, port: "of Service" };
}

function asGlob({ path }: IngressPath): PathMatch {
  const parts = (path || "/*")
    .split(/([*?])/)
    .map((part) => (part === "*" ? ".*" : part === "?" ? "." : RE2JS.quote(part)));
  return { type: "regex", value: parts.join(""), written: path };
}

function withALBAnnotations(rule: Rule, ingress: Ingress, request: Request): Rule {
  const [backend] = rule.backends;
  const name = qualifiedName(ingress);
  const conditions = `${ALB}conditions.${backend?.name ?? ""}`;
  const isOfOtherBackend = (key: string): boolean =>
    /\/(actions|conditions)\./.test(key) && !key.endsWith(`.${backend?.name ?? ""}`);
  const isOfThisRule = (key: string): boolean =>
    key.startsWith(ALB) && !key.endsWith("/ssl-redirect") && !isOfOtherBackend(key) && !isReplayedAnnotation(key);
  const ofAction =
    backend && isAction(backend) ? `the action ${backend.name} of Ingress ${name} is not replayed` : undefined;
  const hasConditions = ingress.annotations[conditions] !== undefined;
  return {
    ...rule,
    doubt: hasConditions
      ? `the annotation ${conditions} of Ingress ${name} is not replayed`
      : whyNotAtPort(ingress, request),
    unreplayed: ofAction ?? unreplayedAnnotation(ingress, isOfThisRule),
  };
}

/** By default it has port 443 if it has a certificate, and port 80 if not. */
function whyNotAtPort(ingress: Ingress, { port }: Request): string | undefined {
  const { annotations } = ingress;
  const usual = annotations[`${ALB}certificate-arn`] === undefined ? "80" : "443";
  const ports: readonly string[] = (annotations[`${ALB}listen-ports`] ?? usual).match(/\d+/g) ?? [];
  return ports.includes(String(port))
    ? undefined
    : `Ingress ${qualifiedName(ingress)} asks for no listener on port ${port}`;
}

/** Whether a cloud's load balancer has only a private address. */
export function isInternal({ annotations, classAnnotation, addresses }: Ingress): boolean {
  const isNamedSo = addresses.some((address) => address.startsWith("internal-"));
  return isNamedSo || annotations[`${ALB}scheme`] === "internal" || classAnnotation?.endsWith("-internal") === true;
}

const GCE: Handling = { withoutService: 0, withoutEndpoints: 502, dials: "either", port: "of Service" };

/** Each Ingress has a load balancer of its own. The most specific host decides, and then the longest path. */
export function gceTable(ingresses: readonly Ingress[], request: Request): Table {
  const rules = ingresses.flatMap((ingress) => {
    const paths = ingress.paths.filter(({ host }) => matchesHost(host, request.host, "any"));
    const best = Math.max(0, ...paths.map(({ host }) => specificityOf(host)));
    const ofPaths = paths
      .filter(({ host }) => specificityOf(host) === best)
      .map((each): Rule => {
        const path = gcePath(each);
        return { ...pathRule(ingress, each, path, GCE), rank: rankOfPath(path) };
      });
    const doubt = doubtOnGKE(ingress, request);
    return [...ofPaths, ...defaultRule(ingress, GCE, [-1])].map((rule) => ({ ...rule, doubt }));
  });
  return { rules, breaksTies: false, withoutMatch: 404 };
}

function doubtOnGKE(ingress: Ingress, { isTLS }: Request): string | undefined {
  const { annotations, hasTLS } = ingress;
  const name = `Ingress ${qualifiedName(ingress)}`;
  const hasCertificate = hasTLS || Object.keys(annotations).some((key) => /cert|https-forwarding-rule/.test(key));
  if (isTLS && !hasCertificate) return `${name} shows no certificate, and without one it has no port 443`;
  if (!isTLS && annotations["kubernetes.io/ingress.allow-http"] === "false") return `${name} turns plain HTTP off`;
  const isUnhealthy = annotations[GKE_HEALTH] === UNHEALTHY;
  return isUnhealthy
    ? `the load balancer finds a backend of ${name} UNHEALTHY, and answers 502 for that one`
    : undefined;
}

/** Without a type, a path is exact unless it ends in `/*`. */
function gcePath(written: IngressPath): PathMatch {
  const { path, pathType } = written;
  const isOpenEnded = pathType === "ImplementationSpecific" && (path === "" || path.endsWith("/*"));
  return isOpenEnded
    ? { type: "characters", value: path.slice(0, -1) || "/", written: path }
    : pathMatchOf(written, "exact");
}
