import { advertisement, balanced, metalLBPool, speaker } from "../../support/networks.ts";
import { event, node, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const pool = metalLBPool("lan", ["203.0.113.0/28"], {}, { labels: { zone: "a" } });
const web = balanced("web", "203.0.113.5", { pool: "lan" });
const base = [node("n1"), speaker(), pool, web];
const excluded = node("n1", undefined, { labels: { "node.kubernetes.io/exclude-from-external-load-balancers": "" } });
const warning = (says) => ({ on: "web", severity: "warning", says });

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
    "files without any advertisement as a doubt": [base, { on: "web", severity: "info", says: /may not be reachable/ }],
    "the same where its events bear that out": [
      [...base, event(web, "IPAllocated")],
      warning(/no advertisement at all/),
    ],
  },
  accepts: {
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
