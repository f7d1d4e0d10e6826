import assert from "node:assert/strict";
import yaml from "js-yaml";
import { assertRefused, cli, parseReport, useScratch } from "../../support/cli.ts";
import { asYAML, writeTree } from "../../support/dumps.ts";
import { condition, list, LONG_AGO, node, pod, service } from "../../support/objects.ts";

const OBJECTS = JSON.parse(JSON.stringify(list([node("n1"), pod("web", ["10.244.0.5"], { labels: { on: "true" } })])));
const YAML = asYAML(OBJECTS);
const JSON_TEXT = JSON.stringify(OBJECTS, undefined, 2);
const read = (stdin, command = "all") => cli([command, "-ojson", "-f", "-"], { stdin });
const snakeCase = (key) => key.replace(/([a-z])([A-Z]+)/g, "$1_$2").toLowerCase();

describe("text that another program has touched", () => {
  const scratch = useScratch();
  const TOUCHED = {
    "curly quotes around a condition": [
      YAML.replaceAll("'True'", "“True”"),
      /status\.conditions\[0\]\.status should be/,
    ],
    "curly quotes around a label": [YAML.replace("'true'", "‘true’"), /metadata\.labels has curly quotes/],
    "curly quotes around an IP": [YAML.replace("podIP: 10.244.0.5", "podIP: “10.244.0.5”"), /status\.podIP has curly/],
    "curly quotes all over JSON": [JSON_TEXT.replace(/"([^"]*)"/g, "“$1”"), /not valid JSON at line 2/],
    "a condition in other words": [YAML.replaceAll("'True'", "Yes"), /status should be True, False or Unknown/],
    "Python's keys": [
      YAML.replace(/\w+(?=:)/g, (key) => (key.startsWith("pod") ? snakeCase(key) : key)),
      /in Pod "default\/web", status\."pod_ip" is not how Kubernetes spells podIP/,
    ],
    "Python's keys all over": [JSON_TEXT.replace(/\w+(?=":)/g, snakeCase), /is not how Kubernetes spells/],
    "a key in other capitals": [YAML.replace("nodeName", "nodename"), /is not how Kubernetes spells nodeName/],
    "the quoting of an email": [YAML.replace(/^/gm, "> "), /not JSON or YAML at line 1/],
    "the quoting of an email, twice and around JSON": [
      `Dana wrote:\n${JSON_TEXT.replace(/^/gm, ">> ")}`,
      /not JSON or YAML at line 1/,
    ],
    "no-break spaces": [
      YAML.replace(/^ +/gm, (spaces) => "\u00a0".repeat(spaces.length)),
      /not valid YAML at line \d+/,
    ],
    "dashes for list items": [YAML.replace(/^( *)- /gm, "$1– "), /not valid YAML at line 4/],
    "line numbers": [
      YAML.split("\n")
        .map((line, index) => `${index + 1}\t${line}`)
        .join("\n"),
      /not JSON or YAML at line 1/,
    ],
    "prose after YAML's code fence": ["```yaml\n" + YAML + "```\nAny ideas?\n", /line \d+: other text follows/],
    "a list after YAML's code fence": ["```\n" + YAML + "```\n\n- one\n- two\n", /line \d+: other text follows/],
    "prose after JSON's code fence": ["```json\n" + JSON_TEXT + "\n```\nThanks!\n", /line \d+: other text follows/],
  };
  for (const [what, [text, says]] of Object.entries(TOUCHED)) {
    it(`is refused for ${what}, named or in a folder`, async () => {
      assertRefused(await read(text), says);
      const folder = writeTree(scratch(what), { "n2.json": JSON.stringify(node("n2")), "saved.yaml": text });
      assertRefused(await cli(["all", "-f", folder]), says);
    });
  }

  it("is read from two code fences, and with any status on another program's condition", async () => {
    const gated = pod("b", [], { status: { conditions: [condition("example.com/gate", "open")] } });
    const text = ["```yaml", YAML, "```", "```yaml", asYAML(gated), "```"].join("\n");
    assert.deepEqual(parseReport(await read(text)).inspected, { Pod: 2, Node: 1 });
  });

  it("is read with a slip in its apiVersion", async () => {
    const text = YAML.replace("- apiVersion: v1\n  kind: Pod", "- apiVersion: core/v1\n  kind: Pod");
    assert.notEqual(text, YAML);
    assert.deepEqual(parseReport(await read(text)).inspected, { Pod: 1, Node: 1 });
  });
});

describe("YAML with values that seem to lack quotes", () => {
  const savedItem = async (text) => parseReport(await read(text, "snapshot")).items[0];
  const withMessage = (message) =>
    asYAML(node("n1", undefined, { ready: condition("Ready", "True", LONG_AGO, { message: "$" }) })).replace(
      "$",
      message,
    );

  const VALID = [
    '"no route\n      gateway: fd00:1::\n      is down"',
    "'gateway: ***HIDDEN***'",
    "|\n      gateway: fd00:1::\n      - ***HIDDEN***",
  ];
  for (const message of VALID) {
    it(`is left as it is where it is valid, as in ${JSON.stringify(message)}`, async () => {
      const text = withMessage(message);
      assert.equal((await savedItem(text)).status.conditions[0].message, yaml.load(text).status.conditions[0].message);
    });
  }

  it("is repaired where it is not", async () => {
    for (const ip of ["fd00:96::", "***HIDDEN***"]) {
      const { spec } = await savedItem(asYAML(service("web", [ip])).replaceAll(`'${ip}'`, ip));
      assert.deepEqual([spec.clusterIP, spec.clusterIPs], [ip, [ip]]);
    }
  });
});
