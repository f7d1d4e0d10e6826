import type { Event } from "../../model/objects.ts";

/** A kubelet's sync passes these in order, and stops at the first that fails. */
const STAGES = {
  "runtime network": ["NetworkNotReady"],
  volumes: ["FailedMount", "FailedAttachVolume", "FailedMapVolume"],
  sandbox: ["FailedCreatePodSandBox"],
  images: ["Pulling", "Pulled"],
};
const STAGE_ORDER = Object.keys(STAGES) as (keyof typeof STAGES)[];

/** How the runtimes and the CNI's own library say that the CNI failed, rather than the pause image or a cgroup. */
const CNI_FAILURE =
  /failed to (setup network|find network info) for sandbox|failed to create pod network sandbox|NetworkPlugin cni failed|plugin type="[^"]*".* failed|no IP addresses available/i;

/** A request that timed out, or a retry that found it still running. A CNI that hangs looks like this, as does a slow disk. */
const NO_CAUSE =
  /^(Failed (to )?create pod sandbox\W*)?(rpc error: code = \w+ desc = )?(context deadline exceeded)?$|failed to reserve sandbox name|error reserving pod name/i;

export interface SyncProgress {
  readonly stage: keyof typeof STAGES;
  readonly event: Event;
  readonly blames: "network" | "something else" | "nothing";
}

/** How far a pod's last sync came: by the newest event of any stage, and on a tie the later stage. */
export function syncProgress(events: readonly Event[]): SyncProgress | undefined {
  const staged = STAGE_ORDER.flatMap((stage) =>
    events.filter(({ reason }) => STAGES[stage].includes(reason)).map((event) => ({ stage, event })),
  );
  const deciding = staged.sort((a, b) => (a.event.lastSeen ?? 0) - (b.event.lastSeen ?? 0)).at(-1);
  return deciding && { ...deciding, blames: blamed(deciding.stage, deciding.event.message) };
}

function blamed(stage: SyncProgress["stage"], message: string): SyncProgress["blames"] {
  if (stage !== "sandbox") return stage === "runtime network" ? "network" : "something else";
  if (CNI_FAILURE.test(message)) return "network";
  return NO_CAUSE.test(message) ? "nothing" : "something else";
}

export function ranOutOfIPs(progress: SyncProgress | undefined): boolean {
  return progress?.event.message.includes("no IP addresses available") ?? false;
}
