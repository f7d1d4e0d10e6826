import assert from "node:assert/strict";
import { brief, parseReport } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { backend, node, pod, selecting, slice } from "../../support/objects.ts";

// A real cluster does not lose a race on demand.
describe("a second look at a live cluster", function () {
  this.timeout(30_000);
  const serve = useFakeServer();
  /** Answers each list with the next of these. */
  const inTurn =
    (kind, ...lists) =>
    (query, response) => {
      const items = lists.length > 1 ? lists.shift() : lists[0];
      const name = /^metadata.name=(.*)/.exec(query.get("fieldSelector"))?.[1];
      return items
        ? page(
            kind,
            items.filter(({ metadata }) => (name ?? metadata.name) === metadata.name),
          )
        : response.writeHead(500).end();
    };
  const [a, b] = [pod("a", ["10.244.0.5"]), pod("b", ["10.244.0.5"])];
  const pods = async (...lists) => {
    const routes = {
      "/api/v1/nodes": inTurn("Node", [node("n1")]),
      "/api/v1/namespaces/default/pods": inTurn("Pod", ...lists),
    };
    const result = await serve(routes, ["pods", "-ojson"]);
    return {
      ...parseReport(result),
      lists: result.requests.filter(({ url }) => url.pathname.endsWith("/pods")).length,
    };
  };

  it("keeps a clash that lasts", async () => {
    assert.deepEqual(brief(await pods([a, b])), ["error pod-ip-duplicate a", "error pod-ip-duplicate b"]);
  });

  it("drops one whose other party has gone", async () => {
    const { code, findings } = await pods([a, b], [a]);
    assert.deepEqual([code, findings], [0, []]);
  });

  it("keeps the findings, and calls the report partial, if it fails", async () => {
    const { findings, unread } = await pods([a, b], undefined);
    assert.equal(findings.length, 2);
    assert.match(unread[0].reason, /could not be confirmed.*500/);
  });

  it("is not taken on a clean run, and is one list for many pods", async () => {
    assert.equal((await pods([a])).lists, 1);
    assert.equal((await pods(Array.from({ length: 50 }, (_, index) => pod(`web-${index}`, ["10.244.0.5"])))).lists, 2);
  });

  it("drops an endpoint finding that has moved on to another address", async () => {
    const found = async (...offers) => {
      const routes = {
        "/api/v1/nodes": inTurn("Node", [node("n1")]),
        "/api/v1/namespaces/default/pods": inTurn("Pod", [backend("a", ["10.244.0.5"])]),
        "/api/v1/namespaces/default/services": inTurn("Service", [selecting()]),
        "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices": inTurn(
          "EndpointSlice",
          ...offers.map((ip) => [slice("web", [ip])]),
        ),
      };
      return brief(parseReport(await serve(routes, ["services", "--rule=service-endpoint-stale", "-ojson"])));
    };
    assert.deepEqual(await found("10.244.0.8", "10.244.0.9"), []);
    assert.deepEqual(await found("10.244.0.8", "10.244.0.8"), ["error service-endpoint-stale web"]);
  });

  it("has a trace pass over a stale endpoint that a rollout has moved on", async () => {
    const stateWith = async (...offers) => {
      const pods = [backend("a", ["10.244.0.5"]), pod("client", ["10.244.0.6"])];
      const slices = offers.map((ip) => [slice("web", ["10.244.0.5", ip])]);
      const routes = {
        ...servedCluster([node("n1"), selecting(), ...pods]),
        "/apis/discovery.k8s.io/v1/namespaces/default/endpointslices": inTurn("EndpointSlice", ...slices),
      };
      return parseReport(await serve(routes, ["trace", "pod/client", "service/web", "-ojson"])).state;
    };
    assert.equal(await stateWith("10.244.0.8", "10.244.0.9"), "reaches");
    assert.equal(await stateWith("10.244.0.8", "10.244.0.8"), "partly");
  });
});
