import assert from "node:assert/strict";
import { LOAD_BALANCER_POOLS } from "../../../src/inputs/networks.ts";
import { namespacesOfWaitingPods } from "../../../src/inputs/pools.ts";
import { Namespace } from "../../../src/resources/core/namespace.ts";
import { describeNetwork } from "../../support/network-tables.ts";
import {
  advertisement,
  balanced,
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  metalLBPool,
  speaker,
} from "../../support/networks.ts";
import { CNI_FAILED, event, node, pod, waitingPod } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const namespace = (labels, { name = "default", annotations } = {}) => ({
  apiVersion: "v1",
  kind: "Namespace",
  metadata: { name, labels, annotations },
});
const [ofA, ofB] = [namespace({ team: "a" }), namespace({ team: "b" })];
const REFUSED = "error service-load-balancer-pending web";
const UNEXPLAINED = "warning service-load-balancer-pending web";

const TEAM_A = { matchLabels: { team: "a" } };
/** A pending Service beside a full pool. */
const metalLB = (serviceAllocation, annotations) => [
  node("n1"),
  speaker(),
  advertisement(),
  metalLBPool("lan", ["203.0.113.10/32"], { serviceAllocation }),
  balanced("first", "203.0.113.10", { pool: "lan" }),
  balanced("web", undefined, { annotations }),
];
const forTeamA = metalLB({ namespaceSelectors: [TEAM_A] });
const askingForIt = metalLB({ namespaceSelectors: [TEAM_A] }, { "metallb.io/address-pool": "lan" });
const WAITS = [["error pool-exhausted metallb-system/lan", REFUSED], /Waiting for it: Service default\/web/];
const SHUT_OUT = [[REFUSED, "info pool-exhausted metallb-system/lan"], /does not qualify for MetalLB's pool lan/];
const IN_DOUBT = [[UNEXPLAINED, "info pool-exhausted metallb-system/lan"], /no condition or event/];

describeNetwork("MetalLB's namespace selectors", {
  finds: {
    "a full pool that selects the Service's namespace": [[...forTeamA, ofA], ...WAITS],
    "one that selects another": [[...forTeamA, ofB], ...SHUT_OUT],
    "no cause where the namespace was not read": [forTeamA, ...IN_DOUBT],
    "one whose second selector matches the name": [
      [
        ...metalLB({ namespaceSelectors: [TEAM_A, { matchLabels: { "kubernetes.io/metadata.name": "default" } }] }),
        ofB,
      ],
      ...WAITS,
    ],
    "one that lists the namespace beside a selector": [
      [...metalLB({ namespaces: ["default"], namespaceSelectors: [TEAM_A] }), ofB],
      ...WAITS,
    ],
    "a request for a pool of other namespaces": [
      [...askingForIt, ofB, namespace({ team: "a" }, { name: "shop" })],
      ...SHUT_OUT,
    ],
    "no cause in a request for a pool that selects no namespace at all": [[...askingForIt, ofB], ...IN_DOUBT],
    "a malformed selector": [
      [...metalLB({ namespaceSelectors: [{ matchExpressions: [{ key: "team", operator: "In" }] }] }).slice(0, 4), ofA],
      ["error pool-invalid metallb-system/lan"],
      /namespace selector that has In without values/,
    ],
  },
  accepts: {},
});

const calicoBalancer = (namespaceSelector) => [
  ...calicoCluster(),
  calicoPool("lb", "198.51.100.1/32", { allowedUses: ["LoadBalancer"], blockSize: 32, namespaceSelector }),
  calicoBlock("198.51.100.1/32", "", { "198.51.100.1": { secondary: { namespace: "default", service: "first" } } }),
  balanced("first", "198.51.100.1"),
  balanced("web", undefined),
];

/** A pod that waits on a node in rack 1, beside a full pool. */
const calico = (spec, waiting = waitingPod("web")) => {
  const n1 = calicoNode("n1");
  return [
    { ...n1, metadata: { ...n1.metadata, labels: { rack: "1" } } },
    calicoPool("small", "10.244.0.0/32", { blockSize: 32, ...spec }),
    calicoBlock("10.244.0.0/32", "n1", { "10.244.0.0": "first" }),
    pod("first", ["10.244.0.0"]),
    waiting,
  ];
};
const [inRack1, inRack2] = ["1", "2"].map((rack) => ({ nodeSelector: `rack == '${rack}'` }));
const more = (spec) => calicoPool("more", "10.245.0.0/16", spec);
const refusal = event(waitingPod("web"), "FailedCreatePodSandBox", `${CNI_FAILED}IPAM allocated only 0`);
const annotations = { "cni.projectcalico.org/ipv4pools": '["small"]' };
// Without an event, nothing but the pools shows why the pod is stuck.
const STUCK = "warning pod-sandbox-stuck web";
const POD_WAITS = [["error pool-exhausted small", STUCK], /Waiting for it: pod default\/web/];
const NOBODY_WAITS = [["warning pool-exhausted small", STUCK], /A new pod gets no address/];
const REFUSED_HERE = [
  ["error pool-exhausted small", "error pod-sandbox-stuck web"],
  /Waiting for it: pod default\/web/,
];
const REFUSED_ELSEWHERE = [["error pod-sandbox-stuck web", "warning pool-exhausted small"], /A new pod gets no/];

describeNetwork("Calico's pool selectors", {
  finds: {
    "a full pool for the Service's namespace": [
      [...calicoBalancer("team == 'a'"), ofA],
      ["error pool-exhausted lb", REFUSED],
      /Waiting for it: Service default\/web/,
    ],
    "a pool for another namespace": [
      [...calicoBalancer("team == 'a'"), ofB],
      [REFUSED, "info pool-exhausted lb"],
      /does not qualify for Calico's pool lb/,
    ],
    "no cause where the Service's namespace was not read": [
      calicoBalancer("team == 'a'"),
      [UNEXPLAINED, "info pool-exhausted lb"],
      /has no address\./,
    ],
    "a malformed selector, which is not taken for the cause": [
      [...calicoBalancer("team = 'a'"), ofB],
      ["warning pool-invalid lb", UNEXPLAINED, "info pool-exhausted lb"],
      /has a namespaceSelector that lacks an operator/,
    ],
    "no fault in a selector that is only too deep to follow": [
      [...calicoBalancer(`${"!".repeat(100)}has(team)`), ofB],
      [UNEXPLAINED, "info pool-exhausted lb"],
      /has no address\./,
    ],
    "a pod that waits for the pool of its rack": [[...calico(inRack1), more(inRack2), ofA], ...POD_WAITS],
    "a pod that waits for the pool of its namespace": [
      [...calico({ namespaceSelector: "team == 'a'" }), more({ namespaceSelector: "team != 'a'" }), ofA],
      ...POD_WAITS,
    ],
    "no pod that waits where another pool selects it too": [[...calico(inRack1), more(inRack1), ofA], ...NOBODY_WAITS],
    "no pod that waits where its namespace was not read": [[...calico(inRack1), more(inRack2)], ...NOBODY_WAITS],
    "no wait for the pool of another rack": [[...calico(inRack2), refusal, ofA], ...REFUSED_ELSEWHERE],
    "a wait for it if the pod names it": [
      [...calico(inRack2, waitingPod("web", { annotations })), refusal, ofA],
      ...REFUSED_HERE,
    ],
    "a wait for it if the namespace names it": [
      [...calico(inRack2), refusal, namespace({}, { annotations })],
      ...REFUSED_HERE,
    ],
  },
  accepts: {},
});

describe("the namespaces that pools select", () => {
  const inputs = [...LOAD_BALANCER_POOLS, namespacesOfWaitingPods].filter(({ resource }) => resource === Namespace);
  const areRead = (objects) => inputs.some(({ queries }) => queries({ cluster: snapshotOf(objects) }).length > 0);

  it("are read only where a selector can matter", () => {
    assert.deepEqual([forTeamA, calicoBalancer("has(team)"), calico(inRack1)].map(areRead), [true, true, true]);
    const others = [metalLB({ namespaces: ["a"] }), calicoBalancer("all()"), calico({}), calico(inRack1).slice(0, -1)];
    assert.deepEqual(others.map(areRead), [false, false, false, false]);
  });
});
