import { advertisement, balanced, metalLBPool, speaker } from "../../support/networks.ts";
import { condition, event, node, pod, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const pool = metalLBPool("lan", ["203.0.113.0/28"], {}, { labels: { zone: "a" } });
const web = balanced("web", "203.0.113.5", { pool: "lan" });
const base = [node("n1"), speaker(), pool, web];
const excluded = node("n1", undefined, { labels: { "node.kubernetes.io/exclude-from-external-load-balancers": "" } });
const warning = (says) => ({ on: "web", severity: "warning", says });
const n2 = node("n2", ["192.0.2.2"], { labels: { rack: "b" } });
const local = (...nodeNames) => [
  pool,
  balanced("web", "203.0.113.5", { pool: "lan", spec: { externalTrafficPolicy: "Local" } }),
  slice(
    "web",
    nodeNames.map((nodeName, place) => ({ addresses: [`198.51.100.${place + 1}`], nodeName })),
    { manager: "staff" },
  ),
];
const inRack = (rack) => advertisement({ nodeSelectors: [{ matchLabels: { rack } }] });
const forLAN = advertisement({ serviceSelectors: [{ matchLabels: { exposure: "lan" } }] });
const unproven = { on: "web", severity: "info", says: /The input lacks [^]*--complete/ };

describeRule("service-load-balancer-unannounced", {
  flags: {
    "a pool that no advertisement names": [
      [...base, advertisement({ ipAddressPools: ["wan"] })],
      warning(/pool lan, which 203.0.113.5 comes from/),
    ],
    "a pool that no advertisement selects": [
      [...base, advertisement({ ipAddressPoolSelectors: [{ matchLabels: { zone: "b" } }] })],
      warning(),
    ],
    "speakers on excluded nodes only": [
      [excluded, speaker(), pool, web, advertisement()],
      warning(/label node.kubernetes.io\/exclude-from-external-load-balancers/),
    ],
    "a Service that the advertisement's selectors leave out": [
      [...base, forLAN],
      warning(/none of the serviceSelectors/),
    ],
    "node selectors that match no node": [
      [...base, inRack("z")],
      warning(/nodeSelectors of its advertisements leave out n1/),
    ],
    "a Local Service whose backend is on an excluded node": [
      [excluded, n2, speaker(), speaker("n2"), advertisement(), ...local("n1")],
      warning(/policy is Local[^]*load-balancers is on n1/),
    ],
    "a Local Service whose backend's node is not selected": [
      [node("n1"), n2, speaker(), speaker("n2"), inRack("b"), ...local("n1")],
      warning(/leave out n1/),
    ],
    "a Local Service whose backend's node has no network": [
      [
        node("n1", undefined, { conditions: [condition("NetworkUnavailable", "True")] }),
        n2,
        speaker(),
        speaker("n2"),
        advertisement(),
        ...local("n1"),
      ],
      warning(/NetworkUnavailable is true on n1/),
    ],
    "a Local Service whose backend's node has no speaker": [
      [node("n1"), n2, speaker("n2"), advertisement(), ...local("n1")],
      { ...warning(/no speaker runs on n1/), args: ["--complete"] },
    ],
    "the same as unproven in files that may lack the speaker": [
      [node("n1"), n2, speaker("n2"), advertisement(), ...local("n1")],
      unproven,
    ],
    "whole files without any advertisement": [base, { ...warning(/no advertisement at all/), args: ["--complete"] }],
    "other files without any as unproven": [base, unproven],
    "the same where its events bear that out": [
      [...base, event(web, "IPAllocated")],
      warning(/no advertisement at all/),
    ],
  },
  accepts: {
    "a second speaker whose node the files leave out": [excluded, speaker(), speaker("n2"), pool, web, advertisement()],
    "a Service that the advertisement selects": [
      node("n1"),
      speaker(),
      pool,
      forLAN,
      balanced("web", "203.0.113.5", { pool: "lan", labels: { exposure: "lan" } }),
    ],
    "a Service that only a second advertisement takes": [...base, forLAN, advertisement({}, "BGPAdvertisement")],
    "node selectors that match one node": [...base, n2, speaker("n2"), inRack("b")],
    "a Local Service with a second backend on an ordinary node": [
      excluded,
      n2,
      speaker(),
      speaker("n2"),
      advertisement(),
      ...local("n1", "n2"),
    ],
    "an advertisement of all pools": [...base, advertisement()],
    "one over BGP, by a label": [
      ...base,
      advertisement(
        { ipAddressPoolSelectors: [{ matchExpressions: [{ key: "zone", operator: "In", values: ["a"] }] }] },
        "BGPAdvertisement",
      ),
    ],
    "files without advertisements, but with an announcement": [
      ...base,
      event(web, "IPAllocated"),
      event(web, "nodeAssigned"),
    ],
    "speakers that ignore the label": [excluded, speaker("n1", ["--ignore-exclude-lb"]), pool, web, advertisement()],
    "one speaker on an ordinary node": [
      excluded,
      node("n2", ["192.0.2.2"]),
      speaker(),
      speaker("n2"),
      pool,
      web,
      advertisement(),
    ],
    "a MetalLB without speakers": [
      node("n1"),
      pod("metallb-system/controller", ["10.244.0.5"], { labels: { app: "metallb", component: "controller" } }),
      pool,
      web,
      advertisement({ ipAddressPools: ["wan"] }),
    ],
  },
  skips: { "without the pools": [[node("n1"), web], { code: "not-in-input", says: /IPAddressPools/ }] },
});
