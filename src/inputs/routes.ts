import { ROUTE_KINDS } from "../resources/routes/index.ts";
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
