import assert from "node:assert/strict";
import { parseXml } from "@rgrove/parse-xml";
import { assertRefused, brief, cliOn, reportOn, useScratch } from "../../support/cli.ts";
import { XML_NAME } from "../../support/hostile.ts";
import { flannelNode, node, NOW, ownedBy, pod, secondsAgo, service } from "../../support/objects.ts";

const stale = (id, options) => pod(id, ["192.0.2.99"], { hostNetwork: true, ...options });
const OBJECTS = [node("n1"), node("n2", ["192.0.2.2", "junk"]), stale("agent")];

describe("--rule and --skip-rule", () => {
  const found = async (...args) => brief(await reportOn(OBJECTS, args));

  it("narrow the rules, repeated or joined by commas", async () => {
    const both = ["error pod-host-network-ip agent", "warning node-address-invalid n2"];
    assert.deepEqual(await found("all", "--rule=pod-host-network-ip,node-address-invalid"), both);
    assert.deepEqual(await found("all", "--rule=pod-ip-order", "--rule=node-address-invalid"), [both[1]]);
    assert.deepEqual(await found("all", "--skip-rule=node-address-invalid"), [both[0]]);
    assert.deepEqual(await found("pods", "--skip-rule=node-address-invalid"), [both[0]]);
  });

  it("leave out the kinds and the skips of other rules", async () => {
    const { inspected, skipped } = await reportOn(OBJECTS, ["all", "--rule=node-ip-invalid"]);
    assert.deepEqual([inspected, skipped], [{ Node: 2 }, []]);
  });

  it("refuse an unknown id, and a choice that leaves nothing to run", async () => {
    assertRefused(await cliOn(OBJECTS, ["all", "--rule=pod-ip-ordr"]), /unknown rule[^]*Did you mean pod-ip-order/);
    assertRefused(await cliOn(OBJECTS, ["all", "--skip-rule=pod-ip-order,"]), /unknown rule ""/);
    assertRefused(await cliOn(OBJECTS, ["all", "--rule="]), /--rule/);
    assertRefused(await cliOn(OBJECTS, ["pods", "--rule=node-ip-invalid"]), /no rule to run/);
  });
});

describe("--baseline", () => {
  const scratch = useScratch();
  const saved = async (objects, format = "json") =>
    `--baseline=${scratch("baseline", (await cliOn(objects, ["all", "--as-of", NOW, "-o", format])).stdout)}`;
  const accepted = async (before, after) => {
    const { code, findings } = await reportOn(after, ["all", await saved(before)]);
    return [code, ...findings.map((finding) => finding.accepted)];
  };
  const replica = (name, hash, namespace = "default") =>
    stale(`${namespace}/${name}-${hash}-x`, {
      labels: { "pod-template-hash": hash },
      meta: ownedBy("ReplicaSet", `${name}-${hash}`),
    });

  it("accepts what an earlier report has, and fails on what is new", async () => {
    assert.deepEqual(await accepted(OBJECTS, OBJECTS), [0, true, true]);
    assert.deepEqual(await accepted(OBJECTS, [...OBJECTS, stale("other")]), [1, true, undefined, true]);
  });

  it("knows a pod by its Deployment, within its namespace", async () => {
    const before = [node("n1"), replica("web", "aaa")];
    assert.deepEqual(await accepted(before, [node("n1"), replica("web", "bbb")]), [0, true]);
    assert.deepEqual(await accepted(before, [node("n1"), replica("api", "aaa")]), [1, undefined]);
    assert.deepEqual(await accepted(before, [node("n1"), replica("web", "aaa", "shop")]), [1, undefined]);
  });

  it("accepts a fault that was repaired in part or reworded, but no other wrong value", async () => {
    const withAddresses = (...addresses) => [node("n2", ["192.0.2.2", ...addresses])];
    assert.deepEqual(await accepted(withAddresses("junk", "trash"), withAddresses("junk")), [0, true]);
    assert.deepEqual(await accepted(withAddresses("junk"), withAddresses("trash")), [1, undefined]);
    const report = await reportOn(OBJECTS);
    const findings = report.findings.map((finding) => ({ ...finding, message: "", remedy: "", evidence: [] }));
    assert.equal((await reportOn(OBJECTS, ["all", "--baseline", scratch("terse", { ...report, findings })])).code, 0);
  });

  it("accepts a lower severity but not a higher one", async () => {
    const [settling, lasting] = [secondsAgo(5), secondsAgo(500)].map((created) => [
      node("n1"),
      stale("a", { created }),
    ]);
    assert.deepEqual(await accepted(lasting, settling), [0, true]);
    assert.deepEqual(await accepted(settling, lasting), [1, undefined]);
  });

  describe("with a cause that hides other findings", () => {
    const overlapping = ["n1", "n2"].map((name) => flannelNode(name, ["10.244.1.0/24"]));
    const twins = (name, ip, options) => ["n1", "n2"].map((on) => pod(`${name}-${on}`, [ip], { on, ...options }));
    const manyTwins = Array.from({ length: 25 }, (_, n) => twins(`app${n}`, `10.244.1.${n + 100}`)).flat();
    const rollout = (hash) =>
      twins(`web-${hash}`, "10.244.1.5", {
        labels: { "pod-template-hash": hash },
        meta: ownedBy("ReplicaSet", `web-${hash}`),
      });

    const newSince = async (before, after) => {
      const baseline = scratch("baseline", await reportOn(before));
      const { code, findings } = await reportOn(after, ["all", "--baseline", baseline]);
      return [code, ...brief({ findings: findings.filter(({ accepted }) => !accepted) })];
    };
    const NEW_TWINS = [1, "error pod-ip-duplicate db-n1", "error pod-ip-duplicate db-n2"];

    it("shows a new consequence and no known one", async () => {
      const known = [...overlapping, ...twins("web", "10.244.1.5")];
      const more = twins("db", "10.244.1.6");
      assert.deepEqual(await newSince(overlapping, [...overlapping, ...more]), NEW_TWINS);
      assert.deepEqual(await newSince(known, [...known, ...more]), NEW_TWINS);
      assert.deepEqual(await newSince(known, known), [0]);
    });

    it('accepts more consequences than "related" holds, and a rollout', async () => {
      const crowded = [...overlapping, ...manyTwins];
      assert.deepEqual(await newSince(crowded, crowded), [0]);
      const [before, after] = ["7d4b9c", "5f6x2z"].map((hash) => [...overlapping, ...rollout(hash)]);
      assert.deepEqual(await newSince(before, after), [0]);
    });

    it("tells a known consequence on the same object from a new one", async () => {
      const [one, both] = [["192.0.2.1"], ["192.0.2.99"]].map((hostIPs) => [node("n1"), stale("a", { hostIPs })]);
      assert.deepEqual(await newSince(both, both), [0]);
      assert.deepEqual(await newSince(one, both), [1, "warning pod-host-ip a"]);
    });

    it("shows known pods that clash on another IP", async () => {
      const [before, after] = ["10.244.1.5", "10.244.1.6"].map((ip) => [...overlapping, ...twins("db", ip)]);
      assert.deepEqual(await newSince(before, after), NEW_TWINS);
    });

    it("gives a new consequence no grace, as its cause is there to stay", async () => {
      const young = [...overlapping, ...twins("db", "10.244.1.6", { created: secondsAgo(5) })];
      assert.deepEqual(await newSince(overlapping, young), NEW_TWINS);
      const older = [...overlapping, ...twins("db", "10.244.1.6")];
      assert.deepEqual(await newSince(young, older), [0]);
    });

    it("shows a new consequence however many are known", async () => {
      const crowded = [...overlapping, ...manyTwins];
      const after = [...crowded, ...twins("db", "10.244.1.6")];
      assert.deepEqual(await newSince(crowded, after), NEW_TWINS);
    });
  });

  it("counts accepted findings in the table, and lists them in the wide one", async () => {
    const args = ["nodes", await saved(OBJECTS, "yaml")];
    assert.match(
      (await cliOn(OBJECTS, args)).stdout,
      /^2 nodes inspected: no new findings; 1 accepted by the baseline\./,
    );
    assert.match((await cliOn(OBJECTS, [...args, "-owide"])).stdout, /^accepted +n2 +node-address-invalid/m);
  });

  it("refuses what is not a report", async () => {
    const report = { apiVersion: "network-inspect/v1", kind: "Report" };
    const contents = [
      [node("n1"), /not a report/],
      ["", /not a report/],
      ["SEVERITY  POD\nerror     a", /not a report/],
      ['{"kind": "Report", "findings": [', /ends too early/],
      [report, /findings is missing/],
      [{ ...report, findings: [{ rule: "a", severity: "fatal" }] }, /findings\[0\]\.severity/],
    ];
    for (const [content, says] of contents)
      assertRefused(await cliOn(OBJECTS, ["all", "--baseline", scratch("bad", content)]), says);
    assertRefused(await cliOn(OBJECTS, ["all", "--baseline="]), /invalid value "" for --baseline/);
    assertRefused(await cliOn(OBJECTS, ["all", "--baseline", scratch("absent")]), /baseline .*absent: no such file/);
  });
});

describe("-o junit", () => {
  const elements = (parent) => parent.children.filter(({ type }) => type === "element");
  const junit = async (objects, ...args) => {
    const { code, stdout } = await cliOn(objects, ["all", "-ojunit", "--as-of", NOW, ...args]);
    const { root } = parseXml(stdout);
    const cases = elements(root)
      .flatMap(elements)
      .map((each) => ({ ...each.attributes, outcome: elements(each)[0]?.name, text: each.text }));
    return { code, totals: { ...root.attributes }, cases };
  };

  it("has a case for each finding, skip and clean rule, and counts them", async () => {
    const rules = "--rule=pod-host-network-ip,node-address-invalid,node-ip-invalid,service-cluster-ip-range";
    const { code, totals, cases } = await junit([...OBJECTS, service("web", ["10.96.0.5"])], rules, "--fail-on=error");
    assert.deepEqual(
      cases.map(({ classname, name, outcome }) => `${classname}: ${name}: ${outcome}`),
      [
        "pod-host-network-ip: Pod default/agent: failure",
        "node-ip-invalid: no findings: undefined",
        "node-address-invalid: Node n2: system-out",
        "service-cluster-ip-range: not checked (unknown-fact): skipped",
      ],
    );
    assert.match(cases[0].text, /Computed: 192.0.2.1\n[^]*Fix: /);
    assert.deepEqual(
      [code, totals],
      [1, { name: "network-inspect", tests: "4", failures: "1", errors: "0", skipped: "1" }],
    );
  });

  it("stays well-formed whatever the cluster's text", async () => {
    const { cases } = await junit([node(XML_NAME, ["<x>"])], "--rule=node-address-invalid");
    assert.equal(cases[0].name, `Node a"'<b>&amp;]]>\\u0000\\u001b\\uffff\\ud800`);
    assert.match(cases[0].text, /addresses: <x>/);
  });
});

describe("10,000 pods on one IP", () => {
  it("give a short table", async () => {
    const pods = Array.from({ length: 10_000 }, (_, index) => pod(`web-${index}`, ["10.244.0.5"]));
    const { stdout } = await cliOn([node("n1"), ...pods], ["pods", "--as-of", NOW], { columns: 80 });
    assert.ok(stdout.split("\n").length < 30, stdout);
    assert.match(stdout, /9996 more[^]*10000 errors/);
  }).timeout(60_000);
});
