import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { parseIP, texts } from "../../src/address/ip.ts";
import { hostIPs } from "../../src/replay/kubelet/host-ips.ts";
import { parseNodeIPFlag } from "../../src/replay/kubelet/node-ip.ts";
import { preferredFamily, sortPodIPs } from "../../src/replay/kubelet/pod-ips.ts";
import { Node } from "../../src/resources/core/node.ts";
import { declareDNS } from "../cluster/dns.ts";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { CLUSTER_RANGE } from "../cluster/node/config.ts";
import { run, waitFor } from "../cluster/processes.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { assertFilesAgree, grant, liveReport } from "../support/live.ts";
import { MACHINES, nodeIPFlags } from "../support/machines.ts";
import { internal, ipList, NODE_IP } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

describe("real kubelets", function () {
  this.timeout(300_000);
  let cluster, plane;
  const nodes = {};
  const ipsOf = (entries) => entries.map(({ ip }) => ip);
  const statusOf = async (name) => (await plane.get("pod", name)).status;
  const found = async (...args) => brief(await liveReport(plane, ...args));

  const snapshotPath = (name) => plane.workspace.path(`${name}.json`);
  const saveSnapshot = async (name) =>
    writeFileSync(snapshotPath(name), await plane.kubectl(["network-inspect", "snapshot", "-A"]));

  useReal(async () => (cluster = await startFullCluster()));
  before(async () => {
    plane = cluster.plane;
    await declareDNS(plane);
    const start = async (machine) =>
      (nodes[machine.name] = await cluster.addNode({
        ...machine,
        kubeletFlags: nodeIPFlags(machine),
      }));
    await Promise.all(MACHINES.map(start));
    await plane.create(
      ...MACHINES.flatMap(({ name }) => [
        sleeper(`web-${name}`, name),
        sleeper(`agent-${name}`, name, { hostNetwork: true }),
      ]),
    );
    await untilReady(plane, "--all");
  });

  for (const { name, nodeIP, cni } of MACHINES) {
    it(`with --node-ip ${nodeIP || "unset"} write what the replayed functions give`, async () => {
      const web = await statusOf(`web-${name}`);
      const agent = await statusOf(`agent-${name}`);
      // The CNI's own records show which IPs the runtime returned.
      const leases = readdirSync(`${nodes[name].directory}/ipam/test`).flatMap((file) => parseIP(file) ?? []);
      const fromRuntime = cni.map((family) => leases.find((ip) => ip.family === family));
      const sorted = texts(sortPodIPs(fromRuntime, preferredFamily(parseNodeIPFlag(nodeIP).ips)));
      assert.deepEqual(ipsOf(web.podIPs), sorted);
      assert.notDeepEqual(sorted, texts(fromRuntime));

      const computed = texts(hostIPs(Node.decode(await plane.get("node", name)).addresses));
      assert.deepEqual([web.hostIP, ipsOf(web.hostIPs), ipsOf(agent.podIPs)], [computed[0], computed, computed]);
    });
  }

  it("give no finding, and leave unchecked only what needs kubeadm's ConfigMaps", async () => {
    const { code, findings, skipped, inspected } = await liveReport(
      plane,
      "all",
      "-A",
      "--cluster-cidr",
      CLUSTER_RANGE,
    );
    assert.deepEqual(
      { code, findings, inspected },
      { code: 0, findings: [], inspected: { Pod: 12, Node: 6, Service: 2 } },
    );
    assert.deepEqual(
      skipped.map(({ rule, code }) => `${rule} ${code}`),
      ["service-dns-address not-applicable", "service-dns-config not-applicable"],
    );
  });

  it("are shown with computed beside reported in 80 columns", async () => {
    const wide = async (command) =>
      (await plane.plugin([command, "-o", "wide", "--cluster-cidr", CLUSTER_RANGE], { env: { COLUMNS: "80" } })).stdout;
    assert.match(await wide("nodes"), /^ok +v6-v4 +(2001:db8::16, 192\.0\.2\.16) +\1$/m);
    assert.match(await wide("pods"), /^ok +default\/web-v6 +(fd00:244:\S+) +\1\n +(10\.244\.\S+) +\2$/m);
  });

  it("leave a hostNetwork pod on a node's old address, until the advised restart", async () => {
    await saveSnapshot("before");
    await nodes.unset.shell(
      "ip addr del 192.0.2.11/24 dev eth0; ip addr add 192.0.2.111/24 dev eth0; ip route replace default via 192.0.2.1",
    );
    await waitFor(
      "the node's new address",
      async () => (await plane.get("node", "unset")).status.addresses[0].address === "192.0.2.111",
    );
    for (const name of ["web-unset", "agent-unset"])
      await waitFor("the new hostIP", async () => (await statusOf(name)).hostIP === "192.0.2.111");

    const report = await liveReport(plane, "pods");
    assert.deepEqual(brief(report), ["error pod-host-network-ip agent-unset"]);
    assert.deepEqual(
      [report.code, report.findings[0].reported, report.findings[0].computed],
      [1, ["192.0.2.11"], ["192.0.2.111"]],
    );

    await saveSnapshot("moved");

    await nodes.unset.restartKubelet([]);
    await waitFor("the finding to go", async () => (await found("pods")).length === 0);
  });

  describe("compared with the snapshots from before and after that change", () => {
    const diff = async (...args) => parseReport(await plane.plugin(["diff", "--grace=0", "-ojson", ...args]));
    const changesIn = ({ code, findings, addresses, warnings }) => ({
      code,
      ...Object.fromEntries(Object.entries(findings).map(([group, list]) => [group, brief({ findings: list })])),
      moved: addresses.map(({ object, field, before, after }) => `${object.name} ${field} ${before} > ${after}`),
      warnings,
    });
    const NOTHING = { code: 0, added: [], resolved: [], changed: [], unknown: [], moved: [], warnings: [] };
    const FAULT = ["error pod-host-network-ip agent-unset"];
    const MOVED = ["unset status.addresses[InternalIP] 192.0.2.11 > 192.0.2.111"];

    it("show the fault as added, and the address that moved", async () => {
      const changes = changesIn(await diff(snapshotPath("before"), snapshotPath("moved")));
      assert.deepEqual(changes, { ...NOTHING, code: 1, added: FAULT, moved: MOVED });
    });

    it("show it as resolved in the live cluster", async () => {
      assert.deepEqual(changesIn(await diff(snapshotPath("moved"))), { ...NOTHING, resolved: FAULT });
    });

    it("show only the address, once the fault has come and gone", async () => {
      const document = await diff(snapshotPath("before"));
      assert.deepEqual(changesIn(document), { ...NOTHING, moved: MOVED });
      assert.deepEqual(document.pods, { created: 0, deleted: 0, readdressed: 1 });
    });

    it("show it as unknown to a user who may not read the pods, and exit 3", async () => {
      await grant(plane, [{ apiGroups: [""], resources: ["nodes", "services"], verbs: ["list"] }]);
      const document = await diff(snapshotPath("moved"), "--context=limited");
      assert.deepEqual(changesIn(document), { ...NOTHING, code: 3, unknown: FAULT });
      assert.equal(document.findings.unknown[0].code, "forbidden");
      assert.equal((await diff(snapshotPath("moved"), "--context=limited", "--allow-partial")).code, 0);
    });

    it("show it as unknown in a dump of another namespace", async () => {
      const input = await plane.kubectl(["get", "nodes,pods,services", "-n", "kube-system", "-o", "yaml"]);
      const document = parseReport(
        await plane.plugin(["diff", snapshotPath("moved"), "-", "--grace=0", "-ojson"], { input }),
      );
      assert.deepEqual(changesIn(document), { ...NOTHING, code: 3, unknown: FAULT });
    });

    it("show no change since a dump that kubectl has just made", async () => {
      const input = await plane.kubectl(["get", "nodes,pods,services", "-A", "-o", "yaml"]);
      assert.deepEqual(changesIn(parseReport(await plane.plugin(["diff", "-", "-ojson"], { input }))), NOTHING);
    });
  });

  describe("with falsified status", () => {
    before(() => Promise.all(Object.values(nodes).map((node) => node.stopKubelet())));
    const setPodIPs = (name, ips) => plane.setStatus(["pod", name], { podIP: ips[0], podIPs: ipList(ips) });
    const setAddresses = (name, ...ips) => plane.setStatus(["node", name], { addresses: ips.map(internal) });
    const annotate = (name, nodeIP) => plane.kubectl(["annotate", "node", name, `${NODE_IP}=${nodeIP}`]);

    it("pod-ip-order computes what the kubelet had written", async () => {
      const written = ipsOf((await statusOf("web-v6-v4")).podIPs);
      await setPodIPs("web-v6-v4", written.toReversed());
      const report = await liveReport(plane, "pods", "web-v6-v4");
      assert.deepEqual([brief(report), report.findings[0].computed], [["warning pod-ip-order web-v6-v4"], written]);
    });

    it("pod-ip-invalid fires", async () => {
      await setPodIPs(
        "web-v4",
        (await statusOf("web-v4")).podIPs.map(({ ip }) => ip.replace(/^10\./, "010.")),
      );
      assert.deepEqual(await found("pods", "web-v4"), ["warning pod-ip-invalid web-v4"]);
    });

    it("pod-host-ip fires", async () => {
      await plane.setStatus(["pod", "web-v4-v6"], { hostIPs: ipList(["192.0.2.15"]) });
      assert.deepEqual(await found("pods", "web-v4-v6"), ["warning pod-host-ip web-v4-v6"]);
    });

    it("pod-ip-primary fires only on an edited export, as the apiserver repairs it", async () => {
      const pod = await plane.get("pod", "web-v6");
      pod.status.podIP = pod.status.podIPs[1].ip;
      const { stdout } = await plane.plugin(["pods", "-f", "-", "-ojson"], { input: JSON.stringify(pod) });
      assert.deepEqual(brief(JSON.parse(stdout)), ["warning pod-ip-primary web-v6"]);
      await plane.setStatus(["pod", "web-v6"], { podIP: pod.status.podIP });
      assert.equal((await statusOf("web-v6")).podIPs[0].ip, pod.status.podIP);
      assert.ok(!(await found("pods", "web-v6")).some((line) => line.includes("pod-ip-primary")));
    });

    it("each node rule fires", async () => {
      await annotate("v4", "192.0.2.12/24");
      await annotate("v6", "2001:db8::99");
      await annotate("v4-v6", "2001:db8::15,192.0.2.15");
      await setAddresses("any-v6", "::1");
      assert.deepEqual(await found("nodes"), [
        "error node-address-invalid any-v6",
        "error node-ip-invalid v4",
        "error node-ip-not-primary v4-v6",
        "error node-ip-unmatched v6",
      ]);
    });

    it("kubectl's output gives the same findings", async () => {
      assert.ok(
        (await assertFilesAgree(plane, "nodes,pods,services,endpointslices,ipaddresses,servicecidrs")).length >= 7,
      );
    });
  });

  describe("once stopped", () => {
    it("leave no process, mount, cgroup or file behind", async () => {
      const { directory } = plane.workspace;
      const container = (await statusOf("agent-v4")).containerStatuses[0].containerID.replace("containerd://", "");
      const traces = async () => ({
        files: existsSync(directory),
        processes: (await run(["pgrep", "-f", directory])).code === 0,
        cgroups: (await run(["find", "/sys/fs/cgroup", "-maxdepth", "3", "-name", container])).stdout !== "",
      });
      assert.deepEqual(await traces(), { files: true, processes: true, cgroups: true });
      await cluster.stop();
      assert.deepEqual(await traces(), { files: false, processes: false, cgroups: false });
      assert.ok(!readFileSync("/proc/mounts", "utf8").includes(directory));
    });
  });
});
