// The configurations of admission webhooks. A URL and a CEL expression can hold a secret, so neither is kept.
import { labelSelectorShape, type SelectorObject } from "../add-on.ts";
import { labelledMetadata } from "../metadata.ts";
import { labelledIdentity, POLICY_OR_ROUTE, presence } from "../policies/policy.ts";
import { type Resource, resource, type SlimObject } from "../resource.ts";
import { looseText, number, requiredText, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, object } from "../shapes/structures.ts";
import { type CalledPort, calledPort, serviceReference } from "./call.ts";

const DEFAULT_TIMEOUT_SECONDS = 10;

const rule = object({
  operations: list(requiredText),
  apiGroups: list(looseText),
  resources: list(requiredText),
  scope: text,
});

const webhook = object({
  name: text,
  clientConfig: object({ service: serviceReference }),
  failurePolicy: text,
  timeoutSeconds: number,
  rules: list(rule),
  namespaceSelector: labelSelectorShape,
  objectSelector: labelSelectorShape,
  matchConditions: presence,
});

/** Some requests that a webhook is called for. The core group is the empty text. */
export interface AdmissionRule {
  readonly operations: readonly string[];
  readonly apiGroups: readonly string[];
  readonly resources: readonly string[];
  readonly scope?: string;
}

export interface Webhook {
  readonly name: string;
  /** Absent if it is called at a URL. */
  readonly service?: CalledPort;
  /** Whether a request goes on if the call fails, as under the failurePolicy Ignore. */
  readonly isOptional: boolean;
  readonly timeoutSeconds: number;
  readonly rules: readonly AdmissionRule[];
  readonly namespaceSelector: SelectorObject;
  readonly objectSelector: SelectorObject;
  readonly hasMatchConditions: boolean;
}

export interface WebhookConfiguration extends SlimObject {
  readonly kind: "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration";
  readonly webhooks: readonly Webhook[];
}

function webhookOf(written: Value<typeof webhook>): Webhook {
  return {
    name: written.name ?? "",
    service: calledPort(written.clientConfig.service),
    isOptional: written.failurePolicy === "Ignore",
    timeoutSeconds: written.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
    rules: written.rules.map((each) => ({ ...each, apiGroups: each.apiGroups.map((group) => group ?? "") })),
    namespaceSelector: written.namespaceSelector,
    objectSelector: written.objectSelector,
    hasMatchConditions: written.matchConditions,
  };
}

function configuration(kind: WebhookConfiguration["kind"]): Resource<WebhookConfiguration> {
  return resource({
    ...POLICY_OR_ROUTE,
    group: "admissionregistration.k8s.io",
    versions: ["v1"],
    kind,
    apiName: `${kind.toLowerCase()}s`,
    isNamespaced: false,
    singular: kind,
    plural: `${kind}s`,
    shape: object({ metadata: labelledMetadata, webhooks: list(webhook) }),
    slim: ({ metadata, webhooks }) => ({ kind, ...labelledIdentity(metadata), webhooks: webhooks.map(webhookOf) }),
  });
}

export const MutatingWebhookConfiguration = configuration("MutatingWebhookConfiguration");
export const ValidatingWebhookConfiguration = configuration("ValidatingWebhookConfiguration");
