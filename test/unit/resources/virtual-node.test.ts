import assert from "node:assert/strict";
import { brief, reportOn, savedObjects } from "../../support/cli.ts";
import { node } from "../../support/objects.ts";

const withoutIP = (options, hostname = "n1") => node("n1", [{ type: "Hostname", address: hostname }], options);
const tainted = (key) => ({ spec: { taints: [{ key, effect: "NoSchedule" }] } });

const VIRTUAL = {
  "virtual-kubelet's label": withoutIP({ labels: { type: "virtual-kubelet" } }),
  "virtual-kubelet's taint": withoutIP(tainted("virtual-kubelet.io/provider")),
  "a provider's label": withoutIP({ labels: { "virtual-kubelet.io/provider": "admiralty" } }),
  "Liqo's label": withoutIP({ labels: { "liqo.io/type": "virtual-node" } }),
  "kwok's annotation": withoutIP({ annotations: { "kwok.x-k8s.io/node": "fake" } }),
  "kwok's label": withoutIP({ labels: { type: "kwok" } }),
  "kwok's taint": withoutIP(tainted("kwok.x-k8s.io/node")),
  "kwok's provider ID": withoutIP({ spec: { providerID: "kwok://n1" } }),
  "the label of vcluster's made-up nodes": withoutIP({ labels: { "vcluster.loft.sh/fake-node": "true" } }),
  "an annotation of vcluster's copies": withoutIP({ annotations: { "vcluster.loft.sh/managed-labels": "a" } }),
  "vcluster's Hostname": withoutIP({}, "n1.nodes.vcluster.com"),
  "vcluster's longer Hostname": withoutIP({}, "n1.dev.team.nodes.vcluster.com"),
};

const REAL = {
  "another annotation of vcluster": withoutIP({ annotations: { "vcluster.loft.sh/token-hash": "a" } }),
  "a Hostname that only contains vcluster's": withoutIP({}, "n1.nodes.vcluster.com.example.com"),
  "a label that only contains a virtual kind": withoutIP({ labels: { type: "runs-virtual-kubelet" } }),
};

describe("a node without an IP, in a file and in its snapshot,", () => {
  const reportsOn = async (objects) => [await reportOn(objects), await reportOn(await savedObjects(objects))];

  for (const [mark, virtual] of Object.entries(VIRTUAL)) {
    it(`is passed over as virtual with ${mark}`, async () => {
      for (const report of await reportsOn([virtual, node("n2")])) {
        assert.deepEqual(brief(report), []);
        assert.deepEqual(report.passedOver, [{ kind: "Node", reason: "virtual", count: 1 }]);
      }
    });
  }

  for (const [mark, real] of Object.entries(REAL)) {
    it(`is a fault with ${mark}`, async () => {
      for (const report of await reportsOn([real])) assert.deepEqual(brief(report), ["error node-address-missing n1"]);
    });
  }
});
