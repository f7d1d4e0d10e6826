// Records examples/cluster.json from the test cluster. Needs what the kubelet tests need.
import { writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { startFullCluster } from "../../test/cluster/full-cluster.ts";
import { waitFor } from "../../test/cluster/processes.ts";
import { sleeper, untilReady } from "../../test/cluster/workloads.ts";

/** A little longer than the grace period of pods, so that the findings are not merely settling. */
const AGEING_MS = 130_000;
/** Fields that describe the recording machine or are only bulk. */
const LEFT_OUT = new Set([
  "images",
  "allocatable",
  "machineID",
  "systemUUID",
  "bootID",
  "kernelVersion",
  "osImage",
  "swap",
]);

const cluster = await startFullCluster();
try {
  const { plane } = cluster;
  const field = (object: string, path: string): Promise<string> =>
    plane.kubectl(["get", object, "-o", `jsonpath={${path}}`]);
  const cni = ["IPv4", "IPv6"] as const;
  const n1 = await cluster.addNode({ name: "n1", number: 11, cni });
  const n2 = await cluster.addNode({
    name: "n2",
    number: 12,
    cni,
    kubeletFlags: ["--node-ip=192.0.2.12,2001:db8::12"],
  });
  await plane.create(sleeper("proxy", "n1", { hostNetwork: true }), sleeper("api", "n1"), sleeper("web", "n2"));
  await plane.kubectl(["create", "service", "clusterip", "web", "--tcp=80"]);
  await untilReady(plane, "--all");

  // A real fault: n1 gets a new address under its running pods.
  await n1.shell(
    "ip addr del 192.0.2.11/24 dev eth0; ip addr add 192.0.2.111/24 dev eth0; ip route replace default via 192.0.2.1",
  );
  await waitFor("the new hostIP", async () => (await field("pod/api", ".status.hostIP")) === "192.0.2.111");
  await sleep(AGEING_MS);

  // A falsified one: the pod's IPs are swapped while its kubelet cannot put them back.
  await n2.stopKubelet();
  const swapped = (await field("pod/web", ".status.podIPs[*].ip")).split(" ").reverse();
  await plane.setStatus(["pod", "web"], { podIP: swapped[0], podIPs: swapped.map((ip) => ({ ip })) });
  // Files are judged as of their newest timestamp, which this object supplies.
  await plane.kubectl(["create", "service", "clusterip", "api", "--tcp=80"]);

  const objects = await plane.get("nodes,pods,services,endpointslices,ipaddresses,servicecidrs", "-A");
  const kept = (key: string, value: unknown): unknown => (LEFT_OUT.has(key) ? undefined : value);
  writeFileSync("examples/cluster.json", `${JSON.stringify(objects, kept, 2)}\n`);
} finally {
  await cluster.stop();
}
