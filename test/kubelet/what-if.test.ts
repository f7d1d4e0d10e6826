import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { waitFor } from "../cluster/processes.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, nameOf, parseReport } from "../support/cli.ts";
import { grant, liveReport, namespace } from "../support/live.ts";
import { service } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

describe("questions to a real cluster", function () {
  this.timeout(300_000);
  let cluster, plane, n1;
  const ask = async (...args) => parseReport(await plane.plugin([...args, "-ojson"]));

  useReal(async () => (cluster = await startFullCluster()));
  before(async () => {
    plane = cluster.plane;
    n1 = await cluster.addNode({ name: "n1", number: 11, cni: ["IPv4", "IPv6"] });
    await plane.create(
      namespace("shop"),
      sleeper("web", "n1", {}, { labels: { app: "web" } }),
      sleeper("agent", "n1", { hostNetwork: true }),
    );
    await plane.create(service("web", [], { selector: { app: "web" } }));
    await untilReady(plane, "--all");
  });

  const state = async () => {
    const ips = (entries) => entries.map(({ ip }) => ip);
    const pods = (await plane.get("pods")).items.map(({ metadata, status }) => [
      metadata.name,
      { "status.podIPs": ips(status.podIPs), "status.hostIPs": ips(status.hostIPs) },
    ]);
    return { addresses: (await plane.get("node", "n1")).status.addresses, pods: Object.fromEntries(pods) };
  };

  for (const [nodeIP, outcome] of [
    ["192.0.2.11,2001:db8::11", "unknown"],
    ["2001:db8::11,192.0.2.11", "accepted"],
    ["192.0.2.11", "accepted"],
  ]) {
    it(`predict what a kubelet restarted with --node-ip=${nodeIP} writes`, async () => {
      const { whatIf } = await ask("explain", "node/n1", `--node-ip=${nodeIP}`);
      const predicted = await state();
      assert.deepEqual([whatIf.outcome, whatIf.pods.length > 0], [outcome, true]);
      predicted.addresses = whatIf.addresses;
      for (const { pod, field, after } of whatIf.pods) predicted.pods[pod.name][field] = after;

      await n1.restartKubelet([`--node-ip=${nodeIP}`]);
      // If the wait times out, the assertion below shows what differs.
      await waitFor("the prediction", async () => isDeepStrictEqual(await state(), predicted), 40).catch(() => {});
      assert.deepEqual(await state(), predicted);
    });
  }

  it("show under a Service the pod of another namespace that has its backend's IP", async () => {
    rmSync(`${n1.directory}/ipam`, { recursive: true });
    await plane.create(sleeper("twin", "n1", {}, { namespace: "shop" }));
    await untilReady(plane, "twin", "-n", "shop");
    const explanation = await liveReport(plane, "explain", "service", "web");
    assert.deepEqual([explanation.code, brief(explanation)], [0, ["error pod-ip-duplicate web"]]);

    const { holders, endpoints } = await ask("ip", explanation.backends[0].ips[0]);
    assert.deepEqual(
      [...holders, ...endpoints].map(({ object }) => nameOf(object)),
      ["web", "shop/twin", "web"],
    );
    const { ranges } = await ask("ranges");
    assert.deepEqual([ranges[0].cidr, ranges[0].used, ranges[0].total], ["10.244.0.0/24", "1", "253"]);
  });

  it("answer a user of one namespace as far as they can, and say how far", async () => {
    await grant(plane, [{ apiGroups: [""], resources: ["pods", "services"], verbs: ["list"] }], "default");
    const limited = "--context=limited";
    const own = await ask("ip", "10.244.0.2", limited);
    const other = await ask("ip", "10.96.0.0", limited);
    assert.deepEqual([own.code, own.holders.length, own.unread.length, other.code], [0, 1, 4, 3]);
    assert.equal((await ask("ranges", limited, "--service-cidr=10.96.0.0/16")).ranges[0].used, undefined);
    assert.equal((await ask("explain", "service/web", limited)).backends.length, 1);
  });
});
