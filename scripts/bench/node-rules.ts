// The rules of 10,000 Services on a real node: how long they take to fetch, and how long to compare.
import { readFileSync, writeFileSync } from "node:fs";
import { disagreementsOn } from "../../src/facts/services/node-rules.ts";
import { Snapshot } from "../../src/model/snapshot.ts";
import type { Listing } from "../../src/model/source.ts";
import { EndpointSlice } from "../../src/resources/core/endpoint-slice.ts";
import { Node } from "../../src/resources/core/node.ts";
import { Service } from "../../src/resources/core/service.ts";
import { NodeState } from "../../src/resources/node-state/state.ts";
import type { Resource } from "../../src/resources/resource.ts";
import type { LineSink, RulesetReader } from "../../src/sources/live/node/lines.ts";
import { serviceRulesReader } from "../../src/sources/live/node/service-rules/index.ts";
import { ADVERTISED_ADDRESS, type ControlPlane } from "../../test/cluster/control-plane.ts";
import { type FullCluster, startFullCluster } from "../../test/cluster/full-cluster.ts";
import { KUBE_PROXY_AGENT, startAgent } from "../../test/cluster/node/agent-pod.ts";
import type { TestNode } from "../../test/cluster/node/test-node.ts";
import { asIPTables, asNFTables, type Written } from "../../test/support/service-rule-syntax.ts";
import { appName, clusterIPOf, times } from "./large-cluster.ts";
import { type Contender, measure, medianCosts, rounded, timed } from "./measure.ts";

const ROUNDS = 9;
const BACKENDS = 3;
const WRITERS = 8;

interface Mode {
  readonly name: string;
  readonly write: (frontends: readonly Written[]) => string;
  /** A script that loads the file `$1`. */
  readonly load: string;
  readonly list: readonly string[];
  readonly sinkOf: (reader: RulesetReader) => LineSink;
}

const MODES: readonly Mode[] = [
  {
    name: "iptables",
    write: asIPTables,
    load: 'iptables-nft-restore <"$1"',
    list: ["iptables-nft-save"],
    sinkOf: (reader) => reader.iptables("iptables-nft", "IPv4"),
  },
  {
    name: "nftables",
    write: asNFTables,
    load: 'nft -f "$1"',
    list: ["nft", "list", "table", "ip", "kube-proxy"],
    sinkOf: (reader) => reader.nftables("ip", "kube-proxy"),
  },
];

function frontendOf(n: number): Written {
  const backends = times(BACKENDS, (replica) => ({ ip: `10.${128 + replica}.${n >> 8}.${n % 256}`, port: 8080 }));
  return { name: `default/${appName(n)}`, ip: clusterIPOf(n), port: 80, protocol: "TCP", backends };
}

/** It has no selector, so that the slice needs no pods. */
function objectsOf(n: number): object[] {
  const { ip, port, backends } = frontendOf(n);
  const name = appName(n);
  const endpoints = backends.map((backend, replica) => ({
    addresses: [backend.ip],
    conditions: { ready: true, serving: true, terminating: false },
    nodeName: `worker-${replica}`,
    targetRef: { kind: "Pod", namespace: "default", name: `${name}-${replica}` },
  }));
  return [
    { apiVersion: "v1", kind: "Service", metadata: { name }, spec: { clusterIP: ip, ports: [{ port }] } },
    {
      apiVersion: "discovery.k8s.io/v1",
      kind: "EndpointSlice",
      metadata: { name, labels: { "kubernetes.io/service-name": name } },
      addressType: "IPv4",
      ports: [{ name: "", port: 8080 }],
      endpoints,
    },
  ];
}

async function createServices(plane: ControlPlane, count: number): Promise<void> {
  const shareOf = (writer: number): number[] => times(count, (n) => n).filter((n) => n % WRITERS === writer);
  await Promise.all(times(Math.min(WRITERS, count), (writer) => plane.create(...shareOf(writer).flatMap(objectsOf))));
}

/** The rules are generated, so that no kube-proxy competes for the machine while it is measured. */
async function loadRules({ plane }: FullCluster, node: TestNode, mode: Mode, count: number): Promise<void> {
  const backends = [{ ip: ADVERTISED_ADDRESS, port: Number(new URL(plane.server).port) }];
  const path = plane.workspace.path(`${mode.name}.rules`);
  writeFileSync(
    path,
    mode.write([{ ip: "10.96.0.1", port: 443, protocol: "TCP", backends }, ...times(count, frontendOf)]),
  );
  await node.shell(mode.load, path);
}

const LISTS = [
  [Service, "/api/v1/services"],
  [EndpointSlice, "/apis/discovery.k8s.io/v1/endpointslices"],
  [Node, "/api/v1/nodes"],
] as const;

async function readObjects(plane: ControlPlane): Promise<Snapshot> {
  const read = async (resource: Resource, path: string): Promise<Listing> => {
    const { items } = JSON.parse(await plane.kubectl(["get", "--raw", path])) as { items: unknown[] };
    return { resource, objects: items.map((item) => resource.decode(item)), covers: "all" };
  };
  return new Snapshot(await Promise.all(LISTS.map(([resource, path]) => read(resource, path))));
}

/** All that the plugin does between the output of the command and the verdict. */
function parseAndCompare(mode: Mode, output: string, objects: Snapshot): void {
  const reader = serviceRulesReader();
  const sink = mode.sinkOf(reader);
  for (const line of output.split("\n")) sink.line(line);
  sink.end?.();
  const state = NodeState.decode({ metadata: { name: mode.name }, services: reader.result([]) });
  const cluster = objects.with([{ resource: NodeState, objects: [state], covers: "all" }]);
  const node = cluster.get(Node, mode.name);
  if (!node || disagreementsOn(node, cluster.all(Service), cluster).length > 0) throw new Error("the rules differ");
}

async function benchMode(plane: ControlPlane, mode: Mode, objects: Snapshot): Promise<void> {
  const { name } = mode;
  const path = plane.workspace.path("output");
  const command = (title: string, args: readonly string[], expected: RegExp): Contender => ({
    name: title,
    rounds: ROUNDS,
    async run() {
      const [argv, { env = {} }] = plane.invocation(args);
      const cost = await measure(argv, env, path);
      const output = readFileSync(path, "utf8");
      if (!expected.test(output) || output.includes("node-service-rules")) throw new Error(output.slice(0, 1000));
      return cost;
    },
  });
  const selector = ["-n", "kube-system", `--field-selector=spec.nodeName=${name}`];
  const pod = (await plane.kubectl(["get", "pods", ...selector, "-o", "name"])).trim();
  const fetching = ["exec", "-n", "kube-system", pod, "--", ...mode.list];
  const rules = await plane.kubectl(fetching);
  const inspecting = ["network-inspect", "nodes", name, "--exec"];
  const costs = await medianCosts([
    command("fetch the rules with kubectl exec", fetching, /10\.96\.0\.1/),
    command("fetch the Services", ["get", "--raw", LISTS[0][1]], /ServiceList/),
    command("fetch the EndpointSlices", ["get", "--raw", LISTS[1][1]], /EndpointSliceList/),
    {
      name: "parse and compare, with all in memory",
      rounds: ROUNDS,
      run: () => timed(() => Promise.resolve().then(() => parseAndCompare(mode, rules, objects))),
    },
    command("nodes NAME --exec --rule node-service-rules", [...inspecting, "--rule=node-service-rules"], /no findings/),
    command("nodes NAME --exec", inspecting, /no findings/),
  ]);
  const [fetched] = costs.values();
  const rows = [...costs].map(([title, { wallSeconds, cpuSeconds, peakMB }]): [string, object] => [
    title,
    {
      "wall s": rounded(wallSeconds),
      "times the fetch": rounded(wallSeconds / (fetched?.wallSeconds ?? NaN)),
      "CPU s": rounded(cpuSeconds),
      "peak MB": rounded(peakMB),
    },
  ]);
  console.log(`${name}: ${rounded(rules.length / 1e6)} MB of rules`);
  console.table(Object.fromEntries(rows));
}

/** The plugin's commands include its start, and its reads of all Services and EndpointSlices. The row on comparing does not. */
export async function benchNodeRules(serviceCount: number = 10_000): Promise<void> {
  console.log(`Node rules: ${serviceCount} Services with ${BACKENDS} backends each`);
  const cluster = await startFullCluster();
  const { plane } = cluster;
  try {
    const started = await Promise.all(
      MODES.map(async (mode, n) => ({
        mode,
        node: await cluster.addNode({ name: mode.name, number: 11 + n, cni: ["IPv4"] }),
      })),
    );
    await startAgent(
      plane,
      started.map(({ node }) => node),
      KUBE_PROXY_AGENT,
    );
    await createServices(plane, serviceCount);
    for (const { mode, node } of started) await loadRules(cluster, node, mode, serviceCount);
    const objects = await readObjects(plane);
    for (const mode of MODES) await benchMode(plane, mode, objects);
  } finally {
    await cluster.stop();
  }
}
