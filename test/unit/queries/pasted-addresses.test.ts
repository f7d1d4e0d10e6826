import assert from "node:assert/strict";
import { assertRefused, cli, nameOf, parseReport, useScratch } from "../../support/cli.ts";
import { calicoCluster, heldByPod } from "../../support/networks.ts";
import {
  condition,
  endpoint,
  externalName,
  flannelNode,
  list,
  LONG_AGO,
  NOW,
  ownedBy,
  pod,
  sandbox,
  service,
  slice,
} from "../../support/objects.ts";

const withPorts = (...ports) => ({ containers: [{ name: "main", ports }] });
const shared = { status: { loadBalancer: { ingress: [{ ip: "203.0.113.9" }] } } };
const CLUSTER = [
  flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"]),
  pod("shop/web-0", ["10.244.1.2", "fd00:1::2"], {
    meta: ownedBy("StatefulSet", "web"),
    spec: withPorts({ name: "http", containerPort: 8080, hostPort: 80 }),
    status: { conditions: [condition("Ready", "True"), sandbox("True", NOW)] },
  }),
  pod("old-release", ["10.244.1.3"]),
  pod("job", ["10.244.1.4"], { status: { phase: "Succeeded", conditions: [condition("Ready", "False", NOW)] } }),
  pod("exporter", ["192.0.2.1"], { hostNetwork: true, spec: withPorts({ containerPort: 9100 }) }),
  pod("proxy", ["192.0.2.1"], { hostNetwork: true }),
  service(
    "shop/web",
    ["10.96.0.5"],
    {
      type: "LoadBalancer",
      healthCheckNodePort: 31000,
      ports: [{ name: "web", port: 80, targetPort: "http", nodePort: 30080 }],
    },
    shared,
  ),
  service("dns", ["10.96.0.6"], { type: "LoadBalancer", ports: [{ port: 53, protocol: "UDP" }] }, shared),
  slice("exporter", [endpoint("192.0.2.1", "exporter")], { ports: [{ port: 9100 }] }),
];

describe("ip, given addresses as people paste them", () => {
  const scratch = useScratch();
  const ip = (args, options, objects = CLUSTER) =>
    cli(["ip", ...args, "-f", scratch("cluster.json", list(objects))], options);
  const lookups = async (args, ...rest) => parseReport(await ip([...args, "-ojson"], ...rest)).lookups;
  const queries = async (...args) =>
    (await lookups(...args)).map(({ query, ports = [] }) => [query, ...ports].join(" "));

  const HOLDERS = {
    "192.0.2.1:30080": "n1 InternalIP, shop/web node port 30080",
    "192.0.2.1:31000": "n1 InternalIP, shop/web node port 31000",
    "192.0.2.1:30080 -n default": "exporter hostNetwork, n1 InternalIP, proxy hostNetwork",
    "192.0.2.1:80": "n1 InternalIP, shop/web-0 host port 80",
    "192.0.2.1:9100": "exporter hostNetwork 9100, n1 InternalIP",
    "192.0.2.1:9100 192.0.2.1": "exporter hostNetwork 9100, n1 InternalIP, proxy hostNetwork",
    "192.0.2.1:44444": "exporter hostNetwork, n1 InternalIP, proxy hostNetwork",
    "[fd00:1::2]:8080": "shop/web-0 pod IP 8080",
    "10.244.1.2:30080": "shop/web-0 pod IP",
    "203.0.113.9:53": "dns load balancer 53",
  };
  for (const [words, expected] of Object.entries(HOLDERS)) {
    it(`narrows ${words} to ${expected}`, async () => {
      const [{ holders }] = await lookups(words.split(" "));
      const named = holders.map(({ object, role, ports = [] }) =>
        [nameOf(object), role, ...ports.map(({ port }) => port)].join(" "),
      );
      assert.equal(named.sort().join(", "), expected);
    });
  }

  it("does not name an ExternalName Service for a node port that it has kept", async () => {
    const objects = [...CLUSTER, externalName("former", { ports: [{ port: 80, nodePort: 30099 }] })];
    const [{ holders }] = await lookups(["192.0.2.1:30099"], {}, objects);
    assert.deepEqual(
      holders.map(({ object }) => object.name),
      ["n1", "exporter", "proxy"],
    );
  });

  it("keeps only the endpoints that lead to the port", async () => {
    assert.equal((await lookups(["192.0.2.1:9100"]))[0].endpoints.length, 1);
    assert.equal((await lookups(["192.0.2.1:30080"]))[0].endpoints.length, 0);
  });

  it("names the container's port, the workload, the node and the time", async () => {
    const { stdout } = await ip(["10.244.1.2:8080"]);
    assert.match(
      stdout,
      /on n1\n +port 8080\/TCP \(http\) of container main\n +of StatefulSet\/web, since 2025-06-10T12:00:00Z\n/,
    );
    assert.match((await ip(["10.244.1.2:81"])).stdout, /No holder declares port 81\./);
  });

  it("tells an exact time from the earliest possible one", async () => {
    const [web, old, job, clusterIP] = await lookups(["10.244.1.2", "10.244.1.3", "10.244.1.4", "10.96.0.5"]);
    const tenure = ([{ since, sinceIsExact, until }]) => [since, sinceIsExact, until];
    assert.deepEqual(tenure(web.holders), [NOW, true, undefined]);
    assert.deepEqual(tenure(old.holders), [LONG_AGO, false, undefined]);
    assert.deepEqual(tenure(job.formerHolders), [LONG_AGO, false, NOW]);
    assert.deepEqual(tenure(clusterIP.holders), [LONG_AGO, true, undefined]);
    assert.deepEqual([web.holders[0].workload, web.holders[0].node], ["StatefulSet/web", "n1"]);
    assert.match((await ip(["10.244.1.3"])).stdout, /since 2025-06-01T00:00:00Z or later/);
  });

  it("takes the time from the IPAM's record, and finds a leak among many addresses", async () => {
    const objects = calicoCluster({ "10.244.0.1": heldByPod("a", { since: NOW }), "10.244.0.9": "gone" });
    // This dates the input, so that the entry is old enough to count as a leak.
    objects.push(service("new", ["10.96.0.9"], {}, { created: NOW }));
    const [held, leaked] = await lookups(["10.244.0.1", "10.244.0.9", "10.244.0.65", "--complete"], {}, objects);
    assert.equal(held.holders[0].since, "2025-06-10T12:00:00.500Z");
    assert.deepEqual(
      leaked.holders.map(({ role }) => role),
      ["leaked"],
    );
  });

  it("says that deleted pods leave no trace only where nothing holds an address", async () => {
    const advice = /deleted pod leaves no trace.*-f an\s+older snapshot/s;
    assert.match((await ip(["10.244.1.99"])).stdout, advice);
    assert.doesNotMatch((await ip(["10.244.1.2"])).stdout, advice);
    assert.deepEqual(
      (await lookups(["10.244.1.99", "10.244.1.2"])).map(({ notes }) => advice.test(notes.join())),
      [true, false],
    );
  });

  it("gives one bare address the lookup that a list has", async () => {
    const { code, stderr, ...alone } = parseReport(await ip(["10.244.1.2", "-ojson"]));
    const { kind, lookups } = parseReport(await ip(["-", "-ojson"], { stdin: "10.244.1.2" }));
    assert.deepEqual([code, stderr, alone.kind, kind, lookups], [0, "", "AddressLookup", "AddressLookupList", [alone]]);
    assert.deepEqual([alone.holders[0].workload, alone.holders[0].node], ["StatefulSet/web", "n1"]);
  });

  it("names the reserved network that an address is in", async () => {
    assert.match((await ip(["10.8.0.7", "--reserved=vpn=10.8.0.0/16"])).stdout, /10.8.0.0\/16 +reserved for vpn/);
  });

  it("reads a line alike as one operand, as many, and from standard input however it was saved", async () => {
    const line = "Dec 29 10:15:30 kernel: SRC=10.244.1.2 DST=10.96.0.5 SPT=40000 DPT=80 via 010.244.1.2:1";
    const expected = ["10.244.1.2 40000 1", "10.96.0.5 80"];
    assert.deepEqual(await queries([line]), expected);
    assert.deepEqual(await queries(line.split(" ")), expected);
    for (const stdin of [
      line,
      `\ufeff${line}\r\n`,
      Buffer.from(`\ufeff${line}`, "utf16le"),
      Buffer.from(`é ${line}`, "latin1"),
    ])
      assert.deepEqual(await queries(["-"], { stdin }), expected);
    assert.deepEqual(await queries(["10.96.0.7/24", "-"], { stdin: line }), ["10.96.0.0/24", ...expected]);
  });

  const many = (count) => Array.from({ length: count }, (_, n) => `10.244.${n >> 8}.${n % 256}\n`).join("");

  it("gives each of 10,000 addresses one line", async function () {
    this.timeout(30_000);
    const { code, stdout } = await ip(["-"], { stdin: `${many(10_000)}192.0.2.1` });
    assert.equal(code, 0);
    // The finished pod's address is listed with the pod, and also as held by nothing.
    assert.equal(stdout.match(/^ *\d/gm).length, 10_002);
    assert.match(stdout, /^10.244.1.2 +pod shop\/web-0 +StatefulSet\/web +n1 +2025-06-10T12:00:00Z$/m);
    assert.match(stdout, /^192.0.2.1 +node n1 .* with 2 hostNetwork pods$/m);
    assert.match(stdout, /^ +10.244.1.99 +in 10.244.1.0\/24 \(node n1\)$/m);
  });

  it("keeps the table within a narrow terminal by moving columns to a second line", async () => {
    const { stdout } = await ip(["10.244.1.2:8080", "10.96.0.5", "10.96.0.6"], { columns: 60 });
    assert.match(
      stdout,
      /^ADDRESS +HOLDER +NODE +SINCE\n10.244.1.2 +pod shop\/web-0 +n1 +2025\S+\n +of StatefulSet\/web, port 8080/,
    );
    assert.ok(
      stdout.split("\n").every(({ length }) => length <= 60),
      stdout,
    );
  });

  it("warns of a word in a pasted line that is nearly an address", async () => {
    const { code, stderr } = await ip(["at", "10:15:30", "10.244.1.2", "10.244.1.2x", "fd00:1"]);
    assert.deepEqual([code, stderr], [0, 'warning: ignored what is no IP address: "10.244.1.2x" and "fd00:1"\n']);
  });

  it("refuses input that is past a limit, empty or mistyped", async function () {
    this.timeout(30_000);
    assertRefused(await ip(["-"], { stdin: many(50_001) }), /more than 50,000 distinct addresses/);
    assertRefused(await ip(["-"], { stdin: Buffer.alloc(32_000_001, "a") }), /more than 32 MB/);
    assertRefused(await ip(["-"], { stdin: "10:15:30 v1.2.3" }), /standard input holds no IP address/);
    assertRefused(await ip(["10.244.1.2", "10.244.1.300"]), /"10.244.1.300" is no IP address/);
    assertRefused(await ip(["10.244.1.2,10.244.1.300"]), /"10.244.1.300" is no IP address/);
    assertRefused(await cli(["ip", "-", "-f", "-"]), /cannot both come from standard input/);
  });
});
