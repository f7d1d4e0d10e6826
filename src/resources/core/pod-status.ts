import { conditionFields } from "../conditions.ts";
import { lenient, savedAs, unchecked } from "../shapes/modifiers.ts";
import { freeText, optionalFlag, text } from "../shapes/scalars.ts";
import { isRecord, tryParse, type Value } from "../shapes/shape.ts";
import { message, object } from "../shapes/structures.ts";
import { type Loop, loopIn, savedLoop } from "./dns-loop.ts";

/** Rules ask only whether it is there. A snapshot of files also keeps the start time, which dates the pod. */
const runningState = savedAs(unchecked(message({})), object({ startedAt: text }).save);

/** It can be the end of the container's log, so a snapshot keeps only whether it names a loop. */
const terminationMessage = savedAs(lenient(freeText), (raw) => {
  const loop = typeof raw === "string" ? loopIn(raw) : undefined;
  return loop && savedLoop(loop);
});

const terminatedState = message({ reason: [3, freeText], message: [4, terminationMessage] });

/** How the container's previous run ended. It is looked at only for a container that is not ready. */
const lastState = lenient(message({ terminated: [3, terminatedState] }));

const containerFields = message({
  name: [1, text],
  state: [
    2,
    message({
      waiting: [1, lenient(message({ reason: [1, freeText] }))],
      running: [2, runningState],
      terminated: [3, lenient(terminatedState)],
    }),
  ],
  lastState: [3, unchecked(lastState)],
  ready: [4, lenient(optionalFlag)],
  started: [9, lenient(optionalFlag)],
});

export const containerStatus = savedAs(containerFields, (raw) => {
  if (!isRecord(raw)) return undefined;
  const isInUse = raw.ready !== true && lastState.read(raw.lastState).terminated.reason !== undefined;
  return containerFields.save(isInUse ? raw : { ...raw, lastState: undefined });
});
type ContainerStatus = Value<typeof containerStatus>;

const plainCondition = message(conditionFields);
const explainedCondition = message({
  ...conditionFields,
  reason: [5, lenient(freeText)],
  message: [6, lenient(freeText)],
});

/** Only the scheduler's message is used, so a snapshot keeps no other. */
export const podCondition = savedAs(explainedCondition, (raw) => {
  const { type, status, reason } = tryParse(explainedCondition, raw) ?? {};
  if (status === "True") return plainCondition.save(raw);
  if (type === "PodScheduled") return explainedCondition.save(raw);
  const saved = plainCondition.save(raw);
  return isRecord(saved) && reason !== undefined ? { ...saved, reason } : saved;
});
type PodCondition = Value<typeof podCondition>;

interface Status {
  readonly conditions: readonly PodCondition[];
  readonly containerStatuses: readonly ContainerStatus[];
  readonly initContainerStatuses: readonly ContainerStatus[];
}

export function runningNames({ containerStatuses, initContainerStatuses }: Status): (string | undefined)[] {
  return [...containerStatuses, ...initContainerStatuses].filter(({ state }) => state.running).map(({ name }) => name);
}

/** What keeps a pod from being Ready, as far as its own status shows it. */
export type Obstacle =
  | { readonly type: "scheduling"; readonly message?: string }
  | { readonly type: "readiness gate" }
  | StoppedContainer
  | (UnreadyContainer & { readonly type: "init" | "startup probe" | "readiness probe" });

export interface UnreadyContainer {
  readonly container: string;
  /** Why its previous run ended, such as OOMKilled. */
  readonly lastReason?: string;
}

export interface StoppedContainer extends UnreadyContainer {
  readonly type: "stopped";
  readonly reason: string;
  /** Set if the termination message of its latest run names a loop of DNS queries. */
  readonly loop?: Loop;
}

export function obstacleOf({ conditions, containerStatuses, initContainerStatuses }: Status): Obstacle | undefined {
  const unmet = (type: string): PodCondition | undefined =>
    conditions.find((each) => each.type === type && each.status === "False");
  const unscheduled = unmet("PodScheduled");
  if (unscheduled) return { type: "scheduling", message: unscheduled.message };

  // The other containers wait for an init container, so it is the cause.
  const isInitializing = unmet("Initialized") !== undefined;
  const suspects = isInitializing ? initContainerStatuses : [...containerStatuses, ...initContainerStatuses];
  const unready = suspects.find(({ ready, state }) => !(ready ?? state.waiting.reason === undefined));
  if (unready) return obstacleIn(unready, isInitializing);
  return unmet("Ready")?.reason === "ReadinessGatesNotReady" ? { type: "readiness gate" } : undefined;
}

function obstacleIn(status: ContainerStatus, isInit: boolean): Obstacle {
  const { name = "", state, started } = status;
  const previous = lastState.read(status.lastState).terminated;
  const unready = { container: name, lastReason: previous.reason };
  if (!state.running) {
    const reason = state.waiting.reason ?? state.terminated.reason ?? "Unknown";
    const loop = loopIn((state.waiting.reason === undefined ? state.terminated : previous).message);
    return { ...unready, type: "stopped", reason, ...(loop && { loop }) };
  }
  if (isInit) return { ...unready, type: "init" };
  return { ...unready, type: started === false ? "startup probe" : "readiness probe" };
}
