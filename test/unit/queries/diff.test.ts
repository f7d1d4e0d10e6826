import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { SEED } from "../../support/arbitraries.ts";
import { assertRefused, brief, cli, cliOn, nameOf, parseReport, useScratch } from "../../support/cli.ts";
import { onHost } from "../../support/faulty-clusters.ts";
import { unreachedKubelet } from "../../support/kubelets.ts";
import {
  balanced,
  calicoBlock,
  calicoCluster,
  calicoPool,
  flannelConfig,
  flannelPod,
  metalLBPool,
  speaker,
  whereaboutsNetwork,
  whereaboutsPool,
} from "../../support/networks.ts";
import {
  external,
  flannelNode,
  list,
  node,
  NOW,
  ownedBy,
  pod,
  secondsAgo,
  service,
  serviceCIDR,
  unreachable,
  waitingPod,
} from "../../support/objects.ts";

const n1 = node("n1");
const healthy = onHost("agent", ["192.0.2.1"]);
const stale = onHost("agent", ["192.0.2.99"]);
/** A file is judged as of its newest timestamp, so this object makes the others old. */
const clock = node("clock", ["192.0.2.250"], { created: NOW });
const replica = (name, ips, options = {}) => pod(name, ips, { meta: ownedBy("ReplicaSet", "web"), ...options });
const landmark = (uid) => service("kubernetes", ["10.96.0.1"], {}, { meta: { uid } });

describe("diff", () => {
  const scratch = useScratch();
  const fileOf = (name, side) => scratch(name, Array.isArray(side) ? list([...side, clock]) : side);
  const run = (before, after, argv = [], options = {}) =>
    cli(["diff", fileOf("before.json", before), fileOf("after.json", after), ...argv], options);
  const diff = async (before, after, ...argv) => parseReport(await run(before, after, [...argv, "-o", "json"]));
  const snapshot = async (objects, ...argv) => (await cliOn([...objects, clock], ["snapshot", ...argv])).stdout;

  /** Each finding as a line such as "added error pod-ip-order web". */
  const changesIn = ({ findings: { changed, ...others } }) => [
    ...Object.entries(others).flatMap(([group, findings]) =>
      brief({ findings }).map((line, index) => [group, findings[index].notCheckedIn, line].filter(Boolean).join(" ")),
    ),
    ...changed.map(
      ({ rule, object, before, after }) => `changed ${before.severity}>${after.severity} ${rule} ${nameOf(object)}`,
    ),
  ];
  const movesIn = ({ addresses }) =>
    addresses.map(
      ({ object, field, before, after }) => `${object.kind} ${nameOf(object)} ${field}: ${before} > ${after}`,
    );

  describe("of findings", () => {
    const twins = [pod("a", ["10.244.0.5"]), pod("other/b", ["10.244.0.5"])];
    const wrongHost = { hostIPs: ["192.0.2.98"] };
    const situations = {
      "nothing has changed": [[n1, stale], [n1, stale], []],
      "a fault is new": [[n1, healthy], [n1, stale], ["added error pod-host-network-ip agent"]],
      "a fault is repaired": [[n1, stale], [n1, healthy], ["resolved error pod-host-network-ip agent"]],
      "the faulty pod is deleted": [
        [n1, stale],
        [n1, pod("a", ["10.244.0.5"])],
        ["resolved error pod-host-network-ip agent"],
      ],
      "the faulty pod has finished": [
        [n1, stale],
        [n1, onHost("agent", ["192.0.2.99"], { status: { phase: "Succeeded" } })],
        ["resolved error pod-host-network-ip agent"],
      ],
      "a fault has other values": [
        [n1, stale],
        [n1, onHost("agent", ["192.0.2.98"])],
        ["changed error>error pod-host-network-ip agent"],
      ],
      "a grace period has ended": [
        [n1, onHost("agent", ["192.0.2.99"], { created: secondsAgo(5) })],
        [n1, stale],
        ["changed info>error pod-host-network-ip agent"],
      ],
      "a state has settled by itself": [
        [n1, onHost("agent", ["192.0.2.99"], { created: secondsAgo(5) })],
        [n1, healthy],
        [],
      ],
      "a rollout has kept the fault": [
        [n1, replica("web-a", ["10.244.0.5"], wrongHost)],
        [n1, replica("web-b", ["10.244.0.6"], { ...wrongHost, created: secondsAgo(5) })],
        [],
      ],
      "the fault has spread within a workload": [
        [n1, replica("web-a", ["10.244.0.5"], wrongHost)],
        [n1, replica("web-a", ["10.244.0.5"], wrongHost), replica("web-b", ["10.244.0.6"], wrongHost)],
        ["added warning pod-host-ip web-b"],
      ],
      "a DaemonSet has the fault on another node": [
        [n1, node("n2", ["192.0.2.2"]), onHost("agent-a", ["192.0.2.99"])],
        [n1, node("n2", ["192.0.2.2"]), onHost("agent-b", ["192.0.2.99"], { on: "n2" })],
        ["added error pod-host-network-ip agent-b", "resolved error pod-host-network-ip agent-a"],
      ],
      "a new cause hides an old finding": [
        [n1, stale],
        [node("n1", ["127.0.0.1"]), stale],
        ["added error node-address-invalid n1"],
      ],
      "an old cause would hide a new finding": [
        [node("n1", ["127.0.0.1"]), pod("a", ["10.244.0.5"])],
        [node("n1", ["127.0.0.1"]), pod("a", ["10.244.0.5"]), stale],
        ["added error pod-host-network-ip agent"],
      ],
      "a cause is repaired with all that it explained": [
        [node("n1", ["127.0.0.1"]), stale],
        [n1, healthy],
        ["resolved error node-address-invalid n1"],
      ],

      "AFTER has no pods": [[n1, stale], [n1], ["unknown after error pod-host-network-ip agent"]],
      "BEFORE has no pods": [[n1], [n1, stale], ["unknown before error pod-host-network-ip agent"]],
      "AFTER lacks the namespace": [
        [n1, stale],
        [n1, pod("other/a", ["10.244.0.5"])],
        ["unknown after error pod-host-network-ip agent"],
      ],
      "AFTER lacks the other pod of a clash": [
        [n1, ...twins],
        [n1, twins[0]],
        ["unknown after error pod-ip-duplicate a", "unknown after error pod-ip-duplicate other/b"],
      ],
      "the node has become unreachable": [
        [n1, stale],
        [node("n1", undefined, unreachable), stale],
        ["added warning node-down n1", "unknown after error pod-host-network-ip agent"],
      ],
      "the pod's replacement is on an unreachable node": [
        [n1, replica("web-a", ["10.244.0.5"], wrongHost)],
        [node("n1", undefined, unreachable), replica("web-b", ["10.244.0.6"], wrongHost)],
        ["added warning node-down n1", "unknown after warning pod-host-ip web-a"],
      ],
      "the faulty pod is still terminating": [
        [n1, stale],
        [n1, onHost("agent", ["192.0.2.99"], { meta: { deletionTimestamp: NOW } })],
        ["unknown after error pod-host-network-ip agent"],
      ],
      "the pod's replacement has not started": [
        [n1, stale],
        [n1, onHost("agent-b", [], { status: { phase: "Pending" }, spec: { nodeName: undefined } })],
        ["unknown after error pod-host-network-ip agent"],
      ],
      "the pod's replacement is healthy": [
        [n1, stale],
        [n1, onHost("agent-b", ["192.0.2.1"])],
        ["resolved error pod-host-network-ip agent"],
      ],
      "AFTER is redacted": [
        [n1, stale],
        [n1, onHost("agent", ["***HIDDEN***"])],
        ["unknown after error pod-host-network-ip agent"],
      ],
      "only BEFORE has the kubelets' answers": [
        [n1, unreachedKubelet("n1", "dial tcp 192.0.2.1:10250: connect: no route to host")],
        [n1],
        ["unknown after error node-kubelet-unreachable n1"],
      ],
      "AFTER lacks the pool's kind": [
        [n1, speaker(), metalLBPool("lan", ["192.0.2.9-192.0.2.1"])],
        [n1, speaker()],
        ["unknown after error pool-invalid metallb-system/lan"],
      ],
      "a pool is repaired": [
        [n1, speaker(), metalLBPool("lan", ["192.0.2.9-192.0.2.1"])],
        [n1, speaker(), metalLBPool("lan", ["192.0.2.240-192.0.2.249"])],
        ["resolved error pool-invalid metallb-system/lan"],
      ],
      "a dump of all namespaces is followed by a new one": [
        [n1, landmark("a"), pod("shop/a", ["10.244.0.5"])],
        [n1, landmark("a"), pod("shop/a", ["10.244.0.5"]), onHost("new/agent", ["192.0.2.99"])],
        ["added error pod-host-network-ip new/agent"],
      ],
    };
    /** In these, one side lacks a pod, which proves something only if the files are said to be whole. */
    const RESTS_ON_ABSENCE = [
      "the faulty pod is deleted",
      "the fault has spread within a workload",
      "a DaemonSet has the fault on another node",
      "an old cause would hide a new finding",
      "the pod's replacement is healthy",
      "a dump of all namespaces is followed by a new one",
    ];
    function codeFor(changes) {
      if (changes.some((line) => /^(added|changed info>error)/.test(line))) return 1;
      return changes.some((line) => line.startsWith("unknown")) ? 3 : 0;
    }
    for (const [situation, [before, after, expected]] of Object.entries(situations)) {
      it(`gives ${expected.map((line) => line.split(" ")[0]).join(" and ") || "nothing"} if ${situation}`, async () => {
        const flags = RESTS_ON_ABSENCE.includes(situation) ? ["--complete"] : [];
        const ofDumps = await diff(before, after, ...flags);
        assert.deepEqual([changesIn(ofDumps), ofDumps.code], [expected, codeFor(expected)]);
        assert.deepEqual(
          changesIn(await diff(await snapshot(before, ...flags), await snapshot(after, ...flags))),
          expected,
        );
      });
    }

    for (const situation of RESTS_ON_ABSENCE) {
      it(`gives unknown and exit code 3 without --complete if ${situation}`, async () => {
        const { code, findings, stderr } = await diff(...situations[situation].slice(0, 2));
        assert.deepEqual([code, findings.added, findings.resolved], [3, [], []]);
        assert.match(stderr, /input (may lack some|holds no) pods/);
      });
    }

    it("says unknown if only BEFORE knew the range that a node lies outside", async () => {
      const objects = [flannelNode("n1", ["10.9.1.0/24"]), pod("a", ["10.9.1.5"])];
      const before = await snapshot(objects, "--cluster-cidr=10.244.0.0/16");
      const { findings } = await diff(before, objects);
      assert.match(
        `${brief({ findings: findings.unknown })} ${findings.unknown[0].reason}`,
        /node-cidr-outside-cluster n1 .*--cluster-cidr/,
      );
      assert.deepEqual(changesIn(await diff(before, objects, "--cluster-cidr=10.244.0.0/16")), []);
    });

    describe("on a full Calico pool", () => {
      const full = JSON.parse(readFileSync("examples/full-pool.json", "utf8")).items;
      const without = (isLeftOut) => JSON.stringify(list(full.filter((object) => !isLeftOut(object))));
      const whole = without(() => false);

      it("takes a block that a dump lacks for no change, in either direction", async () => {
        const cut = without(({ metadata }) => metadata.name === "10-244-0-8-29");
        const [forward, backward] = [await diff(whole, cut), await diff(cut, whole)];
        const inBlock = (side) =>
          ["shop/db", "shop/web-c"].map((name) => `unknown ${side} info pod-ip-unallocated ${name}`);
        assert.deepEqual(
          [changesIn(forward), forward.addresses],
          [[...inBlock("before"), "unknown after error pool-exhausted default"], []],
        );
        assert.deepEqual(
          [changesIn(backward), backward.addresses],
          [["unknown before error pool-exhausted default", ...inBlock("after")], []],
        );
      });

      it("does not take the leaks of each block for new ones if a dump lacks the pool", async () => {
        const { findings } = await diff(
          whole,
          without(({ kind }) => kind === "IPPool"),
        );
        assert.deepEqual([findings.added, findings.resolved], [[], []]);
        assert.equal(findings.unknown.filter(({ notCheckedIn }) => notCheckedIn === "before").length, 2);
      });
    });

    it("measures the ages in AFTER from --as-of, and says that a finding has stopped settling", async () => {
      const young = [
        n1,
        service("web", ["10.96.0.5"], { selector: { app: "web" } }, { created: secondsAgo(5) }),
        pod("a", ["10.244.0.5"]),
      ];
      const { stdout } = await run(young, young, ["--as-of", secondsAgo(-3600), "--complete"]);
      assert.match(stdout, /service-selector-unmatched\n {2}settling: yes => no\n\n/);
    });

    it("never resolves a finding because objects are left out of AFTER", async function () {
      this.timeout(60_000);
      const objects = [
        ...calicoCluster(),
        stale,
        ...twins,
        service("other/web", ["10.96.0.5"], { selector: { app: "x" } }),
        service("db", ["10.96.0.5"]),
      ];
      const groups = [...new Set(objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace}`))].filter(
        (group) => !group.startsWith("Node"),
      );
      const property = fc.asyncProperty(fc.subarray(groups), async (leftOut) => {
        const rest = objects.filter(({ kind, metadata }) => !leftOut.includes(`${kind} ${metadata.namespace}`));
        const { findings, addresses } = await diff(objects, rest);
        assert.deepEqual([brief({ findings: findings.resolved }), addresses], [[], []]);
      });
      await fc.assert(property, { seed: SEED, numRuns: 60 });
    });

    it("exits 1 only for an added finding from --fail-on up", async () => {
      const after = [n1, pod("agent", ["10.244.0.5"], wrongHost)];
      const codeWith = async (...argv) => (await run([n1, healthy], after, argv)).code;
      assert.deepEqual(
        [await codeWith(), await codeWith("--fail-on=error"), await codeWith("--skip-rule=pod-host-ip")],
        [1, 0, 0],
      );
    });
  });

  describe("of addresses", () => {
    const web = (ips, spec) => service("web", ips, spec);
    const door = (ip) => balanced("door", ip, { spec: web(["10.96.0.5"], { type: "LoadBalancer" }).spec });
    const flannel = (settings) => [flannelNode("n1", ["10.244.1.0/24"]), flannelPod(), flannelConfig(settings)];
    const situations = {
      "a node's addresses and range": [
        [flannelNode("n1", ["10.244.1.0/24"])],
        [flannelNode("n1", ["10.244.2.0/24", "fd00:244::/64"], { addresses: ["192.0.2.7", external("203.0.113.7")] })],
        [
          "Node n1 status.addresses[InternalIP]: 192.0.2.1 > 192.0.2.7",
          "Node n1 status.addresses[ExternalIP]:  > 203.0.113.7",
          "Node n1 spec.podCIDRs: 10.244.1.0/24 > 10.244.2.0/24,fd00:244::/64",
        ],
      ],
      "a node's primary family": [
        [node("n1", ["192.0.2.1", "2001:db8::1"])],
        [node("n1", ["2001:db8::1", "192.0.2.1"])],
        ["Node n1 status.addresses[InternalIP]: 192.0.2.1,2001:db8::1 > 2001:db8::1,192.0.2.1"],
      ],
      "nothing for another spelling or order of ports": [
        [node("n1", ["2001:DB8:0::1"]), web(["10.96.0.5"], { ports: [{ port: 80 }, { port: 443 }] })],
        [node("n1", ["2001:db8::1"]), web(["10.96.0.5"], { ports: [{ port: 443 }, { port: 80, targetPort: 80 }] })],
        [],
      ],
      "nothing for another spelling of a load balancer's IP, a pool or a node's annotation": [
        [
          node("n1", ["2001:db8::1"], { nodeIP: "2001:0db8:0::1" }),
          door("2001:DB8:0::5"),
          metalLBPool("lan", ["192.0.2.240-192.0.2.243"]),
        ],
        [
          node("n1", ["2001:db8::1"], { nodeIP: "2001:db8::1" }),
          door("2001:db8::5"),
          metalLBPool("lan", ["192.0.2.240/30"]),
        ],
        [],
      ],
      "the part of a pool that a secondary network uses": [
        [
          n1,
          whereaboutsPool({}),
          whereaboutsNetwork("lan", { range_start: "198.51.100.10", range_end: "198.51.100.20" }),
        ],
        [
          n1,
          whereaboutsPool({}),
          whereaboutsNetwork("lan", { range_start: "198.51.100.100", range_end: "198.51.100.200" }),
        ],
        ["NetworkAttachmentDefinition lan spec.config: 198.51.100.10-198.51.100.20 > 198.51.100.100-198.51.100.200"],
      ],
      "nothing if a dump lacks that network's definition": [
        [n1, whereaboutsPool({}), whereaboutsNetwork("lan", { range_start: "198.51.100.10" })],
        [n1, whereaboutsPool({})],
        [],
      ],
      "a Service's IPs, ports and families": [
        [web(["10.96.0.5"])],
        [
          web(["10.96.0.6", "fd00:96::6"], {
            type: "NodePort",
            ports: [{ port: 80, nodePort: 30080, targetPort: "http" }],
          }),
        ],
        [
          "Service web spec.clusterIPs: 10.96.0.5 > 10.96.0.6,fd00:96::6",
          "Service web spec.type: ClusterIP > NodePort",
          "Service web spec.ports: 80/TCP->80 > 80:30080/TCP->http",
          "Service web spec.ipFamilies: IPv4 > IPv4,IPv6",
          "Service web spec.ipFamilyPolicy: SingleStack > RequireDualStack",
        ],
      ],
      "a load balancer's IP and pool": [
        [n1, metalLBPool("lan", ["192.0.2.240/30"]), door("192.0.2.240")],
        [n1, metalLBPool("lan", ["192.0.2.244/30"]), door("192.0.2.245")],
        [
          "IPAddressPool metallb-system/lan spec.addresses: 192.0.2.240/30 > 192.0.2.244/30",
          "Service door status.loadBalancer.ingress: 192.0.2.240 > 192.0.2.245",
        ],
      ],
      "a node's new block, and a new pool": [
        calicoCluster(),
        [...calicoCluster(), calicoBlock("10.244.1.0/26", "n1"), calicoPool("more", "10.245.0.0/16")],
        [
          "Node n1 IPAMBlock.spec.affinity: 10.244.0.0/26 > 10.244.0.0/26,10.244.1.0/26",
          "IPPool more spec.cidr:  > 10.245.0.0/16",
        ],
      ],
      "a CNI's second network": [
        flannel({ Network: "10.244.0.0/16" }),
        flannel({ Network: "10.244.0.0/16", EnableIPv6: true, IPv6Network: "fd00:244::/56" }),
        ["ConfigMap kube-flannel/kube-flannel-cfg data[net-conf.json].IPv6Network:  > fd00:244::/56"],
      ],
      "the Service range": [
        [n1, serviceCIDR(["10.96.0.0/16"])],
        [n1, serviceCIDR(["10.96.0.0/16", "fd00:96::/112"])],
        ["ServiceCIDR kubernetes spec.cidrs: 10.96.0.0/16 > 10.96.0.0/16,fd00:96::/112"],
      ],
      "objects that come and go, after those that stay": [
        [node("a", ["192.0.2.5"]), n1, web(["10.96.0.5"])],
        [node("n1", ["192.0.2.7"]), web(["10.96.0.5"]), service("db", ["10.96.0.9"])],
        [
          "Node n1 status.addresses[InternalIP]: 192.0.2.1 > 192.0.2.7",
          "Node a status.addresses[InternalIP]: 192.0.2.5 > ",
          "Service db spec.clusterIPs:  > 10.96.0.9",
        ],
      ],
    };
    for (const [situation, [before, after, expected]] of Object.entries(situations)) {
      it(`shows ${situation}`, async () =>
        assert.deepEqual(movesIn(await diff(before, after, "--complete")), expected));
    }

    it("shows a range that only a flag names", async () => {
      const saved = (cidr) => snapshot([n1, web(["10.96.0.5"])], `--service-cidr=${cidr}`);
      assert.deepEqual(movesIn(await diff(await saved("10.96.0.0/16"), await saved("10.96.0.0/12"))), [
        "Range 10.96.0.0/12 --service-cluster-ip-range: 10.96.0.0/16 > 10.96.0.0/12",
      ]);
    });

    it("does not take unread or redacted addresses for a change, and says so", async () => {
      const { stdout } = await run([n1, web(["10.96.0.5"])], [node("n1", ["***HIDDEN***"])], [], { columns: 200 });
      assert.match(stdout, /^Addresses: no change, but 2 objects could not be compared\.$/m);
      assert.match(
        stdout,
        /^Not compared: the addresses of service default\/web \(after, the input holds no Services\)/m,
      );
      assert.match(stdout, /^Not compared: status\.addresses\[InternalIP\] of node n1 \(after, .*redacted/m);
    });

    it("only counts the pods that come and go", async () => {
      const stateful = (uid, ip) => pod("db-0", [ip], { meta: { uid } });
      const before = [
        n1,
        replica("web-a", ["10.244.0.5"]),
        stateful("a", "10.244.0.6"),
        pod("moves", ["10.244.0.7"]),
        waitingPod("starts", { created: secondsAgo(5) }),
      ];
      const after = [
        n1,
        replica("web-b", ["10.244.0.8"]),
        stateful("b", "10.244.0.9"),
        pod("moves", ["10.244.0.10"]),
        pod("starts", ["10.244.0.11"]),
      ];
      const document = await diff(before, after, "--complete");
      assert.deepEqual(
        [document.pods, document.addresses, changesIn(document)],
        [{ created: 2, deleted: 2, readdressed: 1 }, [], []],
      );
    });
  });

  describe("warns", () => {
    const withUID = (uid) => node("n1", undefined, { meta: { uid } });
    const warningOf = async (before, after) => {
      const { stderr } = await cli(["diff", scratch("a.json", list(before)), scratch("b.json", list(after))]);
      return /^warning: (.*two different clusters)/.exec(stderr)?.[1];
    };
    const situations = {
      "if the Service kubernetes has another UID": [
        [n1, landmark("a")],
        [n1, landmark("b")],
        "these are two different clusters",
      ],
      "if no node is in common": [[withUID("a")], [withUID("b")], "these seem to be two different clusters"],
      "not if every node was replaced": [[n1, landmark("a")], [node("n2"), landmark("a")], undefined],
      "not if that Service was made again": [[withUID("a"), landmark("a")], [withUID("a"), landmark("b")], undefined],
    };
    for (const [situation, [before, after, expected]] of Object.entries(situations)) {
      it(situation, async () => assert.equal(await warningOf(before, after), expected));
    }

    it("if the snapshots are given in the wrong order", async () => {
      const at = (time) => snapshot([n1], "--as-of", time);
      const { warnings } = await diff(await at(NOW), await at(secondsAgo(3600)));
      assert.match(warnings.join(), /^BEFORE is newer than AFTER/);
    });
  });

  it("compares a snapshot of the first format with what it holds", async () => {
    const stored = readFileSync("test/samples/snapshot-1.json", "utf8");
    const document = await diff(stored, JSON.stringify(list(JSON.parse(stored).items)));
    assert.deepEqual(
      [document.kind, document.findings.added, document.findings.resolved, document.addresses],
      ["Diff", [], [], []],
    );
  });

  it("keeps to the namespace that both snapshots have, and otherwise compares all", async () => {
    const objects = [n1, stale, pod("other/a", ["10.244.0.5"])];
    const ofOther = await snapshot(objects, "-n", "other");
    assert.deepEqual((await diff(ofOther, ofOther)).scope, { allNamespaces: false, namespace: "other" });
    assert.deepEqual((await diff(objects, ofOther)).scope, { allNamespaces: true });
  });

  it("fits 80 columns, does not grow with the cluster, and keeps the cluster's text from the terminal", async () => {
    const nameOf = (n) => (n === 0 ? "x\u001b[2J\u202e\nfake" : `worker-${n}`);
    const moved = (count, prefix) =>
      Array.from({ length: count }, (_, n) => [
        node(nameOf(n), [`10.${prefix}.0.${n + 1}`, `2001:db8:aaaa:bbbb:${prefix}::${n + 1}`]),
        onHost(`agent-${n}`, [`10.1.0.${n + 1}`], { on: nameOf(n) }),
      ]).flat();
    // The first two lines hold the paths of the files, which are never broken.
    const linesOf = async (count, ...argv) =>
      (await run(moved(count, 1), moved(count, 2), argv, { columns: 80 })).stdout.split("\n").slice(2);
    const lines = await linesOf(200);
    assert.deepEqual(
      lines.filter((line) => line.length > 80 || /[\p{Cc}\p{Cf}]|^fake/u.test(line)),
      [],
    );
    assert.equal(lines.length, (await linesOf(30)).length);
    assert.ok(lines.includes("... and 180 more; -o wide lists them all."));
    assert.equal((await linesOf(200, "-owide")).filter((line) => line.startsWith("node ")).length, 200);
  });

  it("takes one side from standard input", async () => {
    const { code, stdout } = await cli(["diff", fileOf("before.json", [n1, healthy]), "-"], {
      stdin: JSON.stringify(list([n1, stale, clock])),
    });
    assert.equal(code, 1);
    assert.match(stdout, /^After +standard input at 2025-06-10T12:00:00Z$/m);
  });

  it("refuses what it cannot compare, and names the side", async () => {
    const good = fileOf("before.json", [n1]);
    assertRefused(await cli(["diff"]), /needs the path of a snapshot or dump/);
    assertRefused(await cli(["diff", good, ""]), /needs the path of a snapshot or dump/);
    assertRefused(await cli(["diff", "-", "-"]), /only one side can be standard input/);
    assertRefused(await cli(["diff", good, scratch("absent.json")]), /AFTER: .*absent\.json/);
    assertRefused(
      await cli(["diff", "test/samples/report-v1.json", good]),
      /BEFORE: .*is a result of this plugin, and no snapshot/,
    );
    assertRefused(await cli(["diff", good]), /no kubeconfig found/);
  });
});
