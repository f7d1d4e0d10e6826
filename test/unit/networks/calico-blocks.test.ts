import assert from "node:assert/strict";
import { brief, reportOn } from "../../support/cli.ts";
import { describeNetwork } from "../../support/network-tables.ts";
import {
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  calicoReservation,
  strictAffinity,
} from "../../support/networks.ts";
import { CNI_FAILED, event, pod, waitingPod } from "../../support/objects.ts";

const stuck = waitingPod("web");
const refused = (message) => [stuck, event(stuck, "FailedCreatePodSandBox", CNI_FAILED + message)];
const NO_BLOCK = "Assigned 0 out of 1 requested IPv4 addresses; No more free affine blocks and strict affinity enabled";

/** A pool of four blocks, under strict affinity. The first two blocks are in use. */
const fourBlocks = [
  ...calicoCluster().filter(({ kind }) => kind !== "IPPool"),
  calicoPool("default", "10.244.0.0/24"),
  strictAffinity,
];
const emptyBlocks = [calicoBlock("10.244.0.128/26", "n1"), calicoBlock("10.244.0.192/26", "n2")];
const overlapping = ["error node-cidr-overlap n1", "error node-cidr-overlap n2"];

describeNetwork("Calico's blocks", {
  finds: {
    "a pool whose unclaimed blocks are wholly reserved": [
      [...fourBlocks, calicoReservation("routers", "10.244.0.128/26", "10.244.0.192/27", "10.244.0.224/27")],
      ["warning pool-exhausted default"],
      /is full: nodes have claimed 2 of 2 \/26 blocks that are not reserved/,
    ],
    "a pool whose empty blocks are not given up, as a refused pod shows": [
      [...fourBlocks, ...emptyBlocks, ...refused(NO_BLOCK)],
      ["error pool-exhausted default", "error pod-sandbox-stuck web"],
      /4 of 4 \/26 blocks[^]*Waiting for it: pod default\/web/,
    ],
    "a node that may claim no further block": [
      [...calicoCluster(), ...refused("cannot allocate new block due to per host block limit")],
      ["error pod-sandbox-stuck web"],
      /raise maxBlocksPerHost/,
    ],
    "the same in the words of later releases, without blaming the pool": [
      [
        ...fourBlocks,
        ...emptyBlocks,
        ...refused(
          "Assigned 0 out of 1 requested IPv4 addresses; Need to allocate an IPAM block but could not - limit of 20 blocks reached for this node; No more free affine blocks and strict affinity enabled",
        ),
      ],
      ["error pod-sandbox-stuck web"],
      /raise maxBlocksPerHost/,
    ],
    "an empty spare block in an overlap, which needs no drain": [
      [...calicoCluster(), calicoBlock("10.244.0.32/27", "n2")],
      overlapping,
      /^(?![^]*drain)[^]*gives up the empty block 10.244.0.32\/27 of node n2/i,
    ],
    "a spare block with pods in an overlap, of which only those have to move": [
      [
        ...calicoCluster(),
        calicoBlock("10.244.0.32/27", "n2", { "10.244.0.33": "c" }),
        pod("c", ["10.244.0.33"], { on: "n2" }),
      ],
      overlapping,
      /^(?![^]*drain)[^]*empty the block 10.244.0.32\/27 of node n2/i,
    ],
    "a node's last block in an overlap, which no drain frees": [
      [...calicoCluster(), calicoNode("n3"), calicoBlock("10.244.0.32/27", "n3")],
      ["error node-cidr-overlap n1", "error node-cidr-overlap n3"],
      /drain node n3, delete its Node and join it again/,
    ],
  },
  accepts: {
    "a pool whose other blocks are claimed but empty": [...fourBlocks, ...emptyBlocks],
    "a reservation that leaves one address of a block": [
      ...fourBlocks,
      calicoReservation("routers", "10.244.0.128/26", "10.244.0.192/27", "10.244.0.224/28"),
    ],
  },
});

describe("a pod outside Calico's pools", () => {
  it("is no fault where plain files may lack its pool", async () => {
    const report = await reportOn([...calicoCluster(), pod("web", ["10.9.0.5"])], ["pods"]);
    assert.deepEqual([report.code, brief(report)], [3, ["info pod-ip-outside-cidr web"]]);
  });
});
