import assert from "node:assert/strict";
import fc from "fast-check";
import { flagsInCommandLine, flagsInFlagz } from "../../../src/sources/live/kubelet/flags.ts";
import { holds, ipText } from "../../support/arbitraries.ts";

const flagsOf = (...words) => flagsInCommandLine(words.join("\0"), "n1");

describe("a kubelet's flags", () => {
  const ips = fc.array(ipText, { maxLength: 2 });
  const secret = fc.stringMatching(/^[\w =,:-]{0,8}$/).map((text) => `${text}Hunter_2${text}`);
  const otherFlags = fc.array(secret.map((text) => `--manifest-url-header=${text}`));

  it("give the last --node-ip, however it is written", () => {
    const flag = fc.record({ ips, name: fc.constantFrom("--node-ip", "--node_ip"), isJoined: fc.boolean() });
    holds(otherFlags, fc.array(flag, { maxLength: 3 }), otherFlags, (before, flags, after) => {
      const words = flags.flatMap(({ ips, name, isJoined }) => (isJoined ? `${name}=${ips}` : [name, ips.join()]));
      assert.deepEqual(flagsOf("/usr/bin/kubelet", ...before, ...words, ...after), {
        readFrom: "command line",
        nodeIP: flags.at(-1)?.ips ?? [],
        cloudProvider: "none",
      });
    });
  });

  it("never keep a secret, even from a flag in use that has swallowed it", () => {
    const name = fc.constantFrom("--node-ip", "--cloud-provider", "--hostname-override", "--token");
    holds(fc.array(fc.oneof(name, secret, ipText)), (words) => {
      assert.doesNotMatch(JSON.stringify(flagsOf("kubelet", ...words)), /hunter/i);
    });
  });

  it("are the same in /flagz, with each of its separators", () => {
    holds(ips, fc.constantFrom(":", ": ", "=", " "), secret, (nodeIP, separator, text) => {
      const flags = {
        "cloud-provider": "external",
        "manifest-url-header": text,
        "node-ip": nodeIP,
        "node-labels": "a=b",
      };
      const lines = Object.entries(flags).map(([name, value]) => `${name}${separator}${value}\n`);
      assert.deepEqual(flagsInFlagz(`\nkubelet flagz\n\n${lines.join("")}`, "n1"), {
        readFrom: "/flagz",
        nodeIP,
        cloudProvider: "external",
      });
    });
  });

  it("are unknown from a /flagz of another format, and from a program that has the kubelet built in", () => {
    assert.equal(flagsInFlagz('{"flags":{"node-ip":"192.0.2.1"}}', "n1"), undefined);
    for (const line of [["/usr/local/bin/k3s", "agent"], ["k3s server"], ["/snap/microk8s/kubelite"], [""]])
      assert.equal(flagsOf(...line, "--node-ip=192.0.2.1"), undefined);
  });

  it("are read on Windows and under hyperkube", () => {
    for (const line of [["C:\\k\\kubelet.exe"], ["/hyperkube", "kubelet"]])
      assert.deepEqual(flagsOf(...line, "--node-ip=2001:DB8::1").nodeIP, ["2001:db8::1"]);
  });

  it("name another node only if the kubelet goes by --hostname-override", () => {
    const otherNode = (...words) => flagsOf("kubelet", ...words).otherNode;
    assert.equal(otherNode("--hostname-override=n2"), "n2");
    assert.equal(otherNode("--hostname-override= N1"), undefined);
    assert.equal(otherNode("--hostname-override=n2", "--cloud-provider=aws"), undefined);
  });
});
