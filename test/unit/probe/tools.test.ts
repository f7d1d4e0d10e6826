import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import fc from "fast-check";
import { parseIP, texts } from "../../../src/address/ip.ts";
import { recipesFor, requestLines, requestText } from "../../../src/sources/live/probe/recipes.ts";
import { imageOf, Toolbox } from "../../../src/sources/live/probe/toolbox.ts";

const SEEDED = { seed: 32, numRuns: 100 };
const ip = parseIP("127.0.0.1");
const everything = { find: (name) => [name], mtu: 1500 };
const handshake = (port, speaksHTTP = true) => ({ type: "handshake", ip, port, speaksHTTP });
const lookup = (name) => ({ type: "lookup", name, fullNames: [name] });
const commandsOf = (probe, image = everything) => recipesFor(probe, image).flatMap(({ commands }) => commands);

describe("the commands of a probe", () => {
  it("never puts a name into a script, or where it could be an option or a pattern", () => {
    const scriptsOf = (name) =>
      commandsOf(lookup(name)).flatMap((words) => words.filter((_, at) => ["-c", "-e"].includes(words[at - 1])));
    const isSafe = (name) => {
      if (commandsOf(lookup(name)).length === 0) return;
      assert.doesNotMatch(name, /^-|[^\w.-]/);
      assert.deepEqual(scriptsOf(name), scriptsOf("web"));
    };
    fc.assert(
      fc.property(fc.oneof(fc.string(), fc.domain(), fc.constantFrom("-x", "a{b,c}", "$(id)")), isSafe),
      SEEDED,
    );
  });

  it("pads a large request to exactly one packet", () => {
    const fills = (mtu, port, [text, headers]) =>
      requestText(requestLines({ ip: parseIP(text), port, isLarge: true }, mtu)).length === mtu - headers;
    const ends = fc.constantFrom(["10.0.0.1", 52], ["2001:db8::1", 72]);
    fc.assert(
      fc.property(fc.integer({ min: 576, max: 9216 }), fc.integer({ min: 1, max: 65535 }), ends, fills),
      SEEDED,
    );
  });

  it("sends no request to a port that may not speak HTTP", () => {
    assert.ok(commandsOf(handshake(80)).some((words) => words.includes("wget")));
    assert.ok(
      !commandsOf(handshake(5432, false))
        .flat()
        .some((word) => word.startsWith("http")),
    );
  });

  it("runs nothing that lacks a deadline in an image without timeout", () => {
    const image = imageOf("program bash\nprogram getent\nprogram nslookup\nprogram cat\n");
    assert.deepEqual([...commandsOf(handshake(80), image), ...commandsOf(lookup("web"), image)], []);
  });

  it("finds the applets of busybox, and the MTU", () => {
    const { find, mtu } = imageOf("program busybox\nprogram curl\nmtu 1450\nnc\nping\n");
    assert.deepEqual([find("curl"), find("nc"), find("wget"), mtu], [["curl"], ["busybox", "nc"], undefined, 1450]);
  });

  it("tries the tools one by one in an image without a shell, and asks for none twice in vain", async () => {
    const asked = [];
    const toolbox = new Toolbox(async ([program]) => {
      asked.push(program);
      return program === "python3" ? { code: 0, output: "", errors: "" } : undefined;
    });
    assert.equal((await toolbox.send(handshake(80))).tool, "python3");
    await toolbox.send(handshake(81));
    assert.deepEqual(asked, ["sh", "curl", "nc", "perl", "python3", "python3"]);
  });
});

const HELPERS = ["timeout", "cat", "env"];
const isInstalled = (name) => spawnSync("sh", ["-c", 'command -v "$1"', "sh", name]).status === 0;

/** A container that has only this tool of the machine's, and whose variables name a proxy that does not answer. */
function toolboxWith(tool) {
  const survey = [tool, ...HELPERS].map((name) => `program ${name}\n`).join("");
  const env = { PATH: process.env.PATH, http_proxy: "http://127.0.0.1:1", ALL_PROXY: "http://127.0.0.1:1" };
  return new Toolbox(async ([program, ...words]) => {
    if (program === "sh") return { code: 0, output: survey, errors: "" };
    return new Promise((resolve) => {
      execFile(program, words, { env }, (error, output, errors) => resolve({ code: error?.code ?? 0, output, errors }));
    });
  });
}

describe("the real tools, on loopback", () => {
  let server, port, received;
  beforeEach(async () => {
    received = [];
    server = createServer((socket) => {
      socket.on("error", () => {});
      socket.once("data", (data) => {
        received.push(data.toString());
        socket.end("HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\nContent-Length: 0\r\n\r\n");
      });
    });
    await once(server.listen(0, ip.text), "listening");
    port = server.address().port;
  });
  afterEach(() => server.close());

  const withTools = (tools, title, test) => {
    for (const tool of tools) {
      const maybe = [tool, ...HELPERS].every(isInstalled) ? it : it.skip;
      maybe(`${tool} ${title}`, () => test(toolboxWith(tool), tool));
    }
  };
  const SENDERS = ["curl", "bash", "perl", "python3", "node"];

  withTools([...SENDERS, "wget"], "tells an open port from a closed one", async (toolbox, tool) => {
    assert.equal((await toolbox.send(handshake(port))).outcome, "answered");
    assert.equal(received.length, tool === "wget" ? 1 : 0);
    await once(server.close(), "close");
    assert.equal((await toolbox.send(handshake(port))).outcome, "refused");
  });

  withTools(SENDERS, "sends one request of a packet's size, and follows no redirect", async (toolbox, tool) => {
    const result = await toolbox.send({ type: "request", ip, port, isLarge: true });
    assert.deepEqual(result, { outcome: "answered", tool, bytes: 1500 });
    assert.deepEqual(
      received.map(({ length }) => length),
      [1448],
    );
  });

  withTools(["getent", "curl", "perl", "python3", "node"], "looks up localhost", async (toolbox) => {
    assert.ok(texts((await toolbox.send(lookup("localhost"))).addresses).includes(ip.text));
  });
});
