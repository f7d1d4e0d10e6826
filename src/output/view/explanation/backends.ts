import type { Backend } from "../../../queries/explain/types.ts";
import { counted } from "../../../util/words.ts";
import { sentence, truncated } from "../wording.ts";

export interface BackendsView {
  readonly summary: string;
  /** Absent if no backend is on a dead node. */
  readonly deadNodes?: string;
  readonly entries: readonly BackendView[];
  readonly leftOut: readonly string[];
}

export interface BackendView {
  readonly description: string;
  readonly troubles: readonly string[];
}

export function backendsView(backends: readonly Backend[], maxRows: number): BackendsView {
  const { shown, leftOut } = truncated(backends, maxRows);
  const servingCount = backends.filter(({ shouldServe }) => shouldServe).length;
  const uncertainCount = backends.filter(isUncertain).length;
  const andOthersMay = uncertainCount > 0 ? ` and ${uncertainCount} may` : "";
  return {
    summary: `Backends: ${counted(backends.length, "pod")}, of which ${servingCount} should get traffic${andOthersMay}.`,
    deadNodes: deadNodeSentence(backends),
    entries: shown.map(backendView),
    leftOut,
  };
}

function deadNodeSentence(backends: readonly Backend[]): string | undefined {
  const count = backends.filter(({ isOnDeadNode }) => isOnDeadNode).length;
  if (count === 0) return undefined;
  const who = count === backends.length ? "All of them" : `${count} of them`;
  const subject = backends.length === 1 ? "Its one backend is" : `${who} ${count === 1 ? "is" : "are"}`;
  return `${subject} on a dead node. Check the machine, its network and its kubelet.`;
}

/** The controller may or may not still offer a pod whose node was not found. */
function isUncertain({ state }: Backend): boolean {
  return state === "node not found";
}

function backendView(backend: Backend): BackendView {
  const { pod, node = "no node", state, nodeTrouble, whyNotReady } = backend;
  const trouble = nodeTrouble ?? whyNotReady;
  const findings = backend.findings.filter(({ bearsOnTraffic }) => bearsOnTraffic);
  const ips = backend.ips.join(", ") || "no IP";
  const ports = backend.ports.map(
    ({ port = 0, protocol, targetPort }) => `${port}/${protocol}->${targetPort ?? "none"}`,
  );
  return {
    description: `${pod} on ${node}: ${state}${unexpectedOffer(backend)}; ${ips}; ${ports.join(", ") || "no ports"}`,
    troubles: [
      ...(trouble === undefined ? [] : [sentence(trouble)]),
      ...findings.map(
        ({ severity, rule, object }) => `${severity} ${rule}${object.kind === "Node" ? " on its node" : ""}`,
      ),
    ],
  };
}

/** Gives a remark if the EndpointSlices disagree with what the controller should have done with the pod. */
function unexpectedOffer(backend: Backend): string {
  const { isOffered, shouldServe } = backend;
  if (isOffered === undefined || isOffered === shouldServe || isUncertain(backend)) return "";
  return isOffered ? ", yet offered" : ", but not offered";
}
