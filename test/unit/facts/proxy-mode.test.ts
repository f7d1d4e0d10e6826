import assert from "node:assert/strict";
import { proxyMode } from "../../../src/facts/services/proxy-mode.ts";
import { savedObjects } from "../../support/cli.ts";
import { componentPod, configMap, node, pod } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const CONFIG = "--config=/etc/proxy/config.conf";
const config = (mode) => configMap("kube-system/kube-proxy", { "config.conf": `mode: "${mode}"` });
const proxy = (...flags) => componentPod("kube-proxy", { flags });
const running = (container) =>
  pod("kube-system/proxy", [], { labels: { "k8s-app": "kube-proxy" }, spec: { containers: [container] } });

describe("kube-proxy's mode, in a file and in its snapshot,", () => {
  const situations = {
    "a file that says so, against the flag": ["ipvs", proxy(CONFIG, "--proxy-mode=iptables"), config("ipvs")],
    "a file that says so, against an IPVS flag": ["nftables", proxy("--proxy-mode=ipvs", CONFIG), config("nftables")],
    "a file without a mode": ["iptables", proxy("--config", "/c", "--proxy-mode=ipvs"), config("")],
    "a file that was not read": [undefined, proxy(CONFIG, "--proxy-mode=ipvs")],
    "a file named in a shell script": [
      "iptables",
      running({ command: ["sh", "-c", `exec kube-proxy ${CONFIG} --proxy-mode=ipvs`] }),
      config("iptables"),
    ],
    "the flag, beside a ConfigMap that is not in use": ["ipvs", proxy("--proxy-mode=ipvs"), config("iptables")],
    "neither flag, beside a ConfigMap that is not in use": ["iptables", proxy("--kubeconfig=/k"), config("ipvs")],
    "a command line that is not visible": ["ipvs", proxy(), config("ipvs")],
    "a flag that takes a variable": [undefined, proxy("--proxy-mode=$(MODE)"), config("iptables")],
  };
  for (const [situation, [mode, ...objects]] of Object.entries(situations)) {
    it(`is ${mode ?? "unknown"} with ${situation}`, async () => {
      for (const input of [objects, await savedObjects([node("n1"), ...objects])])
        assert.equal(proxyMode(snapshotOf(input))?.mode, mode);
    });
  }
});
