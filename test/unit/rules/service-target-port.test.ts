import assert from "node:assert/strict";
import { brief, reportOn, savedObjects } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { node } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { declaring, nodes, sliceOf, socketRow, targeting, unready, withExec } from "../../support/serving.ts";

const behind = (pod, service = targeting(8080)) => [...nodes, service, pod];
const mesh = { spec: { containers: [{ name: "main" }, { name: "istio-proxy", ports: [{ containerPort: 15090 }] }] } };
const bound = declaring("a", 5, [8080], { container: { args: ["--listen=127.0.0.1:8080"] } });
const HEADLESS = { clusterIP: "None", clusterIPs: ["None"] };

describeRule("service-target-port", {
  flags: {
    "another declared port": [
      behind(declaring("a", 5, [9106])),
      { on: "web", severity: "info", reported: ["8080"], says: /declare only 9106[^]*--exec/ },
    ],
    "a target that was left out": [
      behind(declaring("a", 5, [9106]), targeting(undefined)),
      { on: "web", severity: "info", reported: ["80"] },
    ],
    "a gateway, whose proxy is its application": [
      behind(declaring("a", 5, [9106], { container: { name: "istio-proxy" } })),
      { on: "web", severity: "info", says: /declare only 9106/ },
    ],
    "an Envoy that no mesh has added": [
      behind(
        declaring("a", 5, [], {
          spec: { containers: [{ name: "main" }, { name: "envoy", ports: [{ containerPort: 9106 }] }] },
        }),
      ),
      { on: "web", severity: "info", says: /declare only 9106/ },
    ],
    "a port that an argument binds to loopback": [
      behind(bound),
      { on: "web", severity: "warning", reported: ["8080"], says: /listen only on 127\.0\.0\.1[^]*container main/ },
    ],
    "the same behind a headless Service": [behind(bound, targeting(8080, HEADLESS)), { on: "web", severity: "info" }],
    "a port that is probed on loopback": [
      behind(
        declaring("a", 5, [], {
          hostNetwork: true,
          container: { livenessProbe: { httpGet: { host: "localhost", port: 8080 } } },
        }),
      ),
      { on: "web", severity: "info", says: /probed at localhost/ },
    ],
    "another protocol": [
      behind(declaring("a", 5, [53]), targeting(53, { ports: [{ port: 53, protocol: "UDP" }] })),
      { on: "web", severity: "info", reported: ["53/UDP"] },
    ],
  },
  accepts: {
    "a declared port": behind(declaring("a", 5, [9106, 8080])),
    "a probed port": behind(declaring("a", 5, [9106], { container: { startupProbe: { grpc: { port: 8080 } } } })),
    "a port in an argument": behind(declaring("a", 5, [9106], { container: { args: ["--addr=:8080"] } })),
    "a port in a variable": behind(
      declaring("a", 5, [9106], { container: { env: [{ name: "PORT", value: "8080" }] } }),
    ),
    "another port on loopback": behind(declaring("a", 5, [8080], { container: { args: ["--listen=127.0.0.1:81"] } })),
    "pods that declare nothing": behind(declaring("a", 5, [])),
    "pods in which only a mesh's proxy declares a port": behind(declaring("a", 5, [], mesh)),
  },
  skips: { "without pods": [[targeting(8080)], { code: "not-in-input" }] },
});

describe("the verdict on a port that is bound to loopback", () => {
  it("is that it fails, also from a snapshot", async () => {
    const objects = [...behind(bound), sliceOf([bound])];
    for (const input of [objects, await savedObjects(objects)]) {
      const { verdict } = await reportOn(input, ["services", "web"]);
      assert.deepEqual([verdict.state, verdict.certainty], ["fails", "inferred"]);
      assert.equal(verdict.path.at(-1).problems[0].rule, "service-target-port");
    }
  });
});

// Real sockets are in test/kubelet/traffic.test.ts. These are the situations that the test cluster does not have.
describe("service-target-port with --exec", function () {
  this.timeout(20_000);
  const against = useFakeServer();
  const OPEN = `== tcp\n${socketRow("00000000:1F90")}`;
  const LOOPBACK = `== tcp\n${socketRow("0100007F:1F90")}`;
  const CLOSED = "== tcp\n";
  const look = (pods, answerFor, machines = nodes) =>
    withExec(against, [...machines, targeting(8080), ...pods, sliceOf(pods)], answerFor, "web");
  const reasonOf = ({ skipped }) => skipped.find(({ rule }) => rule === "service-target-port")?.reason;

  it("warns if only some backends are closed", async () => {
    const report = await look([declaring("a", 5, [8080]), declaring("b", 6, [8080])], (pod) =>
      pod === "a" ? OPEN : CLOSED,
    );
    assert.deepEqual([brief(report), report.verdict.state], [["warning service-target-port web"], "partly"]);
  });

  it("goes by the sockets rather than the arguments", async () => {
    const report = await look([bound], () => OPEN);
    assert.deepEqual([brief(report), report.verdict.state], [[], "serves"]);
  });

  it("is named by the verdict only where it has the finding", async () => {
    const ruleOn = async (pod) => {
      const web = targeting(8080, { publishNotReadyAddresses: true });
      const objects = [...nodes, web, pod, sliceOf([declaring("a", 5, [8080])])];
      const report = await withExec(against, objects, () => CLOSED, "web");
      return [report.verdict.path.at(-1).problems.map(({ rule }) => rule), brief(report)];
    };
    assert.deepEqual(await ruleOn(declaring("a", 5, [8080])), [
      ["service-target-port"],
      ["error service-target-port web"],
    ]);
    assert.deepEqual(await ruleOn(declaring("a", 5, [8080], unready({ running: {} }))), [[undefined], []]);
  });

  it("does not list a node's other sockets as those of a hostNetwork pod", async () => {
    const other = () => `== tcp\n${socketRow("00000000:0016")}`;
    const evidenceOn = async (pod) => (await look([pod], other)).findings.at(-1).evidence;
    assert.deepEqual(await evidenceOn(declaring("a", 5, [8080])), ["--exec shows listeners on 0.0.0.0:22 in a"]);
    assert.deepEqual(await evidenceOn(declaring("a", 5, [8080], { hostNetwork: true })), [
      "--exec shows no listener on that port in a",
    ]);
  });

  it("is only an info behind a mesh's proxy", async () => {
    const report = await look([declaring("a", 5, [], mesh)], () => LOOPBACK);
    assert.deepEqual([brief(report), report.verdict.state], [["info service-target-port web"], "doubtful"]);
  });

  it("takes a headless Service's closed port for a placeholder, but not one on loopback", async () => {
    const pod = declaring("a", 5, [8080]);
    const objects = [...nodes, targeting(8080, { clusterIP: "None", clusterIPs: ["None"] }), pod, sliceOf([pod])];
    const outcomeOn = async (sockets) => {
      const report = await withExec(against, objects, () => sockets, "web");
      return [...brief(report), report.verdict.state];
    };
    assert.deepEqual(await outcomeOn(CLOSED), ["info service-target-port web", "doubtful"]);
    assert.deepEqual(await outcomeOn(LOOPBACK), ["error service-target-port web", "fails"]);
  });

  it("leaves a foreign backend to its own rule, and clears one that listens", async () => {
    const pods = [declaring("a", 5, [8080], { owner: "Job/a" }), declaring("b", 6, [], { owner: "Job/b" })];
    const report = await look(pods, (pod) => (pod === "a" ? OPEN : CLOSED));
    assert.deepEqual(brief(report), ["warning service-backend-foreign web"]);
    assert.equal(report.findings[0].explains[0].rule, "service-target-port");
    assert.deepEqual(brief(await look(pods, () => OPEN)), []);
  });

  it("looks into three pods of each workload, and judges the others by those", async () => {
    const pods = Array.from({ length: 40 }, (_, n) => declaring(`p${n}`, n + 5, [8080], { owner: `Job/j${n % 2}` }));
    const entered = [];
    const report = await look(pods, (pod) => entered.push(pod) && CLOSED);
    assert.deepEqual([new Set(entered).size, brief(report)], [6, ["error service-target-port web"]]);
    assert.equal(entered.length, 12, "one command for each pod's sockets, and one for its interfaces");
    assert.deepEqual([report.verdict.state, report.verdict.certainty], ["fails", "inferred"]);
  });

  it("reads the addresses of a big-endian node", async () => {
    const mainframe = [node("n1", undefined, { labels: { "kubernetes.io/arch": "s390x" } })];
    const report = await look([declaring("a", 5, [8080])], () => `== tcp\n${socketRow("0AF40005:1F90")}`, mainframe);
    assert.deepEqual([brief(report), report.verdict.certainty], [[], "known"]);
  });

  it("only infers that a socket on :: takes IPv4", async () => {
    const tables = `== tcp\n== tcp6\n${socketRow(`${"0".repeat(32)}:1F90`)}`;
    const { verdict } = await look([declaring("a", 5, [8080])], () => tables);
    assert.deepEqual([verdict.state, verdict.certainty], ["serves", "inferred"]);
    assert.match(verdict.because, /it listens on every target port/);
  });

  it("takes the listeners from the start of a TCP table that is too long, but concludes nothing from a cut UDP table", async () => {
    const busy = socketRow("00000000:1F91") + socketRow("0500F40A:1F91", "01").repeat(5000);
    const catOnly =
      (tables) =>
      (_, [program, path]) =>
        program === "cat" && !path.endsWith("fib_trie") ? (tables[path.split("/").at(-1)] ?? "") : undefined;
    assert.deepEqual(brief(await look([declaring("a", 5, [8080])], catOnly({ tcp: busy }))), [
      "error service-target-port web",
    ]);
    const cut = await look([declaring("a", 5, [8080])], catOnly({ udp: busy }));
    assert.deepEqual([cut.code, brief(cut), reasonOf(cut)], [3, [], "the pod has too many sockets to read them all"]);
  });

  const UNSEEN = {
    "a virtual machine": [
      { labels: { app: "web", "kubevirt.io": "virt-launcher" }, owner: "VirtualMachineInstance/vm" },
      CLOSED,
      /virtual machine/,
    ],
    "a sandbox that shows no socket": [{ spec: { runtimeClassName: "gvisor" } }, CLOSED, /runtime class/],
    "a container without /proc/net": [{}, "", /does not show its sockets/],
    "a Windows pod": [{ spec: { os: { name: "windows" } } }, CLOSED, /Windows/],
  };
  for (const [situation, [options, answer, reason]] of Object.entries(UNSEEN)) {
    it(`is not checked on ${situation}`, async () => {
      const report = await look([declaring("a", 5, [8080], options)], () => answer);
      assert.deepEqual([brief(report), report.verdict.state], [[], "serves"]);
      assert.match(reasonOf(report), reason);
    });
  }
});
