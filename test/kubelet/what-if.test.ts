import assert from "node:assert/strict";
import { readFileSync, rmSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { waitFor } from "../cluster/processes.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, nameOf, parseReport } from "../support/cli.ts";
import { grant, liveReport, namespace } from "../support/live.ts";
import { external, internal, NODE_IP, service } from "../support/objects.ts";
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
    const pods = (await plane.get("pods", "-A")).items.map(({ metadata, status }) => [
      metadata.name,
      { "status.podIPs": ips(status.podIPs), "status.hostIPs": ips(status.hostIPs) },
    ]);
    return { addresses: (await plane.get("node", "n1")).status.addresses, pods: Object.fromEntries(pods) };
  };

  const stateAfter = async (whatIf) => {
    const predicted = await state();
    predicted.addresses = whatIf.addresses ?? predicted.addresses;
    for (const { pod, field, after } of whatIf.pods) predicted.pods[pod.name][field] = after;
    return predicted;
  };
  const assertBecomes = async (predicted) => {
    // If the wait times out, the assertion below shows what differs.
    await waitFor("the prediction", async () => isDeepStrictEqual(await state(), predicted), 40).catch(() => {});
    assert.deepEqual(await state(), predicted);
  };

  for (const [nodeIP, outcome] of [
    ["192.0.2.11,2001:db8::11", "unknown"],
    ["2001:db8::11,192.0.2.11", "accepted"],
    ["192.0.2.11", "accepted"],
  ]) {
    it(`predict what a kubelet restarted with --node-ip=${nodeIP} writes`, async () => {
      const { whatIf } = await ask("explain", "node/n1", `--node-ip=${nodeIP}`);
      const predicted = await stateAfter(whatIf);
      assert.deepEqual([whatIf.outcome, whatIf.pods.length > 0], [outcome, true]);

      await n1.restartKubelet([`--node-ip=${nodeIP}`]);
      await assertBecomes(predicted);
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
    assert.deepEqual([own.code, own.holders.length, other.code], [3, 1, 3]);
    assert.match(JSON.stringify(own.unread), /may not list pods in all namespaces.*may not list nodes/);
    assert.equal((await ask("ranges", limited, "--service-cidr=10.96.0.0/16")).ranges[0].used, undefined);
    assert.equal((await ask("explain", "service/web", limited)).backends.length, 1);
  });

  describe("under a cloud provider", () => {
    // No cloud controller runs here, so the test sends the patch that one would.
    const writeAddresses = (addresses) => {
      const patch = JSON.stringify({ status: { addresses: [...addresses, { $patch: "replace" }] } });
      return plane.tryKubectl(["patch", "node", "n1", "--subresource=status", "-p", patch]);
    };
    const annotation = async () => (await plane.get("node", "n1")).metadata.annotations[NODE_IP];
    const restartWith = (nodeIP) => n1.restartKubelet(["--cloud-provider=external", `--node-ip=${nodeIP}`]);
    const askWith = async (nodeIP, cloud) => {
      const listing = cloud.map(({ type, address }) => `--cloud-address=${type}=${address}`);
      return (await ask("explain", "node/n1", `--node-ip=${nodeIP}`, ...listing)).whatIf;
    };
    const hostname = { type: "Hostname", address: "n1" };

    it("predict that a hostNetwork pod keeps its IP until a second restart", async () => {
      await n1.shell("ip addr add 192.0.2.111/24 dev eth0");
      const cloud = [internal("192.0.2.111"), external("203.0.113.1"), hostname, external("203.0.113.2")];
      const whatIf = await askWith("192.0.2.111", cloud);
      const predicted = await stateAfter(whatIf);
      assert.deepEqual(predicted.pods.agent, { "status.podIPs": ["192.0.2.11"], "status.hostIPs": ["192.0.2.111"] });
      assert.match(whatIf.notes.join(), /default\/agent keeps .* a second time to change them to 192\.0\.2\.111/);

      // A new pod shows that the restarted kubelet has turned to its pods.
      await restartWith("192.0.2.111");
      await plane.create(sleeper("marker", "n1"));
      await untilReady(plane, "marker");
      await plane.kubectl(["delete", "pod", "marker", "--force"]);
      assert.equal(await annotation(), "192.0.2.111");
      await writeAddresses(cloud);
      await assertBecomes(predicted);

      await restartWith("192.0.2.111");
      predicted.pods.agent["status.podIPs"] = ["192.0.2.111"];
      await assertBecomes(predicted);
    });

    it("predict that the apiserver rejects an address that is listed twice", async () => {
      const cloud = [internal("192.0.2.111"), internal("192.0.2.111"), hostname];
      assert.equal((await askWith("192.0.2.111", cloud)).outcome, "refused");
      assert.match((await writeAddresses(cloud)).stderr, /Duplicate value/);
    });

    it("warn that the kubelet ignores an IP on no interface, and predict that it still sorts pod IPs by it", async () => {
      const foreign = "2001:db8:ff::1";
      const { outcome, because } = await askWith(foreign, [internal("192.0.2.111"), external(foreign)]);
      assert.equal(outcome, "unknown");
      assert.match(because, /ignores a --node-ip that is on none of its interfaces/);
      const refused = await askWith(foreign, [internal("192.0.2.111")]);
      assert.equal(refused.outcome, "refused");
      assert.ok(refused.pods.some(({ pod, field }) => pod.name === "web" && field === "status.podIPs"));
      const predicted = await stateAfter(refused);

      await restartWith(foreign);
      await assertBecomes(predicted);
      const log = plane.workspace.path("n1-kubelet.log");
      await waitFor("the kubelet's complaint", () => readFileSync(log, "utf8").includes("failed to validate nodeIP"));
      assert.equal(await annotation(), "192.0.2.111");
    });
  });
});
