import { KINDS } from "../../model/kinds.ts";
import {
  type ClusterObject,
  type ConfigMap,
  type Kind,
  type Node,
  NODE_IP_ANNOTATION,
  type Pod,
} from "../../model/objects.ts";
import { formatTime } from "../../util/time.ts";
import { isRecord } from "../decode/fields.ts";

/** The fields to keep. `true` keeps plain values only, so nothing unnamed can ride along. It applies to each entry of a list. */
type Shape = true | { readonly [field: string]: Shape } | ((value: unknown) => unknown);

function pick(shape: Shape, value: unknown): unknown {
  if (typeof shape === "function") return shape(value);
  if (Array.isArray(value))
    return value.length > 0 ? value.map((entry) => pick(shape, entry) ?? (shape === true ? "" : {})) : undefined;
  if (value instanceof Date) return formatTime(value.getTime());
  if (shape === true) return typeof value === "object" || value === "" ? undefined : value;
  if (!isRecord(value)) return undefined;
  const kept = Object.entries(shape).map(([field, inner]) => [field, pick(inner, value[field])] as const);
  return Object.fromEntries(kept.filter(([, inner]) => inner !== undefined));
}

function fields(...names: string[]): Record<string, Shape> {
  return Object.fromEntries(names.map((name) => [name, true]));
}

/** A map with each value passed through `keep`, which gives undefined to drop it. */
function mapped(keep: (key: string, value: unknown) => unknown): Shape {
  return (map) => {
    const kept = Object.entries(isRecord(map) ? map : {}).map(([key, value]) => [key, keep(key, value)] as const);
    return kept.some(([, value]) => value !== undefined) ? Object.fromEntries(kept) : undefined;
  };
}

const ANNOTATIONS_IN_USE = new Set([
  NODE_IP_ANNOTATION,
  "endpoints.kubernetes.io/last-change-trigger-time",
  "kubernetes.io/config.hash",
  "kubernetes.io/config.mirror",
  "kubernetes.io/egress-bandwidth",
  "kubernetes.io/ingress-bandwidth",
  "kubevirt.io/domain",
  "ovn.kubernetes.io/logical_router",
]);

const wholeMap = mapped((_, value) => value);
const identity = fields("name", "namespace", "uid", "resourceVersion", "creationTimestamp");
const metadata = {
  ...identity,
  ...fields("deletionTimestamp", "deletionGracePeriodSeconds"),
  labels: wholeMap,
  annotations: mapped((key, value) => (ANNOTATIONS_IN_USE.has(key) ? value : undefined)),
  ownerReferences: fields("apiVersion", "kind", "name", "uid", "controller"),
};

const condition = fields("type", "status", "lastTransitionTime");
const securityContext = (value: unknown): unknown => {
  const kept = pick({ windowsOptions: fields("hostProcess") }, value);
  return JSON.stringify(kept ?? {}).includes("true") ? kept : undefined;
};

function podShape({ component, containers }: Pod): Shape {
  const container = (settings?: Record<string, Shape>) => (all: unknown) => {
    const shapeOf = (raw: unknown): Shape => {
      const { variables = [], mountsHosts } =
        containers.find(({ name }) => isRecord(raw) && name === (raw.name ?? "")) ?? {};
      const env = variables.map(({ name, field }) => ({ name, valueFrom: { fieldRef: { fieldPath: field } } }));
      return {
        ...fields("name", "restartPolicy"),
        ports: fields("name", "containerPort", "protocol"),
        env: () => (env.length > 0 ? env : undefined),
        volumeMounts: () => (mountsHosts ? [{ name: "hosts", mountPath: "/etc/hosts" }] : undefined),
        securityContext,
        ...settings,
      };
    };
    return Array.isArray(all) ? all.map((raw) => pick(shapeOf(raw), raw) ?? {}) : undefined;
  };
  const flags = Object.entries(component?.flags ?? {}).flatMap(([name, value]) =>
    value === undefined ? [] : `--${name}=${value}`,
  );
  const settings = component && {
    image: () => [component.name, component.imageTag].filter(Boolean).join(":"),
    command: () => [component.name, ...flags],
  };
  const state = { name: true, state: { running: fields("startedAt") } } as const;
  return {
    metadata,
    spec: {
      ...fields("nodeName", "hostNetwork", "hostname", "hostnameOverride"),
      os: fields("name"),
      securityContext,
      containers: container(settings),
      initContainers: container(),
    },
    status: {
      ...fields("phase", "podIP", "hostIP"),
      podIPs: fields("ip"),
      hostIPs: fields("ip"),
      conditions: condition,
      containerStatuses: state,
      initContainerStatuses: state,
    },
  };
}

function nodeShape({ k3s }: Node): Shape {
  const k3sFlags = {
    "--node-ip": k3s?.nodeIP,
    "--cluster-cidr": k3s?.clusterCIDR,
    "--kubelet-arg": k3s?.kubeletNodeIP && `node-ip=${k3s.kubeletNodeIP}`,
  };
  const k3sWords = [
    k3s?.isServer ? "server" : "agent",
    ...Object.entries(k3sFlags).flatMap(([flag, value]) => (value ? [flag, value] : [])),
  ];
  // The keys of the other annotations give away the CNI.
  const annotations = mapped((key, value) => {
    if (key === "k3s.io/node-args" && k3s) return JSON.stringify(k3sWords);
    return ANNOTATIONS_IN_USE.has(key) ? value : key.startsWith("kubectl.") ? undefined : "";
  });
  return {
    metadata: { ...metadata, annotations },
    spec: { ...fields("providerID", "podCIDR", "podCIDRs"), taints: fields("key", "effect") },
    status: {
      addresses: fields("type", "address"),
      conditions: { ...condition, ...fields("reason", "message") },
      capacity: fields("pods"),
      nodeInfo: fields("kubeletVersion", "operatingSystem"),
    },
  };
}

function configMapShape({ settings: { serviceSubnet, podSubnet, proxyMode, ciliumIPAM } }: ConfigMap): Shape {
  const networking = (serviceSubnet ?? podSubnet) && JSON.stringify({ networking: { serviceSubnet, podSubnet } });
  const data = {
    ClusterConfiguration: networking,
    "config.conf": proxyMode && JSON.stringify({ mode: proxyMode }),
    ipam: ciliumIPAM,
  };
  return { metadata: identity, data: () => data };
}

const reference = fields("kind", "namespace", "name", "uid");

const SHAPES: Record<Exclude<Kind, "Pod" | "Node" | "ConfigMap" | "Event">, Shape> = {
  Service: {
    metadata,
    spec: {
      ...fields(
        "type",
        "clusterIP",
        "clusterIPs",
        "ipFamilies",
        "ipFamilyPolicy",
        "externalIPs",
        "externalName",
        "publishNotReadyAddresses",
      ),
      ...fields("healthCheckNodePort", "externalTrafficPolicy", "allocateLoadBalancerNodePorts"),
      ...fields("loadBalancerClass", "loadBalancerIP"),
      selector: wholeMap,
      ports: fields("name", "port", "protocol", "targetPort", "nodePort"),
    },
    status: { loadBalancer: { ingress: fields("ip") } },
  },
  EndpointSlice: {
    metadata,
    addressType: true,
    endpoints: { addresses: true, conditions: fields("ready"), targetRef: reference },
    ports: fields("name", "port", "protocol"),
  },
  IPAddress: { metadata, spec: { parentRef: fields("group", "resource", "namespace", "name") } },
  ServiceCIDR: { metadata: identity, spec: fields("cidrs") },
  Network: { metadata: identity, status: { clusterNetwork: fields("cidr") } },
};

function shapeFor(object: ClusterObject): Shape {
  switch (object.kind) {
    case "Pod":
      return podShape(object);
    case "Node":
      return nodeShape(object);
    case "ConfigMap":
      return configMapShape(object);
    case "Event": {
      const { about, reason, message, lastSeen } = object;
      const lastTimestamp = (): unknown => (lastSeen === undefined ? undefined : formatTime(lastSeen));
      return {
        metadata: identity,
        involvedObject: () => about,
        reason: () => reason,
        message: () => message,
        lastTimestamp,
      };
    }
    default:
      return SHAPES[object.kind];
  }
}

/** An API object with only what the plugin uses of it. `object` is what it was decoded to. */
export function trim(raw: unknown, object: ClusterObject): object {
  const { group, versions } = KINDS[object.kind];
  const apiVersion = [group, versions[0]].filter(Boolean).join("/");
  return { apiVersion, kind: object.kind, ...(pick(shapeFor(object), raw) as object) };
}
