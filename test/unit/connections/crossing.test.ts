import assert from "node:assert/strict";
import { parseIP } from "../../../src/address/ip.ts";
import { crossingFaults } from "../../../src/connections/nodes/crossing.ts";
import { proxiesDown } from "../../../src/connections/nodes/index.ts";
import { closedNodePortAddress } from "../../../src/connections/nodes/node-port-address.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { DaemonSet } from "../../../src/resources/apps/workloads.ts";
import { ConfigMap } from "../../../src/resources/core/config-map.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { Service } from "../../../src/resources/core/service.ts";
import { agentPod, agentSet, crashing, waitingFor } from "../../support/agents.ts";
import { reportOn } from "../../support/cli.ts";
import {
  backend,
  condition,
  configMap,
  flannelNode,
  LONG_AGO,
  NOW,
  pod,
  secondsAgo,
  selecting,
  unreachable,
} from "../../support/objects.ts";
import { sliceOf } from "../../support/serving.ts";

const machine = (n, options) => flannelNode(`n${n}`, [`10.244.${n}.0/24`], options);
const app = (name, n, ip = `10.244.${n}.${name.charCodeAt(0)}`) => pod(name, [ip], { on: `n${n}` });
const onHost = (name, n) => pod(name, [`192.0.2.${n}`], { on: `n${n}`, hostNetwork: true });
const USUAL = [
  ...[1, 2, 3].map((n) => machine(n)),
  ...[app("a", 1), app("b", 2), app("c", 2), app("d", 3), onHost("h1", 1), onHost("h2", 2)],
];

/** Of two objects with one name, the later counts. */
function snapshotOf(changes, reads = {}) {
  const listings = [Node, Pod, DaemonSet, ConfigMap].map((resource) => {
    const raws = [...USUAL, ...changes].filter(({ kind }) => kind === resource.kind);
    return { resource, covers: "all", objects: raws.map((raw) => resource.decode(raw)), ...reads[resource.kind] };
  });
  return new Snapshot(listings, { readAt: Date.parse(NOW), isLiveRead: true });
}

/** `way` names the client and the target, and then perhaps the node that translates a Service's address. */
function cross(way, changes = [], reads = {}) {
  const cluster = snapshotOf(changes, reads);
  const [from, to, via] = way.split(" ");
  const end = (name) => {
    const found = cluster.get(Pod, name, "default");
    return found ? { pod: found, ip: found.podIP.ip } : { node: cluster.get(Node, name) };
  };
  const faults = crossingFaults({ from: end(from), to: end(to), proxyNode: cluster.get(Node, via ?? "") }, cluster);
  return faults.map(({ effect, because }) => `${effect}: ${because}`);
}
const effects = (ways, changes) =>
  ways.map((way) =>
    cross(way, changes)
      .map((text) => text.split(":")[0])
      .join(),
  );

describe("a connection across nodes", () => {
  it("meets no fault on a healthy cluster", () => {
    assert.deepEqual(effects(["a b", "a b n1", "outside b n3", "n1 outside"]), ["", "", "", ""]);
  });

  it("is threatened by a dead node on its way, whose agents then go unmentioned", () => {
    const changes = [machine(2, unreachable), agentPod("kube-proxy", "n2", crashing)];
    for (const way of ["a b", "b a n2", "outside a n2"])
      assert.deepEqual(cross(way, changes), ["threatens: node n2 is dead or cut off"]);
    assert.deepEqual(cross("a d n1", changes), []);
  });

  it("needs kube-proxy only on the node that translates the address", () => {
    const changes = [agentPod("kube-proxy", "n2", crashing)];
    assert.deepEqual(cross("b a n2", changes), [
      "threatens: kube-proxy is down on node n2: container main crashes (CrashLoopBackOff)",
    ]);
    assert.deepEqual(effects(["b a", "a b n1"], changes), ["", ""]);
  });

  it("is blocked only if kube-proxy has never run there, and no CNI can do its work", () => {
    const pulling = (more, created = LONG_AGO) =>
      agentPod("kube-proxy", "n2", { created, ...waitingFor("ImagePullBackOff", { phase: "Pending", ...more }) });
    assert.match(cross("b a n2", [pulling()])[0], /^blocks: kube-proxy has never run on node n2: the image/);
    for (const changes of [
      [pulling({ lastReason: "Error" })],
      [pulling({}, secondsAgo(3600))],
      [pulling(), agentPod("cilium", "n2")],
      [agentSet("kube-proxy", [3, 2])],
    ])
      assert.deepEqual(effects(["b a n2"], changes), ["threatens"]);
  });

  it("needs the CNI only if an end is on the pod network", () => {
    const ways = ["a b", "b outside", "h2 a", "h1 h2", "n1 n2", "a d"];
    const expected = ["threatens", "threatens", "threatens", "", "", ""];
    assert.deepEqual(effects(ways, [agentPod("flannel", "n2", crashing)]), expected);
    const unavailable = machine(2, { conditions: [condition("NetworkUnavailable", "True")] });
    assert.deepEqual(effects([...ways, "b c"], [unavailable]), [...expected, ""]);
  });

  it("is threatened by a node at either end that is not Ready", () => {
    const unready = (message) => [machine(2, { ready: { ...condition("Ready", "False"), message } })];
    const stuck = unready("PLEG is not healthy");
    assert.deepEqual(cross("a b", stuck), ['threatens: node n2 is not Ready: "PLEG is not healthy"']);
    assert.deepEqual(effects(["b a", "h1 h2", "outside a n2", "a d"], stuck), ["threatens", "threatens", "", ""]);
    const withoutCNI = unready("container runtime network not ready: cni plugin not initialized");
    for (const way of ["a b", "b c n2", "outside a n2"])
      assert.deepEqual(cross(way, withoutCNI), ["threatens: node n2 is not Ready because its runtime has no network"]);
  });

  it("is threatened on its way to or between nodes that share their primary IP", () => {
    const changes = [machine(3, { addresses: ["192.0.2.2"] })];
    assert.deepEqual(cross("a b", changes), ["threatens: node n2 shares its primary IP 192.0.2.2 with n3"]);
    const ways = ["n1 n2", "outside n2", "b c n2", "b outside"];
    assert.deepEqual(effects(ways, changes), ["threatens", "threatens", "", ""]);
  });

  it("is threatened on its way to another node's pod if the CNI has one address for two nodes", () => {
    const announcing = (n, key = "public-ip") => {
      const raw = machine(n);
      const announced = {
        "flannel.alpha.coreos.com/public-ip": "10.0.2.15",
        [`flannel.alpha.coreos.com/${key}`]: "10.0.2.15",
      };
      return { ...raw, metadata: { ...raw.metadata, annotations: { ...raw.metadata.annotations, ...announced } } };
    };
    const changes = [announcing(2), announcing(3)];
    assert.deepEqual(cross("a b", changes), [
      "threatens: Flannel tells other nodes to reach n2 at 10.0.2.15, which also stands for node n3",
    ]);
    assert.deepEqual(effects(["b a", "h1 b", "outside b n1"], changes), ["threatens", "threatens", "threatens"]);
    assert.deepEqual(effects(["b c", "b outside", "a h2", "outside b n2"], changes), ["", "", "", ""]);
    assert.deepEqual(cross("a b", [announcing(2)]), []);
    assert.deepEqual(cross("a b", [announcing(2, "public-ip-overwrite"), announcing(3, "public-ip-overwrite")]), []);
  });

  it("is threatened across nodes if a pod at its end is in a range that two nodes have", () => {
    const changes = [flannelNode("n4", ["10.244.2.0/24"])];
    for (const way of ["a b", "b a n2", "h1 b"])
      assert.deepEqual(cross(way, changes), ["threatens: the podCIDR 10.244.2.0/24 of node n2 overlaps that of n4"]);
    assert.deepEqual(effects(["b c", "b outside", "a h2", "h2 a"], changes), ["", "", "", ""]);
  });

  it("does not reach an unrouted address from another node", () => {
    const changes = [app("b", 2, "10.244.9.5")];
    assert.deepEqual(cross("a b", changes), [
      "blocks: pod default/b has 10.244.9.5, outside the podCIDR of node n2, so other nodes have no route to it",
    ]);
    assert.deepEqual(effects(["c b", "c b n2", "a b n2", "c b n1", "outside b"], changes), [
      "",
      "",
      "",
      "blocks",
      "threatens",
    ]);
  });

  it("gets no reply at an unrouted address, unless a node may masquerade it", () => {
    const ways = ["b a", "b a n2", "b c", "b h1", "b outside", "b a n1"];
    assert.deepEqual(effects(ways, [app("b", 2, "10.244.3.5")]), [
      "blocks",
      "blocks",
      "",
      "threatens",
      "threatens",
      "threatens",
    ]);
    assert.deepEqual(effects(["b a"], [app("b", 2, "10.88.0.5")]), ["threatens"]);
  });

  it("says what is wrong with a pod's address without speaking of a Service", () => {
    assert.deepEqual(cross("a b", [app("c", 2, "10.244.2.98")]), [
      "threatens: on node n2, pod default/b shares 10.244.2.98 with pod default/c",
    ]);
    const moved = [machine(2, { addresses: ["192.0.2.77"] })];
    assert.match(cross("a h2", moved)[0], /^threatens: on node n2, pod default\/h2 still reports 192.0.2.2/);
    assert.deepEqual(cross("h2 a", moved), []);
  });

  it("is undecided where the agents could not be read, and unseen where files lack them", () => {
    const sets = [agentSet("kube-proxy", [3, 3, 2])];
    assert.deepEqual(
      cross("h1 h2 n1", sets, { Pod: { covers: ["default"], gap: { code: "forbidden", reason: "it may not" } } }),
      ["undecided: nothing shows whether kube-proxy runs on node n1, as it may not"],
    );
    assert.match(cross("h1 h2 n1", sets, { Pod: { covers: ["default"] } })[0], /^unseen: .*no pods of kube-system/);
  });
});

describe("a node for which no agent is meant", () => {
  const elsewhere = (name) => agentSet(name, [1], { nodeSelector: { pool: "other" } });
  const proxyConfig = configMap("kube-system/kube-proxy", { "config.conf": "mode: iptables" });
  const flannel = agentPod("flannel", "n1");

  it("threatens a connection that it has to translate, if the cluster runs kube-proxy as pods", () => {
    assert.deepEqual(cross("a b n1", [flannel, elsewhere("kube-proxy")]), [
      "threatens: kube-proxy has no pod on node n1, as DaemonSet kube-system/kube-proxy leaves that node out",
    ]);
    assert.deepEqual(cross("a b n1", [flannel, proxyConfig]), [
      "threatens: kube-proxy has a ConfigMap but no pod on node n1, and flannel leaves Services to it",
    ]);
    assert.deepEqual(cross("a b", [flannel, proxyConfig]), []);
  });

  it("is passed where kube-proxy may run otherwise, or not be needed", () => {
    const relabelled = { ...agentSet("proxy", [3]), metadata: { name: "kube-proxy-v2", namespace: "kube-system" } };
    for (const changes of [
      [flannel],
      [proxyConfig, elsewhere("kube-proxy")],
      [flannel, proxyConfig, agentPod("cilium", "n1")],
      [flannel, proxyConfig, agentPod("kube-proxy", "n1")],
      [flannel, proxyConfig, relabelled],
      [flannel, proxyConfig, machine(1, { annotations: { "k3s.io/node-args": '["agent"]' } })],
    ])
      assert.deepEqual(cross("a b n1", changes), []);
    assert.deepEqual(cross("a b n1", [flannel, proxyConfig], { DaemonSet: { mayLackSome: true } }), []);
  });

  it("threatens its pods' connections if Flannel's DaemonSet leaves it out, and no other CNI is there", () => {
    assert.deepEqual(cross("a b", [flannel, elsewhere("flannel")]), [
      "threatens: flannel has no pod on node n2, as DaemonSet kube-system/flannel leaves that node out",
    ]);
    assert.deepEqual(cross("h1 h2", [flannel, elsewhere("flannel")]), []);
    assert.deepEqual(cross("a b", [flannel, elsewhere("flannel"), agentPod("calico-node", "n2")]), []);
  });
});

describe("kube-proxy's nodePortAddresses", () => {
  const running = agentPod("kube-proxy", "n1", {
    spec: { containers: [{ name: "main", image: "localhost/kube-proxy:1", command: ["kube-proxy", "--config=/c"] }] },
  });
  function closed(written, dialled = "192.0.2.1", changes = [running]) {
    const config = configMap("kube-system/kube-proxy", { "config.conf": `nodePortAddresses: ${written}` });
    const cluster = snapshotOf([config, ...changes]);
    return closedNodePortAddress(cluster.get(Node, "n1"), parseIP(dialled), cluster)?.because;
  }

  it("close the addresses that they leave out", () => {
    assert.equal(
      closed("[10.0.0.0/8]"),
      "kube-proxy opens node ports only in 10.0.0.0/8, which leaves out 192.0.2.1 of node n1",
    );
  });

  it("close nothing if they hold the address, have no range of its family or are not in use", () => {
    for (const written of ["[10.0.0.0/8, 192.0.2.0/24]", "null", "[]", "[primary]", '["fd00::/8"]', "7"])
      assert.equal(closed(written), undefined);
    assert.equal(closed("[10.0.0.0/8]", "192.0.2.1", []), undefined);
  });

  it("spare an external address that may be translated to an open one", () => {
    assert.equal(closed("[192.0.2.0/24]", "203.0.113.1"), undefined);
  });
});

describe("a Service's verdict", () => {
  async function verdictWith(ip, changes = [], usual = USUAL) {
    const web = backend("web", [ip], { on: "n2" });
    const objects = [...usual, ...changes, web, selecting(), sliceOf([web], 80)];
    const { verdict } = await reportOn(objects, ["services", "web", "--complete"]);
    return `${verdict.state}: ${verdict.because}`;
  }

  it("fails for an unrouted backend, unless there is no other node", async () => {
    assert.match(await verdictWith("10.244.9.5"), /^fails: pod default\/web has 10.244.9.5, outside the podCIDR/);
    assert.match(await verdictWith("10.88.0.5", [], [machine(2)]), /^serves/);
  });

  it("is unknown while the CNI is down on its backend's node, unless that is only restarting", async () => {
    const cni = (options) => [agentPod("flannel", "n2", options)];
    assert.match(await verdictWith("10.244.2.5", cni(crashing)), /^unknown: flannel is down on node n2/);
    const starting = waitingFor("ContainerCreating", { since: secondsAgo(10) });
    assert.match(await verdictWith("10.244.2.5", cni(starting)), /^serves/);
  });

  it("is threatened by each lasting fault of kube-proxy, unless it is headless", () => {
    const cluster = snapshotOf([
      agentPod("kube-proxy", "n1", waitingFor("ContainerCreating", { since: secondsAgo(10) })),
      agentPod("kube-proxy", "n2", crashing),
      agentPod("kube-proxy", "n3", crashing),
    ]);
    const reasons = (ips) => proxiesDown(Service.decode(selecting({}, {}, ips)), cluster).map(({ because }) => because);
    assert.deepEqual(reasons(["10.96.0.5"]), [
      "kube-proxy is down on node n2: container main crashes (CrashLoopBackOff); it is down on n3 too",
    ]);
    assert.deepEqual(reasons(["None"]), []);
  });
});
