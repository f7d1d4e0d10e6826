import assert from "node:assert/strict";
import { enforcerOn, enforcersIn } from "../../../src/facts/policies/enforcer.ts";
import { masqueradesAll } from "../../../src/facts/ranges/kube-proxy.ts";
import { enforcerInputs } from "../../../src/inputs/enforcer.ts";
import { collect } from "../../../src/inspect/collect/index.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { decode } from "../../../src/resources/decoder.ts";
import { INSPECTED_RESOURCES } from "../../../src/resources/index.ts";
import { openFiles } from "../../../src/sources/files/index.ts";
import { agentPod, agentSet, crashing } from "../../support/agents.ts";
import { cliOn } from "../../support/cli.ts";
import { custom } from "../../support/networks.ts";
import { componentPod, configMap, list, node, ownedBy, pod } from "../../support/objects.ts";
import { collectedFrom, resourceOfRaw, snapshotOf } from "../../support/snapshots.ts";

const INPUTS = enforcerInputs([], () => true);
const FAMILIES = {
  NetworkPolicy: "plain",
  AdminNetworkPolicy: "admin",
  BaselineAdminNetworkPolicy: "baseline",
  ClusterNetworkPolicy: "cluster",
  Calico: "calico",
  Cilium: "cilium",
};
const UNKNOWN = "plain? admin? baseline? cluster? calico? cilium?";
const MAYBE_ADMIN = "admin? baseline? cluster?";

/** The families that are enforced, with a question mark on those that may be. */
const enforced = ({ enforces }) =>
  Object.entries(FAMILIES)
    .flatMap(([family, word]) => (enforces[family] ? word + (enforces[family] === "maybe" ? "?" : "") : []))
    .join(" ");
const on = (name, cluster) => enforcerOn(cluster.get(Node, name), cluster);

const container = (name, image, args, env) => ({ name, image: `registry.example/${image}`, args, env });
/** An agent is the name of its DaemonSet, and its containers. */
const calico = (tag) => ["calico-node", container("calico-node", `calico/node:${tag}`)];
const cilium = ["cilium", container("cilium-agent", "cilium/cilium:v1.18.0")];
const flannel = ["flannel", container("kube-flannel", "flannel:v0.26.0")];
const kindnet = (tag) => ["kindnet", container("kindnet-cni", `kindnetd:${tag}`)];
const kubeRouter = (...args) => ["kube-router", container("kube-router", "kube-router:v2.1.0", args)];
const proxy = ["proxy", container("proxy", "proxy:1")];
const policies = (tag, ...args) => container("main", `networking/kube-network-policies:${tag}`, args);
const aws = (args, mode) => [
  "aws-node",
  container("aws-node", "amazon-k8s-cni:v1.19.0", [], [{ name: "NETWORK_POLICY_ENFORCING_MODE", value: mode }]),
  ...(args ? [container("aws-eks-nodeagent", "aws-network-policy-agent:v1.1.0", args)] : []),
];
const plain = (name) => [name, container("main", "agent:1")];

const asSet = ([name, ...containers], counts = [1], spec = {}) => agentSet(name, counts, { containers, ...spec });
const asPod = ([name, ...containers], onNode = "n1", options = {}) =>
  agentPod(name, onNode, { spec: { containers }, ...options });

const n1 = (options) => node("n1", ["192.0.2.1"], options);
const n2 = (options) => node("n2", ["192.0.2.2"], options);
const started = (...args) => ({ annotations: { "k3s.io/node-args": JSON.stringify(args) } });
const ciliumConfig = (data, namespace = "kube-system") => configMap(`${namespace}/cilium-config`, data);
const GKE = { labels: { "cloud.google.com/gke-nodepool": "main" } };
const AKS = { labels: { "kubernetes.azure.com/cluster": "main" } };
const ovnController = (...args) =>
  pod("kube-system/kube-ovn-controller-a", ["192.0.2.1"], {
    hostNetwork: true,
    meta: ownedBy("ReplicaSet", "kube-ovn-controller"),
    spec: { containers: [container("kube-ovn-controller", "kube-ovn:v1.13.0", args)] },
  });

async function opened(text, supplied = {}) {
  const source = await openFiles(["-"], () => [Buffer.from(text)].values(), decode);
  return collect(source, { scope: { resources: INSPECTED_RESOURCES, names: [] }, inputs: new Set(INPUTS), supplied });
}

/** The objects as a snapshot keeps each of them. */
function saved(objects) {
  return objects.map((raw) => {
    const resource = resourceOfRaw(raw);
    return JSON.parse(JSON.stringify(resource.save(raw, resource.decode(raw))));
  });
}

const withFacts = (objects, supplied) => new Snapshot([], supplied, snapshotOf(objects));

describe("who enforces policies", () => {
  // The agents on one node, what is enforced there, and the other objects.
  const networks = {
    "Calico before the admin kinds": [[calico("v3.28.2")], "plain calico"],
    "Calico 3.29": [[calico("v3.29.0")], "plain admin calico"],
    "Calico 3.31": [[calico("v3.31.4-gke.1@sha256:ab")], "plain admin baseline calico"],
    "Calico 3.32": [[calico("v3.32.1")], "plain cluster calico"],
    "Calico without a release in its tag": [[calico("master")], `plain ${MAYBE_ADMIN} calico`],
    "Calico Enterprise": [
      [["calico-node", container("calico-node", "tigera/cnx-node:v3.21.0")]],
      `plain ${MAYBE_ADMIN} calico`,
    ],
    Canal: [[["canal", calico("v3.27.0")[1], flannel[1]]], "plain calico"],
    "Calico beside Flannel": [[calico("v3.27.0"), flannel], "plain calico"],
    "Calico beside the AWS VPC CNI": [[calico("v3.27.0"), aws()], "plain calico"],
    "Calico with its helpers": [[calico("v3.27.0"), ["typha", container("typha", "calico/typha:v3")]], "plain calico"],
    "Cilium without its settings": [[cilium], "plain cluster? cilium"],
    "Cilium with the defaults": [[cilium], "plain cilium", [n1(), ciliumConfig({})]],
    "Cilium that never enforces": [[cilium], "", [n1(), ciliumConfig({ "enable-policy": "never" })]],
    "Cilium without NetworkPolicies": [
      [cilium],
      "cilium",
      [n1(), ciliumConfig({ "enable-k8s-networkpolicy": "false" })],
    ],
    "Cilium with ClusterNetworkPolicies": [
      [cilium],
      "plain cluster cilium",
      [n1(), ciliumConfig({ "enable-k8s-cluster-network-policy": "true" })],
    ],
    "Cilium chained to the AWS VPC CNI": [[cilium, aws()], "plain cilium", [n1(), ciliumConfig({})]],
    "Flannel, with the settings that Cilium left": [[flannel], "", [n1(), ciliumConfig({})]],
    "Flannel with kube-network-policies in its pod": [[[...flannel, policies("v1.0.0")]], "plain"],
    "Flannel beside an unknown engine": [[flannel, ["guard", container("guard", "acme/netpol:1")]], UNKNOWN],
    "Flannel beside the engine of Multus": [[flannel, plain("multi-networkpolicy")], ""],
    "Flannel beside an agent from a registry named like an engine": [
      [flannel, ["logs", { name: "logs", image: "policy.example/logs:1" }]],
      "",
    ],
    "kube-network-policies with flags for the admin kinds": [
      [flannel, ["knp", policies("v0.7.0", "--admin-network-policy=true", "--baseline-admin-network-policy")]],
      "plain admin baseline",
    ],
    "kube-network-policies built for ClusterNetworkPolicies": [
      [flannel, ["knp", policies("v1.0.0-npa-v1alpha2")]],
      "plain cluster",
    ],
    "kube-network-policies on an unknown network": [
      [["knp", policies("v1.0.0")]],
      `plain ${MAYBE_ADMIN} calico? cilium?`,
    ],
    "kindnet of kind 0.23": [[kindnet("v20240513-cd2ac642")], ""],
    "kindnet of kind 0.24": [[kindnet("v20240813-c6f155d6")], `plain ${MAYBE_ADMIN}`],
    "kindnet between those": [[kindnet("v20240726")], `plain? ${MAYBE_ADMIN}`],
    "kindnet with another sort of tag": [[kindnet("v1.8.5")], `plain? ${MAYBE_ADMIN}`],
    "kube-router": [[kubeRouter("--run-router=true")], "plain"],
    "kube-router without its firewall": [[kubeRouter("--run-firewall=false")], ""],
    "kube-router with a variable for a flag": [[kubeRouter("--run-firewall=$(FIREWALL)")], "plain?"],
    "kube-router as a mere proxy": [[kubeRouter("--run-firewall=false", "--run-router=false")], UNKNOWN],
    "EKS with policies": [[aws(["--enable-network-policy=true"])], "plain"],
    "EKS without policies": [[aws(["--enable-network-policy=false"])], ""],
    "EKS before its node agent": [[aws()], ""],
    "GKE by itself": [[proxy], "", [n1(GKE)]],
    "GKE with Calico": [[calico("v3.26.3-gke.4")], "plain calico", [n1(GKE)]],
    "GKE whose node waits for Calico": [
      [proxy],
      UNKNOWN,
      [n1({ labels: { ...GKE.labels, "projectcalico.org/ds-ready": "true" } })],
    ],
    "GKE's Dataplane V2": [[["anetd", cilium[1]]], `plain ${MAYBE_ADMIN} cilium?`, [n1(GKE)]],
    "AKS by itself": [[proxy], "", [n1(AKS)]],
    "AKS with its own engine": [[plain("azure-npm")], "plain", [n1(AKS)]],
    Antrea: [[plain("antrea-agent")], `plain ${MAYBE_ADMIN}`],
    "Antrea with policies of its own": [
      [plain("antrea-agent")],
      `plain? ${MAYBE_ADMIN}`,
      [n1(), custom("crd.antrea.io/v1beta1", "ClusterNetworkPolicy", "isolate", {})],
    ],
    "OVN-Kubernetes": [[plain("ovnkube-node")], `plain ${MAYBE_ADMIN}`],
    "Kube-OVN": [[plain("kube-ovn-cni")], `plain ${MAYBE_ADMIN}`, [n1(), ovnController()]],
    "Kube-OVN without policies": [[plain("kube-ovn-cni")], MAYBE_ADMIN, [n1(), ovnController("--enable-np=false")]],
    "Kube-OVN whose controller was not read": [[plain("kube-ovn-cni")], `plain? ${MAYBE_ADMIN}`],
    Weave: [[[...plain("weave-net"), container("npc", "weaveworks/weave-npc:2.8.1")]], "plain"],
    "Weave without its engine": [[plain("weave-net")], ""],
    k3s: [[proxy], "plain", [n1(started("agent")), n2(started("server"))]],
    "k3s without policies": [[proxy], "", [n1(started("agent")), n2(started("server", "--disable-network-policy"))]],
    "k3s with that flag turned off": [[proxy], "plain", [n1(started("server", "--disable-network-policy", "false"))]],
    "k3s whose servers are not shown": [[proxy], UNKNOWN, [n1(started("agent"))]],
    "k3s whose servers differ": [
      [proxy],
      "plain?",
      [n1(started("server")), n2(started("server", "--disable-network-policy"))],
    ],
    "k3s with an unknown CNI": [
      [proxy],
      UNKNOWN,
      [n1(started("server", "--flannel-backend=none", "--disable-network-policy"))],
    ],
    "RKE2 with Flannel": [[flannel], "", [n1({ annotations: { "rke2.io/node-args": '["server"]' } })]],
    "a network that only left annotations": [
      [proxy],
      UNKNOWN,
      [n1({ annotations: { "flannel.alpha.coreos.com/backend-type": "vxlan" } })],
    ],
  };

  for (const [situation, [agents, expected, others = [n1()]]] of Object.entries(networks)) {
    it(`tells ${situation} from DaemonSets or pods, and from what is saved of them`, () => {
      for (const objects of [agents.map((each) => asSet(each)), agents.map((each) => asPod(each))]) {
        const enforcer = on("n1", snapshotOf([...others, ...objects]));
        assert.equal(enforced(enforcer), expected);
        assert.deepEqual(on("n1", snapshotOf(saved([...others, ...objects]))), enforcer);
      }
    });
  }

  it("names the engine rather than the network under it, and gives its evidence", () => {
    const { name, dialects, because } = on("n1", snapshotOf([n1(), asSet(flannel), asSet(calico("v3.27.0"))]));
    assert.deepEqual([name, dialects], ["Calico", ["calico"]]);
    assert.equal(because, "DaemonSet kube-system/calico-node runs Calico 3.27");
  });

  it("gives both dialects where k3s enforces beside Calico", () => {
    const { dialects } = on("n1", snapshotOf([n1(started("server")), asSet(calico("v3.27.0"))]));
    assert.deepEqual(dialects, ["calico", "kubernetes"]);
  });

  it("says that more may be denied only on evidence", () => {
    const warns = (...objects) => on("n1", snapshotOf(saved([n1(), ...objects]))).mayDenyMore;
    const antreaPolicy = custom("crd.antrea.io/v1beta1", "NetworkPolicy", "shop/isolate", {});
    assert.match(warns(asSet(aws(["--enable-network-policy=true"], "strict"))), /strict mode/);
    assert.equal(warns(asSet(aws(["--enable-network-policy=true"], "standard"))), undefined);
    assert.equal(warns(asSet(aws(["--enable-network-policy=false"], "strict"))), undefined);
    assert.match(warns(asSet(plain("antrea-agent")), antreaPolicy), /policies of its own/);
    assert.equal(warns(asSet(plain("antrea-agent"))), undefined);
    assert.equal(warns(asSet(flannel), antreaPolicy), undefined);
  });

  describe("where another engine could run", () => {
    it("rules nothing out from files that may lack some agents", async () => {
      const partly = async (agent) => on("n1", await collectedFrom([n1(), asSet(agent), asPod(agent)], INPUTS, false));
      const ofFlannel = await partly(flannel);
      assert.deepEqual([enforced(ofFlannel), ofFlannel.dialects.length], [UNKNOWN, 3]);
      assert.match(ofFlannel.because, /but the input may lack/);
      const ofCalico = await partly(calico("v3.27.0"));
      assert.deepEqual([enforced(ofCalico), ofCalico.dialects], [`plain ${MAYBE_ADMIN} calico cilium?`, ["calico"]]);
    });

    it("rules nothing out without nodes, as k3s would not show", () => {
      assert.equal(enforced(enforcerOn(undefined, snapshotOf([asSet(flannel)]))), UNKNOWN);
      assert.match(enforced(enforcerOn(undefined, snapshotOf([asSet(calico("v3.27.0"))]))), /^plain .* calico /);
    });

    it("takes the pods to show that an engine of other nodes is not on this one", () => {
      const forSome = asSet(calico("v3.27.0"), [1], { nodeSelector: { guarded: "yes" } });
      const objects = [n1(), n2({ labels: { guarded: "yes" } }), asSet(flannel, [2]), forSome];
      assert.equal(enforced(on("n1", snapshotOf(objects))), "plain? calico?");
      assert.equal(enforced(on("n1", snapshotOf([...objects, asPod(flannel)]))), "");
    });

    it("ignores leftovers and look-alikes", () => {
      const webhook = { hostNetwork: true, labels: { app: "policy-webhook" }, meta: ownedBy("ReplicaSet", "webhook") };
      const leftovers = [
        asSet(calico("v3.27.0"), [0], { nodeSelector: { guarded: "yes" } }),
        asPod(cilium, "n1", { status: { phase: "Failed" } }),
        asPod(kubeRouter(), "n1", { hostNetwork: false }),
        pod("kyverno/webhook-a", ["192.0.2.1"], webhook),
      ];
      for (const each of leftovers) assert.equal(enforced(on("n1", snapshotOf([n1(), asSet(flannel), each]))), "");
    });
  });

  it("doubts an agent that is down, but not one that is only unready", () => {
    const agent = calico("v3.27.0");
    const withAgent = (object) => enforced(on("n1", snapshotOf([n1(), object])));
    assert.equal(withAgent(asPod(agent, "n1", crashing)), "plain? calico?");
    assert.equal(withAgent(asSet(agent, [1, 1, 0])), "plain? calico?");
    assert.equal(withAgent(asPod(agent, "n1", { status: { conditions: [] } })), "plain calico");
  });

  it("believes a node's pod rather than a template that is not rolled out", () => {
    const cluster = snapshotOf([n1(), asSet(calico("v3.32.0")), asPod(calico("v3.29.0"))]);
    assert.equal(enforced(on("n1", cluster)), "plain admin calico");
  });

  it("knows nothing of virtual nodes, or of Windows nodes without an agent", () => {
    for (const labels of [{ type: "virtual-kubelet" }, { "kubernetes.io/os": "windows" }]) {
      const cluster = snapshotOf([n1(GKE), n2({ labels: { ...GKE.labels, ...labels } }), asSet(flannel, [2])]);
      assert.deepEqual([enforced(on("n1", cluster)), enforced(on("n2", cluster))], ["", UNKNOWN]);
      assert.equal(on("n2", cluster).name, undefined);
    }
  });

  describe("in the whole cluster", () => {
    it("is one object for nodes that are alike", () => {
      const cluster = snapshotOf([n1(), n2(), asSet(cilium, [2]), asPod(cilium, "n2")]);
      assert.equal(on("n1", cluster), on("n2", cluster));
      assert.equal(enforcerOn(undefined, cluster), on("n1", cluster));
      assert.equal(enforcersIn(cluster).length, 1);
    });

    it("leaves open what differs between nodes", () => {
      const cluster = snapshotOf([n1(), n2(), asPod(calico("v3.27.0")), asPod(cilium, "n2"), ciliumConfig({})]);
      const whole = enforcerOn(undefined, cluster);
      assert.deepEqual([enforced(whole), whole.dialects], ["plain calico? cilium?", ["calico", "cilium"]]);
      assert.deepEqual(enforcersIn(cluster).map(enforced), ["plain calico", "plain cilium"]);
    });
  });

  describe("with --enforcer", () => {
    const stated = (enforcer, ...objects) => enforced(on("n1", withFacts([n1(), ...objects], { enforcer })));

    it("takes the user's word over the agents", () => {
      assert.equal(stated("none", asSet(cilium)), "");
      assert.equal(stated("kubernetes", asSet(flannel)), "plain admin baseline cluster");
      assert.equal(stated("calico", asSet(flannel)), "plain admin baseline cluster calico");
    });

    it("still applies Cilium's settings", () => {
      assert.equal(stated("cilium"), "plain cluster? cilium");
      assert.equal(stated("cilium", ciliumConfig({})), "plain cilium");
      assert.equal(stated("cilium", ciliumConfig({ "enable-policy": "never" })), "");
    });
  });

  describe("in a snapshot", () => {
    const snapshot = async (objects, ...flags) => (await cliOn(objects, ["snapshot", "--complete", ...flags])).stdout;

    it("keeps the answer, and no image, flag or variable", async () => {
      const agent = aws(["--enable-network-policy=true", "--token=hunter2"], "strict");
      const objects = [n1(), asSet(agent), asPod(agent), asPod(calico("hunter2"))];
      const text = await snapshot(objects);
      assert.doesNotMatch(text, /hunter2|registry\.example/);
      assert.deepEqual(on("n1", await opened(text)), on("n1", snapshotOf(objects)));
    });

    it("keeps --enforcer, which a later flag overrides", async () => {
      const text = await snapshot([n1()], "--enforcer", "calico");
      assert.equal(on("n1", await opened(text)).name, "Calico");
      assert.equal(on("n1", await opened(text, { enforcer: "cilium" })).name, "Cilium");
    });

    it("is in doubt if that was saved without the settings", async () => {
      const earlier = async (...objects) => {
        const { items, metadata } = JSON.parse((await snapshot(objects)).replace(',\\"policy-details\\"', ""));
        for (const { spec } of items) delete spec?.containers?.[0].env;
        return enforced(on("n1", await opened(JSON.stringify({ ...list(items), metadata }))));
      };
      assert.equal(await earlier(n1(), asPod(kubeRouter("--run-firewall=false"))), UNKNOWN);
      assert.equal(await earlier(n1(), asPod(aws(["--enable-network-policy=true"]))), UNKNOWN);
      assert.equal(await earlier(n1(), asPod(flannel)), UNKNOWN);
      assert.equal(await earlier(n1(started("server"))), UNKNOWN);
      assert.equal(await earlier(n1(), asPod(cilium), ciliumConfig({})), UNKNOWN);
      assert.equal(await earlier(n1(), asPod(calico("v3.27.0"))), `plain ${MAYBE_ADMIN} calico cilium?`);
    });
  });

  describe("on a live cluster", () => {
    /** Stands in for an apiserver, on which the kinds in `forbidden` may not be read. */
    async function read(objects, { forbidden = [], supplied = {}, when = true } = {}) {
      const requests = [];
      const source = {
        origin: { context: "test" },
        known: {},
        now: () => 0,
        async read({ resource, namespace, name, labelSelector }) {
          if (resource.isAddOn) return { resource, objects: [], covers: [] };
          requests.push([resource.kind, namespace, name, labelSelector && "by label"].filter(Boolean).join(" "));
          const gap = forbidden.includes(resource.kind) ? { code: "forbidden", reason: "it is forbidden" } : undefined;
          const found = objects.filter((raw) => !gap && resourceOfRaw(raw) === resource).map(resource.decode);
          const covers = gap || name || labelSelector ? [] : "all";
          return { resource, objects: found, covers, gap, lookups: name && [{ namespace, name, gap }] };
        },
      };
      const inputs = new Set(enforcerInputs([], () => when));
      const cluster = await collect(source, { scope: { resources: [], names: [] }, inputs, supplied });
      assert.deepEqual(cluster.unread, []);
      return [enforced(on("n1", cluster)), ...new Set(requests)];
    }
    const elsewhere = (object) => ({ ...object, metadata: { ...object.metadata, namespace: "cni" } });
    const withCilium = [n1(), elsewhere(asSet(cilium)), elsewhere(asPod(cilium)), ciliumConfig({}, "cni")];

    it("reads nothing unless asked to", async () => {
      assert.deepEqual(await read(withCilium, { when: false }), [UNKNOWN]);
    });

    it("needs only the nodes and the DaemonSets for most networks", async () => {
      assert.deepEqual(await read([n1(), asSet(flannel)]), ["", "Node", "DaemonSet"]);
    });

    it("gets Cilium's settings from where it runs", async () => {
      assert.deepEqual(await read(withCilium), ["plain cilium", "Node", "DaemonSet", "ConfigMap cni cilium-config"]);
    });

    it("asks for Kube-OVN's controller", async () => {
      const objects = [n1(), asSet(plain("kube-ovn-cni")), ovnController("--enable-np=false")];
      assert.deepEqual(await read(objects), [MAYBE_ADMIN, "Node", "DaemonSet", "Pod kube-system by label"]);
    });

    it("falls back on the agents' pods", async () => {
      const [answer, ...requests] = await read(withCilium, { forbidden: ["DaemonSet"] });
      assert.equal(answer, `plain ${MAYBE_ADMIN} calico? cilium`);
      assert.deepEqual(requests.slice(2), ["Pod by label", "ConfigMap cni cilium-config"]);
    });

    it("is in doubt where a read is forbidden", async () => {
      assert.equal((await read(withCilium, { forbidden: ["DaemonSet", "Pod"] }))[0], UNKNOWN);
      assert.equal((await read(withCilium, { forbidden: ["ConfigMap"] }))[0], "plain? cluster? cilium?");
    });

    it("reads only Cilium's settings under --enforcer", async () => {
      assert.deepEqual(await read(withCilium, { supplied: { enforcer: "none" } }), [""]);
      const ofCilium = await read(withCilium, { supplied: { enforcer: "cilium" } });
      assert.deepEqual(ofCilium, ["plain cilium", "DaemonSet", "ConfigMap cni cilium-config"]);
    });
  });
});

describe("whether kube-proxy masquerades all traffic", () => {
  const file = (settings) => configMap("kube-system/kube-proxy", { "config.conf": JSON.stringify(settings) });
  const running = (...flags) => componentPod("kube-proxy", { flags });
  const ALL = { masqueradeAll: true };
  const situations = {
    "the flag": [true, running("--masquerade-all")],
    "the flag, turned off": [false, running("--masquerade-all=false")],
    "the flag beside a file, which wins": [false, running("--config=/c", "--masquerade-all"), file({})],
    "the section of iptables": [true, running("--config=/c"), file({ iptables: ALL })],
    "that section in IPVS mode": [true, running("--config=/c"), file({ mode: "ipvs", iptables: ALL })],
    "that section in nftables mode": [false, running("--config=/c"), file({ mode: "nftables", iptables: ALL })],
    "the section of nftables": [true, running("--config=/c"), file({ mode: "nftables", nftables: ALL })],
    "a file that no kube-proxy reads": [false, file({ iptables: ALL })],
  };
  for (const [situation, [expected, ...objects]] of Object.entries(situations)) {
    it(`is ${expected} for ${situation}, also once saved`, () => {
      assert.equal(masqueradesAll(snapshotOf(objects)), expected);
      assert.equal(masqueradesAll(snapshotOf(saved(objects))), expected);
    });
  }
});
