import assert from "node:assert/strict";
import { reportOn, savedObjects } from "../../support/cli.ts";
import { agentPod, flannelPod } from "../../support/networks.ts";
import { condition, configMap, LONG_AGO, node, podCIDRs, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const NO_CNI = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady";
const notReady = (message, since = LONG_AGO, status = "False") =>
  node("n1", undefined, {
    ready: condition("Ready", status, since, { reason: "KubeletNotReady", message }),
    conditions: [condition("NetworkUnavailable", "False")],
    spec: podCIDRs("10.244.1.0/24"),
  });

const NETWORK = { "net-conf.json": '{"Network": "10.244.0.0/16"}' };
const flannelConfig = (file) =>
  configMap("kube-flannel/kube-flannel-cfg", {
    ...NETWORK,
    "cni-conf.json": JSON.stringify({ name: "cbr0", ...file }),
  });
const withFlannel = (file, message = NO_CNI) => [notReady(message), flannelPod(), flannelConfig(file)];
const canal = (file) => [
  notReady(NO_CNI),
  agentPod("kube-system/canal-x", { "k8s-app": "canal" }),
  configMap("kube-system/canal-config", { ...NETWORK, cni_network_config: file }),
];
const error = (says) => ({ on: "n1", severity: "error", says });

describeRule("node-network-not-ready", {
  flags: {
    "a node without a CNI, whatever NetworkUnavailable says": [
      [notReady(NO_CNI)],
      { on: "n1", severity: "error", says: /NetworkPluginNotReady/ },
    ],
    "one complaint among several": [[notReady(`[PLEG is not healthy, ${NO_CNI}]`)], { on: "n1", severity: "error" }],
    "a fresh transition as settling": [[notReady(NO_CNI, secondsAgo(100))], { on: "n1", severity: "info" }],
    "a configuration without cniVersion": [
      withFlannel({}),
      error(/has no cniVersion[^]*cni-conf.json in ConfigMap kube-flannel\/kube-flannel-cfg/),
    ],
    "the same in Canal's template": [canal('{"mtu": __CNI_MTU__}'), error(/has no cniVersion/)],
    "a version that does not exist": [withFlannel({ cniVersion: "0.5.0" }), error(/"0.5.0", which does not exist/)],
    "a version that the runtime turns down": [
      withFlannel({ cniVersion: "1.0.0" }, `${NO_CNI} [plugin flannel does not support config version "1.0.0"]`),
      error(/"1.0.0", which is refused/),
    ],
  },
  accepts: {
    "a Ready node, whatever the configuration lacks": [
      node("n1", undefined, { spec: podCIDRs("10.244.1.0/24") }),
      flannelPod(),
      flannelConfig({}),
    ],
    "another cause": [notReady("PLEG is not healthy")],
    "an unreachable node": [[notReady(NO_CNI, LONG_AGO, "Unknown")], { besides: ["warning node-down n1"] }],
  },
});

describe("node-network-not-ready, on cniVersion", () => {
  const findingIn = async (objects) =>
    (await reportOn(objects)).findings.find(({ rule }) => rule === "node-network-not-ready");

  for (const [situation, objects] of Object.entries({
    "a version that exists": withFlannel({ cniVersion: "1.0.0" }),
    "a list of versions": withFlannel({ cniVersions: ["1.0.0"] }),
    "the ConfigMap of a Flannel that was replaced": [
      notReady(NO_CNI),
      agentPod("kube-system/cilium-x", { "k8s-app": "cilium" }),
      flannelConfig({}),
    ],
    "a ConfigMap that was saved without the file": [
      notReady(NO_CNI),
      flannelPod(),
      configMap("kube-flannel/kube-flannel-cfg", NETWORK),
    ],
  })) {
    it(`does not blame ${situation}`, async () => {
      assert.doesNotMatch(JSON.stringify(await findingIn(objects)), /cniVersion/);
    });
  }

  it("says the same of a snapshot, which keeps nothing else of the file", async () => {
    const objects = canal('{"token": "hunter2"}');
    const saved = await savedObjects(objects);
    assert.doesNotMatch(JSON.stringify(saved), /hunter2/);
    assert.match((await findingIn(saved)).message, /has no cniVersion/);
  });
});
