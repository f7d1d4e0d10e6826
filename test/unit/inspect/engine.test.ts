import assert from "node:assert/strict";
import { assertRefused, brief, cliOn, parseReport, reportOn } from "../../support/cli.ts";
import { condition, LONG_AGO, node, NOW, pod, secondsAgo, serviceCIDR } from "../../support/objects.ts";

const stale = (id, options = {}) => pod(id, ["192.0.2.99"], { hostNetwork: true, ...options });

describe("grace periods", () => {
  const severity = async (objects, ...args) => (await reportOn(objects, ["pods", ...args])).findings[0].severity;

  it("end at exactly the period", async () => {
    const report = await reportOn([
      node("n1"),
      stale("young", { created: secondsAgo(119) }),
      stale("old", { created: secondsAgo(120) }),
    ]);
    assert.deepEqual(
      report.findings.map(({ object, severity, settling }) => [object.name, severity, settling]),
      [
        ["old", "error", undefined],
        ["young", "info", true],
      ],
    );
  });

  it("run from the latest disturbance", async () => {
    for (const type of ["PodScheduled", "PodReadyToStartContainers", "PodHasNetwork"]) {
      assert.equal(
        await severity([node("n1"), stale("a", { status: { conditions: [condition(type, "True", secondsAgo(5))] } })]),
        "info",
      );
    }
    assert.equal(
      await severity([node("n1", undefined, { ready: condition("Ready", "True", secondsAgo(5)) }), stale("a")]),
      "info",
    );
    assert.equal(
      await severity([node("n1"), stale("a", { status: { conditions: [condition("Ready", "True", secondsAgo(5))] } })]),
      "error",
    );
  });

  it("treat a state without a timestamp as old", async () => {
    assert.equal(
      await severity([
        node("n1", undefined, { ready: { type: "Ready", status: "True" } }),
        stale("a", { created: null }),
      ]),
      "error",
    );
  });

  it("follow --grace, and at zero ignore a clock that runs ahead", async () => {
    assert.equal(await severity([node("n1"), stale("a", { created: secondsAgo(3000) })], "--grace", "1h30m"), "info");
    assert.equal(await severity([node("n1"), stale("a", { created: secondsAgo(-30) })], "--grace", "0"), "error");
  });

  it("are measured in files from the newest past event, and say so", async () => {
    const leaving = pod("leaving", [], {
      meta: { deletionTimestamp: secondsAgo(-3500), deletionGracePeriodSeconds: 3600 },
    });
    const job = { apiVersion: "batch.example.com/v1", kind: "Plan", spec: { startTime: "2031-01-01T00:00:00Z" } };
    const report = parseReport(
      await cliOn([node("n1"), stale("a", { created: secondsAgo(130) }), leaving, job], ["pods", "-ojson"]),
    );
    assert.equal(report.asOf, "2025-06-10T11:58:20Z");
    assert.match(report.findings[0].message, /30s of a 2m grace period.*--as-of/);
  });
});

describe("scope", () => {
  const objects = [
    node("n1"),
    stale("a", { labels: { app: "x" } }),
    stale("shop/b", { labels: { app: "y" } }),
    stale("shop/a"),
  ];
  const flagged = async (...args) => brief(await reportOn(objects, args)).map((line) => line.split(" ")[2]);

  it("is everything in the files unless narrowed", async () => {
    assert.deepEqual(await flagged("pods"), ["a", "shop/a", "shop/b"]);
    assert.deepEqual(await flagged("po", "-n", "shop"), ["shop/a", "shop/b"]);
    assert.deepEqual(await flagged("pod", "-n", "shop", "-A"), ["a", "shop/a", "shop/b"]);
    assert.deepEqual(await flagged("pods", "-l", "app in (y,z)"), ["shop/b"]);
    assert.deepEqual(await flagged("pods", "a"), ["a", "shop/a"]);
    assert.deepEqual(await flagged("pods", "pod/b", "a", "-n", "shop"), ["shop/a", "shop/b"]);
  });

  it("refuses a name, kind or namespace that the files lack", async () => {
    assertRefused(await cliOn(objects, ["pods", "a", "nope"]), /pod "nope" not found in the input/);
    assertRefused(await cliOn(objects, ["services"]), /holds no Services\n.*kubectl get services/);
    assertRefused(await cliOn(objects, ["pods", "-n", "other"]), /no pods in namespace "other"/);
    assertRefused(await cliOn([serviceCIDR(["10.96.0.0/16"])], ["all"]), /holds no pods, nodes, Services/);
  });

  it("says when a selector matches nothing", async () => {
    const { code, stderr } = await cliOn(objects, ["pods", "-l", "app=z"]);
    assert.deepEqual([code, stderr], [0, 'No pods that match "app=z" found.\n']);
  });

  it("counts what it passes over, and why", async () => {
    const report = await reportOn(
      [
        node("n1"),
        node("dead", undefined, { ready: condition("Ready", "Unknown") }),
        stale("a", { on: "dead" }),
        stale("b", { on: "gone" }),
        stale("c", { status: { phase: "Succeeded" } }),
        stale("d", { status: { phase: "Failed" } }),
        stale("e", { meta: { deletionTimestamp: NOW } }),
      ],
      ["all", "--complete"],
    );
    assert.deepEqual(report.inspected, { Pod: 5, Node: 2 });
    assert.deepEqual(
      report.passedOver.map(({ kind, reason, count }) => `${count} ${kind} ${reason}`),
      ["1 Pod node unreachable", "1 Pod node not found", "2 Pod finished", "1 Pod terminating", "1 Node unreachable"],
    );
  });
});

describe("--fail-on", () => {
  const worst = {
    error: [node("n1"), stale("a")],
    warning: [node("n1", ["192.0.2.1", "junk"])],
    info: [node("n1", ["192.0.2.1", "192.0.2.2"], { nodeIP: "192.0.2.1", created: LONG_AGO })],
  };
  const expected = { "": [1, 1, 0], error: [1, 0, 0], warning: [1, 1, 0], info: [1, 1, 1], never: [0, 0, 0] };
  for (const [level, codes] of Object.entries(expected)) {
    it(`at ${level || "its default"} exits ${codes} on an error, a warning and an info`, async () => {
      const reports = await Promise.all(
        Object.values(worst).map((objects) => reportOn(objects, ["all", `--fail-on=${level}`])),
      );
      assert.deepEqual(
        reports.map(({ code }) => code),
        codes,
      );
    });
  }
});
