import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import fc from "fast-check";
import yaml from "js-yaml";
import { SEED } from "../../support/arbitraries.ts";
import { assertRefused, brief, cli, cliOn, parseReport, useScratch } from "../../support/cli.ts";
import { asYAML, typedList } from "../../support/dumps.ts";
import {
  componentPod,
  ipAddress,
  list,
  LONG_AGO,
  node,
  NOW,
  pod,
  service,
  serviceCIDR,
  slice,
} from "../../support/objects.ts";

const objects = JSON.parse(JSON.stringify([node("n1"), pod("agent", ["192.0.2.99"], { hostNetwork: true })]));
const json = JSON.stringify(list(objects), undefined, 4);
const lineOf = (text, piece) => text.slice(0, text.indexOf(piece)).split("\n").length;
const FOUND = ["error pod-host-network-ip agent"];

describe("reading files", () => {
  const scratch = useScratch();
  const inspect = (...contents) =>
    cli([
      "all",
      "-ojson",
      "--as-of",
      NOW,
      ...contents.flatMap((content, index) => ["-f", scratch(`file-${index}`, content)]),
    ]);

  const forms = {
    "a JSON list": [json],
    "a YAML list": [asYAML(list(objects))],
    "YAML documents": [`---\n${objects.map(asYAML).join("---\n")}---\n`],
    "one object in each file": objects,
    "typed lists whose items have no kind": [typedList("Node", [objects[0]]), typedList("Pod", [objects[1]])],
    "a typed list whose kind comes last": [objects[0], asYAML(typedList("Pod", [objects[1]]))],
    "JSON Lines": [objects.map((object) => JSON.stringify(object)).join("\n")],
    "a bare array": [objects],
    "a bare sequence": [asYAML(objects)],
    "an array of lists": [objects.map((object) => list([object]))],
    "YAML lists appended to one file": [objects.map((object) => asYAML(list([object]))).join("")],
    "indented YAML": [yaml.dump(list(objects)).replace(/^/gm, "    ")],
    "aliases from one item to another": [
      asYAML(list(objects)).replace("name: n1", "name: &node n1").replace("nodeName: n1", "nodeName: *node"),
    ],
    "a code fence, and a time zone without a colon": [
      "```yaml\n" + asYAML(list(objects)).replaceAll(":00Z", ":00+0100") + "```\n",
    ],
    gzip: [gzipSync(json)],
    "prompts and warnings around JSON": [
      `[root@box ~]# kubectl get -o json\nWarning: v1 {is} old\nHello\n${json}\n[root@box ~]# `,
    ],
    "prompts and warnings around YAML": [
      `PS C:\\> kubectl get -o yaml\nwarning: old\n${asYAML(list(objects))}dana@box:~$ \n`,
    ],
    "a captured terminal, with colours": [
      `Script started on 2025-06-10\r\n\x1b[?2004hdana@box:~$ kubectl get\r\n\x1b[?2004l\r${json.replaceAll(/"\w+":/g, "\x1b[34;1m$&\x1b[0m")}\n$ exit\nexit\n`,
    ],
    "YAML in a captured terminal": [
      `\x1b]0;box\x07\x1b[?2004hdana@box:~$ kubectl get\r\n\x1b[?2004l\r${asYAML(list(objects)).replaceAll("\n", "\r\n")}`,
    ],
    "joined files that each have a byte-order mark": [objects.map((each) => `\ufeff---\n${asYAML(each)}`).join("")],
    "YAML before a shell's last words": [
      `${asYAML(list(objects))}$ exit\nlogout\n\nScript done on 2025-06-10 12:00:09+00:00\n`,
    ],
    "YAML saved again, without quotes": [
      asYAML(
        list([...objects, pod("b", ["fd00:1::"], { labels: { a: "1", b: "true" }, meta: { resourceVersion: "7" } })]),
      )
        .replaceAll("'", "")
        .replaceAll("T00:00:00Z", " 00:00:00+00:00"),
    ],
    "big-endian UTF-16 without a mark": [Buffer.from(asYAML(list(objects)), "utf16le").swap16()],
    "a byte-order mark and CRLF": [`\ufeff${json.replaceAll("\n", "\r\n")}`],
    "PowerShell's UTF-16": [Buffer.from(`\ufeff${json}`, "utf16le")],
    "YAML that leaves times and 1e7 unquoted": [
      asYAML(list(objects))
        .replaceAll(/'(2025[^']*)'/g, "$1")
        .replace("annotations: {}", "annotations: {rate: 1e7}"),
    ],
  };
  for (const [form, contents] of Object.entries(forms)) {
    it(`takes ${form}`, async () => assert.deepEqual(brief(parseReport(await inspect(...contents))), FOUND));
  }

  it("passes over other kinds, and other groups' kinds of the same name", async () => {
    const others = [
      { kind: "Deployment", apiVersion: "apps/v1" },
      { kind: "Node", apiVersion: "longhorn.io/v1beta2", status: { conditions: {} } },
    ];
    assert.deepEqual(parseReport(await inspect(list([...objects, ...others]))).inspected, { Pod: 1, Node: 1 });
  });

  it("passes over nonsense where it only looks for the time", async () => {
    const odd = [
      { kind: "Lease", apiVersion: { toString: 1 } },
      pod("a", [], { meta: { deletionTimestamp: NOW, deletionGracePeriodSeconds: -1e15 } }),
    ];
    assert.equal(parseReport(await cliOn(odd, ["pods", "-ojson"])).asOf, LONG_AGO);
  });

  it("keeps the newer of two copies, whichever comes first", async () => {
    const [old, current] = [
      ["192.0.2.99", "9"],
      ["192.0.2.1", "10"],
    ].map(([ip, resourceVersion]) => node("n1", [ip], { meta: { resourceVersion } }));
    for (const nodes of [
      [old, current],
      [current, old],
    ])
      assert.deepEqual(brief(parseReport(await inspect(...nodes, objects[1]))), FOUND);
  });

  it("tells the newer copy by its timestamps where there are no versions", async () => {
    const nodes = [node("n1", ["192.0.2.1"], { created: NOW }), node("n1", ["192.0.2.99"])];
    for (const copies of [nodes, nodes.toReversed()])
      assert.deepEqual(brief(parseReport(await inspect(...copies, objects[1]))), FOUND);
  });

  it("tells an empty typed list from a kind that is absent", async () => {
    const reason = async (...contents) =>
      parseReport(await inspect(objects[1], ...contents)).skipped.find(({ rule }) => rule === "pod-host-ip").reason;
    assert.match(await reason(), /holds no nodes/);
    assert.match(await reason(typedList("Node", [])), /may lack some nodes/);
  });

  const aliasBomb = Array.from(
    { length: 9 },
    (_, n) => `a${n}: &a${n} [${Array(10).fill(n ? `*a${n - 1}` : "x")}]`,
  ).join("\n");
  const malformed = {
    "an empty file": ["\n", /file-0 is empty/],
    "a table": ["NAME   READY   STATUS\nweb    1/1     Running\n", /is a table, not JSON or YAML/],
    prose: ["Here is the output that you asked for\n", /is not JSON or YAML at line 1/],
    "kubectl's error": ["The connection to the server was refused\n", /a request to the cluster failed/],
    "a binary file": [Buffer.from([0x7f, 0x45, 0, 0]), /is binary/],
    "the start of a zip archive": ["PK\x03\x04", /zip archive that is damaged or ends too early/],
    "kubectl describe": ["Name:  web\nNamespace:  default\n", /kubectl describe/],
    "gzip that is cut short": [gzipSync(json).subarray(0, -3), /gzip data that ends too early/],
    "JSON without its start": [json.slice(json.indexOf('"status"')), /not valid/],
    "prose after JSON": [`${json}\nAnd so on`, /other text follows a document/],
    "a missing comma between items": [
      json.replace(/},(\s+{\s+"apiVersion)/, "}$1"),
      new RegExp(`at line ${lineOf(json, '"Pod"') - 2}: a comma is missing`),
    ],
    "a mistake within an item": [
      json.replace('"Pod",', '"Pod",,'),
      new RegExp(`not valid JSON at line ${lineOf(json, '"Pod"')}`),
    ],
    "a mistake within an item of YAML": [
      asYAML(list(objects)).replace("kind: Pod", "kind: Pod: a"),
      new RegExp(`not valid YAML at line ${lineOf(asYAML(list(objects)), "kind: Pod")}`),
    ],
    "truncated JSON": [json.slice(0, 700), /JSON that ends too early/],
    "truncated YAML": [asYAML(list(objects)).replace(/kind: List\n$/, ""), /cut short/],
    "a stray comma": [json.replace('"v1",', '"v1",,'), /not valid JSON at line 2/],
    "bad indentation": ["kind: Pod\nmetadata:\n  name: a\n name: b\n", /not valid YAML at line 4/],
    "a misspelt kind of policy": [
      list([node("n1"), { apiVersion: "projectcalico.org/v3", kind: "networkpolicy", metadata: { name: "deny" } }]),
      /kind "networkpolicy" should be spelt NetworkPolicy/,
    ],
    "a misspelt kind": [list([{ ...node("n1"), kind: "NODE" }]), /kind "NODE" should be spelt Node/],
    "an object without a name": [{ kind: "Pod", metadata: {} }, /in a Pod, metadata\.name is missing/],
    "an item without a kind": [list([{ metadata: { name: "a" } }]), /at line 1, an item has no kind/],
    "a field of the wrong type": [
      pod("web", [], { status: { podIPs: ["10.0.0.1"] } }),
      /in Pod "default\/web", status\.podIPs\[0\] should be an object/,
    ],
    "a list in place of an object": [{ ...node("n1"), status: [] }, /status should be an object/],
    "a time that is none": [pod("web", [], { created: "web 1" }), /creationTimestamp should be a time/],
    "aliases that multiply": [aliasBomb, /aliases expand to more than/],
    "a list that contains itself": ["kind: List\nitems: &a [*a]\n", /aliases expand to more than/],
    "endless nesting": [`a: ${"[".repeat(50_000)}`, /deeper than the limit of 200 levels at line 1/],
    "endless nesting in JSON": ["[".repeat(50_000), /deeper than the limit of 200 levels at line 1/],
    "a huge object": [`[{"a": "${"x".repeat(33e6)}`, /limit of 32 MB for one object, at line 1/],
    "a huge object in YAML": [`a: ${"x".repeat(33e6)}`, /limit of 32 MB for one object, at line 1/],
  };
  for (const [what, [content, message]] of Object.entries(malformed)) {
    it(`refuses ${what}`, async () => assertRefused(await inspect(content), message));
  }

  it("refuses a missing file", async () => {
    assertRefused(
      await cli(["pods", "-f", scratch("absent.json")]),
      /cannot read .*absent\.json: no such file or directory/,
    );
  });

  it("never repeats what stands near a mistake", async () => {
    for (const content of [
      '{"value": hunter2}',
      "value: *hunter2",
      "value: !hunter2 x",
      'value: "hunter2',
      pod("web", [], { spec: { hostNetwork: "hunter2" } }),
    ]) {
      assertRefused(await inspect(content), /^(?![^]*hunter2)/);
    }
  });

  it("gives a report or a clear error whatever value a field has", async () => {
    const sample = JSON.stringify([
      ...objects,
      componentPod("kube-apiserver", { flags: ["--service-cluster-ip-range=10.96.0.0/16"] }),
      service("web", ["10.96.0.5"]),
      slice("web", ["10.244.0.5"]),
      ipAddress("10.96.0.5", "web"),
      serviceCIDR(["10.96.0.0/16"]),
    ]);
    const replaceField = fc.asyncProperty(fc.nat(150), fc.jsonValue({ maxDepth: 1 }), async (target, replacement) => {
      let seen = 0;
      const mutated = JSON.parse(sample, (key, value) => (seen++ === target && key !== "" ? replacement : value));
      const result = await cliOn(mutated, ["all", "-owide"]);
      if (result.code === 2) assertRefused(result, /standard input/);
      else assert.match(result.stdout, /inspected/);
    });
    await fc.assert(replaceField, { seed: SEED, numRuns: 400 });
  });
});
