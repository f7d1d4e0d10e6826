// Each sample was written by the release whose format it has, and is never edited.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { proxyMode } from "../../../src/facts/services/proxy-mode.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { readRecord } from "../../../src/sources/files/snapshot-record.ts";
import { assertRefused, brief, cli, parseReport, useScratch } from "../../support/cli.ts";
import {
  advertisement,
  balanced,
  flannelConfig,
  flannelPod,
  metalLBPool,
  openShiftNetwork,
  ovnCluster,
  speaker,
} from "../../support/networks.ts";
import { configMap, pod, service } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const ANNOTATION = "network-inspect/snapshot";
const path = (name) => `test/samples/${name}.json`;
const sample = (name) => JSON.parse(readFileSync(path(name), "utf8"));
const recordOf = (snapshot) => JSON.parse(snapshot.metadata.annotations[ANNOTATION]);
const withRecord = (snapshot, fields) => ({
  ...snapshot,
  metadata: { annotations: { [ANNOTATION]: JSON.stringify({ ...recordOf(snapshot), ...fields }) } },
});
const withItems = (snapshot, ...more) => ({ ...snapshot, items: [...snapshot.items, ...more] });
const runOn = (snapshot, ...args) => cli([...args, "-f", "-"], { stdin: JSON.stringify(snapshot) });
const reportOn = async (snapshot, ...args) => parseReport(await runOn(snapshot, "all", "-ojson", ...args));
const savedAgain = async (snapshot) => JSON.parse((await runOn(snapshot, "snapshot")).stdout);

/** The clusters of the samples ran without a DNS add-on. */
const NO_DNS = "info service-dns-down kubernetes";

/** The cluster of the samples that were taken from the context "east". */
const FAULTS_OF_EAST = [
  "error node-cidr-overlap n1",
  "error node-cidr-overlap n2",
  "error pod-ip-duplicate twin-a",
  "error pod-ip-duplicate twin-b",
  "error pod-ip-outside-cidr web-5bc-x",
  NO_DNS,
];

describe("a stored snapshot", () => {
  const FINDINGS = {
    "snapshot-1": [
      "error pod-host-network-ip proxy",
      "warning pod-ip-order web",
      "info service-selector-unmatched api",
      "info service-selector-unmatched web",
    ],
    "snapshot-1-three-groups": [
      "error pod-ip-duplicate cache",
      "error pod-ip-duplicate web-a",
      "warning pod-ip-family-missing cache",
      "warning pod-ip-family-missing web-a",
      NO_DNS,
    ],
    "snapshot-1-four-groups": FAULTS_OF_EAST,
    "snapshot-1-malformed": ["error pod-sandbox-stuck shop/web-d"],
    "snapshot-2": FAULTS_OF_EAST,
    "snapshot-2-exec": [
      "error node-route n1",
      "warning pod-ip-family-missing checkout-7846cfcff7-brtjb",
      "warning pod-ip-family-missing payments-58b657f595-qxrvj",
      "warning pod-ip-family-missing kube-system/coredns-847bc6f6dc-cvqtc",
    ],
  };

  for (const name of readdirSync("test/samples").flatMap((file) => /^(snapshot.*)\.json$/.exec(file)?.[1] ?? [])) {
    it(`${name} opens whole, and gives the same report once it is saved again`, async () => {
      const stored = sample(name);
      const report = await reportOn(stored);
      assert.deepEqual([brief(report), report.asOf], [FINDINGS[name], recordOf(stored).asOf]);
      for (const kind of ["Pod", "Node", "Service"])
        assert.equal(report.inspected[kind], stored.items.filter((item) => item.kind === kind).length);
      const again = await savedAgain(stored);
      assert.equal(recordOf(again).format, 2);
      assert.deepEqual(await reportOn(again), report);
    });
  }

  it("names its context in a report, from format 2 on", async () => {
    assert.deepEqual((await reportOn(sample("snapshot-2"))).source, { files: ["-"], context: "east" });
    assert.match((await runOn(sample("snapshot-2"), "all", "-omarkdown")).stdout, /standard input .*context "east"/);
    assert.deepEqual((await reportOn(sample("snapshot-1-four-groups"))).source, { files: ["-"] });
  });

  it("of format 1 proves an absence only if it was taken from a cluster", () => {
    const mayLackPods = (snapshot) => readRecord(snapshot).reads[0].mayLackSome === true;
    const ofFiles = sample("snapshot-1-malformed");
    const snapshots = [sample("snapshot-1"), sample("snapshot-1-four-groups"), ofFiles];
    assert.deepEqual(snapshots.map(mayLackPods), [false, false, true]);
    assert.equal(mayLackPods(withRecord(ofFiles, { isTimeInferred: false })), true);
  });

  it("of format 1 counts malformed input as a failed read, of its own kind only", async () => {
    const stored = sample("snapshot-1-malformed");
    const { code, unread } = parseReport(await runOn(stored, "pools", "-ojson"));
    assert.deepEqual([code, unread.map((gap) => gap.code)], [3, ["failed"]]);
    assert.equal(readRecord(stored).omissions[0].resource.kind, "IPAMBlock");
  });

  it("of format 1 counts cut-off input as a failed read, but not a file that was passed over", async () => {
    const codeWith = async (code, reason) =>
      (
        await reportOn(
          withRecord(sample("snapshot-1-four-groups"), { omissions: [{ code, reason }] }),
          "--fail-on=never",
        )
      ).code;
    assert.equal(await codeWith("not-in-input", "pods.json holds only one page of a list"), 3);
    assert.equal(await codeWith("not-in-input", "dump.txt is cut off within a container's log, so any later ..."), 3);
    assert.equal(await codeWith("not-applicable", "a.yaml seems to hold manifests that were never applied"), 0);
  });

  it("of format 1 covers OpenShift's Network, which it names without a group", () => {
    const reads = [{ kind: "Network", covers: "all" }];
    const [read] = readRecord(withRecord(sample("snapshot-1"), { reads })).reads;
    assert.deepEqual([read.resource.group, read.covers], ["config.openshift.io", "all"]);
  });

  describe("without a group of fields", () => {
    const scratch = useScratch();
    const first = sample("snapshot-1");

    it("is not taken to have them unset, even once it is saved again", async () => {
      const stored = withItems(first, service("lb", ["10.96.0.9"], { type: "LoadBalancer" }));
      for (const input of [stored, await savedAgain(stored)]) {
        const { findings, skipped } = await reportOn(input);
        assert.ok(!findings.some(({ rule }) => rule === "service-load-balancer-pending"));
        const { code, reason } = skipped.find(({ rule }) => rule === "service-load-balancer-pending");
        assert.match(`${code}: ${reason}`, /^not-in-input: an earlier release saved this .* load balancer status/);
      }
    });

    it("leaves preflight in doubt only where the last-applied annotation would matter", async () => {
      const outcomeOf = async (snapshot, port) => {
        const { metadata, spec } = snapshot.items.find((item) => item.kind === "Service" && item.spec.selector);
        const ports = [{ ...spec.ports[0], ...port }];
        const manifest = service(metadata.name, [], { selector: spec.selector, ports });
        return parseReport(await runOn(snapshot, "preflight", scratch("web", manifest), "-ojson")).services[0].outcome;
      };
      assert.equal(await outcomeOf(first, {}), "unchanged");
      assert.equal(await outcomeOf(first, { name: "other", port: 81 }), "unknown");
      assert.equal(await outcomeOf(sample("snapshot-1-three-groups"), { name: "other", port: 81 }), "changed");
    });

    it("gives kube-proxy's mode only if its flag and its ConfigMap do not differ", () => {
      const modeIn = (snapshot, flags, configured) => {
        const containers = [{ image: "kube-proxy:v1.34.3", command: ["kube-proxy", ...flags] }];
        const proxy = pod("kube-system/proxy", [], { labels: { "k8s-app": "kube-proxy" }, spec: { containers } });
        const config = configMap("kube-system/kube-proxy", { "config.conf": `mode: "${configured}"` });
        return proxyMode(new Snapshot([], readRecord(snapshot).facts, snapshotOf([proxy, config])))?.mode;
      };
      assert.equal(modeIn(first, [], "ipvs"), "ipvs");
      assert.equal(modeIn(first, ["--proxy-mode=ipvs"], "ipvs"), "ipvs");
      assert.equal(modeIn(first, ["--proxy-mode=ipvs"], "iptables"), undefined);
      assert.equal(modeIn(sample("snapshot-1-four-groups"), ["--proxy-mode=ipvs"], "iptables"), "ipvs");
    });

    it("does not call Flannel's Network missing, as its key may have been in lower case", async () => {
      const findingsOn = async (name) =>
        brief(await reportOn(withItems(sample(name), flannelPod(), flannelConfig({})), "--rule=pool-invalid"));
      assert.deepEqual(await findingsOn("snapshot-1-four-groups"), []);
      assert.deepEqual(await findingsOn("snapshot-2"), ["error pool-invalid kube-flannel/kube-flannel-cfg"]);
    });

    it("does not call an address of MetalLB announced, as the advertisements' selectors were not saved", async () => {
      const metalLB = [
        speaker(),
        metalLBPool("lan", ["198.51.100.0/28"]),
        advertisement(),
        balanced("till", "198.51.100.1", { pool: "lan" }),
      ];
      const skipsOn = async (name) =>
        (await reportOn(withItems(sample(name), ...metalLB), "--rule=service-load-balancer-unannounced")).skipped;
      assert.match((await skipsOn("snapshot-1-four-groups"))[0].reason, /some settings of Flannel, MetalLB/);
      assert.deepEqual(await skipsOn("snapshot-2"), []);
    });

    it("shows the CNI by the keys of annotations whose values it left out", async () => {
      const annotations = { "projectcalico.org/IPv4Address": "", "projectcalico.org/IPv4IPIPTunnelAddr": "" };
      const items = first.items.map((item) =>
        item.kind === "Node" ? { ...item, metadata: { ...item.metadata, annotations } } : item,
      );
      const { findings, skipped } = parseReport(await runOn({ ...first, items }, "nodes", "-ojson"));
      assert.deepEqual(findings, []);
      assert.match(skipped.map(({ reason }) => reason).join(), /Calico/);
    });
  });

  it("of a later format, or with a damaged record, is refused", async () => {
    assertRefused(
      await runOn(withRecord(sample("snapshot-2"), { format: 3 }), "all"),
      /format 3, which a later.*\nUpgrade/,
    );
    for (const name of ["snapshot-1", "snapshot-2"])
      for (const damage of [{ asOf: undefined }, { reads: [1] }, { format: "x" }])
        assertRefused(await runOn(withRecord(sample(name), damage), "all"), /snapshot of its list is damaged/);
  });
});

describe("a stored report, as a baseline,", () => {
  const scratch = useScratch();
  const east = sample("snapshot-2");
  const VPN = "--reserved=vpn=10.96.1.0/24";
  const edited = (snapshot, ...pairs) =>
    JSON.parse(pairs.reduce((text, [from, to]) => text.replaceAll(from, to), JSON.stringify(snapshot)));
  const newIn = async (snapshot, baseline, ...args) => {
    const { code, findings } = await reportOn(snapshot, `--baseline=${baseline}`, ...args);
    // The baselines are older than that rule, so its info is new to them all.
    return [
      code,
      ...brief({ findings: findings.filter(({ accepted }) => !accepted) }).filter((line) => line !== NO_DNS),
    ];
  };

  it("of the first release accepts its findings, and none of a later rule", async () => {
    const run = async (...args) => parseReport(await cli([...args, "-ojson", `--baseline=${path("report-v1")}`]));
    const { findings } = await run("all", "-f", path("report-v1-input"), "--as-of=2025-06-10T12:00:00Z");
    assert.deepEqual(
      findings.map(({ rule, accepted }) => `${rule} ${accepted}`),
      ["pod-host-network-ip true", "pod-ip-order true"],
    );
    assert.equal((await run("pools", "-f", "examples/full-pool.json")).code, 1);
  });

  it("without `explains` accepts no hidden finding", async () => {
    const stored = sample("report-v1-explains");
    const findings = stored.findings.map((finding) => ({ ...finding, explains: undefined }));
    const hidden = ["error pod-ip-duplicate hidden-a", "error pod-ip-duplicate hidden-b"];
    assert.deepEqual(await newIn(east, scratch("first", { ...stored, findings })), [1, ...hidden]);
  });

  for (const name of ["report-v1-explains", "report-2"]) {
    it(`${name} accepts what it shows and hides, also after a rollout`, async () => {
      assert.deepEqual(await newIn(east, path(name), VPN), [0]);
      assert.deepEqual(await newIn(edited(east, ["5bc", "7df"], ["10.0.9.9", "10.0.9.10"]), path(name), VPN), [0]);
    });

    it(`${name} accepts no other fault of the same rule and object`, async () => {
      const twins = ["error pod-ip-duplicate twin-a", "error pod-ip-duplicate twin-b"];
      assert.deepEqual(await newIn(edited(east, ["10.244.3.7", "10.244.3.8"]), path(name)), [1, ...twins]);
      const overlap = [1, "warning pool-overlap kubernetes"];
      assert.deepEqual(await newIn(east, path(name), VPN, "--reserved=office=10.96.2.0/24"), overlap);
      assert.deepEqual(await newIn(east, path(name), "--reserved=renamed=10.96.1.0/24"), [0]);
    });
  }

  it("of several contexts gives a snapshot the report of its own", async () => {
    const args = [path("report-list-v1"), VPN, "--rule=pool-overlap"];
    assert.deepEqual(await newIn(east, ...args), [0]);
    assert.deepEqual(await newIn(withRecord(east, { context: "west" }), ...args), [
      1,
      "warning pool-overlap kubernetes",
    ]);
  });

  it("of format 1 matches OpenShift's Network, which it names without a group", async () => {
    const input = { kind: "List", items: [...ovnCluster(), openShiftNetwork()] };
    const args = ["--reserved=vpn=10.128.0.0/24", "--rule=pool-overlap"];
    const report = await reportOn(input, ...args);
    const findings = report.findings.map((finding) => ({
      ...finding,
      object: { ...finding.object, group: undefined },
    }));
    assert.deepEqual(
      report.findings.map(({ object }) => object.group),
      ["config.openshift.io"],
    );
    const baseline = scratch("openshift", { ...report, format: undefined, findings });
    assert.deepEqual(await newIn(input, baseline, ...args), [0]);
  });

  describe("on another cluster", () => {
    const withOtherUIDs = (snapshot, ...kinds) => ({
      ...snapshot,
      items: snapshot.items.map((item) =>
        kinds.includes(item.kind)
          ? { ...item, metadata: { ...item.metadata, uid: `other-${item.metadata.name}` } }
          : item,
      ),
    });
    const run = (snapshot, name, command = "all") => runOn(snapshot, command, `--baseline=${path(name)}`);
    const renamed = withRecord(east, { context: "west" });

    it("is refused by the UIDs, even if the context has the same name", async () => {
      assertRefused(await run(withOtherUIDs(east, "Node", "Service"), "report-2"), /it is of another cluster/);
    });

    it("is refused by the context's name, if no UID tells", async () => {
      assertRefused(await run(renamed, "report-v1-explains"), /of context "east", and this run is of "west"/);
      assertRefused(await run(withOtherUIDs(renamed, "Node", "Service"), "report-2", "pods"), /another cluster|"west"/);
    });

    it("is not suspected after a context is renamed, or the nodes or the apiserver's Service are replaced", async () => {
      for (const same of [renamed, withOtherUIDs(renamed, "Node"), withOtherUIDs(renamed, "Service")])
        assert.equal((await run(same, "report-2")).code, 0);
    });
  });

  it("of a later format is refused", async () => {
    const baseline = scratch("later", { ...sample("report-2"), format: 3 });
    assertRefused(await runOn(east, "all", `--baseline=${baseline}`), /format 3, which a later release wrote\nUpgrade/);
  });
});
