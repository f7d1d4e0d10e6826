// Records the snapshots that the guides show, from the test cluster. Needs what the kubelet tests need.
import { rmSync, writeFileSync } from "node:fs";
import { startFullCluster } from "../../test/cluster/full-cluster.ts";
import { CLUSTER_RANGE } from "../../test/cluster/node/config.ts";
import { waitFor } from "../../test/cluster/processes.ts";
import { sleeper, untilReady } from "../../test/cluster/workloads.ts";

/** The snapshots are dated past every grace period, so that their findings are not merely settling. */
const AGEING_MS = 600_000;

const cluster = await startFullCluster();
try {
  const { plane } = cluster;
  const record = async (name: string): Promise<void> => {
    await waitFor("the endpoints", async () => {
      return (
        (await plane.plugin(["services", "--grace=0", "--rule=service-endpoint-stale,service-endpoint-missing"]))
          .code === 0
      );
    });
    const flags = [
      "-A",
      `--cluster-cidr=${CLUSTER_RANGE}`,
      `--as-of=${new Date(Date.now() + AGEING_MS).toISOString()}`,
    ];
    writeFileSync(`examples/${name}.json`, await plane.kubectl(["network-inspect", "snapshot", ...flags]));
  };
  const start = async (name: string, on: string, app: string, spec: object = {}): Promise<void> => {
    await plane.create(sleeper(name, on, spec, { labels: { app } }));
    await untilReady(plane, name);
  };

  // n1 has yet to be converted: its kubelet and its CNI know only IPv4.
  const n1 = await cluster.addNode({ name: "n1", number: 11, cni: ["IPv4"] });
  await cluster.addNode({
    name: "n2",
    number: 12,
    cni: ["IPv4", "IPv6"],
    kubeletFlags: ["--node-ip=192.0.2.12,2001:db8::12"],
  });
  await plane.kubectl(["create", "service", "clusterip", "web", "--tcp=80:8080"]);
  await start("web-a", "n1", "web");
  await start("web-b", "n2", "web");
  await start("web-c", "n2", "web");
  await start("agent", "n2", "agent", { hostNetwork: true });
  await plane.kubectl(["patch", "service", "web", "-p", '{"spec":{"ipFamilyPolicy":"PreferDualStack"}}']);
  await record("dual-stack");

  await plane.kubectl(["patch", "service", "web", "-p", '{"spec":{"ipFamilyPolicy":"SingleStack"}}']);
  rmSync(`${n1.directory}/ipam`, { recursive: true });
  await start("cache", "n1", "cache");
  await record("timeouts");

  await cluster.addNode({
    name: "n3",
    number: 13,
    cni: ["IPv4", "IPv6"],
    kubeletFlags: ["--cloud-provider=external", "--node-ip=192.0.2.13"],
  });
  await record("cloud-provider");
} finally {
  await cluster.stop();
}
