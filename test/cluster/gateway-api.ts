// Minimal CustomResourceDefinitions of the Gateway API. They accept any field, and fill in the defaults that a
// controller relies on.
import type { ControlPlane } from "./control-plane.ts";

export const GATEWAY_GROUP = "gateway.networking.k8s.io";

const object = (properties: object = {}, fallback?: object): object => ({
  type: "object",
  "x-kubernetes-preserve-unknown-fields": true,
  properties,
  default: fallback,
});
const list = (items: object, fallback?: object[]): object => ({ type: "array", items, default: fallback });
const text = (fallback: string): object => ({ type: "string", default: fallback });
const integer = (fallback: number): object => ({ type: "integer", default: fallback });

const listener = object({ allowedRoutes: object({ namespaces: object({ from: text("Same") }, {}) }, {}) });
const valueMatches = list(object({ type: text("Exact") }));
const match = object({
  path: object({ type: text("PathPrefix"), value: text("/") }, {}),
  headers: valueMatches,
  queryParams: valueMatches,
});
const rule = object({
  matches: list(match, [{}]),
  filters: list(object({ requestRedirect: object({ statusCode: integer(302) }) })),
  backendRefs: list(object({ group: text(""), kind: text("Service"), weight: integer(1) })),
});
const parentRef = object({ group: text(GATEWAY_GROUP), kind: text("Gateway") });

/** Traefik serves no route until it can list all of these. */
const KINDS = [
  { kind: "GatewayClass", plural: "gatewayclasses", scope: "Cluster" },
  { kind: "Gateway", plural: "gateways", spec: { listeners: list(listener) } },
  { kind: "HTTPRoute", plural: "httproutes", spec: { parentRefs: list(parentRef), rules: list(rule, [{}]) } },
  { kind: "GRPCRoute", plural: "grpcroutes" },
  { kind: "TLSRoute", plural: "tlsroutes" },
  { kind: "BackendTLSPolicy", plural: "backendtlspolicies" },
  { kind: "ReferenceGrant", plural: "referencegrants", versions: ["v1", "v1beta1"] },
];
const NAMES = KINDS.map(({ plural }) => `customresourcedefinitions/${plural}.${GATEWAY_GROUP}`);

export async function installGatewayAPI(plane: ControlPlane): Promise<void> {
  const definitions = KINDS.map(({ kind, plural, scope = "Namespaced", spec, versions = ["v1"] }) => ({
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    // The apiserver asks for this annotation in the groups of Kubernetes' own projects.
    metadata: {
      name: `${plural}.${GATEWAY_GROUP}`,
      annotations: { "api-approved.kubernetes.io": "unapproved, for tests" },
    },
    spec: {
      group: GATEWAY_GROUP,
      names: { kind, plural },
      scope,
      versions: versions.map((name, index) => ({
        name,
        served: true,
        storage: index === 0,
        subresources: { status: {} },
        schema: { openAPIV3Schema: object({ spec: object(spec) }) },
      })),
    },
  }));
  await plane.create(...definitions);
  await plane.kubectl(["wait", "--for=condition=Established", "--timeout=180s", ...NAMES]);
}

/** The objects of these kinds go too. */
export async function removeGatewayAPI(plane: ControlPlane): Promise<void> {
  await plane.kubectl(["delete", "--ignore-not-found", ...NAMES]);
}
