import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { FindingEventDocument } from "../../src/output/documents/finding-event.ts";
import { ControlPlane } from "../../test/cluster/control-plane.ts";
import { waitFor } from "../../test/cluster/processes.ts";
import { largeCluster, PODS_PER_NODE, replicaAt } from "./large-cluster.ts";
import { median } from "./measure.ts";
import { keepWriting, renewLeases } from "./writer.ts";

const MINUTES = 10;
const CHANGES_PER_SECOND = 20;
const FAULTS_PER_MINUTE = 2;
const TICKS_PER_SECOND = 100;

function cpuSecondsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ") ?? [];
  return (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND;
}

function residentMBOf(pid: number): number {
  return (Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;
}

function podPath(place: number, nodeCount: number): string {
  const { namespace, name } = replicaAt(place, nodeCount);
  return `/api/v1/namespaces/${namespace}/pods/${name}`;
}

/** Half of the changes give a running pod a new label, and the others create and delete pods. The watch can skip none. */
function changePod({ api }: ControlPlane, count: number, nodeCount: number): Promise<unknown> {
  const pods = "/api/v1/namespaces/tenant-0/pods";
  const name = `job-${Math.floor(count / 4)}`;
  const spec = { containers: [{ name: "main", image: "example.com/job:2" }] };
  if (count % 4 === 0) return api.request("POST", pods, { metadata: { name }, spec });
  if (count % 4 === 2) return api.delete([`${pods}/${name}`]);
  const place = (count * 7) % (nodeCount * PODS_PER_NODE);
  return api.request("PATCH", podPath(place, nodeCount), { metadata: { labels: { turn: String(count) } } });
}

/** Gives one pod a wrong host IP, and then its own again. Returns the seconds until the watch printed the fault. */
async function timeFault(
  plane: ControlPlane,
  place: number,
  nodeCount: number,
  events: FindingEventDocument[],
): Promise<number> {
  const setHostIPs = (ips: readonly string[]): Promise<string> =>
    plane.api.request("PATCH", `${podPath(place, nodeCount)}/status`, {
      status: { hostIP: ips[0], hostIPs: ips.map((ip) => ({ ip })) },
    });
  const { name, on } = replicaAt(place, nodeCount);
  const start = performance.now();
  await setHostIPs(["198.51.100.1"]);
  await waitFor("the fault", () => events.some(({ finding }) => finding.object.name === name));
  const seconds = (performance.now() - start) / 1000;
  await setHostIPs(on.ips);
  return seconds;
}

/** `all -A --watch` on a large, busy cluster, with its metrics turned on. */
export async function benchWatch(nodeCount: number = 1000): Promise<void> {
  console.log(`Watch: ${nodeCount} nodes, ${nodeCount * PODS_PER_NODE} pods, ${MINUTES} minutes`);
  const plane = await ControlPlane.onLoopback({ seed: largeCluster(nodeCount) });
  try {
    const words = "network-inspect all -A --watch -o json --metrics-address 127.0.0.1:0".split(" ");
    // kubectl replaces itself with the plugin, so the process stays the same.
    const [[program = "", ...args], options] = plane.invocation(words);
    const child = spawn(program, args, options);
    const { pid = NaN } = child;
    // A watch outlives its cluster, so it is ended here even if a failed write has crashed the benchmark.
    process.once("exit", () => child.kill());
    plane.workspace.onClose(async () => {
      if (child.kill()) await once(child, "close");
    });
    const events: FindingEventDocument[] = [];
    const notices: string[] = [];
    createInterface(child.stdout).on("line", (line) => events.push(JSON.parse(line) as FindingEventDocument));
    createInterface(child.stderr).on("line", (line) => notices.push(line));
    await waitFor("the first report", () => notices.some((line) => line.startsWith("Watching")));

    const leases = await renewLeases(plane);
    const changes = keepWriting(CHANGES_PER_SECOND, (count) => changePod(plane, count, nodeCount));
    const delays: number[] = [];
    const faults = keepWriting(FAULTS_PER_MINUTE / 60, async (count) => {
      delays.push(await timeFault(plane, count, nodeCount, events));
    });
    const minutes: object[] = [];
    for (let minute = 1; minute <= MINUTES; minute++) {
      const cpuBefore = cpuSecondsOf(pid);
      const sizes: number[] = [];
      for (let second = 0; second < 60; second++) sizes.push(await sleep(1000).then(() => residentMBOf(pid)));
      const cores = Number(((cpuSecondsOf(pid) - cpuBefore) / 60).toFixed(3));
      minutes.push({
        minute,
        cores,
        "median MB": Math.round(median(sizes)),
        "peak MB": Math.round(Math.max(...sizes)),
      });
    }
    const [rate] = await Promise.all([changes, faults, leases].map((writer) => writer.stop()));

    const added = events.filter(({ type }) => type === "ADDED");
    if (added.length !== delays.length) throw new Error(`${delays.length} faults gave ${JSON.stringify(added)}`);
    if (notices.some((line) => line.includes("cut off"))) throw new Error(notices.join("\n"));
    console.table(minutes);
    console.log(`${rate?.toFixed(1) ?? ""} pod changes a second.`);
    console.log(
      `${delays.length} faults showed after ${median(delays).toFixed(1)} s, and ${Math.max(...delays).toFixed(1)} s at most.`,
    );
  } finally {
    await plane.stop();
  }
}
