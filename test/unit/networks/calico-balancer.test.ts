import assert from "node:assert/strict";
import { brief, reportOn } from "../../support/cli.ts";
import { describeNetwork } from "../../support/network-tables.ts";
import { balanced, calicoBlock, calicoCluster, calicoPool } from "../../support/networks.ts";

const forServices = (name, cidr, spec) =>
  calicoPool(name, cidr, { allowedUses: ["LoadBalancer"], blockSize: 32, ...spec });
const manual = forServices("front", "203.0.113.0/28", { assignmentMode: "Manual" });

/** A pending Service beside a Manual pool. */
function asking(wishes, ...more) {
  const entries = Object.entries(wishes).map(([key, value]) => [`projectcalico.org/${key}`, value]);
  return [
    ...calicoCluster(),
    manual,
    balanced("web", undefined, { annotations: Object.fromEntries(entries) }),
    ...more,
  ];
}

const fullPool = [
  forServices("small", "198.51.100.1/32"),
  calicoBlock("198.51.100.1/32", "", { "198.51.100.1": { secondary: { namespace: "default", service: "first" } } }),
  balanced("first", "198.51.100.1"),
];
const refused = ["error service-load-balancer-pending web"];
const unexplained = ["warning service-load-balancer-pending web"];

describeNetwork("Calico's load balancer", {
  finds: {
    "a Service that asks for nothing, where each pool is Manual": [asking({}), refused, /assignmentMode Manual/],
    "an address outside the pools": [
      asking({ loadBalancerIPs: '["192.0.2.200"]' }),
      refused,
      /asks for 192.0.2.200, which is outside Calico's pools for LoadBalancer \(203.0.113.0\/28\)/,
    ],
    "a pool that does not exist": [asking({ ipv4pools: '["back"]' }), refused, /"back", and Calico has no such pool/],
    "a pool for pods": [asking({ ipv4pools: '["default"]' }), refused, /no such pool for LoadBalancer/],
    "an annotation that is no JSON list": [asking({ loadBalancerIPs: "203.0.113.1" }), refused, /JSON/],
    "a full pool, which a Manual one does not relieve": [
      asking({}, ...fullPool),
      ["error pool-exhausted small", ...refused],
      /Waiting for it: Service default\/web/,
    ],
    "no cause where it names the Manual pool": [asking({ ipv4pools: '["front"]' }), unexplained, /has no address\./],
    "no cause where it names that pool's CIDR": [
      asking({ ipv4pools: '["203.0.113.0/28"]' }),
      unexplained,
      /has no address\./,
    ],
    "no cause where it asks for an address of that pool": [
      asking({ loadBalancerIPs: '["203.0.113.1"]' }),
      unexplained,
      /has no address\./,
    ],
  },
  accepts: { "a Manual pool that nobody asks for": [...calicoCluster(), manual] },
});

describe("a run of only service-load-balancer-pending", () => {
  it("reads Calico's pools too", async () => {
    const report = await reportOn(asking({}), ["services", "--rule", "service-load-balancer-pending"]);
    assert.deepEqual(brief(report), refused);
  });
});
