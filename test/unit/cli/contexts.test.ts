import assert from "node:assert/strict";
import { isSameCluster } from "../../../src/model/contexts.ts";
import { assertRefused, cli, parseReport, useScratch } from "../../support/cli.ts";

describe("choosing contexts", () => {
  const scratch = useScratch();
  const NAMES = ["prod-us", "prod-eu", "arn:aws:eks:cluster/prod.1", "dev", "a,b", "\u001b[2Jodd"];
  // No context has a server, so each fails without a connection.
  const run = (words, options) => {
    const kubeconfig = scratch("kubeconfig", {
      contexts: NAMES.map((name) => ({ name, context: { cluster: "none" } })),
    });
    return cli([`--kubeconfig=${kubeconfig}`, ...words.split(" ")], options);
  };

  const CHOICES = {
    "--contexts=prod-us,dev": ["prod-us", "dev"],
    "--contexts=dev --contexts=prod-*,dev": ["dev", "prod-eu", "prod-us"],
    "--contexts=*prod.*": ["arn:aws:eks:cluster/prod.1"],
    "--contexts=a,b": ["a,b"],
    "--all-contexts": NAMES.toSorted(),
  };
  for (const [words, contexts] of Object.entries(CHOICES)) {
    it(`reads ${words}`, async () => {
      const { code, stdout } = await run(`nodes ${words} -ojson`);
      const { source, failures } = JSON.parse(stdout);
      assert.deepEqual([code, source.contexts, failures.map(({ context }) => context)], [2, contexts, contexts]);
    });
  }

  const REFUSED = {
    "all --contexts=dev,prdo": /has no context "prdo"/,
    "all --contexts=test-*": /has no context that matches "test-\*"/,
    "all --contexts=": /invalid value "" for --contexts/,
    "all --all-contexts --context=dev": /--all-contexts and --context both/,
    "all --all-contexts --contexts=dev": /--all-contexts and --contexts both/,
    "ranges --contexts=dev --server=https://127.0.0.1:1": /--contexts and --server both/,
    "ranges --contexts=dev --cluster=none": /--contexts and --cluster both/,
    "ip 10.0.0.1 --contexts=dev -f x.json": /--contexts and -f both/,
    "explain pod/web --all-contexts": /--all-contexts/,
  };
  for (const [words, message] of Object.entries(REFUSED))
    it(`refuses ${words}`, async () => assertRefused(await run(words), message));

  it("lowers the limit on addresses for many contexts", async () => {
    const stdin = Array.from({ length: 42_000 }, (_, n) => `10.0.${n >> 8}.${n % 256}`).join(" ");
    assertRefused(
      await run("ip - --all-contexts", { stdin }),
      /41,666 distinct addresses, which is the limit for 6 contexts/,
    );
  });

  it("exits 2 if none can be read, even with --allow-partial, and escapes their names", async () => {
    for (const words of [
      "all",
      "all -ojunit",
      "all -omarkdown",
      "all -ohtml",
      "ranges -ohtml",
      "all -oyaml",
      "ranges",
      "ranges --free=/9 --within=10.0.0.0/8",
      "ip 10.0.0.1",
    ]) {
      const { code, stdout, stderr } = await run(`${words} --all-contexts --allow-partial`);
      assert.equal(code, 2);
      assert.match(stderr, /error: no context could be inspected/);
      assert.match(stdout, /odd/);
      assert.ok(!(stdout + stderr).includes("\u001b") && !stdout.includes("10.0.0.0/9"), stdout);
    }
  });

  it("completes the name after a comma", async () => {
    const env = { KUBECONFIG: scratch("kubeconfig") };
    const { stdout } = await cli(["__complete", "all", "--contexts", "prod-us,pr"], { env });
    assert.equal(stdout, "prod-us,prod-eu\n:4\n");
  });

  it("refuses the reports of contexts as a baseline for files", async () => {
    const args = ["all", "-f", "test/samples/report-v1-input.json", "-ojson"];
    assert.ok(parseReport(await cli(args)).findings.length > 0);
    assertRefused(await cli([...args, "--baseline=test/samples/report-list-v1.json"]), /holds the reports of contexts/);
  });
});

describe("telling clusters apart", () => {
  const PAIRS = [
    ["one cluster at two addresses", { address: "a", serviceUID: "1" }, { address: "b", serviceUID: "1" }, true],
    ["two behind one gateway", { address: "a", serviceUID: "1" }, { address: "a", serviceUID: "2" }, false],
    [
      "a user who sees only nodes",
      { address: "a", serviceUID: "1", oldestNodeUID: "n" },
      { address: "b", oldestNodeUID: "n" },
      true,
    ],
    ["a user who sees neither", { address: "a", serviceUID: "1" }, { address: "a" }, true],
    ["two of which nothing is known", { address: "a" }, { address: "b" }, false],
  ];
  for (const [situation, a, b, expected] of PAIRS)
    it(`works for ${situation}`, () => assert.equal(isSameCluster(a, b), expected));
});
