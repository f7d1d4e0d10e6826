// The cluster whose nodes `--exec` can read. Each of its two nodes has a client and a web server.
import { writeFileSync } from "node:fs";
import { addPrograms, KUBE_PROXY_AGENT, startAgent, withPrograms } from "../cluster/node/agent-pod.ts";
import { IMAGE } from "../cluster/node/image.ts";
import { waitFor } from "../cluster/processes.ts";
import { deployment, sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "./cli.ts";
import { namespace } from "./live.ts";
import { startProxiedCluster } from "./proxied-cluster.ts";
import { sharedBetweenSuites } from "./tiers.ts";

export const PROXY_MODES = { n1: "iptables", n2: "nftables" };
export const FAMILIES = ["IPv4", "IPv6"];
/** Each node is once the client's and once the server's. */
export const DIRECTIONS = [
  { from: "n1", to: "n2" },
  { from: "n2", to: "n1" },
];
/** The rules that judge a node's own state. */
export const NODE_STATE_RULES = [
  "node-conntrack",
  "node-firewall",
  "node-forwarding",
  "node-interface-ip",
  "node-mtu",
  "node-route",
  "node-service-rules",
];
/** Its answer takes many full packets. That of `/` fits into a small one. */
export const LARGE_PAGE = "/large";

const CLIENT_PROGRAMS = ["sh", "sleep", "cat", "timeout", "curl", "getent"];
const SERVE_PAGES = `
  busybox mkdir /pages
  echo hello >/pages/index.html
  busybox seq 30000 >/pages${LARGE_PAGE}
  exec busybox httpd -f -h /pages -p 8080`;
const REQUEST_SECONDS = 3;

export const clientOn = (node) => `pod/client-${node}`;
/** Each Service has one family, so that a client cannot get around a fault by way of the other. */
export const serviceOn = (node, family = "IPv4") => (family === "IPv4" ? `pay-${node}` : `pay-${node}-v6`);
export const urlOn = (node, family, page = "/") => `http://${serviceOn(node, family)}.shop${page}`;

/** A Deployment in the namespace `shop`, and a Service of each family. */
export function webServer(node, replicas = 1, podSpec = { nodeName: node }) {
  const app = serviceOn(node);
  const container = { name: "main", image: IMAGE, command: ["sh", "-ec", SERVE_PAGES] };
  const services = FAMILIES.map((family) => ({
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: serviceOn(node, family) },
    spec: { selector: { app }, ipFamilies: [family], ports: [{ name: "http", port: 80, targetPort: 8080 }] },
  }));
  const objects = [deployment(app, replicas, { containers: [container], ...podSpec }), ...services];
  return objects.map((object) => ({ ...object, metadata: { ...object.metadata, namespace: "shop" } }));
}

class ReadableCluster {
  /** The ClusterIP of each Service in `shop`. */
  #addresses = {};

  constructor({ plane, nodes, enterNetwork, stop }) {
    Object.assign(this, { plane, nodes, enterNetwork, stop });
  }

  node(name) {
    return this.nodes.find((node) => node.name === name);
  }

  async populate() {
    const { plane, nodes } = this;
    for (const node of nodes) await addPrograms(node, "client", CLIENT_PROGRAMS);
    const clients = nodes.map(({ name }) => sleeper(`client-${name}`, name, withPrograms("client")));
    await plane.create(namespace("shop"), ...clients, ...nodes.flatMap(({ name }) => webServer(name)));
    await startAgent(plane, nodes, KUBE_PROXY_AGENT);
    await untilReady(plane, "--all");
    const { items } = await plane.get("services", "-n", "shop");
    for (const { metadata, spec } of items) this.#addresses[metadata.name] = spec.clusterIP;
    for (const direction of DIRECTIONS) await this.untilServed(direction);
  }

  /** Gives the exit code of curl in the client's pod. */
  async #curl(from, ...args) {
    const curl = ["curl", "--fail", "--silent", "--max-time", String(REQUEST_SECONDS), ...args];
    return (await this.plane.tryKubectl(["exec", clientOn(from), "--", ...curl])).code;
  }

  /** Like `urlOn`, but with the Service's address, so that DNS plays no part. */
  addressOn(node, family = "IPv4", page = "/") {
    const address = this.#addresses[serviceOn(node, family)];
    return `http://${family === "IPv6" ? `[${address}]` : address}${page}`;
  }

  /** Sends a real request, and says how it ended. */
  async request({ from, to }, family, page) {
    const code = await this.#curl(from, this.addressOn(to, family, page));
    return { 0: "answered", 7: "turned away", 28: "timed out" }[code] ?? `failed with ${code}`;
  }

  /** Waits until the client gets the large page by name, in both families. */
  async untilServed({ from, to }) {
    const urls = FAMILIES.map((family) => urlOn(to, family, LARGE_PAGE));
    const isServed = async () => (await this.#curl(from, "--fail-early", ...urls)) === 0;
    await waitFor(`the client on ${from} to be served from ${to}`, isServed);
  }

  /** Gives the built plugin's trace, and its exit code. */
  async trace(client, target, ...flags) {
    return parseReport(await this.plane.plugin(["trace", client, target, ...flags, "-o", "json"]));
  }

  /** Gives the path of the file. */
  async saveSnapshot(name) {
    const path = this.plane.workspace.path(`${name}.json`);
    writeFileSync(path, await this.plane.kubectl(["network-inspect", "snapshot", "-A", "--exec"]));
    return path;
  }
}

/** A suite has to leave this cluster as healthy as it found it. */
export const useReadableCluster = sharedBetweenSuites(async () => {
  const cluster = new ReadableCluster(await startProxiedCluster(PROXY_MODES));
  try {
    await cluster.populate();
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
});

export const findingsOnNodes = ({ findings }) =>
  brief({ findings: findings.filter(({ object }) => object.kind === "Node") });
export const problemsOf = ({ hops }) => hops.flatMap(({ problems }) => problems);
export const skipsOfNodeState = ({ skipped }) => skipped.filter(({ rule }) => NODE_STATE_RULES.includes(rule));
