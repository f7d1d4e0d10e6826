import assert from "node:assert/strict";
import { addressTables } from "../../support/address-tables.ts";
import { brief, parseReport, reportOn } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { node, pod } from "../../support/objects.ts";

const IPS = ["10.244.0.5", "fd00::5"];
const ETH0 = ["10.244.0.5/24", "fd00::5/64", "fe80::1/64"];
const web = pod("web", IPS);
const printed = (interfaces) =>
  Object.entries(addressTables(interfaces))
    .map(([table, text]) => `== ${table}\n${text}`)
    .join("");

// Real containers are in test/kubelet/exec.test.ts. These are the interfaces that other CNIs and runtimes give.
describe("pod-interface-ip", function () {
  this.timeout(10_000);
  const against = useFakeServer();
  const looked = async (subject, output, podsLater = [subject]) => {
    let lists = 0;
    const routes = {
      "/api/v1/namespaces/default/pods": () => page("Pod", lists++ === 0 ? [subject] : podsLater),
      "/api/v1/nodes": () => page("Node", [node("n1")]),
      exec(socket) {
        for (const piece of output.match(/[^]{1,30000}/g) ?? []) socket.send(Buffer.from(`\x01${piece}`));
        socket.send(Buffer.from('\x03{"status":"Success"}'));
      },
    };
    return parseReport(await against(routes, ["pods", "--exec", "--rule=pod-interface-ip", "-ojson"]));
  };

  const flagged = {
    "a lost IPv6 address": [web, { eth0: [ETH0[0]] }, "error", /reports fd00::5, which none of its interfaces has/],
    "a pod without any address": [web, { eth0: [] }, "error", /reports 10\.244\.0\.5 and fd00::5/],
    "a replaced address": [web, { eth0: ["10.244.0.6/24", ETH0[1]] }, "error", /reports 10\.244\.0\.5,/],
    "a second IPv4 address": [web, { eth0: [...ETH0, "10.245.0.5/24"] }, "info", /also has 10\.245\.0\.5, .* dropped/],
    "a second /32 beside an idle tunnel, as under Calico": [
      web,
      { tunl0: [], eth0: ["10.244.0.5/32", "10.245.0.5/32", ETH0[1]] },
      "info",
      /also has 10\.245\.0\.5, /,
    ],
    "a family that the status lacks": [pod("web", [IPS[0]]), { eth0: ETH0 }, "info", /did not return it/],
  };
  for (const [situation, [subject, interfaces, severity, message]] of Object.entries(flagged)) {
    it(`flags ${situation}`, async () => {
      const report = await looked(subject, printed(interfaces));
      assert.deepEqual(brief(report), [`${severity} pod-interface-ip web`]);
      assert.match(report.findings[0].message, message);
    });
  }

  const accepted = {
    "the status's IPs and a link-local one": [web, { eth0: ETH0 }],
    "further interfaces": [web, { eth0: ETH0, net1: ["198.51.100.5/24", "2001:db8::5/64"], wg0: ["10.9.0.2/32"] }],
    "a default interface with another name": [web, { ens3: ETH0 }],
    "the link-local egress interface of the AWS VPC CNI": [
      pod("web", [IPS[1]]),
      { eth0: [ETH0[1]], v4if0: ["169.254.172.5/22"] },
    ],
    "a hostNetwork pod": [pod("web", ["192.0.2.1"], { hostNetwork: true }), { eth0: ["192.0.2.2/24"] }],
    "a pod whose status has no IP yet": [pod("web"), { eth0: ETH0 }],
  };
  for (const [situation, [subject, interfaces]] of Object.entries(accepted)) {
    it(`accepts ${situation}`, async () => {
      const { findings, skipped } = await looked(subject, printed(interfaces));
      assert.deepEqual([findings, skipped], [[], []]);
    });
  }

  it("accepts a pod whose sandbox was replaced during the run", async () => {
    const replaced = pod("web", ["10.244.0.6"]);
    assert.deepEqual(brief(await looked(pod("web", [IPS[0]]), printed({ eth0: ["10.244.0.6/24"] }), [replaced])), []);
  });

  const unchecked = {
    "a sandbox without the IPv4 table": [web, "== dev\n  eth0: 0\n", /does not show its addresses/],
    "a runtime class that shows no address": [
      pod("web", IPS, { spec: { runtimeClassName: "gvisor" } }),
      printed({}),
      /runtime class/,
    ],
    "tables that were cut short": [web, `== fib_trie\n${"|-- 10.0.0.0\n".repeat(30_000)}`, /too many routes/],
  };
  for (const [situation, [subject, output, reason]] of Object.entries(unchecked)) {
    it(`is not checked on ${situation}`, async () => {
      const { code, findings, skipped } = await looked(subject, output);
      assert.deepEqual([code, findings], [3, []]);
      assert.match(skipped[0].reason, reason);
    });
  }

  it("runs only when asked", async () => {
    const { skipped } = await reportOn([web], ["pods"]);
    assert.ok(!skipped.some(({ rule }) => rule === "pod-interface-ip"));
    assert.match((await reportOn([web], ["pods", "--rule=pod-interface-ip"])).skipped[0].reason, /pass --exec/);
  });
});
