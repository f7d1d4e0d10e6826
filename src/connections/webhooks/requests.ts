// Which requests depend on a call of the apiserver, and what becomes of them if the call fails.
import type { Call } from "../../facts/webhooks.ts";
import { type Requirement, requirementsOf, selectsAll } from "../../replay/apiserver/label-selector.ts";
import type { SelectorObject } from "../../resources/add-on.ts";
import type { AdmissionRule, Webhook } from "../../resources/webhooks/admission.ts";
import { groupBy, present, unique } from "../../util/collections.ts";
import { listed } from "../../util/words.ts";

/** The apiserver gives a write this long, whatever the client allows. */
export const DEADLINE_SECONDS = 34;

export interface Consequence {
  readonly areRequestsRefused: boolean;
  /** Such as "requests to CREATE pods fail". */
  readonly clause: string;
}

/** `hanging` are all the calls that get no answer at all, and so last until their timeouts. */
export function consequenceOf(call: Call, hanging: readonly Call[]): Consequence {
  const { object, webhook } = call;
  if (!webhook) {
    const [version = "", ...group] = object.name.split(".");
    return { areRequestsRefused: true, clause: `requests for the API ${group.join(".")}/${version} fail` };
  }
  if (!webhook.isOptional) return { areRequestsRefused: true, clause: `${requestsOf(webhook)} fail` };
  if (!hanging.some((each) => each.webhook === webhook)) {
    return { areRequestsRefused: false, clause: `${requestsOf(webhook)} skip the webhook` };
  }
  const [longest] = waitsFor(webhook, hanging).sort((a, b) => b.seconds - a.seconds);
  if (longest && longest.seconds >= DEADLINE_SECONDS) {
    const requests = requestsOf({ ...webhook, rules: [longest.request] });
    const why = `the timeouts add up to ${longest.seconds}s, and a request has ${DEADLINE_SECONDS}s`;
    return { areRequestsRefused: true, clause: `${requests} fail despite the failurePolicy Ignore, as ${why}` };
  }
  const seconds = longest?.seconds ?? webhook.timeoutSeconds;
  return {
    areRequestsRefused: false,
    clause: `${requestsOf(webhook)} wait up to ${seconds}s and then skip the webhook`,
  };
}

/** One operation on one resource, as a rule that names nothing else. */
export function requestTo(operation: string, group: string, resource: string): AdmissionRule {
  return { operations: [operation], apiGroups: [group], resources: [resource] };
}

/** How long each request that the webhook is called for waits in all. */
function waitsFor(webhook: Webhook, hanging: readonly Call[]): { request: AdmissionRule; seconds: number }[] {
  const alongside = hanging.filter((each) => each.webhook && isCalledWhenever(each.webhook, webhook));
  const requests = webhook.rules.flatMap(({ operations, apiGroups, resources }) =>
    operations.flatMap((operation) =>
      apiGroups.flatMap((group) => resources.map((resource) => requestTo(operation, group, resource))),
    ),
  );
  return requests.map((request) => {
    const timeoutsOf = (kind: Call["object"]["kind"]): number[] =>
      present(alongside.map((each) => (each.object.kind === kind ? each.webhook : undefined)))
        .filter(({ rules }) => rules.some((rule) => covers(rule, request)))
        .map(({ timeoutSeconds }) => timeoutSeconds);
    // Mutating webhooks are called one after the other, and then all validating ones at once.
    const ofMutating = timeoutsOf("MutatingWebhookConfiguration").reduce((sum, seconds) => sum + seconds, 0);
    return { request, seconds: ofMutating + Math.max(0, ...timeoutsOf("ValidatingWebhookConfiguration")) };
  });
}

/** Injectors such as Istio's have several webhooks whose selectors exclude each other, and those do not add up. */
function isCalledWhenever(other: Webhook, webhook: Webhook): boolean {
  if (other === webhook) return true;
  const isAsWide = (key: "namespaceSelector" | "objectSelector"): boolean =>
    selectsAll(other[key]) || selectorWords(other[key]) === selectorWords(webhook[key]);
  return !other.hasMatchConditions && isAsWide("namespaceSelector") && isAsWide("objectSelector");
}

/** Whether the rule matches all that the request names. */
export function covers(rule: AdmissionRule, { operations, apiGroups, resources }: AdmissionRule): boolean {
  const isAmong = (written: readonly string[]) => (wanted: string) => written.includes("*") || written.includes(wanted);
  return (
    operations.every(isAmong(rule.operations)) &&
    apiGroups.every(isAmong(rule.apiGroups)) &&
    resources.every((wanted) => rule.resources.some((written) => coversResource(written, wanted)))
  );
}

/** `*` stands for all resources, but for none of their subresources. */
function coversResource(written: string, wanted: string): boolean {
  const [resource, subresource = ""] = written.split("/");
  const [wantedResource, wantedSubresource = ""] = wanted.split("/");
  return (
    (resource === "*" || resource === wantedResource) && (subresource === "*" || subresource === wantedSubresource)
  );
}

/** Such as "requests to CREATE or UPDATE pods (in namespaces with team=shop)". */
function requestsOf({ rules, namespaceSelector, objectSelector, hasMatchConditions }: Webhook): string {
  const byOperations = groupBy(rules, ({ operations }) => operations.toSorted().join());
  const actions = byOperations.map((same) => {
    const { operations } = same[0];
    const verbs = operations.includes("*") ? "change" : operations.join(" or ");
    return `to ${verbs} ${listed(unique(same.flatMap(resourceNames)))}`;
  });
  const limits = [
    ...(selectsAll(namespaceSelector) ? [] : [`in namespaces with ${selectorWords(namespaceSelector)}`]),
    ...(selectsAll(objectSelector) ? [] : [`with the labels ${selectorWords(objectSelector)}`]),
    ...(hasMatchConditions ? ["if its matchConditions hold"] : []),
  ];
  return `requests ${listed(actions)}${limits.length > 0 ? ` (${limits.join("; ")})` : ""}`;
}

function resourceNames({ apiGroups, resources }: AdmissionRule): string[] {
  return apiGroups.flatMap((group) =>
    resources.map((written) => {
      const [resource = "", ...subresource] = written.split("/");
      if (resource !== "*" || !["", "*"].includes(subresource.join())) {
        const name = group === "" || group === "*" ? resource : `${resource}.${group}`;
        return [name, ...subresource].join("/");
      }
      return group === "*" ? "any resource" : `any resource of ${group || "the core group"}`;
    }),
  );
}

/** As `kubectl get -l` takes it. */
function selectorWords(selector: SelectorObject): string {
  return requirementsOf(selector).map(requirementWords).sort().join();
}

function requirementWords({ key, operator, values }: Requirement): string {
  if (operator === "Exists") return key;
  if (operator === "DoesNotExist") return `!${key}`;
  if (values.length === 1) return `${key}${operator === "In" ? "=" : "!="}${values.join()}`;
  return `${key} ${operator.toLowerCase()} (${values.join()})`;
}
