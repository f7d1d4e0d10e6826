import assert from "node:assert/strict";
import fc from "fast-check";
import { parseCIDR } from "../../../src/address/cidr.ts";
import { FindingTracker, nextGraceEnd } from "../../../src/inspect/changes/tracker.ts";
import { evaluate } from "../../../src/inspect/evaluate/index.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { formatEvents } from "../../../src/output/formats/events.ts";
import { ConfigMap } from "../../../src/resources/core/config-map.ts";
import { Event } from "../../../src/resources/core/event.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { AnyPool } from "../../../src/resources/pool.ts";
import { RULES } from "../../../src/rules/index.ts";
import { brief } from "../../support/cli.ts";
import {
  CNI_FAILED,
  configMap,
  event,
  flannelNode,
  node,
  NOW,
  pod,
  secondsAgo,
  unreachable,
  waitingPod,
} from "../../support/objects.ts";

const IDS = ["pod-host-ip", "pod-ip-duplicate", "pod-sandbox-stuck", "node-address-missing"];
const rules = RULES.filter(({ id }) => IDS.includes(id));
const START = Date.parse(NOW);
const OPTIONS = { rules, origin: { context: "test" }, kubectlFlags: [], asOf: START };

/** `unread` is a kind whose list has failed. */
function evaluated(objects, { seconds = 0, unread, rules = OPTIONS.rules } = {}) {
  const listings = [Pod, Node, Event].map((resource) => {
    if (resource === unread) return { resource, objects: [], covers: [], gap: { code: "failed", reason: "it failed" } };
    const ofKind = objects.filter(({ kind }) => kind === resource.kind);
    return { resource, objects: ofKind.map((raw) => resource.decode(raw)), covers: "all" };
  });
  const scope = { resources: [Pod, Node], names: [] };
  return evaluate(new Snapshot(listings), { ...OPTIONS, rules, scope, asOf: START + seconds * 1000 });
}

const told = (events) => events.map(({ type, finding }) => `${type} ${finding.rule} ${finding.object.name}`);
/** The events of two passes over the same state. */
const settle = (tracker, ...state) => [1, 2].flatMap(() => tracker.update(evaluated(...state)));

const web = (hostIP, options) => pod("web", ["10.244.1.5"], { hostIPs: [hostIP], ...options });
const HEALTHY = [node("n1"), web("192.0.2.1")];
const FAULTY = [node("n1"), web("192.0.2.9")];

describe("the events of a watch", () => {
  it("come only when a second pass agrees, and have the time of the first", () => {
    const tracker = new FindingTracker(evaluated(HEALTHY));
    assert.deepEqual(tracker.update(evaluated(FAULTY, { seconds: 5 })), []);
    const events = tracker.update(evaluated(FAULTY, { seconds: 7 }));
    assert.deepEqual([told(events), events[0].time], [["ADDED pod-host-ip web"], START + 5000]);
    assert.deepEqual(settle(tracker, FAULTY), []);
  });

  it("leave out a fault, or its absence, that only one pass shows", () => {
    for (const [usual, brief] of [
      [HEALTHY, FAULTY],
      [FAULTY, HEALTHY],
    ]) {
      const tracker = new FindingTracker(evaluated(usual));
      assert.deepEqual(
        [brief, usual, brief, usual].flatMap((state) => tracker.update(evaluated(state))),
        [],
      );
    }
  });

  it("wait for the end of a grace period, which is known ahead", () => {
    const young = [node("n1"), web("192.0.2.9", { created: secondsAgo(20) })];
    const tracker = new FindingTracker(evaluated(young));
    assert.deepEqual([tracker.findings, settle(tracker, young, { seconds: 99 })], [[], []]);
    assert.equal(nextGraceEnd(evaluated(young)), START + 100_000);
    assert.deepEqual(told(settle(tracker, young, { seconds: 100 })), ["ADDED pod-host-ip web"]);
    assert.equal(nextGraceEnd(evaluated(young, { seconds: 100 })), Infinity);
  });

  it("do not clear a finding whose grace period begins anew", () => {
    const tracker = new FindingTracker(evaluated(FAULTY));
    assert.deepEqual(settle(tracker, [node("n1"), web("192.0.2.9", { created: NOW })]), []);
    assert.equal(tracker.findings.length, 1);
  });

  it("do not clear a finding whose rule lacks what it needs, until its object is gone", () => {
    const tracker = new FindingTracker(evaluated(FAULTY));
    assert.deepEqual(settle(tracker, HEALTHY, { unread: Node }), []);
    assert.deepEqual(settle(tracker, HEALTHY, { unread: Pod }), []);
    assert.deepEqual(told(settle(tracker, [], { unread: Node })), ["RESOLVED pod-host-ip web"]);
  });

  it("keep the finding of a pod whose node has died as unknown, until the pod is gone or well", () => {
    const dead = node("n1", ["192.0.2.1"], unreachable);
    const evicted = web("192.0.2.9", { meta: { deletionTimestamp: NOW } });
    for (const end of [[dead], HEALTHY]) {
      const tracker = new FindingTracker(evaluated(FAULTY));
      for (const state of [[dead, web("192.0.2.9")], [dead, evicted], [web("192.0.2.9")]]) {
        assert.deepEqual(settle(tracker, state), []);
        assert.deepEqual(
          tracker.unknown.map(({ finding }) => finding),
          tracker.findings,
        );
        assert.equal(tracker.findings.length, 1);
      }
      assert.deepEqual([told(settle(tracker, end)), tracker.unknown], [["RESOLVED pod-host-ip web"], []]);
    }
  });

  it("neither clear nor change a finding whose evidence cannot be read any more", () => {
    const stuck = waitingPod("stuck");
    const objects = [node("n1"), stuck, event(stuck, "FailedCreatePodSandBox", `${CNI_FAILED}no network`, NOW)];
    const tracker = new FindingTracker(evaluated(objects));
    assert.notDeepEqual(evaluated(objects, { unread: Event }).report.findings, tracker.findings);
    assert.deepEqual(settle(tracker, objects, { unread: Event }), []);
  });

  it("clear a finding although some evidence was unread all along", () => {
    const tracker = new FindingTracker(evaluated([node("n1"), waitingPod("web")], { unread: Event }));
    assert.deepEqual(told(settle(tracker, HEALTHY, { unread: Event })), ["RESOLVED pod-sandbox-stuck web"]);
  });

  it("do not clear a finding on a ConfigMap that fails, although another was forbidden all along", () => {
    const settings = { "net-conf.json": '{"Network":"10.244.0.0/16"}' };
    const flannel = ConfigMap.decode(configMap("kube-flannel/kube-flannel-cfg", settings));
    const other = { namespace: "kube-system", name: "kube-proxy", gap: { code: "forbidden", reason: "it may not" } };
    const withFlannel = (objects, gap) => {
      const lookups = [other, { namespace: flannel.namespace, name: flannel.name, gap }];
      const listings = [
        { resource: Node, objects: [Node.decode(flannelNode("n1", ["10.244.1.0/24"]))], covers: "all" },
        { resource: ConfigMap, objects, covers: [], lookups, gap: other.gap },
      ];
      const snapshot = new Snapshot(listings, { reserved: [{ name: "vpn", cidr: parseCIDR("10.244.128.0/24") }] });
      const scope = { resources: [AnyPool], names: [] };
      return evaluate(snapshot, { ...OPTIONS, scope, rules: RULES.filter(({ id }) => id === "pool-overlap") });
    };
    const tracker = new FindingTracker(withFlannel([flannel]));
    const twice = (evaluation) => told([1, 2].flatMap(() => tracker.update(evaluation)));
    assert.deepEqual(twice(withFlannel([], { code: "failed", reason: "it failed" })), []);
    assert.deepEqual(twice(withFlannel([])), ["RESOLVED pool-overlap kube-flannel-cfg"]);
  });

  it("say which new finding explains an old one, and do not tell people that it is resolved", () => {
    const tracker = new FindingTracker(evaluated(FAULTY));
    const events = settle(tracker, [node("n1", []), web("192.0.2.9")]);
    assert.deepEqual(told(events), ["ADDED node-address-missing n1", "RESOLVED pod-host-ip web"]);
    assert.equal(events[1].explainedBy.rule, "node-address-missing");
    const text = formatEvents(events, false, { columns: 80 });
    assert.match(text, /^\S+Z {2}EXPLAINED {2}\w+ {2}pod-host-ip {2}pod default\/web\n.*still there/m);
    assert.doesNotMatch(text, /RESOLVED/);
  });

  const pods = fc.array(fc.tuple(fc.nat(2), fc.constantFrom(1, 8, 9)), { maxLength: 4 });
  const state = fc
    .tuple(fc.constantFrom("192.0.2.1", "192.0.2.8", undefined), pods)
    .map(([address, places]) => [
      node("n1", address ? [address] : []),
      ...places.map(([ip, host], n) => pod(`p${n}`, [`10.244.1.${ip + 1}`], { hostIPs: [`192.0.2.${host}`] })),
    ]);

  it("are the same if the second pass runs only the rules with findings", () => {
    const property = fc.property(state, state, (before, after) => {
      const tracker = new FindingTracker(evaluated(before));
      tracker.update(evaluated(after));
      const some = rules.filter(({ id }) => tracker.rulesWithFindings.has(id));
      const events = tracker.update(evaluated(after, { rules: some }));
      assert.deepEqual(events, settle(new FindingTracker(evaluated(before)), after));
    });
    fc.assert(property, { seed: 17, numRuns: 300 });
  });

  it("add up to the findings of any state that lasts for two passes", () => {
    const property = fc.property(state, fc.array(state, { maxLength: 5 }), state, (first, between, last) => {
      const tracker = new FindingTracker(evaluated(first));
      const sum = new Map(tracker.findings.map((finding) => [finding.rule + finding.object.name, finding]));
      for (const { type, finding } of [...between, last, last].flatMap((each) => tracker.update(evaluated(each)))) {
        assert.equal(sum.delete(finding.rule + finding.object.name), type !== "ADDED");
        if (type !== "RESOLVED") sum.set(finding.rule + finding.object.name, finding);
      }
      assert.deepEqual(brief({ findings: [...sum.values()] }).sort(), brief(evaluated(last).report).sort());
    });
    fc.assert(property, { seed: 17, numRuns: 300 });
  });
});

describe("events for people", () => {
  const many = Array.from({ length: 25 }, (_, n) => pod(`p${n}`, [`10.244.1.${n}`], { hostIPs: ["192.0.2.9"] }));
  const events = () => settle(new FindingTracker(evaluated(HEALTHY)), [node("n1"), ...many]);

  it("list the first few of a burst and explain it once, within 80 columns", () => {
    const text = formatEvents(events(), false, { columns: 80 });
    assert.equal(text.match(/^2025-06-10T12:00:00Z {2}ADDED/gm).length, 10);
    assert.match(text, /^\.\.\. and 15 more/m);
    assert.equal(text.match(/Fix:/g).length, 1);
    assert.ok(
      text.split("\n").every((line) => line.length <= 80),
      text,
    );
    assert.equal(formatEvents(events(), true, {}).match(/ADDED/g).length, 25);
  });

  it("keep text from the cluster as text", () => {
    const hostile = [node("n1"), pod("a\u001b[2J\nb", ["10.244.1.5"], { hostIPs: ["192.0.2.9"] })];
    const text = formatEvents(settle(new FindingTracker(evaluated(HEALTHY)), hostile), false, {});
    assert.ok(text.includes("a\\u001b[2J\\u000ab") && !text.includes("\u001b"), text);
  });
});
