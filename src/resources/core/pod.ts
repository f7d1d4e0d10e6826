import type { V1Pod } from "@kubernetes/client-node";
import { type Address, toCompactAddress } from "../../address/ip.ts";
import { latest, type Time } from "../../util/time.ts";
import { type Condition, findCondition } from "../conditions.ts";
import { pluralOrSingular } from "../dual-stack.ts";
import { DOMAIN_ANNOTATION, virtualMachineOf } from "../kubevirt/virtual-machine.ts";
import { metadata, namespaceOf, sameLabels } from "../metadata.ts";
import { type ObjectOf, resource } from "../resource.ts";
import { fieldsOf } from "../shapes/api-type.ts";
import { lenient } from "../shapes/modifiers.ts";
import { flag, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { type Labels, list, message } from "../shapes/structures.ts";
import { sharedValues } from "../shared-values.ts";
import { agentOf, withAgentSettings } from "./pod-agent.ts";
import { componentOf, withComponentFlags } from "./pod-component.ts";
import { container, securityContext, slimContainers } from "./pod-containers.ts";
import { dialsOf, withDials } from "./pod-dials.ts";
import { dnsConfig, hostAliases, podDNSOf } from "./pod-dns.ts";
import { withLoopbackPorts } from "./pod-loopback.ts";
import { podNetworksIn, saveNetworkAnnotation } from "./pod-networks.ts";
import { policyProgramsOf, withPolicyPrograms } from "./pod-policy-programs.ts";
import { portsOf } from "./pod-ports.ts";
import { proxyProgramOf, withProxyProgram } from "./pod-proxy.ts";
import { containerStatus, obstacleOf, podCondition, runningNames } from "./pod-status.ts";

const BANDWIDTH_ANNOTATIONS = ["kubernetes.io/ingress-bandwidth", "kubernetes.io/egress-bandwidth"] as const;
const VPC_ANNOTATION = "ovn.kubernetes.io/logical_router";
const AMBIENT_ANNOTATION = "ambient.istio.io/redirection";
const DEFAULT_VPC = "ovn-cluster";

/** The labels in which a Deployment and an Argo Rollout put the end of their ReplicaSet's name. */
const REVISION_HASHES = new Map([
  ["pod-template-hash", "Deployment"],
  ["rollouts-pod-template-hash", "Rollout"],
]);

const podMetadata = metadata(
  [
    "kubernetes.io/config.hash",
    "kubernetes.io/config.mirror",
    ...BANDWIDTH_ANNOTATIONS,
    VPC_ANNOTATION,
    DOMAIN_ANNOTATION,
    AMBIENT_ANNOTATION,
  ],
  saveNetworkAnnotation,
);
type PodMetadata = Value<typeof podMetadata>;

const ipList = list(message({ ip: [1, text] }));

const spec = message({
  nodeName: [10, text],
  serviceAccountName: [8, text],
  hostNetwork: [11, flag],
  hostname: [16, text],
  hostnameOverride: [41, text],
  subdomain: [17, text],
  dnsPolicy: [6, text],
  dnsConfig: [26, dnsConfig],
  hostAliases: [23, hostAliases],
  runtimeClassName: [29, lenient(text)],
  os: [36, message({ name: [1, text] })],
  securityContext: [14, securityContext(8)],
  containers: [2, list(container)],
  initContainers: [20, list(container)],
});

const status = message({
  phase: [1, text],
  podIP: [6, text],
  hostIP: [5, text],
  podIPs: [12, ipList],
  hostIPs: [16, ipList],
  conditions: [2, list(podCondition)],
  containerStatuses: [8, list(containerStatus)],
  initContainerStatuses: [10, list(containerStatus)],
});
type PodStatus = Value<typeof status>;

export type Pod = ObjectOf<typeof Pod>;
export const Pod = resource({
  group: "",
  versions: ["v1"],
  kind: "Pod",
  apiName: "pods",
  isNamespaced: true,
  singular: "pod",
  plural: "pods",
  shape: fieldsOf<V1Pod>()(message({ metadata: [1, podMetadata], spec: [2, spec], status: [3, status] })),

  slim({ metadata, spec, status }) {
    const { annotations } = metadata;
    const podIPs = toAddresses(status.podIPs);
    const hostIPs = sharedHostIPs(status.hostIPs.map(({ ip }) => ip).join("\0"), () => toAddresses(status.hostIPs));
    const running = runningNames(status);
    const isReady = findCondition(status.conditions, "Ready")?.status === "True";
    const containers = [...spec.containers, ...spec.initContainers];
    const vpc = annotations[VPC_ANNOTATION];
    // This has to stay one object literal. A spread would make each pod slower to build and larger.
    return {
      kind: "Pod",
      namespace: namespaceOf(metadata),
      name: metadata.name,
      uid: metadata.uid,
      resourceVersion: metadata.resourceVersion,
      labels: sharedLabels(metadata.labels),
      created: metadata.creationTimestamp,
      /** `Kind/name` of its workload: the Deployment rather than the ReplicaSet. */
      owner: workloadOf(metadata),
      isMirror: annotations["kubernetes.io/config.mirror"] !== undefined,
      /** The events of a static pod carry this in place of its UID. */
      configHash: annotations["kubernetes.io/config.hash"],
      isTerminating: metadata.deletionTimestamp !== undefined,
      nodeName: spec.nodeName,
      hostNetwork: spec.hostNetwork,
      serviceAccount: sharedText(spec.serviceAccountName ?? "default"),
      isHostProcess: [spec, ...spec.containers].some((holder) => holder.securityContext.windowsOptions.hostProcess),
      wantsWindows: spec.os.name === "windows",
      hasRuntimeClass: spec.runtimeClassName !== undefined,
      phase: status.phase,
      scheduled: scheduledCondition(status),
      sandbox: sandboxCondition(status),
      isReady,
      obstacle: isReady ? undefined : obstacleOf(status),
      hasRunningContainer: running.length > 0,
      lastChanged: lastChanged(metadata, status),
      ports: portsOf(spec.containers, spec.initContainers),
      bandwidth: bandwidthLimits(metadata),
      /** The KubeVirt machine that it runs. */
      virtualMachine: virtualMachineOf(metadata),
      /** Its Kube-OVN VPC, unless that is the default one. Each VPC has an address space of its own. */
      vpc: vpc === DEFAULT_VPC ? undefined : vpc,
      /** Its containers and then its init containers. */
      containers: slimContainers(containers, running),
      /** The hosts in the cluster that its arguments and variables name. */
      dials: dialsOf(containers, namespaceOf(metadata)),
      hostname: spec.hostnameOverride ?? spec.hostname,
      dns: podDNSOf(spec),
      /** Whether Istio takes its traffic without a sidecar. */
      isInAmbientMesh: annotations[AMBIENT_ANNOTATION] === "enabled",
      podIP: singularAddress(status.podIP, podIPs),
      podIPs,
      hostIP: singularAddress(status.hostIP, hostIPs),
      hostIPs,
      /** Set on the pods of the control plane, of kube-proxy and of the node-local DNS cache. */
      component: componentOf(metadata, spec),
      /** Set on the pods of CNIs and load balancers. */
      agent: agentOf(metadata, spec),
      policyPrograms: policyProgramsOf(metadata, spec),
      /** Set on the pods of ingress-nginx and Traefik. */
      proxy: proxyProgramOf(spec.containers, [metadata.labels["app.kubernetes.io/name"]?.replace(/^rke2-/, "")]),
      networks: podNetworksIn(annotations),
    };
  },

  amendSaved: (fields, { ports, dials, component, agent, policyPrograms, proxy }) => {
    const withHosts = withDials(withLoopbackPorts(fields, ports.loopback), dials);
    const saved = withProxyProgram(withPolicyPrograms(withHosts, policyPrograms), proxy);
    if (component) return withComponentFlags(saved, component);
    return agent ? withAgentSettings(saved, agent) : saved;
  },
});

const sharedTexts = sharedValues<string>();
const sharedHostIPs = sharedValues<readonly Address[]>();

function sharedText(value: string): string {
  return sharedTexts(value, () => value);
}

let lastLabels: Labels = {};

/** The replicas of a workload follow each other in a list, and get the very same labels. */
function sharedLabels(labels: Labels): Labels {
  if (!sameLabels(labels, lastLabels)) lastLabels = labels;
  return lastLabels;
}

function toAddresses(entries: Value<typeof ipList>): readonly Address[] {
  return entries.map(({ ip = "" }) => toCompactAddress(ip));
}

/** The singular field nearly always repeats the list's first entry, which then need not be parsed or held again. */
function singularAddress(value: string | undefined, [first]: readonly Address[]): Address | undefined {
  if (value === undefined) return undefined;
  return first?.text === value ? first : toCompactAddress(value);
}

function scheduledCondition({ conditions }: PodStatus): Condition | undefined {
  const found = findCondition(conditions, "PodScheduled");
  return found && { status: found.status, since: found.since };
}

/** Kubernetes 1.25 to 1.27 call this condition PodHasNetwork. */
function sandboxCondition({ conditions }: PodStatus): (Condition & { readonly type: string }) | undefined {
  const type = conditions.find((each) => each.type === "PodReadyToStartContainers")?.type ?? "PodHasNetwork";
  const found = findCondition(conditions, type);
  return found && { type, status: found.status, since: found.since };
}

/** The latest of the pod's creation, its conditions' transitions and the start of its deletion. */
function lastChanged(meta: PodMetadata, { conditions }: PodStatus): Time | undefined {
  const { creationTimestamp, deletionTimestamp, deletionGracePeriodSeconds = 0 } = meta;
  const deletionStart = deletionTimestamp && deletionTimestamp - deletionGracePeriodSeconds * 1000;
  return latest(creationTimestamp, deletionStart, ...conditions.map(({ lastTransitionTime }) => lastTransitionTime));
}

interface BandwidthLimit {
  readonly annotation: string;
  readonly text: string;
}

const NO_LIMITS: readonly BandwidthLimit[] = [];

function bandwidthLimits({ annotations }: PodMetadata): readonly BandwidthLimit[] {
  const present = BANDWIDTH_ANNOTATIONS.filter((annotation) => annotations[annotation] !== undefined);
  if (present.length === 0) return NO_LIMITS;
  return present.map((annotation) => ({ annotation, text: annotations[annotation] ?? "" }));
}

function workloadOf({ ownerReferences, labels }: PodMetadata): string | undefined {
  const { kind, name } = ownerReferences.find((owner) => owner.controller) ?? {};
  // A mirror pod's owner is its node, which says nothing of what it runs.
  if (kind === undefined || name === undefined || kind === "Node") return undefined;
  return sharedText(ownerOfRevision(kind, name, labels) ?? `${kind}/${name}`);
}

/** Some workloads own their pods through one object for each revision. Its name and the pod's labels give them away. */
function ownerOfRevision(kind: string, name: string, labels: Labels): string | undefined {
  const dash = name.lastIndexOf("-");
  if (kind === "ReplicationController" && labels.deploymentconfig === name.slice(0, dash)) {
    return `DeploymentConfig/${labels.deploymentconfig}`;
  }
  if (kind !== "ReplicaSet") return undefined;
  for (const [label, ownerKind] of REVISION_HASHES) {
    const suffix = `-${labels[label] ?? ""}`;
    if (name.endsWith(suffix)) return `${ownerKind}/${name.slice(0, -suffix.length)}`;
  }
  return undefined;
}

/** What tells the revisions of a pod's workload apart. OpenShift calls that of a DeploymentConfig a deployment. */
export function revisionOf({ labels }: Pod): string | undefined {
  const keys = [...REVISION_HASHES.keys(), "controller-revision-hash", "deployment"];
  return keys.map((key) => labels[key]).find(Boolean);
}

export function podAddresses(pod: Pod): readonly Address[] {
  return pluralOrSingular(pod.podIPs, pod.podIP);
}

export function podHostAddresses(pod: Pod): readonly Address[] {
  return pluralOrSingular(pod.hostIPs, pod.hostIP);
}

/** The name under which the kubelet lists a pod in its /etc/hosts. */
export function hostnameOf({ hostname, name }: Pod): string {
  return (hostname ?? name).slice(0, 63).replace(/[-.]+$/, "");
}

export function isFinished(pod: Pod): boolean {
  return pod.phase === "Succeeded" || pod.phase === "Failed";
}
