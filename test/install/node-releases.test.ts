import assert from "node:assert/strict";
import { join } from "node:path";
import { run } from "../cluster/processes.ts";
import { condaEnvironment } from "../cluster/tools.ts";
import { useReal } from "../support/tiers.ts";

// A packed tarball, or an upgrade of Node under an installed plugin.
for (const release of ["20.19", "20.20", "22"]) {
  describe(`the built program, under a Node ${release} that did not build it,`, () => {
    let node;
    useReal(async () => {
      node = join(await condaEnvironment(`node-${release}`, [`nodejs=${release}`]), "bin", "node");
    });

    it("gives the same report", async () => {
      const args = ["bin/kubectl-network-inspect", "all", "-f", "examples/cluster.json"];
      const result = await run([node, ...args], { env: {} });
      assert.deepEqual(result, await run([process.execPath, ...args], { env: {} }));
      assert.match(result.stdout, /pod-host-network-ip/);
    });
  });
}
