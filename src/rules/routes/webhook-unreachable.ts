import { kubectl } from "../../advice/kubectl.ts";
import { objectNames } from "../../connections/object-names.ts";
import { reportedAvailability } from "../../connections/webhooks/called-service.ts";
import { isOutage, type Outage, type Reach, reachOf } from "../../connections/webhooks/outage.ts";
import { admitsOwnPods } from "../../connections/webhooks/own-pods.ts";
import { type Consequence, consequenceOf } from "../../connections/webhooks/requests.ts";
import { oncePerSnapshot } from "../../facts/fact.ts";
import { placeOfPods, selectedPods } from "../../facts/services/selection.ts";
import { placeOfSlices } from "../../facts/services/slices.ts";
import { allCalls, type Call, callsOf, isWebhookObject, webhooksGap } from "../../facts/webhooks.ts";
import { CALLED_SERVICES } from "../../inputs/webhooks.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Gap, isReadFailure, type Place } from "../../model/source.ts";
import { Service } from "../../resources/core/service.ts";
import { qualifiedName } from "../../resources/reference.ts";
import type { APIService } from "../../resources/webhooks/api-service.ts";
import type { CalledPort } from "../../resources/webhooks/call.ts";
import type { WebhookObject } from "../../resources/webhooks/index.ts";
import { unique } from "../../util/collections.ts";
import { latest, type Time } from "../../util/time.ts";
import { capitalized, listed } from "../../util/words.ts";
import { sinceChangeOf, sinceGiven } from "../grace.ts";
import { routeRule } from "../route-rule.ts";
import { type CheckResult, type Discrepancy, unknownFact } from "../rule.ts";

const MAX_FURTHER_CALLS = 3;

export const webhookUnreachable = routeRule({
  id: "webhook-unreachable",
  summary: "The apiserver cannot reach the Service of a webhook or an APIService.",
  docs: {
    fires:
      "The Service of an admission webhook or an APIService does not exist, lacks the port, is headless, or has no " +
      "ready backend, or a network policy keeps the apiserver from its pods. It also fires if the apiserver reports " +
      "that an APIService is not available. The finding says which requests are affected. See [Webhooks](webhooks.md).",
    severity:
      "Error if requests then fail. Warning under the `failurePolicy` `Ignore`, unless the timeouts add up to more " +
      "than a request may take. Info for a headless Service if the apiserver's flags are unseen.",
    quietOn: "A webhook with a `url` or without rules, and an APIService that the apiserver serves itself.",
    fix: "Repair the Service or its pods, or allow the apiserver in. Delete the object only if its software was removed.",
  },
  consults: CALLED_SERVICES,
  grace: sinceGiven(
    "the latest of the object's creation, its Service's creation and the last change of that Service's pods or, for " +
      "an APIService that is not available, the transition of that condition",
  ),
  judges: isWebhookObject,
  check: (object, cluster) => (isWebhookObject(object) ? check(object, cluster) : undefined),
  unseen: ({ cluster }) => [whyWebhooksAreUnsaved(cluster)],
});

function whyWebhooksAreUnsaved(cluster: Snapshot): Gap | undefined {
  if (!cluster.supplied.lacks?.["route-details"] || !webhooksGap(cluster)) return undefined;
  return { code: "not-in-input", reason: "an earlier release saved this snapshot, without webhooks and APIServices" };
}

interface FailedCall extends Call, Consequence {
  readonly outage: Outage;
}

function check(object: WebhookObject, cluster: Snapshot): CheckResult {
  const calls = callsOf(object).map((call) => ({ call, reach: trustedReach(call, cluster) }));
  const failed = calls
    .flatMap(({ call, reach }): FailedCall[] =>
      isOutage(reach) ? [{ ...call, outage: reach, ...consequenceOf(call, hangingCalls(cluster)) }] : [],
    )
    .sort((a, b) => weightOf(b, cluster) - weightOf(a, cluster));
  const gaps = calls.flatMap(({ reach }) => gapOf(reach) ?? []);
  const gap = gaps.find(isReadFailure) ?? gaps[0];

  const [worst, ...others] = failed;
  if (worst) return [failureFinding(worst, others, cluster), gap];
  if (object.kind === "APIService" && object.available?.status === "False") {
    return calls.map(({ call }) => unavailableFinding(object, call, cluster))[0];
  }
  const headless = calls.map(({ call, reach }) => headlessFinding(call, reach)).find(Boolean);
  return headless ? [headless, gap] : gap;
}

/** The apiserver keeps calling an APIService, and its word on the result outweighs what is only inferred. */
function trustedReach({ object, to }: Call, cluster: Snapshot): Reach {
  const reach = reachOf(to, cluster);
  if (object.kind !== "APIService" || !object.available) return reach;
  if (!isOutage(reach)) return reach && "code" in reach && isReadFailure(reach) ? reach : undefined;
  const isOverruled = reach.at === "policy" && object.available.status === "True";
  return isOverruled || isUnproven(reach, cluster) ? undefined : reach;
}

function isUnproven({ fault: { restsOn } }: Outage, cluster: Snapshot): boolean {
  return restsOn !== undefined && cluster.mayLackSome(restsOn.absenceOf);
}

/** What files may just lack must not hide a fault that they prove. */
function weightOf({ outage, areRequestsRefused }: FailedCall, cluster: Snapshot): number {
  return (isUnproven(outage, cluster) ? 0 : 2) + (areRequestsRefused ? 1 : 0);
}

const hangingCalls = oncePerSnapshot((cluster) =>
  allCalls(cluster).filter(({ to }) => {
    const reach = reachOf(to, cluster);
    return isOutage(reach) && reach.at === "policy";
  }),
);

function gapOf(reach: Reach): Gap | undefined {
  if (!reach || isOutage(reach)) return undefined;
  if ("code" in reach) return reach;
  return reach.rule === "webhook-unreachable" ? undefined : unknownFact(reach.because);
}

function portName(to: CalledPort): string {
  return `${qualifiedName(to)}:${to.port}`;
}

function comparison({ webhook, to }: Call): Pick<Discrepancy, "field" | "reported" | "computed"> {
  return {
    field: webhook ? "webhooks[].clientConfig.service" : "spec.service",
    reported: [portName(to)],
    computed: [],
  };
}

function failureFinding(call: FailedCall, others: readonly FailedCall[], cluster: Snapshot): Discrepancy {
  const { object, to, outage, areRequestsRefused, clause } = call;
  const { fault, isPartial, policies = [] } = outage;
  const service = cluster.get(Service, to.name, to.namespace);
  const alike = [call, ...others.filter((each) => each.outage === outage)];
  const deadlock = service && deadlockOf(alike, service, cluster);
  const further = unique(others.map((each) => furtherText(each, call))).filter((text) => text !== undefined);
  const names = alike.flatMap(({ webhook }) => webhook?.name ?? []);
  return {
    ...comparison(call),
    severity: areRequestsRefused ? "error" : "warning",
    message:
      `${capitalized(isPartial ? `some ${clause}` : clause)}. ` +
      `The apiserver cannot ${isPartial ? "always " : ""}call ${objectNames([object])}: ${fault.because}.`,
    remedy: [outage.at === "policy" ? policyRemedy(call) : fault.remedy, deadlock].filter(Boolean).join(" "),
    kubectl: commandsFor(call, deadlock !== undefined),
    evidence: [
      ...(names.length > 0 ? [`${listed(names)} ${names.length > 1 ? "call" : "calls"} ${portName(to)}`] : []),
      ...(object.kind === "APIService" ? [reportedAvailability(object) ?? `it calls ${portName(to)}`] : []),
      ...further.slice(0, MAX_FURTHER_CALLS),
    ],
    related: [...(service ? [service] : []), ...policies],
    rereads: service ? placesBehind(service) : [{ ...Service.ref, namespace: to.namespace, name: to.name }],
    disputed: fault.disputed,
    restsOn: fault.restsOn,
    since: sinceOf(call, service, cluster),
  };
}

/** Undefined if the finding's message has said it all. */
function furtherText({ outage, clause }: FailedCall, first: FailedCall): string | undefined {
  if (outage !== first.outage) return `also, ${clause}, as ${outage.fault.because}`;
  return clause === first.clause ? undefined : `also, ${clause}`;
}

/** A sentence for the remedy, if no pod can be created to end the outage. */
function deadlockOf(calls: readonly FailedCall[], service: Service, cluster: Snapshot): string | undefined {
  const answers = calls.map(({ webhook, areRequestsRefused }) =>
    webhook && areRequestsRefused ? admitsOwnPods(webhook, service, cluster) : "no",
  );
  if (answers.every((answer) => answer === "no")) return undefined;
  const blocks = answers.includes("yes") ? "also blocks" : "may also block";
  return (
    `The webhook ${blocks} the creation of its own pods, so delete none of them. If the fix takes a new pod, ` +
    `first leave namespace ${service.namespace} out in its namespaceSelector.`
  );
}

/** A trace prints the policy itself, for which a finding has no room. */
function policyRemedy({ to, outage: { targetPort } }: FailedCall): string {
  const port = targetPort === undefined ? "the target port" : `TCP port ${targetPort}`;
  return (
    `Add a policy that lets the apiserver in at ${port} of these pods. ` +
    `"trace apiserver service/${portName(to)}" shows from where.`
  );
}

function commandsFor({ object, outage }: FailedCall, isDeadlocked: boolean): Discrepancy["kubectl"] {
  const ofFault = outage.at === "policy" ? [] : (outage.fault.kubectl ?? []);
  if (isDeadlocked && outage.at === "backends") return [...ofFault, kubectl("edit", object)];
  return outage.at === "Service" ? [kubectl("get", object, "-o", "yaml"), ...ofFault] : ofFault;
}

function placesBehind(service: Service): Place[] {
  return [placeOfSlices(service), ...(service.selector ? [placeOfPods(service)] : [])];
}

function sinceOf({ object, outage }: FailedCall, service: Service | undefined, cluster: Snapshot): Time | undefined {
  if (object.kind === "APIService" && object.available?.status === "False") return object.available.since;
  const pods = service && outage.at === "backends" ? selectedPods(service, cluster) : [];
  return latest(object.created, service && pods.length > 0 ? sinceChangeOf(service, pods) : service?.created);
}

/** The objects show no cause, so it lies in the network, the certificate or the server itself. */
function unavailableFinding(object: APIService, call: Call, cluster: Snapshot): Discrepancy {
  const { to } = call;
  const service = cluster.get(Service, to.name, to.namespace);
  return {
    ...comparison(call),
    severity: "error",
    message: `${capitalized(consequenceOf(call, []).clause)}: ${reportedAvailability(object) ?? ""}.`,
    remedy:
      `"trace apiserver service/${portName(to)} --probe" shows whether the apiserver gets to the pods. ` +
      "If it does, look for the cause in their logs and their certificate.",
    evidence: [`it calls ${portName(to)}`],
    related: service ? [service] : [],
    rereads: [{ ...Service.ref, namespace: to.namespace, name: to.name }],
    since: object.available?.since,
  };
}

/** Managed control planes usually dial endpoints, so this is no more than a hint. */
function headlessFinding(call: Call, reach: Reach): Discrepancy | undefined {
  if (!reach || !("because" in reach) || reach.rule !== "webhook-unreachable") return undefined;
  return {
    ...comparison(call),
    severity: "info",
    message: `The apiserver may be unable to call ${objectNames([call.object])}: ${reach.because}.`,
    remedy: reach.remedy ?? "",
    evidence: [`if the call fails, ${consequenceOf(call, []).clause}`],
  };
}
