import assert from "node:assert/strict";
import { verdictOn } from "../../../src/queries/verdict.ts";
import { CiliumBalancerPool } from "../../../src/resources/cilium/pools.ts";
import { ConfigMap } from "../../../src/resources/core/config-map.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { Service } from "../../../src/resources/core/service.ts";
import { ADVERTISEMENTS, MetalLBPool } from "../../../src/resources/metallb/pools.ts";
import { RULES } from "../../../src/rules/index.ts";
import { reportOn } from "../../support/cli.ts";
import { advertisement, balanced, kubeVIPPod, metalLBPool, speaker } from "../../support/networks.ts";
import { byHand, nodes } from "../../support/serving.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const outside = (nodeName) => byHand([{ addresses: ["198.51.100.7"], nodeName }]);
const web = (options) => balanced("web", "203.0.113.5", options);
const local = { spec: { externalTrafficPolicy: "Local" } };
const pool = metalLBPool("lan", ["203.0.113.0/28"]);

async function stateOf(objects, ...args) {
  const { verdict, code } = await reportOn([...nodes, ...objects], ["services", "web", ...args]);
  return `${verdict.state} ${code}`;
}

describe("the verdict on a LoadBalancer", () => {
  it("is partly under a Local policy if no endpoint names a node", async () => {
    assert.equal(await stateOf([web(local), outside()]), "partly 1");
    assert.equal(await stateOf([web(local), outside("n1")]), "serves 0");
    assert.equal(await stateOf([web(), outside()]), "serves 0");
  });

  it("is unknown while files may only lack MetalLB's advertisement", async () => {
    const objects = [web({ pool: "lan" }), outside(), pool, speaker()];
    assert.equal(await stateOf(objects), "unknown 3");
    assert.equal(await stateOf(objects, "--complete"), "partly 1");
    assert.equal(await stateOf([...objects, advertisement()]), "serves 0");
  });
});

for (const code of ["forbidden", "failed"]) {
  describe(`a load balancer's objects whose read is ${code}`, () => {
    const gap = { code, reason: "no answer" };
    const without = (resource, objects) =>
      snapshotOf([...nodes, ...objects]).with([{ resource, objects: [], covers: [], gap }]);
    const gapOf = (id, cluster) => {
      const [{ check }] = RULES.find((rule) => rule.id === `service-load-balancer-${id}`).checks;
      return [check(cluster.get(Service, "web", "default"), cluster)].flat().find((part) => part?.code);
    };

    const unannounced = {
      "MetalLB's pools": [MetalLBPool, [web({ pool: "lan" }), speaker()]],
      "the pools of a MetalLB that marks no Service": [MetalLBPool, [web(), speaker()]],
      "its advertisements": [ADVERTISEMENTS[0], [web({ pool: "lan" }), speaker(), pool]],
      "its speakers, under a Local policy": [Pod, [web({ pool: "lan", ...local }), pool, advertisement()]],
    };
    for (const [what, [resource, objects]] of Object.entries(unannounced)) {
      it(`leave a Service unjudged: ${what}`, () => {
        const cluster = without(resource, [...objects, outside("n1")]);
        assert.deepEqual(gapOf("unannounced", cluster), gap);
        assert.equal(verdictOn(cluster.get(Service, "web", "default"), cluster, []).state, "unknown");
      });
    }

    const pools = {
      MetalLB: [MetalLBPool, []],
      Cilium: [CiliumBalancerPool, []],
      "kube-vip": [ConfigMap, [kubeVIPPod({ svc_enable: "true" })]],
    };
    for (const [system, [resource, objects]] of Object.entries(pools)) {
      it(`leave open why a Service is pending, and whether a pool gave it a node's IP: ${system}`, () => {
        assert.deepEqual(gapOf("pending", without(resource, [...objects, balanced("web")])), gap);
        assert.deepEqual(gapOf("ip-is-node", without(resource, [...objects, balanced("web", "192.0.2.1")])), gap);
      });
    }

    it("do not matter to a cloud's Service", () => {
      const ofCloud = web({ meta: { finalizers: ["service.kubernetes.io/load-balancer-cleanup"] } });
      assert.equal(gapOf("unannounced", without(MetalLBPool, [ofCloud])), undefined);
    });
  });
}
