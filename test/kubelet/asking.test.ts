import assert from "node:assert/strict";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { CLUSTER_RANGE } from "../cluster/node/config.ts";
import { shell } from "../cluster/node/sandbox.ts";
import { issue } from "../cluster/pki.ts";
import { waitFor } from "../cluster/processes.ts";
import { RELEASES } from "../cluster/tools.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { liveReport } from "../support/live.ts";
import { MACHINES, nodeIPFlags } from "../support/machines.ts";
import { ipList } from "../support/objects.ts";
import { useReal } from "../support/tiers.ts";

const DNS_IP = "10.96.0.10";
const SECRET = "hunter2";
const RANGE = ["--cluster-cidr", CLUSTER_RANGE];
const cni = ["IPv4", "IPv6"];

const DNS_LABELS = { "k8s-app": "kube-dns" };
const DNS_SERVICE = {
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "kube-dns", namespace: "kube-system" },
  spec: { clusterIP: DNS_IP, selector: DNS_LABELS, ports: [{ port: 53, protocol: "UDP" }] },
};

const ask = (plane, ...args) => liveReport(plane, ...args, "--kubelet", ...RANGE);
const reasons = ({ skipped }) => skipped.map(({ rule, code, reason }) => `${rule} ${code}: ${reason}`);

async function stepOf(plane, node, id, ...flags) {
  const { steps } = await ask(plane, "explain", `node/${node}`, ...flags);
  return steps.find((step) => step.id === id);
}

/** A kubelet that has just started can call its node not Ready for a moment, and such a node is not asked. */
async function restart(plane, node, flags) {
  const readiness = async () => {
    const { status } = JSON.parse(await plane.kubectl(["get", "node", node.name, "-o", "json"]));
    return status.conditions.find(({ type }) => type === "Ready");
  };
  await node.stopKubelet();
  const before = await readiness();
  await node.restartKubelet(flags);
  await waitFor(`the new kubelet of ${node.name} to report Ready`, async () => {
    const { status, lastHeartbeatTime } = await readiness();
    return status === "True" && lastHeartbeatTime !== before.lastHeartbeatTime;
  });
  const healthz = ["get", "--raw", `/api/v1/nodes/${node.name}/proxy/healthz`, "--request-timeout=5s"];
  await waitFor(`the kubelet of ${node.name}`, async () => (await plane.tryKubectl(healthz)).code === 0);
}

/** The report from a snapshot has to equal the live one, with and without the flag. */
async function assertSnapshotAgrees(plane) {
  const live = await ask(plane, "all", "-A");
  const { stdout: input } = await plane.plugin(["snapshot", "-A", "--kubelet", ...RANGE]);
  for (const flags of [[], ["--kubelet"]]) {
    const saved = parseReport(await plane.plugin(["all", "-f", "-", "--grace=0", "-o", "json", ...flags], { input }));
    for (const field of ["code", "findings", "skipped"]) assert.deepEqual(saved[field], live[field], field);
  }
  return input;
}

for (const release of RELEASES) {
  describe(`--kubelet on real ${release} kubelets`, function () {
    this.timeout(300_000);
    let cluster, plane;
    const nodes = {};
    const dnsFlag = `--cluster-dns=${DNS_IP}`;

    useReal(async () => (cluster = await startFullCluster(release)));
    before(async () => {
      plane = cluster.plane;
      const start = async (machine) => {
        const kubeletFlags = [dnsFlag, `--manifest-url-header=Authorization:${SECRET}`, ...nodeIPFlags(machine)];
        nodes[machine.name] = await cluster.addNode({ ...machine, kubeletFlags });
      };
      await Promise.all(MACHINES.map(start));
      const dnsPod = sleeper("dns", "v4-v6", {}, { namespace: "kube-system", labels: DNS_LABELS });
      await plane.create(DNS_SERVICE, dnsPod, ...MACHINES.map(({ name }) => sleeper(`web-${name}`, name)));
      await untilReady(plane, "--all", "--all-namespaces");
      const readiness = ["get", "endpointslices", "-n", "kube-system", "-o", "jsonpath={..conditions.ready}"];
      await waitFor("the DNS Service's endpoint", async () => (await plane.kubectl(readiness)).includes("true"));
    });

    for (const { name, nodeIP } of MACHINES) {
      it(`reads --node-ip ${nodeIP || "unset"}`, async () => {
        const { certainty, values, because } = await stepOf(plane, name, "node-ip");
        assert.deepEqual([certainty, values.join()], ["known", nodeIP]);
        assert.ok(because.startsWith(`the command line of the kubelet on ${name} has `), because);
      });
    }

    it("gives no finding on healthy nodes, and leaves nothing unchecked that it could check without the flag", async () => {
      const report = await ask(plane, "all", "-A");
      assert.deepEqual([report.code, report.findings], [0, []]);
      const plain = await liveReport(plane, "all", "-A", ...RANGE);
      assert.deepEqual(
        reasons(report),
        reasons(plain).filter((line) => !line.startsWith("service-dns-address")),
      );
    });

    it("finds a clusterDNS that differs on one node", async () => {
      await restart(plane, nodes.v6, ["--cluster-dns=10.96.0.53", "--node-ip=2001:db8::13"]);
      const report = await ask(plane, "services", "-n", "kube-system");
      assert.deepEqual(brief(report), ["error service-dns-address kube-system/kube-dns"], reasons(report).join("\n"));
      const [{ reported, computed, message, related }] = report.findings;
      assert.deepEqual([reported, computed, related], [["10.96.0.53"], [DNS_IP], [{ kind: "Node", name: "v6" }]]);
      assert.match(message, /pods on node v6 are told to ask 10\.96\.0\.53/);
    });

    it("finds a flag that the kubelet refuses and one that it ignores, without a cloud provider", async () => {
      await restart(plane, nodes["v4-v6"], [dnsFlag, "--node_ip", "192.0.2.15,2001:db8::99"]);
      await restart(plane, nodes.unset, [dnsFlag, "--node-ip=192.0.2.11/24"]);
      assert.deepEqual(brief(await liveReport(plane, "nodes")), []);
      const report = await ask(plane, "nodes");
      assert.deepEqual(brief(report), ["error node-ip-unmatched v4-v6", "warning node-ip-invalid unset"]);
      assert.match(report.findings[0].message, /asks for 2001:db8::99 .* none of the machine's interfaces/);
    });

    it("keeps all that in a snapshot, and no other flag", async () => {
      const commandLine = await plane.kubectl(["get", "--raw", "/api/v1/nodes/v4/proxy/debug/pprof/cmdline"]);
      assert.ok(commandLine.includes(SECRET));
      assert.ok(!(await assertSnapshotAgrees(plane)).includes(SECRET));
    });

    it("finds an address that has changed under a fixed flag, until the advised restart", async () => {
      await nodes.v4.shell(
        "ip addr del 192.0.2.12/24 dev eth0; ip addr add 192.0.2.112/24 dev eth0; ip route replace default via 192.0.2.1",
      );
      assert.deepEqual(brief(await liveReport(plane, "nodes", "v4")), []);
      const report = await ask(plane, "nodes", "v4");
      assert.deepEqual([report.code, ...brief(report)], [1, "error node-kubelet-unreachable v4"]);
      assert.deepEqual(report.findings[0].reported, ["192.0.2.12"]);
      assert.match(report.findings[0].message, /address has changed under a fixed --node-ip/);

      await restart(plane, nodes.v4, [dnsFlag, "--node-ip=192.0.2.112"]);
      assert.deepEqual(brief(await ask(plane, "nodes", "v4")), []);
    });
  });
}

describe("--kubelet on real kubelets with other settings", function () {
  this.timeout(300_000);
  let cluster, plane, authority;
  const nodes = {};

  useReal(async () => {
    const withClientCertificate = async ({ directory }) => {
      authority = await issue(directory, "authority");
      const client = await issue(directory, "apiserver-client", { issuer: authority });
      return [`--kubelet-client-certificate=${client.certFile}`, `--kubelet-client-key=${client.keyFile}`];
    };
    return (cluster = await startFullCluster(undefined, withClientCertificate));
  });
  before(async () => {
    plane = cluster.plane;
    const authentication = { anonymous: { enabled: false }, webhook: { enabled: true } };
    const settings = {
      webhook: {
        authentication: { ...authentication, x509: { clientCAFile: authority.certFile } },
        authorization: { mode: "Webhook", webhook: { cacheUnauthorizedTTL: "1s" } },
      },
      distrustful: { authentication },
      unprofiled: { enableProfilingHandler: false },
      flagz: { enableProfilingHandler: false, featureGates: { ComponentFlagz: true } },
    };
    const start = async ([name, kubeletSettings], index) => {
      const number = 11 + index;
      const kubeletFlags = [`--node-ip=2001:db8::${number},192.0.2.${number}`];
      nodes[name] = await cluster.addNode({ name, number, cni, kubeletFlags, kubeletSettings });
    };
    await Promise.all(Object.entries(settings).map(start));
    await plane.create(sleeper("web", "webhook"));
    await untilReady(plane, "web");
  });

  it("does not take a kubelet's 401 or 403 for the user's", async () => {
    const report = await ask(plane, "nodes", "webhook", "distrustful", "--rule=node-kubelet-unreachable");
    assert.deepEqual(
      [report.code, report.findings, ...reasons(report)],
      [
        3,
        [],
        "node-kubelet-unreachable failed: the kubelet refuses the apiserver's own credentials, so kubectl logs and exec fail too",
      ],
    );
  });

  it("works under webhook authorization for a user who holds only the shipped roles", async () => {
    const bind = (role, user) =>
      plane.kubectl(["create", "clusterrolebinding", role, `--clusterrole=${role}`, `--user=${user}`]);
    const asLimited = () => ask(plane, "nodes", "webhook", "--context=limited");
    const { stdout: input } = await plane.plugin(["rules", "--role", "--kubelet"]);
    await plane.kubectl(["apply", "-f", "-"], { input });
    await bind("system:kubelet-api-admin", "apiserver-client");
    await bind("network-inspect", "limited");
    await plane.kubectl([
      "create",
      "rolebinding",
      "limited",
      "-n",
      "kube-system",
      "--role=network-inspect",
      "--user=limited",
    ]);
    await waitFor("the role", async () => (await plane.plugin(["nodes", "--context=limited"])).code === 0);

    const forbidden = await asLimited();
    assert.equal(forbidden.code, 3);
    assert.ok(
      reasons(forbidden).includes('node-kubelet-unreachable forbidden: user "limited" may not get nodes/proxy'),
    );
    assert.match(forbidden.stderr, /rules --role --kubelet/);

    await bind("network-inspect-kubelet", "limited");
    await waitFor("the role", async () => (await asLimited()).code === 0, 30);
    const { certainty, values } = await stepOf(plane, "webhook", "node-ip", "--context=limited");
    assert.deepEqual([certainty, values], ["known", ["2001:db8::11", "192.0.2.11"]]);
  });

  it("reads /flagz where profiling is off, and without it says why the flag stays inferred", async () => {
    const listed = await stepOf(plane, "flagz", "node-ip");
    assert.deepEqual([listed.certainty, listed.values], ["known", ["2001:db8::14", "192.0.2.14"]]);
    assert.match(listed.because, /^the \/flagz of the kubelet/);

    assert.equal((await stepOf(plane, "unprofiled", "node-ip")).certainty, "inferred");
    const report = await ask(plane, "nodes", "unprofiled");
    assert.equal(report.code, 0);
    assert.match(reasons(report).join("\n"), /^node-ip-unmatched not-applicable: .* profiling off/m);
  });

  it("makes a wrong IP order an error", async () => {
    const written = (await plane.get("pod", "web")).status.podIPs.map(({ ip }) => ip);
    const reversed = written.toReversed();
    const pod = {
      ...sleeper("stale", "webhook"),
      status: { phase: "Running", podIP: reversed[0], podIPs: ipList(reversed) },
    };
    // The kubelet would correct a falsified status at once, so the pod is added to the snapshot instead.
    const saved = JSON.parse((await plane.plugin(["snapshot", "--kubelet"])).stdout);
    const orderIn = async (items) => {
      const input = JSON.stringify({ ...saved, items: [...items, pod] });
      const args = ["pods", "-f", "-", "--rule=pod-ip-order", "--grace=0", "-o", "json"];
      return brief(parseReport(await plane.plugin(args, { input })));
    };
    assert.deepEqual(await orderIn(saved.items), ["error pod-ip-order stale"]);
    assert.deepEqual(await orderIn(saved.items.filter(({ kind }) => kind !== "KubeletAnswer")), [
      "warning pod-ip-order stale",
    ]);
  });

  it("sees that another node's kubelet answers at a node's address", async () => {
    await nodes.unprofiled.shell("ip addr del 2001:db8::13/64 dev eth0");
    await nodes.flagz.shell("ip addr add 2001:db8::13/64 dev eth0 nodad");
    await shell(cluster.enterNetwork, "ip neigh flush dev br0");
    const report = await waitFor("the apiserver to dial again", async () => {
      const each = await ask(plane, "nodes", "unprofiled");
      return /leads the apiserver to the kubelet of flagz/.test(each.findings[0]?.message) && each;
    });
    assert.deepEqual(brief(report), ["error node-kubelet-unreachable unprofiled"]);
  });

  it("checks nothing where a firewall keeps the apiserver from every node", async () => {
    await shell(cluster.enterNetwork, "ip6tables -A OUTPUT -p tcp --dport 10250 -j DROP");
    const report = await ask(plane, "nodes", "--request-timeout=2s");
    assert.deepEqual([report.code, report.findings], [3, []]);
    assert.match(reasons(report).join("\n"), /^node-kubelet-unreachable failed: the apiserver reaches no kubelet/m);
  });
});

describe("--kubelet where the apiserver checks the kubelets' certificates", function () {
  this.timeout(300_000);
  let cluster, authority;

  useReal(async () => {
    const withAuthority = async ({ directory }) => {
      authority = await issue(directory, "authority");
      return [`--kubelet-certificate-authority=${authority.certFile}`];
    };
    return (cluster = await startFullCluster(undefined, withAuthority));
  });

  it("finds a certificate for another address, although no kubelet answers", async () => {
    const { plane } = cluster;
    const hosts = "IP:192.0.2.99";
    const { certFile, keyFile } = await issue(plane.workspace.directory, "n1", { issuer: authority, hosts });
    const kubeletSettings = { tlsCertFile: certFile, tlsPrivateKeyFile: keyFile };
    await cluster.addNode({ name: "n1", number: 11, cni, kubeletSettings });

    const report = await ask(plane, "nodes");
    assert.deepEqual(brief(report), ["error node-kubelet-unreachable n1"]);
    assert.match(report.findings[0].message, /certificate .* is not for the node's address/);
    assert.match(report.findings[0].evidence[0], /valid for 192\.0\.2\.99, not 192\.0\.2\.11/);
    await assertSnapshotAgrees(plane);
  });
});
