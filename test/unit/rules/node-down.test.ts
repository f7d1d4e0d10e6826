import assert from "node:assert/strict";
import { parseReport } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { condition, LONG_AGO, node, secondsAgo, slice, unreachable } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const cluster = (options, ...others) => [
  node("n1"),
  node("n2", ["192.0.2.2"], { ...unreachable, ...options }),
  ...others,
];
const tainted = (key) => ({ spec: { taints: [{ key, effect: "NoSchedule" }] } });
const on = (nodeName, name, address, ready) => ({
  addresses: [address],
  nodeName,
  conditions: { ready },
  targetRef: { kind: "Pod", name },
});
const slices = [
  slice("shop/web", [on("n2", "a", "10.244.2.5", true), on("n1", "b", "10.244.1.5", true)]),
  slice("shop/web", [on("n2", "a", "fd00::5", true)], { suffix: "v6", addressType: "IPv6" }),
  slice("pay/db", [on("n2", "c", "10.244.2.6", false)]),
];
const warning = (objects, says) => [objects, { on: "n2", severity: "warning", reported: ["Unknown"], says }];

describeRule("node-down", {
  flags: {
    "a node that has stopped reporting": warning(
      cluster(),
      /^Node n2 has stopped reporting, so it is dead or cut off.\n/,
    ),
    "its endpoints, each once": warning(
      cluster({}, ...slices),
      /still has 2 endpoints[^,]*, and gets traffic for shop\/web\./,
    ),
    "endpoints that get no traffic": warning(cluster({}, slices[2]), /1 endpoint[^,]*, but none that is ready/),
    "a machine that is shut down": warning(cluster(tainted("node.cloudprovider.kubernetes.io/shutdown")), /shut down/),
    "a cordoned node": warning(cluster(tainted("node.kubernetes.io/unschedulable"))),
    "only as an info, one that may be rebooting": [
      cluster({ ready: condition("Ready", "Unknown", secondsAgo(60)) }),
      { on: "n2", severity: "info", says: /may still settle/ },
    ],
  },
  accepts: {
    "a node that reports that it is not Ready": cluster({ ready: condition("Ready", "False") }),
    "a virtual node": cluster({ labels: { type: "virtual-kubelet" } }),
    "a node that is being deleted": cluster({ meta: { deletionTimestamp: LONG_AGO } }),
    "a node that the autoscaler takes away": cluster(tainted("ToBeDeletedByClusterAutoscaler")),
    "a node that Karpenter takes away": cluster(tainted("karpenter.sh/disrupted")),
  },
});

describe("node-down on a cluster", () => {
  const against = useFakeServer();

  it("reads EndpointSlices only for a node that is down", async () => {
    const ask = (name) => against(servedCluster(cluster({}, ...slices)), ["nodes", name, "-ojson"]);
    const [healthy, dead] = [await ask("n1"), await ask("n2")];
    assert.ok(!healthy.requests.some(({ url }) => url.pathname.endsWith("/endpointslices")));
    assert.match(parseReport(dead).findings[0].message, /still has 2 endpoints, and gets traffic for shop\/web/);
  });
});
