import assert from "node:assert/strict";
import { freePorts } from "../cluster/processes.ts";
import { RELEASES } from "../cluster/tools.ts";
import { createWithStatus, liveReport } from "../support/live.ts";
import { node, pod } from "../support/objects.ts";
import { useSharedControlPlane } from "../support/tiers.ts";

for (const release of RELEASES) {
  describe(`--exec through apiserver ${release}`, function () {
    this.timeout(120_000);
    let plane;
    useSharedControlPlane(release, (shared) => (plane = shared));

    it("gives the apiserver's reason, once for all pods, where the kubelet cannot be reached", async () => {
      const [Port] = await freePorts(1);
      const unreachable = node("n1", ["127.0.0.1"], { status: { daemonEndpoints: { kubeletEndpoint: { Port } } } });
      await createWithStatus(plane, unreachable, pod("a", ["10.244.0.5"]), pod("b", ["10.244.0.6"]));
      const { code, skipped } = await liveReport(plane, "pods", "--exec", "--rule=pod-hosts-file");
      assert.deepEqual([code, skipped.length], [3, 1]);
      assert.match(skipped[0].reason, new RegExp(`dial tcp 127.0.0.1:${Port}: connect: connection refused`));
    });
  });
}
