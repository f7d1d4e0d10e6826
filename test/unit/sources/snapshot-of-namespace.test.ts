import assert from "node:assert/strict";
import { cli, parseReport } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { shop } from "../../support/shop-cluster.ts";

describe("a snapshot of a namespace without routes", () => {
  const against = useFakeServer();

  async function onSnapshot(routes, words) {
    const { stdout: stdin } = await against(routes, ["snapshot", "-n", "shop"]);
    return parseReport(await cli([...words, "-n", "shop", "-f", "-", "-o", "json"], { stdin }));
  }

  it("shows that no route of another namespace claims a host", async () => {
    const trace = await onSnapshot(servedCluster(shop()), ["trace", "deploy/checkout", "https://example.com"]);
    assert.equal(trace.state, "reaches", trace.because);
  });

  it("is whole for the rules if only the routes of all namespaces were forbidden", async () => {
    const refuse = (_, response) => response.writeHead(403).end();
    const routes = { ...servedCluster(shop()), "/apis/networking.k8s.io/v1/ingresses": refuse };
    assert.equal((await onSnapshot(routes, ["all"])).unread, undefined);
    assert.equal((await onSnapshot(routes, ["trace", "deploy/checkout", "https://example.com"])).state, "unknown");
  });
});
