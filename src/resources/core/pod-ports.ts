import { embedded, lenient, notSaved } from "../shapes/modifiers.ts";
import { number, portNumberOrName, text } from "../shapes/scalars.ts";
import type { Value } from "../shapes/shape.ts";
import { list, message } from "../shapes/structures.ts";
import { rememberingLast, sharedValues } from "../shared-values.ts";
import { type LoopbackPort, loopbackPorts } from "./pod-loopback.ts";
import { type Configured, configuredPorts } from "./pod-port-settings.ts";

/** A port that a container declares. That is only a note: the container may listen on others, and not on this one. */
export interface DeclaredPort {
  readonly name?: string;
  readonly container?: string;
  readonly protocol: string;
  readonly number?: number;
  readonly hostPort?: number;
  /** The one address of its node at which the host port is open, if it names one. */
  readonly hostIP?: string;
  readonly isOfSidecar: boolean;
  readonly isOfMeshProxy: boolean;
}

export interface PodPorts {
  readonly declared: readonly DeclaredPort[];
  /** The TCP ports that probes give by number. A probe that gives a name refers to a declared port. */
  readonly probed: readonly number[];
  /** The ports that arguments or variables name. They do not say in which protocol. */
  readonly configured: readonly number[];
  /** The ports that seem to be bound to loopback alone. */
  readonly loopback: readonly LoopbackPort[];
  /** Whether a service mesh's proxy takes the pod's connections, and so may pass them on to any address and port. */
  readonly hasMeshProxy: boolean;
}

/** The containers that Istio, Linkerd, Consul and Kuma add to a pod. */
const MESH_PROXIES = ["istio-proxy", "linkerd-proxy", "consul-dataplane", "envoy-sidecar", "kuma-sidecar"];
/** App Mesh and OSM call theirs `envoy`, as many gateways do. These init containers tell them apart. */
const ENVOY_MESH_SETUPS = ["proxyinit", "osm-init"];

/** A snapshot keeps what pod-loopback.ts has made of it. */
const probeHost = notSaved(lenient(text));

/** Only the port is kept, as a probe's headers and command can hold credentials. */
const probe = lenient(
  embedded(
    1,
    message({
      httpGet: [2, message({ port: [2, portNumberOrName], host: [3, probeHost] })],
      tcpSocket: [3, message({ port: [1, portNumberOrName], host: [2, probeHost] })],
      grpc: [4, message({ port: [1, number] })],
    }),
  ),
);

const ports = list(
  message({
    name: [1, text],
    hostPort: [2, lenient(number)],
    containerPort: [3, number],
    protocol: [4, text],
    hostIP: [5, lenient(text)],
  }),
);

/** The fields of a container that say something about its ports. */
export const portFields = {
  name: [1, text],
  restartPolicy: [24, text],
  ports: [6, ports],
  livenessProbe: [10, probe],
  readinessProbe: [11, probe],
  startupProbe: [22, probe],
} as const;

export type PortsOfContainer = Configured & {
  readonly [K in keyof typeof portFields]: Value<(typeof portFields)[K][1]>;
};

function isMeshProxy(
  container: PortsOfContainer,
  containers: readonly PortsOfContainer[],
  initContainers: readonly PortsOfContainer[],
): boolean {
  // A gateway runs the same proxy by itself, as its application.
  if (containers.every((each) => each === container)) return false;
  if (container.name === "envoy") return initContainers.some(({ name = "" }) => ENVOY_MESH_SETUPS.includes(name));
  return MESH_PROXIES.includes(container.name ?? "");
}

const sharedPorts = sharedValues<PodPorts>();

export const portsOf = rememberingLast(toPorts);

/** Of the init containers, only sidecars keep running to serve a port. Their ports come last. */
function toPorts(containers: readonly PortsOfContainer[], initContainers: readonly PortsOfContainer[]): PodPorts {
  const sidecars = initContainers.filter(({ restartPolicy }) => restartPolicy === "Always");
  const declared: DeclaredPort[] = [];
  const probed: number[] = [];
  const configured: number[] = [];
  let hasMeshProxy = false;
  const running = [...containers, ...sidecars];
  for (const [index, container] of running.entries()) {
    const isOfSidecar = index >= containers.length;
    const isOfMeshProxy = isMeshProxy(container, containers, initContainers);
    hasMeshProxy ||= isOfMeshProxy;
    if (!isOfMeshProxy) configured.push(...configuredPorts(container));
    for (const { name, protocol = "TCP", containerPort, hostPort, hostIP } of container.ports) {
      declared.push({
        name,
        container: container.name,
        protocol,
        number: containerPort,
        hostPort,
        hostIP,
        isOfSidecar,
        isOfMeshProxy,
      });
    }
    for (const { httpGet, tcpSocket, grpc } of [
      container.livenessProbe,
      container.readinessProbe,
      container.startupProbe,
    ]) {
      const port = httpGet.port ?? tcpSocket.port ?? grpc.port;
      if (typeof port === "number" && !probed.includes(port)) probed.push(port);
    }
  }
  const all = { declared, probed, configured, loopback: loopbackPorts(running), hasMeshProxy };
  return sharedPorts(JSON.stringify(all), () => all);
}
