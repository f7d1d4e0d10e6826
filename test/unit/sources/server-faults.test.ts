import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { assertRefused, parseReport } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { node, pod, service } from "../../support/objects.ts";

const NODES = "/api/v1/nodes";

describe("a faulty server", () => {
  const against = useFakeServer();

  it("is read past an empty page, with GETs that carry no credential over plain HTTP", async () => {
    const pages = {
      null: page("Node", [node("n1")], "a"),
      a: page("Node", [], "b"),
      b: page("Node", [node("n2", ["192.0.2.2"])]),
    };
    const result = await against({ [NODES]: (query) => pages[query.get("continue")] }, ["nodes", "-ojson"]);
    assert.deepEqual(parseReport(result).inspected, { Node: 2 });
    assert.deepEqual(
      new Set(result.requests.map(({ method, headers }) => `${method} ${headers.authorization}`)),
      new Set(["GET undefined"]),
    );
  });

  it("gives the time by its own clock", async () => {
    const route = (_, response) => response.setHeader("Date", "Tue, 10 Jun 2025 12:00:00 GMT") && page("Node", []);
    assert.equal(
      parseReport(await against({ [NODES]: route }, ["nodes", "--rule=node-address-missing", "-ojson"])).asOf,
      "2025-06-10T12:00:00Z",
    );
  });

  const faults = {
    "sends JSON that is no list": [() => ({ kind: "Status" }), /no NodeList/],
    "sends JSON that is cut short": [(_, response) => response.end('{"kind":"NodeList","items":['), /ends too early/],
    "sends more than the limit, compressed": [
      (_, response) => {
        const member = gzipSync(Buffer.alloc(10_000_000));
        response.setHeader("Content-Encoding", "gzip").end(Buffer.concat(Array(51).fill(member)));
      },
      /over 500 MB; lower --chunk-size/,
    ],
  };
  for (const [fault, [route, message]] of Object.entries(faults)) {
    it(`that ${fault} is an error, never a clean report`, async () => {
      assertRefused(await against({ [NODES]: route }, ["nodes"]), message);
    });
  }

  it("has the credentials in its messages and warnings hidden", async () => {
    const route = (_, response) => {
      response.writeHead(400, { Warning: '299 - "proxy token=hunter2 is old"' });
      response.end(JSON.stringify({ message: "Get https://root:hunter2@etcd.example: EOF" }));
    };
    const { stderr } = await against({ [NODES]: route }, ["nodes"]);
    assert.match(stderr, /https:\/\/\(hidden\)@etcd\.example/);
    assert.doesNotMatch(stderr, /hunter2/);
  });

  it("that fails only on what the rules consult gives exit code 3", async () => {
    const routes = {
      "/api/v1/namespaces/default/pods": () => page("Pod", [pod("web", ["10.244.0.5"])]),
      [NODES]: (_, response) => response.writeHead(503).end(),
    };
    const { code, skipped } = parseReport(await against(routes, ["pods", "-ojson"]));
    assert.equal(code, 3);
    assert.deepEqual(new Set(skipped.map((skip) => skip.code)), new Set(["failed"]));
  });

  it("that loses a later page has not stopped serving the API", async () => {
    const routes = {
      "/api/v1/services": () => page("Service", [service("web", ["10.96.0.5"])]),
      "/apis/discovery.k8s.io/v1/endpointslices": (query, response) =>
        query.has("continue") ? response.writeHead(404).end() : page("EndpointSlice", [], "a"),
    };
    const { code, skipped } = parseReport(
      await against(routes, ["services", "-A", "--rule=service-endpoint-stale", "-ojson"]),
    );
    assert.deepEqual([code, skipped[0].code], [3, "failed"]);
  });

  it("behind a proxy that answers 404 with a page has not stopped serving the API", async () => {
    const routes = {
      "/api/v1/services": () => page("Service", [service("web", ["10.96.0.5"])]),
      "/apis/discovery.k8s.io/v1/endpointslices": (_, response) =>
        response.writeHead(404).end("<html>Not Found</html>"),
    };
    const { code, skipped } = parseReport(
      await against(routes, ["services", "-A", "--rule=service-endpoint-stale", "-ojson"]),
    );
    assert.deepEqual([code, skipped[0].code], [3, "failed"]);
  });

  it("that fails on the objects asked for is not waited for on the others", async () => {
    const routes = { "/api/v1/pods": (_, response) => response.writeHead(500).end(), [NODES]: () => {} };
    assertRefused(await against(routes, ["pods", "-A", "--request-timeout=0"]), /could not list pods/);
  });

  describe("that gives nodes and Services but no pods", () => {
    const withPods = (status, ...words) => {
      const routes = {
        [NODES]: () => page("Node", [node("n1")]),
        "/api/v1/services": () => page("Service", [service("web", ["10.96.0.5"])]),
        "/api/v1/pods": (_, response) => response.writeHead(status).end(),
      };
      return against(routes, words);
    };

    it("does not get the advice to run the command that has just failed", async () => {
      for (const [status, cause] of [
        [503, "failed"],
        [403, "forbidden"],
      ]) {
        const { code, unread, notes } = parseReport(await withPods(status, "all", "-A", "-ojson"));
        assert.deepEqual([code, unread[0].code, notes], [3, cause, []]);
      }
    });

    it("gets the advice to ask for a role only if a read was forbidden", async () => {
      assert.match((await withPods(503, "ip", "10.0.0.1")).stderr, /partial\. Read it again/);
      assert.match((await withPods(403, "ip", "10.0.0.1")).stderr, /partial\. Ask for the role/);
    });
  });

  describe("whose pod lists stall", () => {
    const stall = (_, response) => void response.write("{");
    const routes = {
      [NODES]: () => page("Node", [node("n1", ["192.0.2.1"], { spec: { podCIDR: "10.244.0.0/24" } })]),
      "/api/v1/services": () => page("Service", [service("web", ["10.96.0.5"], { selector: { app: "web" } })]),
      "/api/v1/namespaces/default/services": (...request) => routes["/api/v1/services"](...request),
      "/api/v1/pods": stall,
      "/api/v1/namespaces/default/pods": stall,
      "/api/v1/namespaces/kube-system/pods": stall,
    };
    // `nodes` reads the pods of kube-system and a sample of all pods side by side.
    const commands = { "all -A": [3, 1], all: [3, 1], "explain service/web": [0, 1], nodes: [3, 2] };
    for (const [command, expected] of Object.entries(commands)) {
      it(`is waited for only once by "${command}"`, async function () {
        this.timeout(10_000);
        const { code, stdout, requests } = await against(routes, [...command.split(" "), "--request-timeout=1s"]);
        assert.deepEqual([code, requests.filter(({ url }) => url.pathname.endsWith("/pods")).length], expected);
        assert.match(stdout, /could not list pods/);
      });
    }
  });

  it("that keeps /version to itself is read all the same", async () => {
    const codeWith = async (status, ...flags) =>
      (await against({ "/version": (_, response) => response.writeHead(status).end() }, ["nodes", ...flags])).code;
    assert.equal(await codeWith(404), 0);
    assert.equal(await codeWith(502), 3);
    assert.equal(await codeWith(403, "--server-version=1.34.3"), 0);
  });

  it("that forbids an API which it does not serve is no cause for exit code 3", async () => {
    const forbid = (_, response) => response.writeHead(403).end();
    const routes = {
      "/api/v1/services": () => page("Service", [service("web", ["10.96.0.5"])]),
      "/api/v1/nodes": () => page("Node", []),
      "/apis/networking.k8s.io/v1": () => ({ resources: [{ name: "ingresses" }] }),
      "/apis/networking.k8s.io/v1/ipaddresses": forbid,
      "/apis/networking.k8s.io/v1/servicecidrs": forbid,
    };
    const { code, skipped } = parseReport(await against(routes, ["services", "-ojson"]));
    assert.equal(code, 0);
    assert.equal(skipped.find(({ rule }) => rule === "service-ip-allocation").code, "not-applicable");
  });
});
