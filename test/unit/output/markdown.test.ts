import assert from "node:assert/strict";
import fc from "fast-check";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { split } from "shlex";
import { bullets, code, heading, markdown, paragraph, strong, table } from "../../../src/output/markdown/nodes.ts";
import { printable } from "../../../src/output/terminal/escape.ts";
import { VERSION } from "../../../src/util/version.ts";
import { holds } from "../../support/arbitraries.ts";
import { cli, cliOn, useScratch } from "../../support/cli.ts";
import {
  AS_OF,
  FAULTY_FLAGS,
  faultyCluster,
  LARGE_FLAGS,
  largeFaultyCluster,
  onHost,
} from "../../support/faulty-clusters.ts";
import { clusterWith, XML_NAME } from "../../support/hostile.ts";
import { list, node } from "../../support/objects.ts";

/** Reads Markdown as GitHub does. */
const parse = (text) => fromMarkdown(text, { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] });
const nodesOf = (tree) => [tree, ...(tree.children ?? []).flatMap(nodesOf)];
const ofType = (tree, wanted) => nodesOf(tree).filter(({ type }) => type === wanted);
const textOf = (tree) =>
  nodesOf(tree)
    .map(({ value = "" }) => value)
    .join("");
const rowsOf = (tree) => ofType(tree, "tableRow").map(({ children }) => children.map(textOf).join(" | "));
const itemsOf = (tree) => ofType(tree, "listItem").map(textOf);
const treeOf = async (objects, argv) => parse((await cliOn(objects, [...argv, "-o", "markdown"])).stdout);

const OWN_TYPES = "root heading paragraph text strong inlineCode code list listItem table tableRow tableCell".split(
  " ",
);
/** What a tracker acts on outside code: mentions, references, emoji, links, maths and commands. */
const ACTIVE = /[@#$!~%&<]|:\w+:|:\/\/|www\.|^\//i;

function assertInert(tree) {
  assert.deepEqual(
    nodesOf(tree).filter(({ type }) => !OWN_TYPES.includes(type)),
    [],
  );
  assert.deepEqual(
    ofType(tree, "text").filter(({ value }) => ACTIVE.test(value)),
    [],
  );
}

describe("-o markdown", () => {
  const scratch = useScratch();

  it("names the input, the time, the scope, the rules and the version, and what was not checked", async () => {
    const items = itemsOf(
      await treeOf(faultyCluster(), ["all", "-n", "shop", "-l", "!x", "--skip-rule=pod-host-ip", ...FAULTY_FLAGS]),
    );
    assert.deepEqual(items.slice(0, 5), [
      "Input: standard input",
      "Time: 2025-06-10T12:00:00Z",
      "Scope: namespace shop; labels !x",
      "Rules: pod-* without pod-host-ip, node-*, service-*, pool-*",
      `Plugin: network-inspect ${VERSION}`,
    ]);
    assert.ok(items.includes("Not checked: service-ip-allocation (the input holds no IPAddresses)."));
  });

  it("has a table of the findings, their explanations and commands, and the exit code of the table", async () => {
    const { code, stdout } = await cliOn(faultyCluster(), ["all", "-o", "markdown", "--complete", ...FAULTY_FLAGS]);
    const tree = parse(stdout);
    assert.equal(code, 1);
    assert.ok(rowsOf(tree).includes("warning | pod shop/cart | pod-host-ip | 192.0.2.98 | 192.0.2.1"));
    assert.ok(itemsOf(tree).includes("Evidence: node n1 lists InternalIP 192.0.2.1."));
    assert.ok(ofType(tree, "code").some(({ value }) => value === "kubectl delete pod agent-0 -n monitoring"));
    // The table would fold this info away.
    assert.match(textOf(tree), /shop\/web has no backend/);
  });

  it("fits a comment on GitHub however many findings there are, and counts the rest", async () => {
    const { stdout } = await cliOn(largeFaultyCluster(500), ["all", "-o", "markdown", ...LARGE_FLAGS]);
    assert.ok(stdout.length < 65_536 / 4);
    assert.match(textOf(parse(stdout)), /and 980 more/);
  });

  it("explains a Service from its verdict, with the path and the backends", async () => {
    const tree = parse((await cli(split("explain service/search -f examples/shop.json -o markdown"))).stdout);
    assert.match(ofType(tree, "strong").map(textOf).join("\n"), /^service shop\/search fails: /m);
    assert.ok(rowsOf(tree).includes("BROKEN | Backends | 0 of 2 pods ready"));
    assert.ok(itemsOf(tree).includes("Scope: service shop/search"));
    assert.match(itemsOf(tree).join("\n"), /^search-\S+ on n2: not ready[^]*^Not examined: /m);
  });

  it("explains a node, with what another --node-ip would do", async () => {
    const words = "explain node/n2 --node-ip 2001:db8::12,192.0.2.12 -f examples/dual-stack.json -o markdown";
    const tree = parse((await cli(split(words))).stdout);
    assert.ok(ofType(tree, "heading").map(textOf).includes("What if --node-ip=2001:db8::12,192.0.2.12"));
    assert.match(rowsOf(tree).join("\n"), /hostIPs become \| 2001:db8::12, 192\.0\.2\.12$/m);
  });

  it("shows a diff, with its warning", async () => {
    const tree = parse(
      (await cli(split("diff examples/timeouts.json examples/cluster.json --complete -o markdown"))).stdout,
    );
    assert.ok(rowsOf(tree).includes("node n1 | status.addresses[InternalIP] | 192.0.2.11 | 192.0.2.111"));
    assert.match(textOf(tree), /Warning: these are two different clusters.*Added.*Resolved.*Addresses.*Not checked/);
  });

  const hostileTexts = [
    XML_NAME,
    "x\u001b[2J\u009b\u202e\r\n# fake",
    "![a](http://a.test/b) <img src=a> www.a.test a@b.test",
    "@team #1 :100: $a$ ~~b~~ **c** `d` ```",
    "a|b\\|c\\",
    "/close",
  ];
  for (const text of hostileTexts) {
    it(`keeps ${JSON.stringify(text)} text in a report, an explanation and a diff`, async () => {
      const objects = clusterWith(text);
      const before = scratch("before.json", list([node("n2", ["192.0.2.2"])]));
      const after = scratch("after.json", list(objects));
      const trees = [
        await treeOf(objects, ["all", ...AS_OF]),
        await treeOf(objects, ["explain", "service/web", "-n", "default", ...AS_OF]),
        await treeOf(objects, ["explain", "pod/stuck", "-n", "default", ...AS_OF]),
        parse((await cli(["diff", before, after, "-o", "markdown"])).stdout),
      ];
      for (const tree of trees) {
        assertInert(tree);
        assert.ok(textOf(tree).includes(printable(text).replace("\\|", "\\\\u007c")), textOf(tree));
        for (const { children: rows } of ofType(tree, "table")) {
          assert.equal(new Set(rows.map(({ children }) => children.length)).size, 1);
        }
      }
    });
  }

  it("keeps a name one word of a command, inside its block", async () => {
    const name = "a'; $(x)\n```\n# b";
    const [command] = ofType(await treeOf([node("n1"), onHost(name, ["192.0.2.99"])], ["pods", ...AS_OF]), "code");
    assert.deepEqual(split(command.value), ["kubectl", "delete", "pod", printable(name), "-n", "default"]);
  });

  it("gives back any text as it was, in every place", () => {
    const unit = fc.constantFrom(..."ab1 .,:;'\"()[]<>!*_~`|\\&#@$=-+/\n", "www.", "http://", "&amp;", "1. ");
    const anyText = fc
      .string({ unit, maxLength: 14 })
      .map((text) => text.trim())
      .filter((text) => text && !text.includes("\\|"));
    holds(anyText, (text) => {
      const blocks = [
        heading(2, text),
        paragraph(text),
        paragraph([strong(text)]),
        ...bullets([text]),
        ...table(["a", "b"], [[text, [code(text)]]]),
      ];
      const tree = parse(markdown(blocks));
      assertInert(tree);
      const [title, plain, bold, items, grid] = tree.children;
      const shown = [title, plain, bold, items, ...grid.children[1].children].map(textOf);
      assert.deepEqual(shown, Array(6).fill(printable(text)));
    });
  });
});

describe("a very long value in Markdown", () => {
  for (const run of [".", ")", '"', "_", "*", "[", "@", "www.", " ", "`", "\n", "@ "]) {
    it(`is shortened and stays inert if it repeats ${JSON.stringify(run)}`, async () => {
      const { stdout } = await cliOn(clusterWith(`x${run.repeat(50_000)}x`), ["all", "-A", "-o", "markdown"]);
      assert.ok(stdout.includes("..."));
      assert.ok(Math.max(...stdout.split("\n").map(({ length }) => length)) < 30_000);
      assertInert(parse(stdout));
    });
  }

  it("leaves the rest of its sentence, and the longest valid name stays whole", () => {
    const name = `${"n".repeat(63)}/${"a".repeat(253)}`;
    const text = markdown([paragraph(`${name} has ${"b".repeat(50_000)} as its IP`)]);
    assert.equal(text, `${name} has ${"b".repeat(330)}... as its IP\n`);
  });
});
