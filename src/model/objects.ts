import type { CIDR } from "../address/cidr.ts";
import type { Address } from "../address/ip.ts";
import type { Time } from "../util/time.ts";
export type Labels = Readonly<Partial<Record<string, string>>>;

interface Metadata {
  readonly namespace?: string;
  readonly name: string;
  readonly uid?: string;
  readonly resourceVersion?: string;
  readonly labels: Labels;
  readonly created?: Time;
}

export interface Condition {
  readonly status: string;
  readonly since?: Time;
  readonly reason?: string;
  readonly message?: string;
}

/** The few command-line flags of a Kubernetes component that rules use, without their dashes. */
export type Flags = Readonly<Partial<Record<string, string>>>;

export interface Component {
  readonly name: string;
  readonly imageTag?: string;
  readonly flags: Flags;
}

export interface NamedPort {
  readonly name: string;
  readonly protocol: string;
  readonly number?: number;
}

/** The fields of a pod's status that the Downward API can put into a variable. */
export const ADDRESS_FIELDS = ["status.podIP", "status.podIPs", "status.hostIP", "status.hostIPs"] as const;
export type AddressField = (typeof ADDRESS_FIELDS)[number];

export interface AddressVariable {
  readonly name: string;
  readonly field: AddressField;
}

export interface Container {
  readonly name: string;
  readonly isRunning: boolean;
  readonly variables: readonly AddressVariable[];
  /** Whether a volume stands in for the kubelet's /etc/hosts. */
  readonly mountsHosts: boolean;
}

export interface Pod extends Metadata {
  readonly kind: "Pod";
  readonly namespace: string;
  /** `Kind/name` of the workload, a Deployment rather than its ReplicaSet. */
  readonly owner?: string;
  readonly isMirror: boolean;
  /** What a static pod's events carry in place of its UID. */
  readonly configHash?: string;
  readonly isTerminating: boolean;
  readonly nodeName?: string;
  readonly hostNetwork: boolean;
  readonly isHostProcess: boolean;
  readonly wantsWindows: boolean;
  readonly phase?: string;
  readonly scheduled?: Condition;
  readonly sandbox?: Condition & { readonly type: string };
  readonly isReady: boolean;
  readonly hasRunningContainer: boolean;
  /** The latest of its creation, its conditions' transitions and the start of its deletion. */
  readonly lastChanged?: Time;
  readonly namedPorts: readonly NamedPort[];
  /** The bandwidth annotations that it has. */
  readonly bandwidth: readonly { readonly annotation: string; readonly text: string }[];
  /** The KubeVirt machine that it runs. */
  readonly virtualMachine?: string;
  /** Its Kube-OVN VPC, unless that is the default one. A VPC has an address space of its own. */
  readonly vpc?: string;
  /** With its init containers. */
  readonly containers: readonly Container[];
  /** Set if its spec names one. */
  readonly hostname?: string;
  readonly podIP?: Address;
  readonly podIPs: readonly Address[];
  readonly hostIP?: Address;
  readonly hostIPs: readonly Address[];
  /** Set on the pods of the control plane and of kube-proxy. */
  readonly component?: Component;
}

export interface NodeAddress extends Address {
  readonly type: string;
}

/** Text from a field that should hold a CIDR. */
export interface CIDRText {
  readonly text: string;
  readonly cidr: CIDR | undefined;
}

export interface K3sSettings {
  readonly isServer?: boolean;
  /** What k3s hands to the kubelet, and its own flag of the same name. */
  readonly kubeletNodeIP?: string;
  readonly nodeIP?: string;
  readonly clusterCIDR?: string;
}

export interface Node extends Metadata {
  readonly kind: "Node";
  readonly addresses: readonly NodeAddress[];
  readonly ready?: Condition;
  readonly networkUnavailable?: Condition;
  readonly taints: readonly { readonly key: string; readonly effect: string }[];
  readonly podCIDR?: CIDRText;
  readonly podCIDRs: readonly CIDRText[];
  /** `status.capacity.pods`, a quantity. */
  readonly podCapacity?: string;
  /** The domains of its annotations, which give away the CNI. */
  readonly annotationDomains: readonly string[];
  readonly isVirtual: boolean;
  readonly isWindows: boolean;
  readonly isUninitialized: boolean;
  readonly isTerminating: boolean;
  readonly providerID?: string;
  readonly kubeletVersion?: string;
  /** The `provided-node-ip` annotation, as written. */
  readonly providedNodeIP?: string;
  readonly k3s?: K3sSettings;
}

export interface ServicePort {
  readonly port?: number;
  readonly protocol: string;
  /** Set if `targetPort` is a name rather than a number. */
  readonly targetName?: string;
  readonly targetNumber?: number;
  readonly nodePort?: number;
}

export interface Service extends Metadata {
  readonly kind: "Service";
  readonly namespace: string;
  readonly type: string;
  readonly isTerminating: boolean;
  /** Absent where it is empty. */
  readonly selector?: Labels;
  readonly publishesNotReady: boolean;
  readonly ports: readonly ServicePort[];
  /** With the health check's port, which comes from the same pool. */
  readonly nodePorts: readonly number[];
  readonly externalIPs: readonly Address[];
  /** Its load balancer's. */
  readonly ingressIPs: readonly Address[];
  readonly externalName?: string;
  readonly clusterIP?: Address;
  readonly clusterIPs: readonly Address[];
  readonly ipFamilies: readonly string[];
  readonly ipFamilyPolicy?: string;
}

export interface Endpoint {
  readonly address: Address;
  readonly isReady: boolean;
  readonly podName?: string;
  readonly podUID?: string;
}

export interface EndpointSlice extends Metadata {
  readonly kind: "EndpointSlice";
  readonly namespace: string;
  readonly serviceName?: string;
  readonly serviceUID?: string;
  readonly managedBy?: string;
  readonly lastTriggered?: Time;
  readonly endpoints: readonly Endpoint[];
}

export interface IPAddress extends Metadata {
  readonly kind: "IPAddress";
  readonly address: Address;
  readonly isFromServiceAllocator: boolean;
  readonly parent?: { readonly resource: string; readonly namespace?: string; readonly name: string };
}

export interface ServiceCIDR extends Metadata {
  readonly kind: "ServiceCIDR";
  readonly cidrs: readonly string[];
}

export interface ConfigMap extends Metadata {
  readonly kind: "ConfigMap";
  readonly namespace: string;
  /** Only the settings that rules use; the rest of the data is never kept. */
  readonly settings: {
    readonly serviceSubnet?: string;
    readonly podSubnet?: string;
    readonly proxyMode?: string;
    readonly ciliumIPAM?: string;
  };
}

export interface Event extends Metadata {
  readonly kind: "Event";
  readonly namespace: string;
  readonly about: {
    readonly kind?: string;
    readonly namespace?: string;
    readonly name?: string;
    readonly uid?: string;
  };
  readonly reason: string;
  readonly message: string;
  readonly lastSeen?: Time;
}

/** OpenShift's `networks.config.openshift.io`. */
export interface Network extends Metadata {
  readonly kind: "Network";
  readonly clusterCIDRs: readonly string[];
}

export type ClusterObject =
  Pod | Node | Service | EndpointSlice | IPAddress | ServiceCIDR | ConfigMap | Event | Network;
export type Kind = ClusterObject["kind"];
export type ObjectOf<K extends Kind> = Extract<ClusterObject, { kind: K }>;

/** The kinds that have a command of their own. */
export const INSPECTED_KINDS = ["Pod", "Node", "Service"] as const;
export type InspectedKind = (typeof INSPECTED_KINDS)[number];
/** What a finding can be about. */
export type Subject = ObjectOf<InspectedKind | "IPAddress">;

export const NODE_IP_ANNOTATION = "alpha.kubernetes.io/provided-node-ip";

interface Named {
  readonly namespace?: string;
  readonly name: string;
}

export function qualifiedName({ namespace, name }: Named): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

export function objectKey(object: Named & { readonly kind: string }): string {
  return `${object.kind} ${qualifiedName(object)}`;
}

/** A plural field wins; objects from before dual stack have only the singular one. */
function pluralOrSingular<T>(plural: readonly T[], singular: T | undefined): readonly T[] {
  return plural.length > 0 || !singular ? plural : [singular];
}

export function podAddresses(pod: Pod): readonly Address[] {
  return pluralOrSingular(pod.podIPs, pod.podIP);
}

export function podHostAddresses(pod: Pod): readonly Address[] {
  return pluralOrSingular(pod.hostIPs, pod.hostIP);
}

export function serviceAddresses(service: Service): readonly Address[] {
  return pluralOrSingular(service.clusterIPs, service.clusterIP);
}

/** Where the two fields disagree, the singular one wins in its family, as it does on an apiserver. */
export function podCIDRTexts({ podCIDR, podCIDRs }: Node): readonly CIDRText[] {
  const [own, first] = [podCIDR?.cidr, podCIDRs[0]?.cidr];
  if (!podCIDR || !own || !first || own.text === first.text) return pluralOrSingular(podCIDRs, podCIDR);
  return [podCIDR, ...podCIDRs.filter(({ cidr }) => cidr?.family !== own.family)];
}

export function podCIDRsOf(node: Node): CIDR[] {
  return podCIDRTexts(node)
    .map(({ cidr }) => cidr)
    .filter((cidr) => cidr !== undefined);
}

export function isIPType({ type }: NodeAddress): boolean {
  return type === "InternalIP" || type === "ExternalIP";
}

/** The name under which the kubelet lists a pod in its /etc/hosts. */
export function hostnameOf({ hostname, name }: Pod): string {
  return (hostname ?? name).slice(0, 63).replace(/[-.]+$/, "");
}

export function isFinished(pod: Pod): boolean {
  return pod.phase === "Succeeded" || pod.phase === "Failed";
}

/** What troubleshoot.sh puts in place of what it masks, and what must-gather-clean does. */
const REDACTION = /\*\*\*HIDDEN\*\*\*|x-ipv[46]-\d+-x|xxx\.xxx\.xxx|xxxx:xxxx/;

export function isRedacted(text: string | undefined): boolean {
  return text !== undefined && REDACTION.test(text);
}
