import { kindsOf } from "../resources/resource.ts";
import { AnyRoute, ROUTE_KINDS } from "../resources/routes/index.ts";
import { type Input, listInput, type Progress } from "./input.ts";

/** An Ingress or a route of any namespace can claim a host, so these are listed in all of them. */
export function routeInputs(when: (progress: Progress) => boolean, after: readonly Input[]): Input[] {
  return ROUTE_KINDS.map((resource) =>
    listInput({
      description: "Ingresses, Gateways and routes",
      resource,
      after,
      queries: (progress) => (when(progress) ? [{ resource }] : []),
    }),
  );
}

/** The routes and webhooks to report on. An input that depends on `subjects(AnyRoute)` comes after these. */
export const ROUTES_IN_SCOPE: readonly Input[] = kindsOf(AnyRoute).map((resource) =>
  listInput({
    description: "Ingresses, Gateways, routes and webhooks",
    resource,
    queries: ({ scope }) => [{ resource, namespace: resource.isNamespaced ? scope.namespace : undefined }],
  }),
);
