import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { startFullCluster } from "../cluster/full-cluster.ts";
import { waitFor } from "../cluster/processes.ts";
import { sleeper, untilReady } from "../cluster/workloads.ts";
import { brief, parseReport } from "../support/cli.ts";
import { grant, liveReport } from "../support/live.ts";
import { useReal } from "../support/tiers.ts";

const variable = (name, fieldPath) => ({ name, valueFrom: { fieldRef: { fieldPath } } });
const SECRET = { name: "PASSWORD", value: "hunter2" };

function withEnv(name, on, env, { command, ...spec } = {}) {
  const pod = sleeper(name, on, spec);
  Object.assign(pod.spec.containers[0], { command, env: [SECRET, ...env] });
  return pod;
}

const ALL = [variable("IP", "status.podIP"), variable("IPS", "status.podIPs"), variable("HOST", "status.hostIP")];
const V4_FIRST = ["--node-ip=192.0.2.11,2001:db8::11"];
const V6_FIRST = ["--node-ip=2001:db8::11,192.0.2.11"];
const cni = ["IPv4", "IPv6"];

describe("--exec on a real 1.34 kubelet", function () {
  this.timeout(300_000);
  let cluster, plane, n1;
  const ipsOf = async (name) => (await plane.get("pod", name)).status.podIPs.map(({ ip }) => ip);
  const inside = (name, script) => plane.kubectl(["exec", name, "--", "/bin/busybox", "sh", "-c", script]);

  useReal(async () => (cluster = await startFullCluster()));
  before(async () => {
    plane = cluster.plane;
    n1 = await cluster.addNode({ name: "n1", number: 11, cni, kubeletFlags: V4_FIRST });
    await plane.create(
      withEnv("web", "n1", [...ALL, variable("HOSTS", "status.hostIPs")], { hostname: "www", subdomain: "set" }),
      withEnv("agent", "n1", ALL, { hostNetwork: true }),
      withEnv("overridden", "n1", [variable("PASSWORD", "status.podIP"), SECRET]),
      withEnv("dotted", "n1", [variable("pod.ip", "status.podIP")]),
    );
    await untilReady(plane, "--all");
    // Debian's busybox has no printenv, so a script stands in for it.
    const printenv = '#!/bin/busybox sh\ntr "\\0" "\\n" </proc/$$/environ | sed -n "s/^$1=//p"';
    await inside(
      "dotted",
      `rm /bin/sh; ln -s busybox /bin/cat; echo '${printenv}' >/bin/printenv; chmod +x /bin/printenv`,
    );
  });

  it("is quiet on healthy pods, with a shell or with printenv and cat", async () => {
    const { code, findings, skipped } = await liveReport(plane, "pods", "--exec");
    assert.deepEqual({ code, findings, skipped }, { code: 0, findings: [], skipped: [] });
  });

  it("goes through the proxy, like every other request", async () => {
    const daemon = [process.execPath, "--import=tsx/esm", "test/support/connections/proxy-daemon.ts"];
    plane.workspace.start("proxy", cluster.enterNetwork, daemon);
    const log = plane.workspace.path("proxy.log");
    const [HTTPS_PROXY] = await waitFor("the proxy", () => /^http:\S+(?=\n)/m.exec(readFileSync(log, "utf8")));
    // Only the proxy knows where this name leads.
    const server = `--server=https://kubernetes.default:${new URL(plane.server).port}`;
    const { code, inspected, skipped } = parseReport(
      await plane.plugin(["pods", "--exec", "-o", "json", server], { env: { HTTPS_PROXY } }),
    );
    assert.deepEqual({ code, inspected, skipped }, { code: 0, inspected: { Pod: 4 }, skipped: [] });
  });

  it("does not check an image without tools", async () => {
    await plane.create(withEnv("bare", "n1", ALL));
    await untilReady(plane, "bare");
    await inside("bare", "rm /bin/sh");
    const { code, skipped } = await liveReport(plane, "pods", "bare", "--exec");
    assert.deepEqual(
      [code, ...skipped.map(({ rule, reason }) => `${rule}: ${reason}`)],
      [
        0,
        "pod-downward-api: the image has no shell, printenv or cat",
        "pod-hosts-file: the image has no shell, printenv or cat",
        "pod-interface-ip: the image has no shell or cat",
      ],
    );
    await plane.kubectl(["delete", "pod", "bare"]);
  });

  it("says which variables take printenv", async () => {
    await plane.create(withEnv("mixed", "n1", [variable("network.host", "status.podIP"), ...ALL]));
    await untilReady(plane, "mixed");
    const { skipped } = await liveReport(plane, "pods", "mixed", "--exec");
    assert.match(skipped.map(({ reason }) => reason).join(), /^the image has no printenv, and a shell cannot[^,]*$/);
  });

  it("needs its own role, also when impersonating, and nothing runs without the flag", async () => {
    await grant(plane, [{ apiGroups: [""], resources: ["pods", "nodes"], verbs: ["list"] }]);
    const as = ["pods", "--as=limited", "--as-group=a", "--as-group=b"];
    const { code, skipped } = await liveReport(plane, ...as, "--exec");
    assert.deepEqual([code, skipped[0].reason], [3, 'user "limited" may not use pods/exec in namespace "default"']);
    assert.deepEqual((await liveReport(plane, ...as)).skipped, []);

    const input = (await plane.plugin(["rules", "--role", "--exec"])).stdout;
    await plane.kubectl(["create", "-f", "-"], { input });
    await plane.kubectl(["create", "rolebinding", "exec", "--clusterrole=network-inspect-exec", "--group=b"]);
    await waitFor("the role", async () => (await liveReport(plane, ...as, "--exec")).code === 0, 20);
  });

  it("finds an edited /etc/hosts", async () => {
    await inside("overridden", 'kept=$(busybox grep -v fd00 /etc/hosts); echo "$kept" >/etc/hosts');
    const report = await liveReport(plane, "explain", "pod/overridden", "--exec");
    assert.deepEqual(
      [brief(report), report.findings[0].computed],
      [["warning pod-hosts-file overridden"], await ipsOf("overridden")],
    );
    await plane.kubectl(["delete", "pod", "overridden"]);
  });

  /** Runs `ip` in the pod's network namespace, as a program on its node could. */
  const ipCommand = async (name, command) => {
    const [ip] = await ipsOf(name);
    const script = `for space in /run/netns/*; do
      if nsenter --net="$space" ip -o addr | grep -qF " $1/"; then nsenter --net="$space" sh -ec "$2"; exit; fi
    done; exit 1`;
    await n1.shell(script, ip, command);
  };

  it("finds an address that was removed from a pod's interface, with a shell or with cat", async () => {
    const labels = { app: "lost" };
    await plane.create(sleeper("lost4", "n1", {}, { labels }), sleeper("lost6", "n1"), {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "lost" },
      spec: { selector: labels, ports: [{ port: 80 }] },
    });
    await untilReady(plane, "lost4", "lost6");
    await inside("lost6", "rm /bin/sh; ln -s busybox /bin/cat");
    const [four, six] = [await ipsOf("lost4"), await ipsOf("lost6")];
    await ipCommand("lost4", `ip addr del ${four[0]}/24 dev eth0`);
    await ipCommand("lost6", `ip addr del ${six[1]}/64 dev eth0`);

    assert.deepEqual(brief(await liveReport(plane, "pods")), []);
    const report = await liveReport(plane, "pods", "--exec");
    assert.deepEqual(brief(report), ["error pod-interface-ip lost4", "error pod-interface-ip lost6"]);
    assert.deepEqual(
      report.findings.map(({ reported, computed }) => [reported, computed]),
      [
        [four, [four[1]]],
        [six, [six[0]]],
      ],
    );
    for (const question of [
      ["explain", "service/lost"],
      ["services", "lost"],
    ]) {
      const { stdout } = await plane.plugin([...question, "--exec"], { env: { COLUMNS: "200" } });
      assert.ok(
        stdout.includes(`fails: it sends traffic to ${four[0]}, which no interface of its pod lost4 has`),
        stdout,
      );
    }
    await plane.kubectl(["delete", "pod/lost4", "pod/lost6", "service/lost"]);
  });

  it("shows the IPs that the runtime returned and the kubelet dropped, but none of another interface", async () => {
    // The CNI's answer has to change only for this pod, so it is started on a node of its own.
    const n2 = await cluster.addNode({ name: "n2", number: 12, cni });
    const own = (await plane.get("node", "n2")).spec.podCIDRs;
    n2.setSubnets([...own, "198.51.100.0/24", "fd00:bad::/64"]);
    await waitFor("a pod with four addresses", async () => {
      await plane.kubectl(["delete", "pod", "many", "--ignore-not-found"]);
      await plane.create(sleeper("many", "n2"));
      await untilReady(plane, "many");
      return (await inside("many", "busybox ip -o addr")).includes("198.51.100.");
    });
    await ipCommand(
      "web",
      "ip link add net1 type veth peer name net2; ip addr add 203.0.113.5/24 dev net1; ip addr add 203.0.114.5/32 dev net1; " +
        "ip addr add fd00:aaaa::5/64 dev net1; ip link set net1 up; ip link set net2 up",
    );

    const report = await liveReport(plane, "pods", "web", "many", "--exec");
    assert.deepEqual([report.code, ...brief(report)], [0, "info pod-interface-ip many"]);
    const [{ reported, computed, message }] = report.findings;
    assert.deepEqual([reported.length, computed.length], [2, 4]);
    assert.match(message, /so it dropped this one/);
    const { steps } = await liveReport(plane, "explain", "pod/many", "--exec");
    assert.deepEqual(steps.find(({ id }) => id === "runtime-ips").values, computed);
    await plane.kubectl(["delete", "pod", "many"]);
  });

  it("finds the old order after --node-ip is swapped, but not in a pod started since", async () => {
    const before = await ipsOf("web");
    await n1.restartKubelet(V6_FIRST);
    for (const name of ["web", "agent", "dotted", "mixed"])
      await waitFor(
        "the new order",
        async () => (await plane.get("pod", name)).status.hostIP.includes(":") && (await ipsOf(name))[0].includes(":"),
      );
    await plane.create(withEnv("fresh", "n1", ALL));
    await untilReady(plane, "fresh");

    assert.deepEqual(brief(await liveReport(plane, "all")), []);
    const report = await liveReport(plane, "all", "--exec");
    assert.deepEqual(
      brief(report),
      ["agent", "dotted", "mixed", "web"].map((name) => `warning pod-downward-api ${name}`),
    );
    assert.deepEqual([report.findings[3].reported, report.findings[3].computed], [before, before.toReversed()]);
    assert.doesNotMatch(JSON.stringify(report), /hunter2|PASSWORD/);
  });
});

describe("--exec on a real 1.21.2 kubelet", function () {
  this.timeout(300_000);
  let cluster;
  useReal(async () => (cluster = await startFullCluster("1.21.2")));

  it("finds the unsorted variable on an IPv6-first node only, which is an info without it", async () => {
    const { plane } = cluster;
    await Promise.all([
      cluster.addNode({ name: "v6", number: 11, cni, kubeletFlags: V6_FIRST }),
      cluster.addNode({ name: "v4", number: 12, cni, kubeletFlags: ["--node-ip=192.0.2.12,2001:db8::12"] }),
    ]);
    await plane.create(withEnv("web", "v6", ALL), withEnv("healthy", "v4", ALL), withEnv("plain", "v6", []));
    await untilReady(plane, "--all");

    assert.deepEqual(brief(await liveReport(plane, "pods")), ["info pod-downward-api web"]);
    const report = await liveReport(plane, "pods", "--exec");
    assert.deepEqual([brief(report), report.skipped], [["warning pod-downward-api web"], []]);
    const [{ reported, computed, remedy }] = report.findings;
    assert.deepEqual(reported, computed.toReversed());
    assert.match(remedy, /Upgrade the kubelet on v6/);
  });
});
