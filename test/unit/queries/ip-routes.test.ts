import assert from "node:assert/strict";
import { cliOn, parseReport } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { service } from "../../support/objects.ts";
import {
  application,
  atAddress,
  edge,
  forbidden,
  ingressTo,
  PROXY_IP,
  publicGateway,
} from "../../support/route-answers.ts";

const shop = ingressTo("shop", { "/": "web:80" });
const inCloud = ingressTo("cloud", { "/": "web:80" }, { status: atAddress("198.51.100.7") });
const cluster = [...application, ...edge, ...publicGateway, shop, inCloud];
const holdersIn = (run) => {
  const answer = parseReport(run);
  return (answer.lookups?.[0] ?? answer).holders.map(({ object }) => `${object.kind} ${object.name}`);
};

describe("ip, for the addresses of Ingresses and Gateways", () => {
  const against = useFakeServer();
  const holdersOf = async (objects, ...words) => holdersIn(await cliOn(objects, ["ip", ...words, "-ojson"]));

  it("lists an Ingress after the Service that has its address", async () => {
    assert.deepEqual(await holdersOf(cluster, PROXY_IP), ["Service proxy", "Ingress shop"]);
    assert.deepEqual(await holdersOf(cluster, PROXY_IP, "-n", "edge"), ["Service proxy"]);
  });

  it("finds an address that only a status has, in any spelling, on a cluster too", async () => {
    const live = async (address) => holdersIn(await against(servedCluster(cluster), ["ip", address, "-ojson"]));
    assert.deepEqual(await live("198.51.100.7"), ["Ingress cloud"]);
    assert.deepEqual(await live("2001:db8:0::10"), ["Gateway public"]);
  });

  it("narrows the holders by a port", async () => {
    const database = service(
      "db",
      ["10.96.0.7"],
      { type: "LoadBalancer", ports: [{ port: 5432 }] },
      { status: atAddress() },
    );
    assert.deepEqual(await holdersOf([...cluster, database], `${PROXY_IP}:5432`), ["Service db"]);
    assert.deepEqual(await holdersOf([...cluster, database], `${PROXY_IP}:80`), ["Service proxy", "Ingress shop"]);
    assert.match((await cliOn(cluster, ["ip", "[2001:db8::10]:8000"])).stdout, /port 8000\/TCP \(http\)/);
  });

  it("stays brief if thousands share an address", async () => {
    const objects = [...cluster, ...Array.from({ length: 3000 }, (_, index) => ingressTo(`site-${index}`, {}))];
    for (const words of [[PROXY_IP], ["203.0.113.0/24"], [PROXY_IP, "10.96.0.5", "10.244.0.5"]]) {
      const { stdout } = await cliOn(objects, ["ip", ...words]);
      assert.match(stdout, /service edge\/proxy[^]*with 3,000 more Ingresses/);
      assert.ok(stdout.split("\n").length < 15, stdout);
    }
    assert.equal((await holdersOf(objects, PROXY_IP)).length, 3002);
  });

  it("is partial if the Ingresses may not be read", async () => {
    const routes = { ...servedCluster(application), "/apis/networking.k8s.io/v1/ingresses": forbidden };
    const unheld = await against(routes, ["ip", "198.51.100.7"]);
    assert.equal(unheld.code, 3);
    assert.match(unheld.stdout, /Nothing that was read holds/);
  });
});
