import type { Snapshot } from "../model/snapshot.ts";
import type { SlimObject } from "../resources/resource.ts";
import { WEBHOOK_KINDS } from "../resources/webhooks/index.ts";

/** The webhook configurations and APIServices that rules report on. */
export function webhookObjects(cluster: Snapshot): SlimObject[] {
  return WEBHOOK_KINDS.flatMap((kind) => cluster.all(kind));
}
