import { unique } from "../../util/collections.ts";
import { identity, metadata, namespaceOf } from "../metadata.ts";
import { POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { conditionsOf, serviceRef, statusConditions } from "../routes/route.ts";
import { optional } from "../shapes/modifiers.ts";
import { requiredNumber, text, textOrNumber } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";

const target = object({ name: text, weight: optional(requiredNumber) });

/** The annotations that let only some clients in. */
const ALLOW_LIST = /^haproxy\.router\.openshift\.io\/ip_(white|allow)list$/;

export type OpenShiftRoute = ObjectOf<typeof OpenShiftRoute>;
export const OpenShiftRoute = resource({
  ...POLICY_OR_ROUTE,
  isAddOn: true,
  group: "route.openshift.io",
  versions: ["v1"],
  kind: "Route",
  apiName: "routes",
  isNamespaced: true,
  singular: "Route",
  plural: "Routes",
  shape: object({
    metadata: metadata([], (key) => (ALLOW_LIST.test(key) ? "" : undefined)),
    spec: object({
      host: text,
      path: text,
      wildcardPolicy: text,
      to: target,
      alternateBackends: list(target),
      port: object({ targetPort: textOrNumber }),
      // The rest of this holds the key of its certificate.
      tls: object({ termination: text, insecureEdgeTerminationPolicy: text }),
    }),
    status: object({
      ingress: list(
        object({ host: text, routerName: text, routerCanonicalHostname: text, conditions: statusConditions }),
      ),
    }),
  }),
  slim({ metadata, spec, status }) {
    const namespace = namespaceOf(metadata);
    const widened = (host: string): string =>
      spec.wildcardPolicy === "Subdomain" ? host.replace(/^[^.]*/, "*") : host;
    const { targetPort } = spec.port;
    const port = /^\d+$/.test(String(targetPort)) ? Number(targetPort) : targetPort;
    return {
      kind: "Route",
      ...identity(metadata),
      namespace,
      labels: metadata.labels,
      // Each router can give it a host of its own.
      hosts: unique([spec, ...status.ingress].flatMap(({ host }) => host ?? [])).map(widened),
      addresses: status.ingress.flatMap(({ routerCanonicalHostname }) => routerCanonicalHostname ?? []),
      path: spec.path ?? "",
      /** Their port is one of the endpoints, and not of the Service. */
      backends: [spec.to, ...spec.alternateBackends].map(({ name = "", weight = 100 }) =>
        serviceRef(namespace, name, port, weight),
      ),
      /** Absent for plain HTTP. */
      termination: spec.tls.termination?.toLowerCase(),
      /** What happens to plain HTTP if it has TLS. */
      insecurePolicy: spec.tls.insecureEdgeTerminationPolicy ?? "None",
      allowList: Object.keys(metadata.annotations).find((key) => ALLOW_LIST.test(key)),
      routers: status.ingress.map(({ host, routerName = "", routerCanonicalHostname, conditions }) => ({
        name: routerName,
        host: host === undefined ? undefined : widened(host),
        address: routerCanonicalHostname,
        conditions: conditionsOf(conditions),
      })),
    };
  },
});
