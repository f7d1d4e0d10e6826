import { kubeletMinor } from "../../model/release.ts";
import type { Event } from "../../resources/core/event.ts";
import type { Node } from "../../resources/core/node.ts";

/** The stages of starting a pod, each with the reasons of its events. The kubelet stops at the first that fails. */
const STAGES = {
  "runtime network": ["NetworkNotReady"],
  volumes: ["FailedMount", "FailedAttachVolume", "FailedMapVolume"],
  sandbox: ["FailedCreatePodSandBox"],
  images: ["Pulling", "Pulled"],
};
const STAGE_ORDER = Object.keys(STAGES) as (keyof typeof STAGES)[];

/** Matches the messages that blame the CNI for a failed sandbox, and not the pause image or a cgroup. */
const CNI_FAILURE =
  /failed to (setup network|find network info) for sandbox|failed to create pod network sandbox|NetworkPlugin cni failed|plugin type="[^"]*".* failed|no IP addresses available/i;

/**
 * Matches a request that timed out, or a retry that found it still running. These name no cause: a CNI that hangs
 * and a slow disk look the same.
 */
const NO_CAUSE =
  /^(Failed (to )?create pod sandbox\W*)?(rpc error: code = \w+ desc = )?(context deadline exceeded)?$|failed to reserve sandbox name|error reserving pod name/i;

export interface SyncProgress {
  readonly stage: keyof typeof STAGES;
  readonly event: Event;
  readonly blames: "network" | "something else" | "nothing";
}

/** How far the kubelet's last attempt to start a pod came. The newest event decides, and on a tie the later stage. */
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

/**
 * Whether the kubelet sets the sandbox condition as soon as the sandbox exists (kubernetes/kubernetes#134660). Before
 * 1.36 it waits for the image pull. The pod's IP comes after the pull on every release. Undefined if the release is unknown.
 */
export function reportsSandboxBeforePull(node: Node): boolean | undefined {
  const minor = kubeletMinor(node);
  return Number.isFinite(minor) ? minor >= 36 : undefined;
}

export function ranOutOfIPs(progress: SyncProgress | undefined): boolean {
  return progress?.event.message.includes("no IP addresses available") ?? false;
}

/** How the IPAMs of host-local, Calico, Cilium, Whereabouts, Azure and AWS say that they have nothing left. */
const NO_ADDRESS =
  /no IP addresses available|IPAM allocated only|assigned 0 out of|no more free|no free (affine )?blocks|range is full|no IPs (currently )?available|could not allocate IP in range|not enough IPs|failed to assign an IP address/i;

export function foundNoAddress({ event }: SyncProgress): boolean {
  return NO_ADDRESS.test(event.message);
}
