// The calls that the apiserver makes to Services: those of admission webhooks, and those of APIServices.
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import { type Named, qualifiedName } from "../resources/reference.ts";
import { isOfResource, type SlimObject } from "../resources/resource.ts";
import type { Webhook } from "../resources/webhooks/admission.ts";
import type { CalledPort } from "../resources/webhooks/call.ts";
import { WEBHOOK_KINDS, type WebhookObject } from "../resources/webhooks/index.ts";
import { indexBy } from "../util/collections.ts";
import { oncePerSnapshot } from "./fact.ts";

export interface Call {
  readonly object: WebhookObject;
  /** Absent for an APIService. */
  readonly webhook?: Webhook;
  readonly to: CalledPort;
}

export function isWebhookObject(object: SlimObject): object is WebhookObject {
  return WEBHOOK_KINDS.some((kind) => isOfResource(object, kind));
}

/** The webhook configurations and APIServices that rules report on. Most APIServices are local, and call nothing. */
export const webhookObjects: (cluster: Snapshot) => readonly WebhookObject[] = oncePerSnapshot((cluster) =>
  WEBHOOK_KINDS.flatMap((kind) => cluster.all(kind).sort((a, b) => (a.name < b.name ? -1 : 1))).filter(
    (object) => object.kind !== "APIService" || object.service !== undefined,
  ),
);

/** A webhook without rules is never called, and one with a URL passes no Service. */
export function callsOf(object: WebhookObject): Call[] {
  if (object.kind === "APIService") return object.service ? [{ object, to: object.service }] : [];
  return object.webhooks.flatMap((webhook) =>
    webhook.service && webhook.rules.length > 0 ? { object, webhook, to: webhook.service } : [],
  );
}

export const allCalls = oncePerSnapshot((cluster) => webhookObjects(cluster).flatMap(callsOf));

const callsByService = oncePerSnapshot((cluster) => indexBy(allCalls(cluster), ({ to }) => [qualifiedName(to)]));

export function callsTo(service: Named, cluster: Snapshot): readonly Call[] {
  return callsByService(cluster).get(qualifiedName(service)) ?? [];
}

/** Why there may be calls that were not read. */
export function webhooksGap(cluster: Snapshot): Gap | undefined {
  const gaps = WEBHOOK_KINDS.flatMap((kind) => cluster.gap(kind) ?? []);
  return gaps.find(({ code }) => code !== "not-applicable");
}
