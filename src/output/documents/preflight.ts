import {
  FIELDS_NOT_EXAMINED,
  type Movements,
  NOT_EXAMINED,
  type Preflight,
  type ServiceChange,
} from "../../queries/preflight/types.ts";
import { NEW_NODE_PORT, type PortSpec, type ServiceSpec } from "../../resources/core/service-spec.ts";
import { commandText } from "../terminal/shell.ts";
import {
  documentHead,
  type DocumentHead,
  type GapDocument,
  gapDocument,
  objectRefDocument,
  type ObjectRefDocument,
} from "./common.ts";

/** What `preflight` prints as JSON or YAML. */
export interface PreflightDocument extends DocumentHead<"Preflight"> {
  readonly services: readonly ServiceChangeDocument[];
  /** Mistakes in the manifests that belong to no Service. */
  readonly warnings: readonly string[];
  readonly notExamined: readonly string[];
  readonly unread: readonly GapDocument[];
  /** The paths of the fields whose values are not examined. */
  readonly fieldsNotExamined: readonly string[];
}

type Outcome = "created" | "changed" | "unchanged" | "no-effect" | "refused" | "panic";

export interface ServiceChangeDocument {
  readonly object: ObjectRefDocument;
  readonly before?: ServiceSpecDocument;
  readonly outcome: Outcome | "unknown";
  readonly after?: ServiceSpecDocument;
  readonly reason?: string;
  readonly wayRound?: string;
  /** When the outcome is unknown, this is the one that the other fields describe. */
  readonly likeliest?: Outcome;
  readonly clusterIPs?: MovementsDocument;
  readonly nodePorts?: MovementsDocument;
  readonly wiped?: readonly string[];
  /** Each command is one line, quoted for a POSIX shell. */
  readonly commands: readonly string[];
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  /** Set if connections that get through today would no longer do so. */
  readonly losesBackends?: true;
}

export interface MovementsDocument {
  readonly kept: readonly string[];
  readonly allocated: readonly string[];
  readonly released: readonly string[];
}

/** A node port is `new` if the apiserver has yet to allocate it. */
type NodePort = number | "new";

export interface ServiceSpecDocument {
  readonly type?: string;
  readonly clusterIP?: string;
  readonly clusterIPs?: readonly string[];
  readonly ipFamilies?: readonly string[];
  readonly ipFamilyPolicy?: string;
  readonly ports?: readonly ServicePortDocument[];
  readonly selector?: Readonly<Partial<Record<string, string>>>;
  readonly externalName?: string;
  readonly externalIPs?: readonly string[];
  readonly externalTrafficPolicy?: string;
  readonly healthCheckNodePort?: NodePort;
  readonly allocateLoadBalancerNodePorts?: boolean;
  readonly loadBalancerClass?: string;
  readonly loadBalancerIP?: string;
  readonly loadBalancerSourceRanges?: readonly string[];
}

export interface ServicePortDocument {
  readonly port: number;
  readonly name?: string;
  readonly protocol?: string;
  readonly targetPort?: string | number;
  readonly nodePort?: NodePort;
}

export function preflightDocument(preflight: Preflight): PreflightDocument {
  return {
    ...documentHead("Preflight", preflight),
    services: preflight.services.map(serviceChangeDocument),
    warnings: preflight.warnings,
    notExamined: NOT_EXAMINED,
    unread: preflight.unread.map(gapDocument),
    fieldsNotExamined: FIELDS_NOT_EXAMINED,
  };
}

function serviceChangeDocument(change: ServiceChange): ServiceChangeDocument {
  return {
    object: objectRefDocument(change.object),
    before: change.before && serviceSpecDocument(change.before),
    outcome: change.outcome,
    after: change.after && serviceSpecDocument(change.after),
    reason: change.reason,
    wayRound: change.wayRound,
    likeliest: change.likeliest,
    clusterIPs: change.clusterIPs && movementsDocument(change.clusterIPs),
    nodePorts: change.nodePorts && movementsDocument(change.nodePorts),
    wiped: change.wiped,
    commands: change.commands.map(commandText),
    warnings: change.warnings,
    notes: change.notes,
    losesBackends: change.losesBackends,
  };
}

function movementsDocument({ kept, allocated, released }: Movements): MovementsDocument {
  return { kept, allocated, released };
}

function serviceSpecDocument(spec: ServiceSpec): ServiceSpecDocument {
  return inOrderOf(spec, {
    type: spec.type,
    clusterIP: spec.clusterIP,
    clusterIPs: spec.clusterIPs,
    ipFamilies: spec.ipFamilies,
    ipFamilyPolicy: spec.ipFamilyPolicy,
    ports: spec.ports?.map(servicePortDocument),
    selector: spec.selector && Object.fromEntries(Object.entries(spec.selector)),
    externalName: spec.externalName,
    externalIPs: spec.externalIPs,
    externalTrafficPolicy: spec.externalTrafficPolicy,
    healthCheckNodePort: nodePortDocument(spec.healthCheckNodePort),
    allocateLoadBalancerNodePorts: spec.allocateLoadBalancerNodePorts,
    loadBalancerClass: spec.loadBalancerClass,
    loadBalancerIP: spec.loadBalancerIP,
    loadBalancerSourceRanges: spec.loadBalancerSourceRanges,
  });
}

function servicePortDocument(port: PortSpec): ServicePortDocument {
  return inOrderOf(port, {
    port: port.port,
    name: port.name,
    protocol: port.protocol,
    targetPort: port.targetPort,
    nodePort: nodePortDocument(port.nodePort),
  });
}

/** A spec's keys come in the order in which the change set them. People compare saved output, so that order stays. */
function inOrderOf<T extends object>(original: object, document: T): T {
  const order = Object.keys(original);
  const entries = Object.entries(document).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return Object.fromEntries(entries) as T;
}

function nodePortDocument(port: number | undefined): NodePort | undefined {
  return port === NEW_NODE_PORT ? "new" : port;
}
