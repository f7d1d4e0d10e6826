import fc from "fast-check";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { split } from "shlex";
import { allFlags } from "../../../src/cli/args/command.ts";
import { dispatch } from "../../../src/cli/args/parse.ts";
import { durationMs } from "../../../src/cli/args/values.ts";
import { COMMANDS } from "../../../src/cli/commands/index.ts";
import { RULES } from "../../../src/rules/index.ts";
import { Problem } from "../../../src/util/problem.ts";
import { holds } from "../../support/arbitraries.ts";
import { assertRefused, cli } from "../../support/cli.ts";

/** Gives what the command would be run with, without running it. */
async function parseWords(argv) {
  let invocation;
  const commands = COMMANDS.map((command) => ({
    ...command,
    run: (given) => void (invocation = { command: command.name, ...given }),
  }));
  await dispatch(argv, commands, { stdout: { write() {} } });
  return invocation;
}
const parsed = (line) => parseWords(split(line));

describe("the command line", () => {
  it("takes flags in each of kubectl's spellings", async () => {
    for (const line of [
      "pods --all-namespaces --output json --selector app=web",
      "pods -A -ojson -lapp=web",
      "-Ao json po -l=app=web",
      "POD -Aojson --selector=app=web",
      "-A=1 -o xml -o json -l app=web -- pods",
    ]) {
      const { command, flags } = await parsed(line);
      assert.deepEqual(
        [command, flags["all-namespaces"], flags.output, flags.selector.text],
        ["pods", true, "json", "app=web"],
      );
    }
  });

  it("leaves names and values that look like something else alone", async () => {
    const { operands } = await parsed("nodes -A true 007 1e3 - pods help -- -x");
    assert.deepEqual(operands, ["true", "007", "1e3", "-", "pods", "help", "-x"]);
    const { flags } = await parsed("pods -n 007 -f - -f 'a b' --token --help --user -1");
    assert.deepEqual([flags.namespace, flags.filename, flags.token, flags.user], ["007", ["-", "a b"], "--help", "-1"]);
  });

  it("gives the default for a flag that is absent or empty", async () => {
    for (const line of ["pods", "pods -o json -o= --chunk-size= --context '' --exec --exec=false"]) {
      const { flags } = await parsed(line);
      assert.deepEqual(
        [flags.output, flags["chunk-size"], flags.context, flags.exec, flags.filename],
        ["table", undefined, undefined, false, []],
      );
    }
  });

  it("spells a flag alike in every command, as it may come before the command", () => {
    const known = allFlags(COMMANDS);
    for (const [name, { short, placeholder }] of COMMANDS.flatMap(({ flags }) => Object.entries(flags))) {
      assert.deepEqual([short, placeholder], [known.get(name).short, known.get(name).placeholder], name);
    }
  });

  const mistakes = {
    pdos: /unknown command "pdos"\nDid you mean pods\?/,
    "pods --namepsace x":
      /unknown flag --namepsace\nDid you mean --namespace\? See "kubectl network-inspect pods --help"/,
    "pods -z": /unknown flag -z/,
    "pods --constructor": /unknown flag --constructor/,
    "pods --__proto__": /unknown flag --__proto__/,
    "pods --_=x": /unknown flag/,
    "pods --no-exec": /unknown flag --no-exec/,
    "pods --allNamespaces": /unknown flag --allNamespaces/,
    "pods --namespace.x=a": /unknown flag --namespace\.x/,
    "pods --n=a": /unknown flag --n\n/,
    "pods --get-yargs-completions": /unknown flag --get-yargs-completions/,
    "pods --version": /unknown flag --version/,
    "pods --exec=maybe": /"maybe" for --exec\nUse true or false/,
    "pools -o xml --exec": /unknown flag --exec/,
    "help pdos": /unknown command "pdos"/,
    "-- -x": /unknown command "-x"/,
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
    "pods shop/web -n pay": /"shop\/web" names the namespace "shop", but -n names "pay"/,
    "pods shop/web/0": /"shop\/web\/0" is not a name/,
    "services --service-cidr 10.96.0.0": /for --service-cidr/,
    "services --server-version latest": /for --server-version/,
    "rules pod-ip-ordr": /unknown rule "pod-ip-ordr"\nDid you mean pod-ip-order\?/,
  };
  for (const [line, message] of Object.entries(mistakes)) {
    it(`refuses ${line}`, async () => assertRefused(await cli(split(line)), message));
  }

  it("gives a request or a clear problem for any words", async () => {
    const word = fc.oneof(
      fc.constantFrom("pods", "help", "-n", "-A", "--", "-", "-o", "--help", "--grace"),
      fc.string({ unit: fc.constantFrom(..."-=Aonx_$0.") }),
    );
    await fc.assert(
      fc.asyncProperty(fc.array(word, { maxLength: 5 }), async (argv) => {
        await parseWords(argv).catch((error) => assert.ok(error instanceof Problem, error));
      }),
    );
  });

  it("adds up durations", () => {
    holds(fc.nat(99), fc.nat(99), fc.nat(99), (h, m, s) =>
      assert.equal(durationMs.parse(`${h}h${m}m${s}s`), (h * 3600 + m * 60 + s) * 1000),
    );
    assert.deepEqual(["90", "1.5m", "250ms"].map(durationMs.parse), [90_000, 90_000, 250]);
  });
});

describe("help", () => {
  const helpOn = async (name) => (await cli([name, "--help"], { columns: 200 })).stdout;

  it("says what -n and -A do in each command", async () => {
    const expectations = {
      pods: /--namespace NAME .*default: the context's/,
      ip: /--namespace NAME +Search only this namespace \(default: all\)/,
      nodes: /--namespace NAME +Has no effect.*\n.*--all-namespaces +Has no effect/,
      ranges: /--all-namespaces +Has no effect/,
      preflight: /--namespace NAME .*whose manifest names none/,
    };
    for (const [name, expected] of Object.entries(expectations)) assert.match(await helpOn(name), expected);
  });

  it("offers only the formats that a command takes, and names its default", async () => {
    for (const { name } of COMMANDS.filter(({ flags }) => flags.output)) {
      const [, offered] = /--output FORMAT +(.*)/.exec(await helpOn(name));
      for (const format of offered.replace(" (default)", "").split(", ")) await parsed(`${name} -o ${format}`);
      assert.ok(offered.includes(`${(await parsed(name)).flags.output} (default)`), name);
    }
  });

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
      for (const [, line] of examples) assert.ok(await parsed(line));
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

  it("adds the role of --exec or --kubelet to the JSON, and refuses those flags without --role", async () => {
    for (const flag of ["exec", "kubelet"]) {
      const { items } = JSON.parse((await cli(["rules", "--role", `--${flag}`, "-ojson"])).stdout);
      assert.deepEqual(
        items.map((item) => item.metadata.name),
        ["network-inspect", "network-inspect", `network-inspect-${flag}`],
      );
      assertRefused(await cli(["rules", `--${flag}`]), /only chooses a role to print/);
    }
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
