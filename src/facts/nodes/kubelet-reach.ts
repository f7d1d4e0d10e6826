import { holdsIP, type IP, toAddress } from "../../address/ip.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { Gap } from "../../model/source.ts";
import { isIPType, Node } from "../../resources/core/node.ts";
import { KubeletAnswer } from "../../resources/kubelet/answer.ts";
import { quotedMessage } from "../../util/words.ts";
import { oncePerSnapshot } from "../fact.ts";

/** Why the apiserver did not get through to a kubelet. */
export type ConnectionFault =
  | "no machine"
  | "no listener"
  | "unknown name"
  | "certificate for another address"
  | "name of another address"
  | "no certificate"
  | "handshake"
  | "no route"
  | "silence"
  | "other";

/** The first pattern that matches Go's wording of the error decides. */
const PATTERNS: readonly (readonly [RegExp, ConnectionFault])[] = [
  [/x509: (certificate is (not )?valid for|cannot validate certificate for)/, "certificate for another address"],
  [/remote error: tls: internal error/, "no certificate"],
  [/x509: |tls: /, "handshake"],
  [/no such host/, "unknown name"],
  [/no route to host/, "no machine"],
  [/connection refused/, "no listener"],
  [/network is unreachable/, "no route"],
  [/answer within|stalled|i\/o timeout|timed out|connection lost/, "silence"],
];

/** A firewall or a missing tunnel gives these on every node of a cluster that is built that way. */
const FAULTS_BY_DESIGN: readonly ConnectionFault[] = ["no route", "silence", "other"];

const KUBELET_PORT = "10250";

/** The Cluster Autoscaler and Karpenter set these before they shut a machine down. */
const REMOVAL_TAINTS = ["ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted", "karpenter.sh/disruption"];

const BEING_REMOVED: Gap = { code: "not-applicable", reason: "the node is being removed, and its kubelet is gone" };
/** node-kubelet-unreachable gives this a grace period, and reports it if it lasts. Until then, nothing has failed. */
const UNCONNECTED: Gap = {
  code: "unknown-fact",
  reason: "the apiserver cannot complete a connection to the kubelet",
};
const UNREACHED: Gap = {
  code: "failed",
  reason: "the apiserver cannot reach the kubelet",
  nextStep: 'Run "nodes --kubelet" for the cause',
};

export function connectionFault({ name, connectionError = "" }: KubeletAnswer, cluster: Snapshot): ConnectionFault {
  const [, fault = "other"] = PATTERNS.find(([pattern]) => pattern.test(connectionError)) ?? [];
  const { ip, port } = dialled(connectionError);
  const addresses = cluster.get(Node, name)?.addresses.filter(isIPType) ?? [];
  if (ip && holdsIP(addresses, ip)) return fault;
  // The apiserver dials only what a node lists, so an IP that it does not list has come from one of its names.
  if (port === KUBELET_PORT) return ip && addresses.length > 0 ? "name of another address" : fault;
  // An apiserver that goes through a tunnel, such as Konnectivity, can fail to dial that tunnel in the same words.
  return fault === "no machine" || fault === "no listener" ? "other" : fault;
}

/** Where the apiserver tried to connect, if its error says so. */
export function dialled(connectionError: string): { ip?: IP; port?: string } {
  const [, host = "", port] = /dial tcp \[?([^\s\]]+)\]?:(\d+): /.exec(connectionError) ?? [];
  return { ip: toAddress(host).ip, port };
}

/** A new node has to wait for its serving certificate, and for the agent of a tunnel. */
export function maySettle(fault: ConnectionFault): boolean {
  return fault === "no certificate" || fault === "handshake" || fault === "other";
}

/** A node stays Ready for most of a minute after its machine has been shut down. */
function removalGap({ name, connectionError }: KubeletAnswer, cluster: Snapshot): Gap | undefined {
  const node = cluster.get(Node, name);
  if (connectionError === undefined || !node) return undefined;
  const isBeingRemoved = node.isTerminating || node.taints.some(({ key }) => REMOVAL_TAINTS.includes(key));
  return isBeingRemoved ? BEING_REMOVED : undefined;
}

export const reachedCount = oncePerSnapshot(
  (cluster) => cluster.all(KubeletAnswer).filter(({ isReached }) => isReached).length,
);

/** Set if nothing shows that this apiserver is meant to reach its kubelets. No single node is then to blame. */
export const unreachableByDesign = oncePerSnapshot((cluster): Gap | undefined => {
  const failed = cluster.all(KubeletAnswer).filter(({ connectionError }) => connectionError !== undefined);
  const blamesNode = failed.some((answer) => !FAULTS_BY_DESIGN.includes(connectionFault(answer, cluster)));
  const example = failed[0]?.connectionError;
  if (example === undefined || blamesNode || reachedCount(cluster) > 0) return undefined;
  return {
    code: "failed",
    reason: `the apiserver reaches no kubelet, which may be by design: ${quotedMessage(example)}`,
  };
});

/** Why the answer does not show whether the way to this node's kubelet is at fault. */
export function inconclusiveGap(answer: KubeletAnswer, cluster: Snapshot): Gap | undefined {
  return removalGap(answer, cluster) ?? unreachableByDesign(cluster) ?? answer.gap;
}

/** Why the kubelet told nothing. Undefined if it answered. */
export function unansweredGap(answer: KubeletAnswer, cluster: Snapshot): Gap | undefined {
  if (answer.connectionError === undefined && !answer.gap) return undefined;
  const gap = inconclusiveGap(answer, cluster);
  if (gap) return gap;
  return maySettle(connectionFault(answer, cluster)) ? UNCONNECTED : UNREACHED;
}
