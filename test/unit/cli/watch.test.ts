import assert from "node:assert/strict";
import yaml from "js-yaml";
import { listenAddress } from "../../../src/cli/args/values.ts";
import { Problem } from "../../../src/util/problem.ts";
import { assertRefused, cli } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { node } from "../../support/objects.ts";
import { WatchOutput } from "../../support/watch.ts";

describe("the flags of a watch", () => {
  const refusals = {
    "pods -w -f cluster.json": /not go with -f/,
    "pods -w --contexts a,b": /one watch for each context/,
    "pods -w --all-contexts": /one watch for each context/,
    "pods -w --exec": /not go with --exec/,
    "nodes -w --kubelet": /not go with --kubelet/,
    "pools -w --as-of now": /not go with --as-of/,
    "all -Aw -o junit": /not go with -o junit/,
    "all -Aw -o markdown": /not go with -o markdown/,
    "all -Aw -o html": /not go with -o html/,
    "all -w -o prometheus": /use --metrics-address/,
    "all --metrics-address :9090": /needs --watch/,
    "all -w --metrics-address 9090": /HOST:PORT/,
    "all -w --metrics-address :70000": /HOST:PORT/,
    "all -w --metrics-address ::1:9090": /HOST:PORT/,
  };
  for (const [line, message] of Object.entries(refusals)) {
    it(`refuse ${line}`, async () => assertRefused(await cli(line.split(" ")), message));
  }

  it("take an address as Go's servers do", () => {
    const parsed = [":9090", "localhost:1", "[::1]:65535"].map(listenAddress.parse);
    assert.deepEqual(
      parsed.map(({ host, port }) => [host, port]),
      [
        [undefined, 9090],
        ["localhost", 1],
        ["::1", 65535],
      ],
    );
  });
});

describe("a watch of a server that misbehaves", () => {
  const against = useFakeServer();
  const broken = node("n1", ["bad"], { meta: { resourceVersion: "1" } });

  /** Answers each watch with `onWatch`, and stops the plugin once `isDone` holds. */
  async function watching(onWatch, isDone, format = "json") {
    const output = new WatchOutput();
    const stopping = new AbortController();
    const nodes = (query, response) =>
      query.has("watch")
        ? onWatch(response)
        : { kind: "NodeList", metadata: { resourceVersion: "1" }, items: [broken] };
    const argv = ["nodes", "-w", "-o", format, "--rule=node-address-invalid"];
    const running = against({ "/api/v1/nodes": nodes }, argv, { written: output, signal: stopping.signal });
    await output.until("the end", () => isDone(output)).finally(() => stopping.abort());
    const { code, requests } = await running;
    assert.equal(code, 0);
    return Object.assign(output, { requests });
  }

  const event = (type, object) => `${JSON.stringify({ type, object })}\n`;
  const later = (body) => (response) => {
    response.flushHeaders();
    setTimeout(() => response.end(body), 1000);
  };
  const answers = {
    "ends each watch at once": [(response) => response.end(), /ends each watch at once/],
    "answers with a web page": [(response) => response.end("<html>\n"), /could not watch nodes/],
    "says that a web page will follow": [
      (response) => response.writeHead(200, { "Content-Type": "text/html" }).flushHeaders(),
      /is a web page/,
    ],
    "sends a web page a second later": [later("<html>\n"), /could not watch nodes/],
    "ends an empty stream a second later": [later(""), /ends each watch early/],
    "answers with a list": [() => ({ kind: "NodeList", items: [] }), /type is missing/],
    "sends only errors": [(response) => response.end(event("ERROR", { code: 500 })), /with an error/],
    "sends a malformed node": [(response) => response.end(event("MODIFIED", { ...broken, spec: 1 })), /spec should be/],
    "is overloaded": [(response) => response.writeHead(429).end(), /answered 429/],
  };
  for (const [behaviour, [onWatch, reason]] of Object.entries(answers)) {
    it(`says that it is cut off, and keeps its findings, if the server ${behaviour}`, async () => {
      const { stderr, changes } = await watching(onWatch, ({ stderr }) => stderr.includes("cut off"));
      assert.match(stderr, reason);
      assert.deepEqual(changes, ["ADDED node-address-invalid n1"]);
    });
  }

  it("waits as long as the server asks, and says at once that it is cut off", async () => {
    const times = [];
    const onWatch = (response) => (times.push(performance.now()), response.writeHead(429, { "Retry-After": 6 }).end());
    const { stderr } = await watching(onWatch, () => times.length > 1);
    assert.match(stderr, /cut off.*answered 429/);
    assert.ok(times[1] - times[0] > 5900);
  }).timeout(30_000);

  it("goes on from a bookmark", async () => {
    let count = 0;
    const onWatch = (response) => (count++, response.end(event("BOOKMARK", { metadata: { resourceVersion: "42" } })));
    const { requests } = await watching(onWatch, () => count > 1);
    const versions = requests.flatMap(({ url }) => url.searchParams.get("resourceVersion") ?? []);
    assert.deepEqual(versions.slice(0, 2), ["1", "42"]);
  });

  it("prints each event as a document of its own in YAML", async () => {
    const { stdout } = await watching(
      (response) => response.flushHeaders(),
      ({ stderr }) => stderr,
      "yaml",
    );
    assert.deepEqual(
      yaml.loadAll(stdout + stdout).map(({ type }) => type),
      ["ADDED", "ADDED"],
    );
  });

  it("ends with an error if an event cannot be written", async () => {
    const written = {
      stderr: "",
      set stdout(text) {
        throw new Problem("cannot write the output", "Make room.");
      },
    };
    const nodes = (query, response) =>
      query.has("watch")
        ? void response.write(event("ADDED", broken))
        : { kind: "NodeList", metadata: { resourceVersion: "1" }, items: [] };
    const argv = ["nodes", "-w", "-o", "json", "--rule=node-address-invalid"];
    const { code, stderr } = await against({ "/api/v1/nodes": nodes }, argv, { written });
    assert.equal(code, 2);
    assert.match(stderr, /Watching for changes.*\nerror: cannot write the output/);
  });

  it("ends at once when it is stopped before the server has answered", async () => {
    const stopping = new AbortController();
    const routes = { "/version": () => void stopping.abort() };
    const { code, stdout, stderr } = await against(routes, ["nodes", "-w"], { signal: stopping.signal });
    assert.deepEqual([code, stdout, stderr], [0, "", ""]);
  });
});
