import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { split } from "shlex";
import { COMMANDS } from "../../../src/cli/commands.ts";
import { parseCommandLine } from "../../../src/cli/parse.ts";
import { durationMs } from "../../../src/cli/values.ts";
import { Problem } from "../../../src/util/problem.ts";
import { RULES } from "../../../src/rules/index.ts";
import { holds } from "../../support/arbitraries.ts";
import { assertRefused, cli } from "../../support/cli.ts";

const parsed = (line) => {
  const { command, operands, flags } = parseCommandLine(split(line));
  return { command: command.name, operands, flags };
};

describe("the command line", () => {
  it("takes flags in each of kubectl's spellings", () => {
    const expected = parsed("pods --all-namespaces --output json --selector app=web");
    for (const line of ["pods -A -ojson -lapp=web", "-Ao json po -l=app=web", "pod -Aojson --selector=app=web"]) {
      assert.deepEqual(parsed(line), expected);
    }
  });

  it("leaves names that look like something else alone", () => {
    assert.deepEqual(parsed("nodes -A true 007 1e3 help -- -x").operands, ["true", "007", "1e3", "help", "-x"]);
    assert.deepEqual(parsed("pods -n 007 -f - -f 'a b' --context=").flags, {
      namespace: ["007"],
      filename: ["-", "a b"],
      context: [""],
    });
  });

  const mistakes = {
    pdos: /unknown command "pdos"\nDid you mean pods\?/,
    "pods --namepsace x":
      /unknown flag --namepsace\nDid you mean --namespace\? See "kubectl network-inspect pods --help"/,
    "pods -z": /unknown flag -z/,
    "pods --constructor": /unknown flag --constructor/,
    "pods --__proto__": /unknown flag --__proto__/,
    "pods --_=x": /unknown flag/,
    "version -A": /unknown flag --all-namespaces/,
    "-A": /no command given/,
    "all web": /unexpected argument "web"/,
    "pods -n": /--namespace needs a value/,
    "pods -n a/b": /invalid value "a\/b" for --namespace/,
    "pods -o xml": /"xml" for --output\nUse one of table, wide, json, yaml/,
    "pods --fail-on fatal": /for --fail-on/,
    "pods --grace -5s": /for --grace/,
    "pods --grace 2days": /for --grace/,
    "pods --as-of yesterday": /for --as-of/,
    "pods --as-of 2025-02-30T00:00:00Z": /for --as-of/,
    "pods --as-of 2025-06-10T12:00:00": /with its zone/,
    "pods --chunk-size many": /for --chunk-size/,
    "pods -l 'a b'": /for --selector/,
    "pods web -l a=b": /name cannot be given together with a selector/,
    "pods web -A": /cannot be named across all namespaces/,
    "pods shop/web": /"shop\/web" is not a name/,
    "services --service-cidr 10.96.0.0": /for --service-cidr/,
    "services --server-version latest": /for --server-version/,
    "rules pod-ip-ordr": /unknown rule "pod-ip-ordr"\nDid you mean pod-ip-order\?/,
  };
  for (const [line, message] of Object.entries(mistakes)) {
    it(`refuses ${line}`, async () => assertRefused(await cli(split(line)), message));
  }

  it("gives a request or a clear problem for any words", () => {
    const word = fc.oneof(
      fc.constantFrom("pods", "help", "-n", "-A", "--", "-", "-o", "--help", "--grace"),
      fc.string({ unit: fc.constantFrom(..."-=Aonx_$0.") }),
    );
    holds(fc.array(word, { maxLength: 5 }), (argv) => {
      try {
        parseCommandLine(argv);
      } catch (error) {
        assert.ok(error instanceof Problem, error);
      }
    });
  });

  it("adds up durations", () => {
    holds(fc.nat(99), fc.nat(99), fc.nat(99), (h, m, s) =>
      assert.equal(durationMs.parse(`${h}h${m}m${s}s`), (h * 3600 + m * 60 + s) * 1000),
    );
    assert.deepEqual(["90", "1.5m", "250ms"].map(durationMs.parse), [90_000, 90_000, 250]);
  });
});

describe("help", () => {
  for (const argv of [[], ["help", "pods"], ["-h"], ...COMMANDS.map(({ name }) => [name, "--help"])]) {
    it(`for "${argv.join(" ")}" fits 80 columns and has examples that parse`, async () => {
      const { code, stdout } = await cli(argv, { columns: 80 });
      assert.equal(code, 0);
      assert.deepEqual(
        stdout.split("\n").filter((line) => line.length > 80),
        [],
      );
      const examples = [...stdout.split("Examples:")[1].matchAll(/^ {2}kubectl network-inspect (.*)$/gm)];
      assert.ok(examples.length > 0);
      for (const [, line] of examples) parsed(line);
    });
  }
});

describe("rules and version", () => {
  it("lists every rule, as text and as JSON", async () => {
    const ids = RULES.map(({ id }) => id);
    assert.deepEqual(
      (await cli(["rules"])).stdout
        .trim()
        .split("\n")
        .slice(1)
        .map((line) => line.split(" ")[0]),
      ids,
    );
    assert.deepEqual(
      JSON.parse((await cli(["rules", "-o", "json"])).stdout).rules.map(({ id }) => id),
      ids,
    );
  });

  it("prints the role as JSON too, but not for one rule", async () => {
    const { kind, items } = JSON.parse((await cli(["rules", "--role", "-ojson"])).stdout);
    assert.deepEqual([kind, ...items.map((item) => item.kind)], ["List", "ClusterRole", "Role"]);
    assertRefused(await cli(["rules", "pod-host-ip", "--role"]), /--role is for all rules/);
  });

  it("describes one rule from its declaration", async () => {
    assert.match(
      (await cli(["rules", "pod-host-network-ip"])).stdout,
      /Grace +2 minutes[^]*Needs +Nodes[^]*Hides +pod-host-ip/,
    );
  });

  it("prints the package's version", async () => {
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    for (const word of ["version", "--version"])
      assert.equal((await cli([word])).stdout, `kubectl network-inspect v${version}\n`);
    assert.deepEqual(JSON.parse((await cli(["version", "-ojson"])).stdout), { version });
  });
});
