import { condition, node, NOW, ownedBy, pod, secondsAgo, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const IP = ["10.244.1.5"];
const nodes = [node("n1"), node("n2", ["192.0.2.2"])];
const beside = (options) => [...nodes, pod("a", IP), pod("b", IP, options)];
const launcher = (name, machine, on) =>
  pod(name, IP, { on, labels: { "kubevirt.io": "virt-launcher" }, meta: ownedBy("VirtualMachineInstance", machine) });
const inVPC = (name, vpc) => pod(name, IP, { annotations: { "ovn.kubernetes.io/logical_router": vpc } });
const notReady = { status: { conditions: [condition("Ready", "False")] } };

/** For each of these node options, a node whose second InternalIP a pod of its own has too. */
const withSecondIP = (situations, toRow) =>
  Object.fromEntries(
    Object.entries(situations).map(([situation, options]) => [
      `a further InternalIP of its own node with ${situation}`,
      toRow([node("n1", ["192.0.2.1", ...IP], options), pod("a", IP)]),
    ]),
  );
const LIKE_A_CLOUD = {
  "a label that only contains aws": { labels: { draws: "x", "example.com/aws-migration": "later" } },
  "a label that only contains azure": { labels: { "notazure.com/pool": "a", "azure.com": "a" } },
  "a provider ID that only contains aws": { spec: { providerID: "k3s://jaws" } },
};
const IN_A_CLOUD = {
  "Azure's provider ID": { spec: { providerID: "azure:///subscriptions/1" } },
  "a label of AKS": { labels: { "kubernetes.azure.com/agentpool": "a" } },
  "a label of EKS": { labels: { "eks.amazonaws.com/nodegroup": "a" } },
  "a label of Karpenter on AWS": { labels: { "karpenter.k8s.aws/instance-size": "large" } },
};

describeRule("pod-ip-duplicate", {
  flags: {
    ...withSecondIP(LIKE_A_CLOUD, (objects) => [objects, { on: "a", severity: "error", says: /with node n1/ }]),
    "two pods of one node": [
      beside({}),
      { on: ["a", "b"], severity: "error", reported: IP, says: /shares 10.244.1.5 with default.b[^]*lost track/ },
    ],
    "pods of two nodes and namespaces, in two spellings": [
      [...nodes, pod("a", ["fd00::5"]), pod("shop/b", ["FD00:0::5"], { on: "n2" })],
      { on: ["a", "shop/b"], severity: "error", says: /several nodes/ },
    ],
    "only the second IP": [
      [...nodes, pod("a", ["10.244.1.5", "fd00::5"]), pod("b", ["10.244.1.6", "fd00::5"])],
      { on: ["a", "b"], severity: "error", says: /shares fd00::5 with/ },
    ],
    "a pod that runs but is not Ready": [beside(notReady), { on: ["a", "b"], severity: "error" }],
    "a pod with a node's IP": [
      [...nodes, pod("a", ["192.0.2.2"])],
      { on: "a", severity: "error", says: /with node n2/ },
    ],
    "a pod with a further address of its own node": [
      [node("n1", ["192.0.2.1", ...IP]), pod("a", IP)],
      { on: "a", severity: "error", says: /with node n1/ },
    ],
    "a pod with the IP of another, Fargate node": [
      [...nodes, node("n3", IP, { labels: { "eks.amazonaws.com/compute-type": "fargate" } }), pod("a", IP)],
      { on: "a", severity: "error", says: /with node n3/ },
    ],
    "a clash with a new pod as settling, on both": [
      beside({ created: secondsAgo(5) }),
      { on: ["a", "b"], severity: "info" },
    ],
    "two old pods, whatever a third one's age": [
      [...beside({}), pod("c", IP, { created: secondsAgo(5) })],
      { on: ["a", "b"], severity: "error", args: ["a", "b"], command: "pods" },
    ],
    "two KubeVirt machines": [
      [...nodes, launcher("a", "vm1", "n1"), launcher("b", "vm2", "n2")],
      { on: ["a", "b"], severity: "error" },
    ],
    "two pods of one Kube-OVN VPC": [
      [...nodes, inVPC("a", "red"), inVPC("b", "red")],
      { on: ["a", "b"], severity: "error" },
    ],
    "Ready pods whose nodes are unread": [[pod("a", IP), pod("b", IP)], { on: ["a", "b"], severity: "error" }],
  },
  accepts: {
    ...withSecondIP(IN_A_CLOUD, (objects) => objects),
    "hostNetwork pods": [...nodes, ...["a", "b"].map((name) => pod(name, ["192.0.2.1"], { hostNetwork: true }))],
    "a finished pod": beside({ status: { phase: "Succeeded" } }),
    "a terminating pod": beside({ meta: { deletionTimestamp: NOW } }),
    "a pod that is Running in name only, after a reboot": beside({
      status: { containerStatuses: [{ state: { terminated: {} } }] },
    }),
    "a pod on an unreachable node": [
      [node("n3", ["192.0.2.3"], unreachable), ...beside({ on: "n3" })],
      { besides: ["warning node-down n3"] },
    ],
    "the IP of an unreachable node": [
      [node("n3", IP, unreachable), ...nodes, pod("a", IP)],
      { besides: ["warning node-down n3"] },
    ],
    "a KubeVirt machine in live migration": [...nodes, launcher("a", "vm", "n1"), launcher("b", "vm", "n2")],
    "separate Kube-OVN VPCs": [...nodes, inVPC("a", "red"), inVPC("b", "blue"), inVPC("c", "ovn-cluster")],
    "a further InternalIP of its own node on AWS": [
      node("n1", ["192.0.2.1", ...IP], { spec: { providerID: "aws:///a/i-1" } }),
      pod("a", IP),
    ],
    "a Fargate pod": [node("n1", IP, { labels: { "eks.amazonaws.com/compute-type": "fargate" } }), pod("a", IP)],
    "a pod that is not Ready where nodes are unread": [pod("a", IP), pod("b", IP, notReady)],
  },
});
