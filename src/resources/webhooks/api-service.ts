import { conditionFields, findCondition } from "../conditions.ts";
import { labelledMetadata } from "../metadata.ts";
import { labelledIdentity, POLICY_OR_ROUTE } from "../policies/policy.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { freeText, text, time } from "../shapes/scalars.ts";
import { list, object } from "../shapes/structures.ts";
import { calledPort, serviceReference } from "./call.ts";

const condition = object({
  type: text,
  status: conditionFields.status[1],
  lastTransitionTime: time,
  reason: text,
  message: freeText,
});

export type APIService = ObjectOf<typeof APIService>;
export const APIService = resource({
  ...POLICY_OR_ROUTE,
  group: "apiregistration.k8s.io",
  versions: ["v1"],
  kind: "APIService",
  apiName: "apiservices",
  isNamespaced: false,
  singular: "APIService",
  plural: "APIServices",
  shape: object({
    metadata: labelledMetadata,
    spec: object({ service: serviceReference }),
    status: object({ conditions: list(condition) }),
  }),
  slim: ({ metadata, spec, status }) => ({
    kind: "APIService",
    ...labelledIdentity(metadata),
    /** Absent if the apiserver serves the API itself. */
    service: calledPort(spec.service),
    available: findCondition(status.conditions, "Available"),
  }),
});
