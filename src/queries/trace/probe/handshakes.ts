// Connects to the address that the client dials, and to the backends directly. What a rollout can cause is tried again.
import type { Gap } from "../../../model/source.ts";
import { isFinished, Pod } from "../../../resources/core/pod.ts";
import { qualifiedName } from "../../../resources/reference.ts";
import { getOrMake } from "../../../util/collections.ts";
import { destinationText, isAnswered, type Prober, type Tried } from "./prober.ts";
import type { Direct, Way } from "./ways.ts";

/** A Service picks a backend for each connection, so it is tried about twice for each. */
const MIN_ATTEMPTS = 3;
const MAX_ATTEMPTS = 8;
/** kube-proxy writes its rules at most once in this time. */
const SETTLE_MS = 1000;

export interface Handshakes {
  /** Without the backends that have gone in the meantime. */
  readonly way: Way;
  readonly ofFront: readonly Tried[];
  readonly ofBackends: ReadonlyMap<Direct, Tried>;
}

/** Gives the reason if the pod cannot send them. */
export async function shakeHands(way: Way, pod: Pod, prober: Prober): Promise<Handshakes | Gap> {
  const { front, backends } = way;
  const toFront = (attempts: number): Promise<Tried[]> =>
    Promise.all(front ? Array.from({ length: attempts }, () => prober.connect(pod, front)) : []);
  // Several legs can end at one backend.
  const started = new Map<string, Promise<Tried>>();
  const toBackend = async (backend: Direct): Promise<[Direct, Tried]> => [
    backend,
    await getOrMake(started, destinationText(backend), () => prober.connect(pod, backend)),
  ];
  const [first, direct] = await Promise.all([
    toFront(Math.min(Math.max(2 * backends.length, MIN_ATTEMPTS), MAX_ATTEMPTS)),
    Promise.all(backends.map(toBackend)),
  ]);
  const gap = [...first, ...direct.map(([, tried]) => tried)].find(isGap);
  if (gap) return gap;

  const areGone = await Promise.all(direct.map(async ([to, tried]) => !isAnswered(tried) && hasGone(to.pod, prober)));
  const ofBackends = new Map(direct.filter((_, index) => !areGone[index]));
  const left = { way: { ...way, backends: [...ofBackends.keys()] }, ofBackends };
  const isUnexplained = first.some(isAnswered) && [...ofBackends.values()].every(isAnswered);
  if (first.every(isAnswered) || !(isUnexplained || areGone.includes(true))) return { ...left, ofFront: first };

  await prober.source.pause(SETTLE_MS);
  const second = await toFront(MAX_ATTEMPTS);
  if (second.every(isAnswered)) prober.notes.add("some test connections failed at first, which did not recur");
  return second.find(isGap) ?? { ...left, ofFront: second };
}

function isGap(tried: Tried): tried is Gap {
  return "code" in tried;
}

/** Whether a pod that was at work when it was read has been deleted since. */
async function hasGone(pod: Pod | undefined, { source, notes }: Prober): Promise<boolean> {
  if (!pod || pod.isTerminating || isFinished(pod)) return false;
  const { namespace, name } = pod;
  const { objects, gap } = await source.read({ resource: Pod, namespace, listedName: name, isSecondRead: true });
  const now = (objects as readonly Pod[]).find((each) => qualifiedName(each) === qualifiedName(pod));
  const isGone = !gap && (!now || now.isTerminating || now.uid !== pod.uid);
  if (isGone) notes.add(`pod ${qualifiedName(pod)} has gone since it was read`);
  return isGone;
}
