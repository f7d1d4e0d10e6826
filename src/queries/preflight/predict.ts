import { kubectl } from "../../advice/kubectl.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { isHeadless } from "../../replay/apiserver/service-write/spec.ts";
import type { Service } from "../../resources/core/service.ts";
import type { StoredService } from "../../resources/core/stored-service.ts";
import { doubtsAndNotes } from "./doubts.ts";
import { type Possibility, possibleServers, type PossibleServers } from "./possible-servers.ts";
import { consequences, predict, type Prediction } from "./service-change.ts";
import { ServiceStore } from "./service-store.ts";
import type { PlacedManifest, ServiceChange } from "./types.ts";

export interface PredictOptions {
  readonly manifests: readonly PlacedManifest[];
  readonly kubectlFlags: readonly string[];
  /** Gives the whole spec of a Service that the source has read. */
  readonly storedOf: (service: Service) => StoredService | undefined;
}

/** Predicts `kubectl apply` for each manifest in turn, each on the state that the earlier ones leave. */
export function predictChanges(cluster: Snapshot, options: PredictOptions): ServiceChange[] {
  const store = new ServiceStore(cluster, options.storedOf);
  const servers = possibleServers(cluster);
  const changes: ServiceChange[] = [];
  for (const manifest of options.manifests) {
    const change = predictChange(manifest, store, servers, cluster, options);
    if (change.after) store.recordApply(manifest, change.after);
    changes.push(change);
  }
  return changes;
}

function predictChange(
  manifest: PlacedManifest,
  store: ServiceStore,
  servers: PossibleServers,
  cluster: Snapshot,
  { kubectlFlags }: PredictOptions,
): ServiceChange {
  const live = store.get(manifest);
  const predictOn = (server: Possibility, stored: StoredService | undefined): Prediction =>
    predict(manifest, stored, {
      ...server,
      holderOf: (claim) => store.holderOf(claim),
      isFull: (family) => store.isFull(family),
    });
  const likeliest = predictOn(servers.likeliest, live);
  const attempt = { manifest, live, likeliest, servers, predictOn, cluster };
  const { doubts, notes } = doubtsAndNotes(attempt);

  const object = { kind: "Service", namespace: manifest.namespace, name: manifest.name } as const;
  const isUncertain = doubts.length > 0 && likeliest.outcome !== "no-effect";
  const needsSingleStackFirst = likeliest.outcome === "panic" && live !== undefined && isHeadless(live.spec);
  const toSingleStack = kubectl("patch", object, "-p", '{"spec":{"ipFamilyPolicy":"SingleStack"}}');
  return {
    object,
    before: live?.spec,
    ...likeliest,
    ...(isUncertain && { outcome: "unknown", likeliest: likeliest.outcome }),
    ...(likeliest.after && consequences(manifest.spec, live, likeliest.after)),
    commands: needsSingleStackFirst ? [["kubectl", ...kubectlFlags, ...toSingleStack]] : [],
    warnings: likeliest.warnings ?? [],
    notes: [...doubts, ...notes],
  };
}
