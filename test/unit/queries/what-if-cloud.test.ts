import assert from "node:assert/strict";
import fc from "fast-check";
import { toAddress } from "../../../src/address/ip.ts";
import { cloudAddresses } from "../../../src/replay/kubelet/node-addresses.ts";
import { holds } from "../../support/arbitraries.ts";
import { cliOn, reportOn } from "../../support/cli.ts";
import { external, node, pod, uninitialized } from "../../support/objects.ts";

const [OLD, NEW, V6, NAT] = ["192.0.2.1", "192.0.2.2", "2001:db8::1", "203.0.113.9"];
const inCloud = node("n1", [OLD], { nodeIP: OLD });
const agent = (ips = [OLD]) => pod("agent", ips, { hostNetwork: true, hostIPs: ips });

/** Words with an equals sign are the cloud's addresses. The answer has its addresses and pods as text. */
async function whatIf(objects, ...words) {
  const args = words.map((word) => (word.startsWith("--") ? word : `--cloud-address=${word}`));
  const answer = (await reportOn(objects, ["explain", "node/n1", ...args])).whatIf;
  return {
    ...answer,
    addresses: answer.addresses?.map(({ type, address }) => `${type}=${address}`),
    pods: answer.pods.map(({ field, after }) => `${field} ${after.join()}`),
    notes: answer.notes.join("\n"),
  };
}

describe("the what-if under a cloud provider", () => {
  describe("for a hostNetwork pod", () => {
    it("changes the host IPs at once, and the pod IPs only at a second restart", async () => {
      for (const subject of [inCloud, node("n1", [OLD])]) {
        const { pods, notes } = await whatIf([subject, agent()], `--node-ip=${NEW}`, `InternalIP=${NEW}`);
        assert.deepEqual(pods, [`status.hostIPs ${NEW}`]);
        assert.match(notes, /default\/agent keeps the old podIPs.* a second time to change them to 192\.0\.2\.2\./);
      }
    });

    it("adds a second family without another restart, from 1.24 on", async () => {
      const args = ["--node-ip=", `InternalIP=${OLD}`, `InternalIP=${V6}`];
      const recent = await whatIf([node("n1", [OLD], { version: "v1.24.0" }), agent()], ...args);
      assert.deepEqual(recent.pods, [`status.podIPs ${OLD},${V6}`, `status.hostIPs ${OLD},${V6}`]);
      assert.doesNotMatch(recent.notes, /second time/);
      const old = await whatIf([node("n1", [OLD], { version: "v1.22.4" }), agent()], ...args);
      assert.deepEqual(old.pods, [`status.hostIPs ${OLD},${V6}`]);
    });

    it("gives a stale pod the IP that the node has at the restart", async () => {
      const { pods } = await whatIf([inCloud, agent(["192.0.2.77"])], `--node-ip=${NEW}`, `InternalIP=${NEW}`);
      assert.deepEqual(pods, [`status.podIPs ${OLD}`, `status.hostIPs ${NEW}`]);
    });

    it("asks for one restart where only the cloud's list changes", async () => {
      const subject = node("n1", [OLD], { spec: { providerID: "test://n1" } });
      const { pods, notes } = await whatIf([subject, agent()], `InternalIP=${NEW}`);
      assert.deepEqual(pods, [`status.hostIPs ${NEW}`]);
      assert.match(notes, /restart the kubelet to change them/);
    });

    it("gives the new IP at once on a node that had none", async () => {
      const subject = node("n1", [], { spec: uninitialized });
      const { pods } = await whatIf([subject, agent([])], `--node-ip=${NEW}`, `InternalIP=${NEW}`);
      assert.deepEqual(pods, [`status.podIPs ${NEW}`]);
    });
  });

  describe("for an IP that may be on no interface", () => {
    const IGNORES = /the kubelet ignores a --node-ip that is on none of its interfaces/;

    it("is unknown if that is no InternalIP, whether the cloud lists it or the node reports it", async () => {
      const answers = [
        await whatIf([inCloud], `--node-ip=${NAT}`, `InternalIP=${OLD}`, `ExternalIP=${NAT}`),
        await whatIf([node("n1", [OLD, external(NAT)], { nodeIP: OLD })], `--node-ip=${NAT}`),
      ];
      for (const { outcome, because } of answers) {
        assert.equal(outcome, "unknown");
        assert.match(because, IGNORES);
      }
    });

    it("has a note if it is an InternalIP that the kubelet has not used yet", async () => {
      const { outcome, notes } = await whatIf([inCloud], `--node-ip=${NEW}`, `InternalIP=${NEW}`);
      assert.equal(outcome, "accepted");
      assert.match(notes, IGNORES);
    });

    it("has no doubt about an IP that the kubelet already uses", async () => {
      for (const subject of [inCloud, node("n1", [OLD])]) {
        const { outcome, notes } = await whatIf([subject], `--node-ip=${OLD}`, `ExternalIP=${OLD}`);
        assert.equal(outcome, "accepted");
        assert.doesNotMatch(notes, IGNORES);
      }
    });
  });

  describe("for the node's present annotation", () => {
    const annotated = (nodeIP, version) => [node("n1", [OLD], { nodeIP, version })];
    const listing = [`InternalIP=${OLD}`, `InternalIP=${V6}`];

    for (const annotation of ["", `${OLD} `, `${OLD},`, `${OLD},${NEW}`, "n1", "0.0.0.0"]) {
      it(`refuses ${JSON.stringify(annotation)}, unless a new flag replaces it`, async () => {
        const kept = await whatIf(annotated(annotation), ...listing);
        assert.deepEqual([kept.outcome, kept.addresses], ["refused", undefined]);
        assert.equal((await whatIf(annotated(annotation), `--node-ip=${OLD}`, ...listing)).outcome, "accepted");
      });
    }

    it("does not call an invalid one a missing flag", async () => {
      const { stdout } = await cliOn(annotated("n1"), ["explain", "node/n1", `--cloud-address=${listing[0]}`]);
      assert.match(stdout, /^What if the annotation stays as it is\n.*refused\n.*cannot read/m);
      assert.doesNotMatch(stdout, /none is assumed/);
    });

    it("goes on filtering by it if a kubelet before 1.26 loses its flag", async () => {
      const old = await whatIf(annotated(OLD, "v1.25.3"), "--node-ip=", ...listing);
      assert.deepEqual(old.addresses, [listing[0]]);
      assert.match(old.notes, /until you remove it/);
      assert.deepEqual((await whatIf(annotated(OLD, "v1.26.0"), "--node-ip=", ...listing)).addresses, listing);
    });
  });

  describe("for the cloud's list", () => {
    it("refuses an entry that is there twice after the filter", async () => {
      const twice = [`InternalIP=${OLD}`, `InternalIP=${NEW}`, `InternalIP=${NEW}`];
      for (const flag of ["--node-ip=", `--node-ip=${NEW}`]) {
        const { outcome, because } = await whatIf([inCloud], flag, ...twice);
        assert.equal(outcome, "refused");
        assert.match(because, /InternalIP=192\.0\.2\.2 twice/);
      }
      assert.equal((await whatIf([inCloud], `--node-ip=${OLD}`, ...twice)).outcome, "accepted");
    });

    it("takes one IP under two types or in two spellings", async () => {
      const cloud = [`InternalIP=${V6}`, "InternalIP=2001:DB8::1", `ExternalIP=${V6}`];
      assert.deepEqual((await whatIf([inCloud], `--node-ip=${V6}`, ...cloud)).addresses, cloud);
    });

    it("brings the entries of each type together", async () => {
      const cloud = [`ExternalIP=${NAT}`, `InternalIP=${OLD}`, "Hostname=a", `ExternalIP=${V6}`, `InternalIP=${NEW}`];
      const { addresses } = await whatIf([inCloud], "--node-ip=", ...cloud);
      assert.deepEqual(addresses, [cloud[0], cloud[3], cloud[1], cloud[4], cloud[2]]);
    });

    it("leaves the node alone if only the types change places", async () => {
      const subject = node("n1", [external(NAT), OLD], { nodeIP: OLD });
      const { addresses } = await whatIf([subject], `InternalIP=${OLD}`, `ExternalIP=${NAT}`);
      assert.deepEqual(addresses, [`ExternalIP=${NAT}`, `InternalIP=${OLD}`]);
    });

    it("gives the same addresses again at the controller's next pass", () => {
      const address = fc
        .tuple(fc.constantFrom("InternalIP", "ExternalIP", "Hostname"), fc.constantFrom(OLD, NEW, V6, NAT))
        .map(([type, text]) => ({ type, ...toAddress(text) }));
      const cloud = fc.uniqueArray(address, { minLength: 1, selector: ({ type, text }) => type + text });
      holds(cloud, fc.boolean(), (listed, hasFlag) => {
        const ips = hasFlag ? [listed.at(-1).ip] : [];
        const first = cloudAddresses(ips, listed, []);
        assert.ok(first.addresses.length > 0);
        assert.deepEqual(cloudAddresses(ips, listed, first.addresses), first);
      });
    });
  });
});
