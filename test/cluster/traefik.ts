// The real Traefik as a pod, behind a load balancer's address. It serves Ingresses and the Gateway API.
import { join } from "node:path";
import type { ControlPlane } from "./control-plane.ts";
import type { FullCluster } from "./full-cluster.ts";
import { GATEWAY_GROUP, installGatewayAPI, removeGatewayAPI } from "./gateway-api.ts";
import { LIBRARY_FOLDERS } from "./node/agent-pod.ts";
import { shell } from "./node/sandbox.ts";
import type { TestNode } from "./node/test-node.ts";
import { waitFor } from "./processes.ts";
import { condaEnvironment } from "./tools.ts";

const TRAEFIK_RELEASE = "3.7.1";
/** It is the cluster's one image under another name. The pod mounts the program from the machine. */
const TRAEFIK_IMAGE = `localhost/traefik:${TRAEFIK_RELEASE}`;
export const LOAD_BALANCER_ADDRESS = "203.0.113.80";
/** As in Traefik's Helm chart, the Service has other ports than the pod. */
export const ENTRY_POINTS = {
  web: { port: 80, containerPort: 8000 },
  other: { port: 81, containerPort: 8001 },
};
const API_PORT = 8080;
const PROVIDERS = ["kubernetes", "kubernetesgateway"];

const name = "traefik";
const namespace = "traefik";
const labels = { "app.kubernetes.io/name": name };
const entryPoints = Object.entries(ENTRY_POINTS);

const FLAGS = [
  "--global.checkNewVersion=false",
  "--global.sendAnonymousUsage=false",
  ...entryPoints.map(([name, { containerPort }]) => `--entryPoints.${name}.address=:${containerPort}/tcp`),
  `--entryPoints.traefik.address=:${API_PORT}/tcp`,
  "--api.insecure=true",
  "--api.dashboard=false",
  "--ping=true",
  "--providers.providersThrottleDuration=100ms",
  "--providers.kubernetesingress",
  `--providers.kubernetesingress.ingressendpoint.publishedservice=${namespace}/${name}`,
  "--providers.kubernetesgateway",
  `--providers.kubernetesgateway.statusaddress.service.name=${name}`,
  `--providers.kubernetesgateway.statusaddress.service.namespace=${namespace}`,
];

/** A rule that Traefik has made of a route, as its API shows it. */
export interface Router {
  readonly name: string;
  readonly provider: string;
  readonly rule: string;
  readonly priority: number;
  /** The names of its entry points. */
  readonly using: readonly string[];
}

type Cluster = Pick<FullCluster, "plane" | "enterNetwork">;

function podSpec({ kubeconfig, certificate }: ControlPlane, program: string, flags: readonly string[]): object {
  const files = [
    { name: "program", path: program, mountPath: "/traefik" },
    { name: "kubeconfig", path: kubeconfig, mountPath: "/kubeconfig" },
    { name: "certificate", path: certificate, mountPath: certificate },
    ...LIBRARY_FOLDERS.map((path, index) => ({ name: `libraries-${index}`, path, mountPath: path })),
  ];
  const container = {
    name,
    image: TRAEFIK_IMAGE,
    command: ["/traefik"],
    args: [...FLAGS, ...flags],
    // The pod has no token, and Traefik reads a kubeconfig only if it seems to run outside a cluster.
    env: [
      { name: "KUBERNETES_SERVICE_HOST", value: "" },
      { name: "KUBECONFIG", value: "/kubeconfig" },
    ],
    ports: entryPoints.map(([name, { containerPort }]) => ({ name, containerPort })),
    readinessProbe: { httpGet: { path: "/ping", port: API_PORT }, periodSeconds: 1, timeoutSeconds: 10 },
    volumeMounts: files.map(({ name, mountPath }) => ({ name, mountPath, readOnly: true })),
  };
  return {
    terminationGracePeriodSeconds: 0,
    enableServiceLinks: false,
    containers: [container],
    volumes: files.map(({ name, path }) => ({ name, hostPath: { path } })),
  };
}

export class Traefik {
  readonly #cluster: Cluster;
  readonly #node: TestNode;

  /** The node needs `startProxy`. */
  constructor(cluster: Cluster, node: TestNode) {
    this.#cluster = cluster;
    this.#node = node;
  }

  /** Creates all but the pod: the Gateway API, the classes named `traefik`, and the Service with its address. */
  async install(): Promise<void> {
    const { plane, enterNetwork } = this.#cluster;
    await Promise.all([installGatewayAPI(plane), this.#node.aliasImage(TRAEFIK_IMAGE)]);
    const ports = entryPoints.map(([name, { port }]) => ({ name, port, targetPort: name }));
    await plane.create(
      { apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } },
      {
        apiVersion: "v1",
        kind: "Service",
        metadata: { name, namespace, labels },
        spec: { type: "LoadBalancer", selector: labels, ports },
      },
      {
        apiVersion: "networking.k8s.io/v1",
        kind: "IngressClass",
        metadata: { name },
        spec: { controller: "traefik.io/ingress-controller" },
      },
      {
        apiVersion: `${GATEWAY_GROUP}/v1`,
        kind: "GatewayClass",
        metadata: { name },
        spec: { controllerName: "traefik.io/gateway-controller" },
      },
    );
    // No load balancer runs. A route leads its address to the node, where kube-proxy takes it like any other.
    await plane.setStatus(["service", name, "-n", namespace], {
      loadBalancer: { ingress: [{ ip: LOAD_BALANCER_ADDRESS }] },
    });
    await shell(enterNetwork, 'ip route add "$1" via "$2"', LOAD_BALANCER_ADDRESS, this.#node.addresses.IPv4);
  }

  /**
   * Returns once it serves the routes that exist now, of which each provider needs one. A provider reads all its objects
   * before it gives its first rule, so a new Traefik shows when it is up to date, which a running one does not.
   */
  async start(flags: readonly string[] = []): Promise<void> {
    const { plane } = this.#cluster;
    const program = join(await traefikEnvironment(), "bin", "traefik");
    const spec = { nodeName: this.#node.name, ...podSpec(plane, program, flags) };
    await plane.create({
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: { name, namespace, labels },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    });
    await plane.kubectl(["rollout", "status", `deployment/${name}`, "-n", namespace, "--timeout=180s"]);
    await waitFor("Traefik to load its routes", async () => {
      const routers = await this.routers();
      return PROVIDERS.every((each) => routers.some(({ provider }) => provider === each));
    });
    await waitFor("kube-proxy to lead to Traefik", () =>
      this.#curl(`http://${LOAD_BALANCER_ADDRESS}/`).then(
        () => true,
        () => false,
      ),
    );
  }

  async stop(): Promise<void> {
    await this.#cluster.plane.kubectl(["delete", "deployments,pods", "--all", "-n", namespace]);
  }

  async routers(): Promise<Router[]> {
    const ip = await this.#cluster.plane.kubectl(["get", "pods", "-n", namespace, "-o", "jsonpath={..status.podIP}"]);
    return JSON.parse(await this.#curl(`http://${ip}:${API_PORT}/api/http/routers?per_page=10000`)) as Router[];
  }

  #curl(url: string): Promise<string> {
    return shell(this.#cluster.enterNetwork, 'curl --disable --silent --show-error --max-time 5 "$1"', url);
  }

  async uninstall(): Promise<void> {
    const { plane, enterNetwork } = this.#cluster;
    await this.stop();
    await plane.kubectl(["delete", "--ignore-not-found", `namespace/${namespace}`, `ingressclass/${name}`]);
    await removeGatewayAPI(plane);
    await shell(enterNetwork, 'ip route flush "$1"', LOAD_BALANCER_ADDRESS);
  }
}

export function traefikEnvironment(): Promise<string> {
  return condaEnvironment(`traefik-${TRAEFIK_RELEASE}`, [`traefik=${TRAEFIK_RELEASE}`]);
}
