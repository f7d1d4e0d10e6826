// That no policy or route is in the way follows only from lists that are whole.
import type { Snapshot } from "../model/snapshot.ts";
import type { Gap } from "../model/source.ts";
import type { LinkID } from "../model/verdict.ts";
import type { Resource } from "../resources/resource.ts";
import { undecided, type Unknown, unseen } from "./fault.ts";

interface Question {
  readonly link: LinkID;
  readonly kinds: readonly Resource[];
  /** What a sentence calls them together, such as "network policies". */
  readonly noun: string;
  /** Absent for all namespaces. */
  readonly namespace?: string;
}

/** Why there may be more objects of these kinds than were read. Undefined if there are none. */
export function whyMoreMayExist({ link, kinds, noun, namespace }: Question, cluster: Snapshot): Unknown | undefined {
  const served = kinds.filter((kind) => cluster.failureOf(kind)?.code !== "not-applicable");
  const open = served.filter((kind) => !cluster.provesAbsence(kind, kind.isNamespaced ? namespace : undefined));
  const failure = [
    ...open.map((kind) => cluster.failureOf(kind)),
    ...served.map((kind) => damageTo(kind, namespace, cluster)),
  ].find(Boolean);
  if (failure) return undecided(link, `the ${noun} are not all known, as ${failure.reason}`);

  const [missing] = open;
  if (!missing) return undefined;
  // --complete does not outweigh what a snapshot says of itself.
  const isOfOtherNamespace = cluster.supplied.isLiveRead && cluster.coverageOf(missing).covers.length > 0;
  if (isOfOtherNamespace) return unseen(link, `the snapshot lacks the ${noun} of other namespaces; save it with -A`);
  return unseen(link, `the input may lack some ${missing.plural}; if it holds all ${noun}, pass --complete`);
}

/** A list that lacks a malformed object, or one of its files, still counts as read. */
function damageTo(kind: Resource, namespace: string | undefined, cluster: Snapshot): Gap | undefined {
  const losses = cluster.unread.filter(({ resource, code }) => resource === kind && code === "failed");
  return losses.find((loss) => namespace === undefined || (loss.namespace ?? namespace) === namespace);
}
