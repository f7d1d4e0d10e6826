import type { Event } from "../model/objects.ts";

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

export interface SyncProgress {
  readonly stage: keyof typeof STAGES;
  readonly event: Event;
  readonly blamesNetwork: boolean;
}

/** How far a pod's last sync came: by the newest event of any stage, and on a tie the later stage. */
export function syncProgress(events: readonly Event[]): SyncProgress | undefined {
  const staged = STAGE_ORDER.flatMap((stage) =>
    events.filter(({ reason }) => STAGES[stage].includes(reason)).map((event) => ({ stage, event })),
  );
  const deciding = staged.sort((a, b) => (a.event.lastSeen ?? 0) - (b.event.lastSeen ?? 0)).at(-1);
  if (!deciding) return undefined;
  const { stage, event } = deciding;
  return {
    stage,
    event,
    blamesNetwork: stage === "runtime network" || (stage === "sandbox" && CNI_FAILURE.test(event.message)),
  };
}

export function ranOutOfIPs(progress: SyncProgress | undefined): boolean {
  return progress?.event.message.includes("no IP addresses available") ?? false;
}
