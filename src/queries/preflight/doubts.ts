import { serviceRanges } from "../../facts/ranges/service-ranges.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { ambiguousPort } from "../../replay/apiserver/service-write/merge.ts";
import { isSame } from "../../replay/apiserver/service-write/spec.ts";
import { Service } from "../../resources/core/service.ts";
import type { StoredService } from "../../resources/core/stored-service.ts";
import { listed } from "../../util/words.ts";
import type { Possibility, PossibleServers } from "./possible-servers.ts";
import { changedFields, newClaims, type Prediction } from "./service-change.ts";
import type { PlacedManifest } from "./types.ts";

const USUAL_NODE_PORTS = { first: 30_000, last: 32_767 };

const REFUSED_FOR_OLD_FIELDS =
  "kubectl apply is refused only for what it keeps of the old Service, for lack of a last-applied annotation; helm upgrade removes that, and succeeds";

/** One manifest, the likeliest result of applying it, and the means to try it under other assumptions. */
export interface PlannedWrite {
  readonly manifest: PlacedManifest;
  readonly live: StoredService | undefined;
  readonly likeliest: Prediction;
  readonly servers: PossibleServers;
  readonly predictOn: (server: Possibility, stored: StoredService | undefined) => Prediction;
  readonly cluster: Snapshot;
}

/** A doubt makes the outcome unknown. A note is only shown beside it. */
export function doubtsAndNotes(write: PlannedWrite): { doubts: string[]; notes: string[] } {
  const { servers } = write;
  const doubts = [
    ...differenceOn(servers.otherFamilies, write),
    ...differenceOn(servers.newerRelease, write),
    ...hiddenObstacles(write),
    ...unsavedAnnotation(write),
  ];
  const notes: string[] = [];
  if (isRefusedForOldFields(write) && !write.cluster.supplied.lacks?.["applied-fields"]) {
    // A Service that Helm manages will probably be updated by Helm, which would not be refused.
    if (isManagedByHelm(write)) doubts.push(REFUSED_FOR_OLD_FIELDS);
    else notes.push(REFUSED_FOR_OLD_FIELDS);
  }
  notes.push(...differenceOn(servers.otherRelease, write), ...missingStateNotes(write));
  return { doubts, notes };
}

/** Says what would happen on a less likely apiserver, if that differs from the likeliest result. */
function differenceOn(server: Possibility | undefined, { live, likeliest, predictOn }: PlannedWrite): string[] {
  if (!server) return [];
  const other = predictOn(server, live);
  if (other.outcome === likeliest.outcome && isSame(other.after?.ipFamilies, likeliest.after?.ipFamilies)) return [];
  const result = other.after
    ? `it succeeds with ${listed(other.after.ipFamilies ?? ["no family"])}`
    : `it fails: ${other.reason ?? ""}`;
  return [`if ${server.given ?? ""}, ${result}`];
}

/** Without a last-applied annotation, apply keeps every old field, and the apiserver may refuse the mixture. */
function isRefusedForOldFields({ live, likeliest, servers, predictOn }: PlannedWrite): boolean {
  if (likeliest.outcome !== "refused" || !live || live.lastApplied) return false;
  return predictOn(servers.likeliest, asIfApplied(live)).after !== undefined;
}

/** Pretends that `kubectl apply` wrote the fields that an installer usually sets, so that the next apply removes them. */
function asIfApplied(live: StoredService): StoredService {
  const { ports, selector, externalIPs, externalName, loadBalancerSourceRanges } = live.spec;
  const stated = ports?.map(({ port, name }) => ({ port, name }));
  const lastApplied = { ports: stated, selector, externalIPs, externalName, loadBalancerSourceRanges };
  return { ...live, lastApplied, lastAppliedAnnotations: live.annotations };
}

/** Where the input leaves the last-applied annotation out, the result is known only if it is the same with one. */
function unsavedAnnotation({ live, likeliest, servers, predictOn, cluster }: PlannedWrite): string[] {
  const gap = cluster.supplied.lacks?.["applied-fields"];
  if (!gap || !live || live.lastApplied) return [];
  const applied = predictOn(servers.likeliest, asIfApplied(live));
  const [withIt, without] = [applied.after, likeliest.after];
  const isAlike = withIt && without ? changedFields(without, withIt).length === 0 : withIt === without;
  return isAlike ? [] : [`what apply removes is unknown, because ${gap.reason}`];
}

function isManagedByHelm({ manifest, cluster }: PlannedWrite): boolean {
  const service = cluster.get(Service, manifest.name, manifest.namespace);
  return service?.labels["app.kubernetes.io/managed-by"] === "Helm";
}

/** What could still make the apiserver refuse a change that looks fine. */
function hiddenObstacles({ manifest, live, likeliest, cluster }: PlannedWrite): string[] {
  if (!likeliest.after) return [];
  const { ips, nodePorts } = newClaims(live?.spec, likeliest.after);
  const obstacles: string[] = [];

  if (ips.length > 0 && !serviceRanges(cluster))
    obstacles.push(`it is refused if ${listed(ips)} lies outside the Service range (pass --service-cidr)`);

  const unusual = nodePorts.filter((port) => port < USUAL_NODE_PORTS.first || port > USUAL_NODE_PORTS.last).map(String);
  if (unusual.length > 0)
    obstacles.push(
      `node port ${listed(unusual)} is refused unless the apiserver has a wider range than the usual 30000 to 32767`,
    );

  const claims = [...ips, ...nodePorts.map(String)];
  const unread = cluster.unread.find(({ resource = Service }) => resource === Service);
  // A user who may not list all Services has still got this one, by its namespace or its name.
  const mayBeUnread =
    !live && unread && !cluster.provesAbsence(Service, manifest.namespace) && !isLookedUp(manifest, cluster);
  if (mayBeUnread) obstacles.push("the unread part of the input could hold this Service, or one that clashes with it");
  else if (claims.length > 0 && unread)
    obstacles.push(`it is refused if a Service that was not read holds ${listed(claims)}`);

  const ambiguous = live && ambiguousPort(manifest.spec, live);
  if (ambiguous !== undefined)
    obstacles.push(
      `kubectl merges ports by number alone, so a change to port ${ambiguous} can hit the entry of another protocol; kubectl apply --server-side keeps them apart`,
    );
  return obstacles;
}

function isLookedUp(manifest: PlacedManifest, cluster: Snapshot): boolean {
  return cluster.gapOfObject(Service, manifest)?.code === "not-applicable";
}

/** Says what was assumed where the stored Service, or its last-applied annotation, is missing. */
function missingStateNotes({ manifest, live, cluster }: PlannedWrite): string[] {
  if (live && (live.lastApplied || cluster.supplied.lacks?.["applied-fields"])) return [];
  if (live) return ["it has no last-applied annotation, so apply removes nothing from it"];
  return cluster.gap(Service, manifest.namespace)?.code === "not-in-input"
    ? ["the input has no Service of its namespace, so it is taken to be new"]
    : [];
}
