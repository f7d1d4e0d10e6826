import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import yaml from "js-yaml";
import { split } from "shlex";
import { agentPod } from "../../support/agents.ts";
import { cli, cliOn, reportOn } from "../../support/cli.ts";
import { CNI_FAILED, event, flannelNode, node, NOW, pod, service, waitingPod } from "../../support/objects.ts";

const daemonSet = { ownerReferences: [{ kind: "DaemonSet", name: "agent", controller: true }] };
const stale = (id, ips = ["192.0.2.99"], options = {}) =>
  pod(id, ips, { hostNetwork: true, meta: daemonSet, ...options });
const text = async (objects, argv, options) => (await cliOn(objects, [...argv, "--as-of", NOW], options)).stdout;

describe("the table", () => {
  it("is the count line alone when all is well", async () => {
    assert.equal(
      await text(
        [flannelNode("n1", ["10.244.1.0/24"]), agentPod("kube-proxy", "n1")],
        ["nodes", "--cluster-cidr=10.244.0.0/16"],
      ),
      "1 node inspected: no findings.\n",
    );
  });

  it("puts computed beside reported, by severity and then in natural order", async () => {
    const objects = [node("n1"), pod("a", ["10.244.0.5"], { hostIPs: ["192.0.2.98"] }), stale("p-10"), stale("p-2")];
    assert.deepEqual((await text(objects, ["pods"], { columns: 80 })).split("\n").slice(0, 4), [
      "SEVERITY  POD           RULE                 REPORTED    COMPUTED",
      "error     default/p-2   pod-host-network-ip  192.0.2.99  192.0.2.1",
      "error     default/p-10  pod-host-network-ip  192.0.2.99  192.0.2.1",
      "warning   default/a     pod-host-ip          192.0.2.98  192.0.2.1",
    ]);
  });

  for (const columns of [60, 80, 120, 200]) {
    it(`fits ${columns} columns with every address whole`, async () => {
      const [gone, held] = ["2001:db8:aaaa:bbbb:cccc:dddd:eeee:ffff", "2001:db8:1111:2222:3333:4444:5555:6666"];
      const objects = [node("n1", [held, "192.0.2.1"]), stale("monitoring/node-exporter-7hx2c", [gone, "192.0.2.99"])];
      const output = await text(objects, ["all", "-owide"], { columns });
      assert.deepEqual(
        output.split("\n").filter((line) => line.length > columns),
        [],
      );
      assert.deepEqual(new Set(output.match(/2001:[\w:]*/g)), new Set([gone, held]));
    });
  }

  it("explains one cause once, and stays short however many objects it has", async () => {
    const objects = [node("n1"), ...Array.from({ length: 500 }, (_, index) => stale(`agent-${index}`))];
    const output = await text(objects, ["pods"]);
    assert.equal(output.match(/Fix:/g).length, 1);
    assert.match(output, /and 490 more; -o wide[^]*Likewise[^]*500 errors/);
    assert.ok(output.split("\n").length < 26);
    assert.equal((await text(objects, ["pods", "-owide"])).match(/^error /gm).length, 500);
  });

  it("gives a group only the remedy that suits all of it, and keeps other addresses apart", async () => {
    const output = await text(
      [node("n1"), stale("a"), stale("bare", undefined, { meta: {} }), stale("c", ["192.0.2.98"])],
      ["pods"],
      { columns: 110 },
    );
    const [group, single] = output.split("\n\n").slice(1);
    assert.match(
      group,
      /Likewise default\/bare\.[^]*Fix: Restart the kubelet on n1, which corrects them all\. Running[^]*finds\.$/,
    );
    assert.match(single, /192\.0\.2\.98[^]*kubectl delete pod c /);
  });

  it("folds a CNI's errors that differ only in names and ids, and no others", async () => {
    const errors = {
      a: "pod default/a at 10.244.0.5: Unauthorized",
      b: "pod default/b at 10.244.0.6: Unauthorized",
      c: "pod default/c: no such attachment",
    };
    const objects = Object.entries(errors).flatMap(([name, error]) => {
      const stuck = waitingPod(name);
      return [stuck, event(stuck, "FailedCreatePodSandBox", CNI_FAILED + error)];
    });
    const [, group, single] = (await text([node("n1"), ...objects], ["pods"], { columns: 200 })).split("\n\n");
    assert.match(group, /Likewise default\/b\.[^]*Unauthorized/);
    assert.match(single, /default\/c has no sandbox[^]*no such\s+attachment/);
  });

  it("lists the objects that agree with -o wide, but none that was passed over or hidden", async () => {
    const objects = [
      node("n1", ["2001:db8::1", "192.0.2.1"]),
      node("n2", ["127.0.0.1"]),
      pod("web", ["FD00::5", "10.244.0.5"]),
      pod("done", ["10.244.0.6"], { status: { phase: "Succeeded" } }),
      stale("hidden", undefined, { on: "n2" }),
      pod("kube-system/done", [], { status: { phase: "Succeeded" } }),
      service("api", ["10.96.0.5"]),
    ];
    const rows = (await text(objects, ["all", "-owide", "--service-cidr=10.96.0.0/16"])).match(/^(ok|partial) .*/gm);
    assert.deepEqual(
      rows.map((row) => row.split(/ {2,}/).join(" | ")),
      [
        "ok | node n1 | - | 2001:db8::1, 192.0.2.1 | 2001:db8::1, 192.0.2.1",
        "ok | pod default/web | - | FD00::5, 10.244.0.5 | fd00::5, 10.244.0.5",
        "partial | service default/api | - | 10.96.0.5 | 10.96.0.0/16",
      ],
    );
  });

  it("only adds colour on a terminal that wants it", async () => {
    const [plain, colored] = await Promise.all(
      [false, true].map((hasColor) => text([node("n1"), stale("a")], ["pods"], { hasColor })),
    );
    assert.notEqual(colored, plain);
    assert.equal(stripVTControlCharacters(colored), plain);
  });
});

describe("text from the cluster", () => {
  const hostile = "x\u001b[2J\u009b\u202e\r\nfake";

  for (const format of ["table", "wide", "json", "yaml"]) {
    it(`cannot control the terminal in ${format}`, async () => {
      const output = await text(
        [node(hostile, ["192.0.2.1"], { nodeIP: hostile }), stale(hostile, undefined, { on: hostile })],
        ["all", "-o", format],
      );
      assert.doesNotMatch(output.replaceAll("\n", ""), /[\p{Cc}\p{Cf}]/u);
      assert.doesNotMatch(output, /^fake/m);
    });
  }

  it("stays one word in a suggested command, which names the context in use", async () => {
    const commandFor = async (name) =>
      split((await reportOn([node("n1"), stale(name)], ["pods", "--context", "my prod"])).findings[0].commands[0]);
    assert.deepEqual(await commandFor("a'; $(x)"), [
      "kubectl",
      "--context=my prod",
      "delete",
      "pod",
      "a'; $(x)",
      "-n",
      "default",
    ]);
    assert.deepEqual((await commandFor("--all")).slice(-2), ["--", "--all"]);
  });
});

describe("the report document", () => {
  it("is the same in JSON and YAML", async () => {
    const objects = [node("n1", ["192.0.2.1"], { nodeIP: "1e3\u202e\n" }), stale("a")];
    assert.deepEqual(
      yaml.load(await text(objects, ["all", "-oyaml"])),
      JSON.parse(await text(objects, ["all", "-ojson"])),
    );
  });

  it("names a pod's Deployment as its owner", async () => {
    const meta = { ownerReferences: [{ kind: "ReplicaSet", name: "web-5d8c7", controller: true }] };
    const report = await reportOn([
      node("n1"),
      stale("a", undefined, { meta, labels: { "pod-template-hash": "5d8c7" } }),
      stale("b", undefined, { meta }),
    ]);
    assert.deepEqual(
      report.findings.map(({ object }) => object.owner),
      ["Deployment/web", "ReplicaSet/web-5d8c7"],
    );
  });

  it("still says all that the stored sample of network-inspect/v1 does", async () => {
    const stored = JSON.parse(readFileSync("test/samples/report-v1.json", "utf8"));
    const current = JSON.parse(
      (await cli(["all", "-f", "test/samples/report-v1-input.json", "-o", "json", "--as-of", stored.asOf])).stdout,
    );
    const prose = new Set(["version", "message", "remedy", "reason", "evidence", "commands"]);
    const isKept = (before, now) => {
      if (Array.isArray(before)) return before.every((entry) => now.some((candidate) => isKept(entry, candidate)));
      if (typeof before !== "object") return before === now;
      return Object.entries(before).every(([key, value]) =>
        prose.has(key) ? typeof value === typeof now?.[key] : isKept(value, now?.[key]),
      );
    };
    assert.ok(stored.findings.length > 0 && isKept(stored, current));
  });
});
