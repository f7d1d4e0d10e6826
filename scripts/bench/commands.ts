// Every command, live and from a file, on a small and a large cluster, beside the download of the pods and kubectl.
import { copyFileSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { GATEWAY_GROUP } from "../../src/resources/routes/gateway.ts";
import { ControlPlane } from "../../test/cluster/control-plane.ts";
import { Workspace } from "../../test/cluster/workspace.ts";
import { addOnsOf, installDefinitions } from "../../test/support/crds.ts";
import { buildExecutable } from "../release/executable.ts";
import { executableName, thisPlatform } from "../release/platform.ts";
import { clusterParts, systemPodCount } from "./cluster-parts.ts";
import { downloadFromCache, downloadInPages } from "./download.ts";
import { appName, largeCluster, namespaceOf, PODS_PER_NODE, replicaAt, type StoredObject } from "./large-cluster.ts";
import { checksFor, largePolicies, serviceNameOf } from "./large-policies.ts";
import { largeRoutes, routeNameOf, urlOf } from "./large-routes.ts";
import { type Contender, type Cost, measure, medianCosts, timed } from "./measure.ts";
import { renewLeases } from "./writer.ts";

const SMALL_NODE_COUNT = 10;
/** The apiserver's own pauses move the median of a few rounds by more than a row is from its target. */
const ROUNDS_WITH_TARGET = 15;
const ROUNDS_OF_CHOSEN_ROWS = 7;
const DOWNLOAD = "downloading the pods";
const SNAPSHOT = "snapshot.json";
const MANIFEST = "service.json";
const CHECKS = "checks.txt";
const CHECK_COUNT = 10_000;
const CHECKS_TITLE = `trace --checks FILE, ${CHECK_COUNT.toLocaleString("en")} lines`;

interface Row {
  readonly title: string;
  readonly words: string;
  /** What the output has to say, so that a run which did no work is not timed. */
  readonly expected: RegExp;
  readonly exitCode?: number;
  /** Set if it asks about one object. */
  readonly isQuestion?: true;
  /** Set for kubectl's own commands. */
  readonly isKubectl?: true;
}

/** A new command adds its rows here. */
function rowsFor(nodeCount: number): Row[] {
  const { name, namespace, app, on, ips } = replicaAt(7 * PODS_PER_NODE, nodeCount);
  const [ipv4 = "", ipv6 = ""] = ips;
  const here = `-n ${namespace}`;
  const podCount = nodeCount * PODS_PER_NODE + systemPodCount(nodeCount);
  const [target, inStaging] = [serviceNameOf(0), serviceNameOf(9)];
  const allPods = new RegExp(`^${podCount} pods.*no\\s+findings`, "s");
  const reachesAsJSON = /"state": "reaches"/;
  const question = (title: string, words: string, expected: RegExp): Row => ({
    title,
    words,
    expected,
    isQuestion: true,
  });
  const sweep = (words: string, expected: RegExp, title: string = words): Row => ({ title, words, expected });
  return [
    { ...question("kubectl get pod NAME", `get pod ${name} ${here}`, /Running/), isKubectl: true },
    { ...question("kubectl describe service NAME", `describe service ${app} ${here}`, /Endpoints/), isKubectl: true },
    { ...sweep("get pods -A", /Running/, "kubectl get pods -A"), isKubectl: true },
    question("pods NAME", `pods ${name} ${here}`, /1 pod inspected: no findings/),
    question("nodes NAME", `nodes ${on.name}`, /1 node inspected: no findings/),
    question("services NAME", `services ${app} ${here}`, /has 15 ready backends/),
    question("pools NAME", "pools kubernetes", /1 pool inspected: no findings/),
    question("explain pod/NAME", `explain pod/${name} ${here}`, new RegExp(ipv4)),
    question("explain node/NAME", `explain node/${on.name}`, new RegExp(on.ips[0] ?? "")),
    question("explain service/NAME", `explain service/${app} ${here}`, /has 15 ready backends/),
    question("ip POD-IPV4", `ip ${ipv4}`, new RegExp(name)),
    question("ip POD-IPV6", `ip ${ipv6}`, new RegExp(name)),
    question("preflight MANIFEST", `preflight ${MANIFEST}`, /would be created/),
    question("trace pod/NAME HOST:PORT", `trace pod/${name} ${target} ${here}`, /^reaches/),
    question("trace pod/NAME HOST:PORT -o json", `trace pod/${name} ${target} ${here} -o json`, reachesAsJSON),
    question("trace deploy/NAME HOST:PORT", `trace deploy/${app} ${target} ${here}`, /^reaches/),
    question("trace deploy/NAME HOST:PORT -o json", `trace deploy/${app} ${target} ${here} -o json`, reachesAsJSON),
    {
      ...question("trace deploy/NAME HOST:PORT, blocked", `trace deploy/${app} ${inStaging} ${here}`, /^blocked/),
      exitCode: 1,
    },
    sweep(`trace --checks ${CHECKS}`, /checks: 10,?000 as expected/, CHECKS_TITLE),
    sweep(`trace --checks ${CHECKS} -o json`, /"line": 10000,/, "trace --checks FILE -o json"),
    sweep("ip 10.128.0.250", /^No(thing| object)/, "ip UNUSED-ADDRESS"),
    sweep("pods -A", allPods),
    sweep("nodes", new RegExp(`^${nodeCount} nodes.*no findings`, "s")),
    sweep("services -A", /Services inspected: no findings/),
    sweep("pools", /inspected: no findings/),
    sweep("policies -A", /inspected: no findings/),
    sweep("all -A", allPods),
    sweep("all -A -o json", new RegExp(`"Pod": ${podCount}`)),
    sweep("all -A -o html", /<\/html>/),
    sweep("ranges", /10\.96\.0\.0\/16/),
    sweep("snapshot -A", new RegExp(name)),
    sweep(`diff ${SNAPSHOT}`, /no change/i, "diff SNAPSHOT"),
  ];
}

/** For the cluster that also has routes. */
function routeRows(): Row[] {
  const row = (title: string, words: string, expected: RegExp): Row => ({ title, words, expected });
  const [ofIngress, ofGateway] = [urlOf(0), urlOf(1)];
  const here = `-n ${namespaceOf(0)}`;
  const noFindings = /inspected:\s+no\s+findings/;
  return [
    row("trace outside URL, by an Ingress", `trace outside ${ofIngress}`, /^reaches: Ingress/),
    row("trace outside URL, by a Gateway", `trace outside ${ofGateway}`, /^reaches: HTTPRoute/),
    row("trace outside URL -o json", `trace outside ${ofGateway} -o json`, /"state": "reaches"/),
    row("routes NAME", `routes ${routeNameOf(0)} ${here}`, noFindings),
    row("explain ingress/NAME", `explain ingress/${routeNameOf(0)} ${here}`, /ingress-nginx/),
    row("services NAME", `services ${appName(0)} ${here}`, /has 15 ready backends/),
    row("routes -A", "routes -A", noFindings),
    row("all -A", "all -A", noFindings),
  ];
}

function hasTarget({ isQuestion, title }: Row): boolean {
  return isQuestion ?? ["pods -A", "all -A"].includes(title);
}

type Costs = ReadonlyMap<string, Cost>;

/** One cluster, and the single executable run through kubectl against it. */
class Bench {
  readonly #plane: ControlPlane;
  readonly #pluginDirectory: string;

  constructor(plane: ControlPlane, pluginDirectory: string, nodeCount: number) {
    this.#plane = plane;
    this.#pluginDirectory = pluginDirectory;
    const spec = { selector: { app: "shop-0" }, ports: [{ port: 80, targetPort: "server" }] };
    const manifest = { apiVersion: "v1", kind: "Service", metadata: { name: "new", namespace: "tenant-0" }, spec };
    writeFileSync(plane.workspace.path(MANIFEST), JSON.stringify(manifest));
    writeFileSync(plane.workspace.path(CHECKS), checksFor(nodeCount, CHECK_COUNT));
  }

  async saveSnapshot(): Promise<void> {
    await this.#run("network-inspect snapshot -A", /"items"/);
    copyFileSync(this.#plane.workspace.path("output"), this.#plane.workspace.path(SNAPSHOT));
  }

  live({ title, words, expected, exitCode, isKubectl }: Row, rounds: number): Contender {
    const line = isKubectl ? words : `network-inspect ${words}`;
    return { name: title, rounds, run: () => this.#run(line, expected, exitCode) };
  }

  fromFile(row: Row, rounds: number): Contender {
    const source = row.words.startsWith("diff") ? SNAPSHOT : `-f ${SNAPSHOT}`;
    return this.live({ ...row, words: `${row.words} ${source}` }, rounds);
  }

  async #run(words: string, expected: RegExp, exitCode?: number): Promise<Cost> {
    const { workspace } = this.#plane;
    const args = words
      .split(" ")
      .map((word) => ([SNAPSHOT, MANIFEST, CHECKS].includes(word) ? workspace.path(word) : word));
    const [argv, { env = {} }] = this.#plane.invocation(args);
    const output = workspace.path("output");
    const PATH = [this.#pluginDirectory, env.PATH].join(delimiter);
    const cost = await measure(argv, { ...env, PATH }, output, { exitCode });
    const answer = readFileSync(output, "utf8");
    if (!expected.test(answer)) throw new Error(`${words} gave: ${answer.slice(0, 1000)}`);
    return cost;
  }
}

interface ClusterOptions {
  readonly isEtcdSilent?: true;
  readonly lacksPolicies?: true;
  readonly hasRoutes?: true;
}

function* seedFor(nodeCount: number, { lacksPolicies, hasRoutes }: ClusterOptions): Generator<StoredObject> {
  yield* largeCluster(nodeCount);
  yield* clusterParts(nodeCount);
  if (!lacksPolicies) yield* largePolicies(nodeCount);
  if (hasRoutes) yield* largeRoutes(nodeCount);
}

async function onCluster<T>(
  nodeCount: number,
  options: ClusterOptions,
  use: (plane: ControlPlane) => Promise<T>,
): Promise<T> {
  const plane = await ControlPlane.onLoopback({
    seed: seedFor(nodeCount, options),
    isEtcdSilent: options.isEtcdSilent,
  });
  try {
    if (options.hasRoutes) await installDefinitions(plane.api, addOnsOf(GATEWAY_GROUP));
    const leases = await renewLeases(plane);
    await downloadFromCache(plane);
    return await use(plane).finally(() => leases.stop());
  } finally {
    await plane.stop();
  }
}

function withGuarantee(nodeCount: number, pluginDirectory: string): Promise<{ live: Costs; file: Costs }> {
  const rows = rowsFor(nodeCount);
  const isSmall = nodeCount === SMALL_NODE_COUNT;
  const roundsOf = (isCompared: boolean): number => {
    if (isSmall) return 5;
    return isCompared ? ROUNDS_WITH_TARGET : 1;
  };
  return onCluster(nodeCount, {}, async (plane) => {
    const bench = new Bench(plane, pluginDirectory, nodeCount);
    await bench.saveSnapshot();
    const download = { name: DOWNLOAD, rounds: roundsOf(true), run: () => timed(() => downloadFromCache(plane)) };
    const ofPlugin = rows.filter(({ isKubectl }) => !isKubectl);
    return {
      live: await medianCosts([download, ...rows.map((row) => bench.live(row, roundsOf(hasTarget(row))))]),
      file: await medianCosts(ofPlugin.map((row) => bench.fromFile(row, isSmall ? 3 : 1))),
    };
  });
}

function withoutGuarantee(nodeCount: number, pluginDirectory: string): Promise<Costs> {
  const questions = rowsFor(nodeCount).filter(({ isQuestion, isKubectl }) => isQuestion && !isKubectl);
  return onCluster(nodeCount, { isEtcdSilent: true }, (plane) => {
    const bench = new Bench(plane, pluginDirectory, nodeCount);
    const pass = { name: DOWNLOAD, rounds: 5, run: () => timed(() => downloadInPages(plane)) };
    return medianCosts([pass, ...questions.map((row) => bench.live(row, 5))]);
  });
}

function rowsMatching(titles: RegExp, nodeCount: number): Row[] {
  const rows = rowsFor(nodeCount).filter(({ title }) => titles.test(title));
  if (rows.length === 0) throw new Error(`no row matches ${String(titles)}`);
  return rows;
}

/** Times only some rows, live and on one cluster, which takes a few minutes at most. The `others` take turns with them. */
async function printRows(
  rows: readonly Row[],
  nodeCount: number,
  pluginDirectory: string,
  { others = [], ...options }: ClusterOptions & { readonly others?: readonly Contender[] } = {},
): Promise<Costs> {
  const costs = await onCluster(nodeCount, options, async (plane) => {
    const bench = new Bench(plane, pluginDirectory, nodeCount);
    if (rows.some(({ words }) => words.includes(SNAPSHOT))) await bench.saveSnapshot();
    const download = {
      name: DOWNLOAD,
      rounds: ROUNDS_OF_CHOSEN_ROWS,
      run: () => timed(() => downloadFromCache(plane)),
    };
    return medianCosts([download, ...rows.map((row) => bench.live(row, ROUNDS_OF_CHOSEN_ROWS)), ...others]);
  });
  for (const [title, { cpuSeconds }] of costs) {
    const cpu = cpuSeconds ? `${cpuSeconds.toFixed(2)} s of CPU` : "";
    console.log(`| ${title} | ${withRatio(costs, title)} | ${cpu} | ${megabytes(costs, title)} |`);
  }
  return costs;
}

/** A second cluster, which differs only in having no policies, shows what they add to `all -A`. */
async function printCostOfPolicies(nodeCount: number, pluginDirectory: string): Promise<void> {
  const withoutPolicies = "all -A, without policies";
  const costs = await onCluster(nodeCount, { lacksPolicies: true }, (plane) => {
    const bench = new Bench(plane, pluginDirectory, nodeCount);
    const others = rowsMatching(/^all -A$/, nodeCount).map((row) =>
      bench.live({ ...row, title: withoutPolicies }, ROUNDS_OF_CHOSEN_ROWS),
    );
    return printRows(rowsMatching(/^trace(?!.*json)|^(pods|policies|all) -A$/, nodeCount), nodeCount, pluginDirectory, {
      others,
    });
  });
  const wall = (title: string): number => costs.get(title)?.wallSeconds ?? NaN;
  const traces = [...costs.keys()].filter((title) => title.startsWith("trace") && title !== CHECKS_TITLE);
  const ofTrace = Math.max(...traces.map(wall)) / wall(DOWNLOAD);
  const ofChecks = wall(CHECKS_TITLE) - wall("pods -A");
  const ofAll = wall("all -A") / wall(withoutPolicies);
  console.log(`The slowest trace takes ${ofTrace.toFixed(2)} times the download. The target is 0.8.`);
  console.log(`The checks take ${ofChecks.toFixed(2)} s more than pods -A. The target is 1 s.`);
  console.log(`With policies, all -A takes ${ofAll.toFixed(2)} times as long. The target is 1.2.`);
}

async function printTable(nodeCount: number, pluginDirectory: string): Promise<void> {
  const small = await withGuarantee(SMALL_NODE_COUNT, pluginDirectory);
  const large = await withGuarantee(nodeCount, pluginDirectory);
  const silent = await withoutGuarantee(nodeCount, pluginDirectory);

  const [few, many] = [SMALL_NODE_COUNT, nodeCount].map((count) => (count * PODS_PER_NODE).toLocaleString("en"));
  const columns: Record<string, (title: string) => string> = {
    Command: (title) => (title === DOWNLOAD ? title : `\`${title}\``),
    [`${few} pods`]: (title) => seconds(small.live, title),
    [`${few}, file`]: (title) => seconds(small.file, title),
    [`${many} pods`]: (title) => withRatio(large.live, title),
    Memory: (title) => megabytes(large.live, title),
    "No guarantee": (title) => withRatio(silent, title),
    [`${many}, file`]: (title) => seconds(large.file, title),
  };
  const cells = [DOWNLOAD, ...rowsFor(nodeCount).map(({ title }) => title)].map((title) =>
    Object.values(columns).map((cellOf) => cellOf(title)),
  );
  const headings = Object.keys(columns);
  for (const line of [headings, headings.map(() => "-"), ...cells]) console.log(`| ${line.join(" | ")} |`);
}

async function withPlugin(use: (pluginDirectory: string) => Promise<unknown>): Promise<void> {
  const workspace = new Workspace();
  try {
    const { directory } = workspace;
    await buildExecutable(directory);
    symlinkSync(executableName(thisPlatform()), join(directory, "kubectl-network_inspect"));
    await use(directory);
  } finally {
    await workspace.close();
  }
}

export function benchCommands(nodeCount: number = 1000, titles?: RegExp): Promise<void> {
  return withPlugin((directory) =>
    titles ? printRows(rowsMatching(titles, nodeCount), nodeCount, directory) : printTable(nodeCount, directory),
  );
}

export function benchPolicies(nodeCount: number = 1000): Promise<void> {
  return withPlugin((directory) => printCostOfPolicies(nodeCount, directory));
}

export function benchRoutes(nodeCount: number = 1000): Promise<void> {
  return withPlugin((directory) => printRows(routeRows(), nodeCount, directory, { hasRoutes: true }));
}

function seconds(costs: Costs, title: string): string {
  const wall = costs.get(title)?.wallSeconds;
  return wall === undefined ? "" : `${wall.toFixed(wall < 2 ? 2 : 1)} s`;
}

function withRatio(costs: Costs, title: string): string {
  const ratio = (costs.get(title)?.wallSeconds ?? NaN) / (costs.get(DOWNLOAD)?.wallSeconds ?? NaN);
  return Number.isNaN(ratio) ? "" : `${seconds(costs, title)} (${ratio.toFixed(2)})`;
}

function megabytes(costs: Costs, title: string): string {
  const peak = costs.get(title)?.peakMB;
  return peak ? `${peak.toFixed(0)} MB` : "";
}
