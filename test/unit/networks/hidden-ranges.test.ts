import assert from "node:assert/strict";
import fc from "fast-check";
import { flannelSettingsIn } from "../../../src/resources/core/network-settings.ts";
import { SEED } from "../../support/arbitraries.ts";
import { reportOn, savedObjects } from "../../support/cli.ts";
import { answerOn, describeNetwork } from "../../support/network-tables.ts";
import { agentPod, ciliumConfig, ciliumNodes, flannelConfig, flannelPod, ovnNode } from "../../support/networks.ts";
import { flannelNode, pod, podCIDRs, service } from "../../support/objects.ts";

async function rangesOf(objects) {
  const { ranges } = await answerOn(objects, "ranges");
  return ranges.map(({ type, cidr, certainty }) => `${type} ${cidr} ${certainty}`);
}

describe("OVN's join subnet, where no annotation shows it", () => {
  const annotations = { "k8s.ovn.org/node-gateway-router-lrp-ifaddrs": undefined };
  const nodeAt = (address) => [ovnNode("n1", ["10.128.0.0/23"], { addresses: [address], annotations })];
  const doubts = async (objects) =>
    (await reportOn(objects, ["pools"])).skipped.filter(({ reason }) => reason.includes("join subnet"));

  it("is taken to be the default", async () => {
    assert.match((await rangesOf(nodeAt("192.0.2.1"))).join("\n"), /100.64.0.0\/16 inferred/);
    assert.deepEqual(await doubts(nodeAt("192.0.2.1")), []);
  });

  it("is not checked if the default would overlap the nodes", async () => {
    assert.doesNotMatch((await rangesOf(nodeAt("100.64.0.11"))).join("\n"), /100.64.0.0/);
    assert.ok((await doubts(nodeAt("100.64.0.11"))).some(({ rule }) => rule === "pool-overlap"));
  });
});

describe("whether Cilium uses podCIDRs", () => {
  const nodeWith = (range) => ciliumNodes("n1", [range], { spec: podCIDRs("10.200.1.0/24") });
  for (const [situation, [objects, expected]] of Object.entries({
    "the CiliumNodes repeat them": [nodeWith("10.200.1.0/24"), "used"],
    "the CiliumNodes have other ranges": [nodeWith("10.0.1.0/24"), "ignored"],
    "its ConfigMap names a pool of its own": [[...nodeWith("10.200.1.0/24"), ciliumConfig()], "ignored"],
  })) {
    it(`is "${expected}" if ${situation}`, async () => {
      assert.equal((await answerOn(objects, "ranges")).podCIDRs, expected);
    });
  }
});

describe("the ranges in the variables of azure-cns", () => {
  const env = { POD_CIDRs: "10.200.0.0/16", SERVICE_CIDRs: "10.100.0.0/16" };
  const agent = agentPod("kube-system/azure-cns-x", { "k8s-app": "azure-cns" }, { env });

  it("are inferred, also from a snapshot", async () => {
    const expected = ["cluster 10.200.0.0/16 inferred", "service 10.100.0.0/16 inferred"];
    assert.deepEqual((await rangesOf([agent])).sort(), expected);
    assert.deepEqual((await rangesOf(await savedObjects([agent]))).sort(), expected);
  });

  it("give no Service range that the Service kubernetes contradicts", async () => {
    assert.deepEqual(await rangesOf([agent, service("kubernetes", ["10.96.0.1"])]), ["cluster 10.200.0.0/16 inferred"]);
  });
});

const flannel = (settings) => [
  flannelNode("n1", ["10.244.1.0/24"]),
  flannelPod(),
  flannelConfig(settings),
  pod("a", ["10.244.1.5"]),
];

describeNetwork("Flannel's settings", {
  finds: {
    "a mistyped key": [
      flannel({ Netwrok: "10.244.0.0/16" }),
      ["error pool-invalid kube-flannel/kube-flannel-cfg"],
      /does not start/,
    ],
  },
  accepts: {
    "a key in lower case": flannel({ network: "10.244.0.0/16" }),
    "a key that a later one overrides": flannel({ Network: "none", NETWORK: "10.244.0.0/16", network: null }),
  },
});

describe("JSON that Go parses", () => {
  it("means the same in any case of its keys", () => {
    const settings = { Network: "10.244.0.0/16", IPv6Network: "fd00::/48", EnableIPv4: false, EnableIPv6: true };
    const members = Object.entries(settings).map(([key, value]) =>
      fc.mixedCase(fc.constant(key)).map((each) => [each, value]),
    );
    const property = fc.property(fc.tuple(...members), (entries) => {
      assert.deepEqual(flannelSettingsIn(JSON.stringify(Object.fromEntries(entries))), settings);
    });
    fc.assert(property, { seed: SEED });
  });
});
