import assert from "node:assert/strict";
import { agentPod, agentSet, crashing, waitingFor } from "../../support/agents.ts";
import { brief, cli, parseReport, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { condition, LONG_AGO, node, ownedBy, pod, secondsAgo, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { unready, unscheduled } from "../../support/serving.ts";

const COMPLETE = ["--complete"];
const n1 = node("n1");
const n2 = (options) => node("n2", ["192.0.2.2"], options);
const proxy = (on, options) => agentPod("kube-proxy", on, options);
const tainted = (key, effect = "NoSchedule") => ({ spec: { taints: [{ key, value: "x", effect }] } });

const withPod = (options, nodeOptions) => [
  n1,
  n2(nodeOptions),
  proxy("n1"),
  proxy("n2", options),
  agentSet("kube-proxy", [2, 2, 1]),
];
const withoutPod = (nodeOptions, spec, counts = [1]) => [
  n1,
  n2(nodeOptions),
  proxy("n1"),
  agentSet("kube-proxy", counts, spec),
];
const error = (objects, says) => [objects, { on: "n2", severity: "error", says, args: COMPLETE }];
const settling = (objects) => [objects, { on: "n2", severity: "info", says: /may still settle/, args: COMPLETE }];
const quiet = (objects, besides) => [objects, { args: COMPLETE, besides }];
const onlyIn = (...nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});

describeRule("node-agent-down", {
  flags: {
    "a kube-proxy that runs out of memory": error(
      withPod(waitingFor("CrashLoopBackOff", { lastReason: "OOMKilled" })),
      /^kube-proxy is down on node n2: container main runs out of memory \(CrashLoopBackOff after OOMKilled\)/,
    ),
    "one that was Ready for a moment at its last restart": error(
      withPod(waitingFor("CrashLoopBackOff", { since: secondsAgo(20) })),
      /kubectl logs kube-proxy-n2 -n kube-system/,
    ),
    "a static pod": error(
      [n1, n2(), proxy("n2", { ...crashing, labels: { component: "kube-proxy" }, meta: ownedBy("Node", "n2") })],
      /crashes/,
    ),
    "a CNI in a namespace of its own": error(
      [
        n1,
        n2(),
        proxy("n1"),
        pod("weave/net", ["192.0.2.2"], {
          on: "n2",
          hostNetwork: true,
          labels: { name: "weave-net" },
          ...unready({ running: {} }),
        }),
      ],
      /^weave-net is down on node n2: container main fails its readiness probe. New pods may get no network/,
    ),
    "two agents in one finding": error(
      [...withPod(crashing), agentPod("kindnet", "n1"), agentPod("kindnet", "n2", crashing)],
      /^kube-proxy is down[^\n]* kindnet is down there too/,
    ),
    "a node that the controller has not seen": error(
      withoutPod(),
      /DaemonSet kube-system\/kube-proxy has no pod there/,
    ),
    "a taint that is tolerated": error(withoutPod(tainted("gpu"), { tolerations: [{ operator: "Exists" }] })),
    "a cordoned node": error(withoutPod(tainted("node.kubernetes.io/unschedulable"))),
    "a node that only the status counts": error(withoutPod(tainted("gpu"), {}, [2, 1]), /pods on 1 of 2 nodes/),
    "a pod that finds no room": error(
      [...withoutPod({}, {}, [2, 1]), proxy("n2", unscheduled("Insufficient cpu"))],
      /the scheduler finds no node \("Insufficient cpu"\)/,
    ),
    "a pod that was evicted": error(withPod({ status: { phase: "Failed" } }), /has no pod there/),
    "only as an info, a new node": settling(withoutPod({ created: secondsAgo(30) })),
    "only as an info, a node that has just come back": settling(
      withPod(crashing, { ready: condition("Ready", "True", secondsAgo(30)) }),
    ),
    "only as an info, the new pod of a rollout": settling(
      withPod({ created: secondsAgo(10), ...waitingFor("ContainerCreating", { since: secondsAgo(10) }) }),
    ),
    "only as an info, the gap between two pods of a rollout": settling([
      ...withoutPod({}, {}, [3, 2]),
      node("n3", ["192.0.2.3"]),
      proxy("n3", { revision: "b", created: secondsAgo(10) }),
    ]),
    "only as an info, a pod that plain files lack": [
      withoutPod({}, {}, [2, 1]),
      { on: "n2", severity: "info", says: /The input lacks a pod of DaemonSet kube-system\/kube-proxy on node n2/ },
    ],
  },
  accepts: {
    "ready pods": quiet(withPod()),
    "a cluster without such pods": quiet([n1, pod("kube-system/coredns", ["10.42.0.2"])]),
    "an old pod beside its ready successor": quiet([
      ...withPod({ ...crashing, meta: { deletionTimestamp: LONG_AGO } }),
      proxy("n2", { suffix: "new", revision: "b" }),
    ]),
    "a pod of an application with the same label": quiet([
      ...withPod(),
      pod("shop/flannel", ["10.42.0.2"], { labels: { app: "flannel" }, ...crashing }),
    ]),
    "a node that the selector leaves out": quiet(withoutPod({}, { nodeSelector: { pool: "a" } })),
    "a node that the affinity leaves out": quiet(
      withoutPod({}, onlyIn({ matchFields: [{ key: "metadata.name", operator: "NotIn", values: ["n2"] }] })),
    ),
    "a taint that is not tolerated": quiet(withoutPod(tainted("gpu"), { tolerations: [{ key: "gpu", value: "y" }] })),
    "a Windows node": quiet(withoutPod({ labels: { "kubernetes.io/os": "windows" } })),
    "a virtual node": quiet(withoutPod({ labels: { type: "virtual-kubelet" } })),
    "a node that is being removed": quiet(withPod(crashing, tainted("ToBeDeletedByClusterAutoscaler"))),
    "a node that is not Ready": quiet(withPod(crashing, { ready: condition("Ready", "False") })),
    "a dead node": quiet(withPod(crashing, unreachable), ["warning node-down n2"]),
    "a node whose pod is from another DaemonSet of that agent": quiet([
      ...withoutPod(),
      proxy("n2", { meta: ownedBy("DaemonSet", "kube-proxy-arm") }),
    ]),
    "files without the pods, where the DaemonSet has counted them as ready": [n1, n2(), agentSet("kube-proxy", [2])],
  },
  skips: {
    "without pods": [[n1], { code: "not-in-input", says: /no pods of kube-system/ }],
    "on a node without a pod, if the DaemonSets are missing": [
      [n1, n2(), proxy("n1")],
      { code: "not-in-input", says: /no DaemonSets/, args: COMPLETE },
    ],
    "if plain files lack a pod that the status has counted": [withoutPod({}, {}, [2, 2, 1]), { code: "not-in-input" }],
  },
});

describe("node-agent-down on a large cluster", () => {
  const against = useFakeServer();
  const scratch = useScratch();
  const names = Array.from({ length: 30 }, (_, index) => `n${index + 1}`);
  const nodes = names.map((name) => node(name, [`192.0.2.${name.slice(1)}`]));
  const podsOf = (agent, broken) => names.map((on) => agentPod(agent, on, on === broken ? crashing : {}));
  const healthy = [...nodes, ...podsOf("kindnet"), agentSet("kindnet", [30])];
  const broken = [...healthy, ...podsOf("kube-proxy", "n7"), agentSet("kube-proxy", [30, 30, 29])];
  /** The plugin asks for the first pod of the list, to learn whether the cache is current. */
  const CACHE_PROBE = /^metadata\.|=n1$/;
  const forbidden = (_, response) => response.writeHead(403).end();

  async function run(objects, words, routes = {}) {
    const served = { ...servedCluster(objects, { isLarge: true }), ...routes };
    const result = await against(served, [...words, "--rule=node-agent-down", "-ojson"]);
    const selectors = result.requests
      .filter(({ url }) => url.pathname.endsWith("/pods"))
      .flatMap(({ url }) => url.searchParams.get("labelSelector") ?? url.searchParams.get("fieldSelector") ?? []);
    const report = parseReport(result);
    return {
      code: report.code,
      findings: brief(report),
      selectors: selectors.filter((each) => !CACHE_PROBE.test(each)),
    };
  }
  const found = (...selectors) => ({ code: 1, findings: ["error node-agent-down n7"], selectors });

  it("reads no pod while the DaemonSets are whole", async () => {
    const objects = [...healthy, ...podsOf("kube-proxy"), agentSet("kube-proxy", [30])];
    assert.deepEqual(await run(objects, ["nodes"]), { code: 0, findings: [], selectors: [] });
  });

  it("reads only the pods of a DaemonSet that is not, or those of a named node", async () => {
    assert.deepEqual(await run(broken, ["nodes"]), found("k8s-app=kube-proxy"));
    assert.deepEqual(await run(broken, ["nodes", "n7"]), found("spec.nodeName=n7"));
  });

  it("looks for static pods where no DaemonSet runs kube-proxy", async () => {
    const { findings } = await run([...healthy, ...podsOf("kube-proxy", "n7")], ["nodes"]);
    assert.deepEqual(findings, found().findings);
  });

  it("goes by the pods' labels if it may not list DaemonSets", async () => {
    const routes = { "/apis/apps/v1/daemonsets": forbidden };
    assert.deepEqual((await run(broken, ["nodes"], routes)).findings, found().findings);
    assert.equal((await run(broken, ["nodes", "n1"], routes)).code, 0);
    assert.equal((await run(healthy, ["nodes"], routes)).code, 3);
  });

  it("finds a missing pod in a snapshot as it does live, but not in one that lacks the placement", async () => {
    const objects = broken.filter(({ metadata }) => metadata.name !== "kube-proxy-n7");
    assert.deepEqual((await run(objects, ["nodes"])).findings, found().findings);
    const { stdout } = await against(servedCluster(objects), ["snapshot", "-A"]);
    const onFile = async (text) =>
      parseReport(await cli(["nodes", "--rule=node-agent-down", "-ojson", "-f", scratch("saved.json", text)]));
    assert.deepEqual(brief(await onFile(stdout)), found().findings);

    const earlier = JSON.parse(stdout.replace(',\\"client-details\\"', ""));
    for (const { kind, spec } of earlier.items) if (kind === "DaemonSet") delete spec.template.spec;
    const { findings, skipped } = await onFile(JSON.stringify(earlier));
    assert.deepEqual(findings, []);
    assert.match(skipped[0].reason, /saved without the nodes that each DaemonSet covers/);
  });

  it("explains several nodes with one trouble together", async () => {
    const objects = [...nodes.slice(0, 2), proxy("n1", crashing), proxy("n2", crashing)];
    const { stdout } = await against(servedCluster(objects), ["nodes"]);
    assert.match(stdout.replace(/\s+/g, " "), /Likewise n2/);
  });
});
