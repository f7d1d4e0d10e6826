import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_ROOT } from "../../test/cluster/tools.ts";
import { Workspace } from "../../test/cluster/workspace.ts";
import { compare, type Contender, measure } from "./measure.ts";

const ROUNDS = 3;
const COUNTS = [1000, 4000];
const PODS_PER_SERVICE = 3;
const DOTS_PER_COUNT = 50;
const CREATED = "2025-06-01T00:00:00Z";
const READY = [{ type: "Ready", status: "True", lastTransitionTime: CREATED }];

interface Input {
  readonly name: string;
  readonly args: readonly string[];
  readonly items: readonly object[];
  readonly isRight: (output: string) => boolean;
}

/** Inputs on which a plain search would take quadratic time. Four times the size should take at most four times as long. */
export async function benchCosts(): Promise<void> {
  console.log("Costs: inputs of two sizes, with -f FILE");
  const workspace = new Workspace();
  try {
    const output = workspace.path("output");
    const contender = ({ name, args, items, isRight }: Input): Contender => {
      const path = workspace.path(`${name}.json`);
      writeFileSync(path, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
      const plugin = join(PROJECT_ROOT, "bin", "kubectl-network-inspect");
      const argv = [plugin, ...args, "-f", path, "--grace=0", "--fail-on=never"];
      const run: Contender["run"] = async () => {
        const cost = await measure(argv, { PATH: process.env.PATH }, output);
        if (!isRight(readFileSync(output, "utf8"))) throw new Error(`wrong report on ${name}`);
        return cost;
      };
      return { name, rounds: ROUNDS, run };
    };
    const inputs = [mistypedSelectors, fullCalicoPools, otherFullPools, longValue];
    await compare(inputs.flatMap((input) => COUNTS.map((count) => contender(input(count)))));
  } finally {
    await workspace.close();
  }
}

/** Each selector shares one label with every pod, and has a typo in the other. */
function mistypedSelectors(count: number): Input {
  const app = (n: number): string => createHash("sha256").update(String(n)).digest("hex").slice(0, 12);
  const mistyped = (n: number): string => `${app(n).slice(0, 6)}x${app(n).slice(7)}`;
  return {
    name: `${count} Services that select nothing`,
    args: ["services", "-o", "json"],
    items: [
      node("192.0.2.1"),
      ...times(count * PODS_PER_SERVICE, (n) => pod(n, ipv4("10.244", n), { tier: "web", app: app(n) })),
      ...times(count, (n) => service(n, { selector: { tier: "web", app: mistyped(n) } })),
    ],
    isRight: (output) => {
      const hints = new Set(output.match(/tier=web,app=\w+ matches no pod; the nearest, pod-\d+/g));
      return times(count, (n) => `tier=web,app=${mistyped(n)} matches no pod; the nearest, pod-${n}`).every((hint) =>
        hints.has(hint),
      );
    },
  };
}

function fullCalicoPools(count: number): Input {
  const calico = (kind: string, n: number, spec: object): object =>
    object("crd.projectcalico.org/v1", kind, { name: `pool-${n}` }, { spec });
  const items = times(count, (n) => {
    const cidr = `${ipv4("10.244", n)}/32`;
    const attributes = [{ secondary: { namespace: "default", pod: `pod-${n}`, node: "node" } }];
    return [
      calico("IPPool", n, { cidr, blockSize: 32 }),
      calico("IPAMBlock", n, { cidr, affinity: "host:node", allocations: [0], attributes }),
      pod(n, ipv4("10.244", n)),
    ];
  });
  return {
    name: `${count} full pools of Calico`,
    args: ["all", "-A", "-o", "json"],
    items: [node("192.0.2.1"), ...items.flat()],
    isRight: (output) => fullPoolCount(output) === count,
  };
}

function otherFullPools(count: number): Input {
  const items = times(count, (n) => {
    const name = `pool-${n}`;
    const range = `${ipv4("10.64", 4 * n + 3)}/30`;
    const config = JSON.stringify({ type: "macvlan", ipam: { type: "whereabouts", range } });
    const holder = { id: "1f", podref: `default/pod-${n}` };
    const ip = ipv4("10.128", n);
    return [
      object("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", { name, namespace: "default" }, { spec: { config } }),
      object(
        "whereabouts.cni.cncf.io/v1alpha1",
        "IPPool",
        { name: range.replace("/", "-"), namespace: "kube-system" },
        { spec: { range, allocations: { 1: holder, 2: holder } } },
      ),
      object(
        "metallb.io/v1beta1",
        "IPAddressPool",
        { name, namespace: "metallb-system" },
        { spec: { addresses: [`${ip}/32`] } },
      ),
      service(n, { type: "LoadBalancer" }, { loadBalancer: { ingress: [{ ip }] } }),
    ];
  });
  return {
    name: `${count} each of MetalLB and Whereabouts`,
    args: ["pools", "-o", "json"],
    items: items.flat(),
    isRight: (output) => fullPoolCount(output) === 2 * count,
  };
}

function longValue(count: number): Input {
  const dots = ".".repeat(count * DOTS_PER_COUNT);
  return {
    name: `${dots.length} dots in Markdown`,
    args: ["nodes", "-o", "markdown"],
    items: [node(`1${dots}1`)],
    isRight: (output) => output.includes("node-address-invalid") && output.length < 5000,
  };
}

function fullPoolCount(output: string): number {
  const { findings } = JSON.parse(output) as { findings: { rule: string }[] };
  return findings.filter(({ rule }) => rule === "pool-exhausted").length;
}

function times<T>(count: number, make: (n: number) => T): T[] {
  return Array.from({ length: count }, (_, n) => make(n));
}

function ipv4(prefix: string, n: number): string {
  return `${prefix}.${(n + 1) >> 8}.${(n + 1) & 255}`;
}

function object(apiVersion: string, kind: string, metadata: object, body: object): object {
  return { apiVersion, kind, metadata: { creationTimestamp: CREATED, ...metadata }, ...body };
}

function node(address: string): object {
  const status = { addresses: [{ type: "InternalIP", address }], conditions: READY };
  return object("v1", "Node", { name: "node" }, { status });
}

function pod(n: number, ip: string, labels: object = {}): object {
  const spec = { nodeName: "node", containers: [{ name: "main", ports: [{ containerPort: 80 }] }] };
  const containerStatuses = [{ name: "main", state: { running: {} } }];
  const status = { phase: "Running", conditions: READY, containerStatuses, podIP: ip, podIPs: [{ ip }] };
  return object("v1", "Pod", { name: `pod-${n}`, namespace: "default", labels }, { spec, status });
}

function service(n: number, more: object, status: object = {}): object {
  const clusterIP = ipv4("10.96", n);
  const spec = { ports: [{ port: 80 }], clusterIP, clusterIPs: [clusterIP], ipFamilies: ["IPv4"], ...more };
  return object("v1", "Service", { name: `service-${n}`, namespace: "default" }, { spec, status });
}
