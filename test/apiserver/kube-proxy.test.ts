import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { proxyMode } from "../../src/facts/services/proxy-mode.ts";
import { must } from "../cluster/processes.ts";
import { tool } from "../cluster/tools.ts";
import { useScratch } from "../support/cli.ts";
import { componentPod, configMap } from "../support/objects.ts";
import { snapshotOf } from "../support/snapshots.ts";
import { useReal } from "../support/tiers.ts";

describe("the real kube-proxy", function () {
  this.timeout(60_000);
  const scratch = useScratch();
  let program;
  useReal(async () => {
    program = await tool("kube-proxy");
  });

  it("takes the mode that the plugin infers, for each mix of --config and --proxy-mode", async () => {
    for (const inFile of ["", "iptables", "ipvs"]) {
      const file = `apiVersion: kubeproxy.config.k8s.io/v1alpha1\nkind: KubeProxyConfiguration\nmode: "${inFile}"\n`;
      for (const config of [[], [`--config=${scratch("config.conf", file)}`]]) {
        for (const mode of [[], ["--proxy-mode=nftables"]]) {
          // With this flag it writes the configuration that it would run with, and exits without touching the network.
          const flags = [...config, ...mode, `--write-config-to=${scratch("written")}`];
          await must([program, ...flags], { env: {} });
          const [, real] = /^mode: (\w+)$/m.exec(readFileSync(scratch("written"), "utf8"));
          const cluster = snapshotOf([
            componentPod("kube-proxy", { flags }),
            configMap("kube-system/kube-proxy", { "config.conf": file }),
          ]);
          assert.equal(proxyMode(cluster).mode, real, `mode "${inFile}" in the file, and ${flags.join(" ")}`);
        }
      }
    }
  });
});
