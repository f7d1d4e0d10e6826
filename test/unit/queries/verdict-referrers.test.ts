import assert from "node:assert/strict";
import { cliOn, nameOf, parseReport, reportOn } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { application, forbidden, grantTo, ingressTo, placed, routeWith } from "../../support/route-answers.ts";

const ASK = ["services", "web"];
const shop = ingressTo("shop", { "/": "web:80", "/cart": "cart:80", "/api": "web:80" });
const fromNamespace = (namespace) =>
  routeWith("api", [{ backendRefs: [{ namespace: "default", name: "web", port: 80 }] }], { meta: placed(namespace) });
const webhook = {
  apiVersion: "admissionregistration.k8s.io/v1",
  kind: "ValidatingWebhookConfiguration",
  metadata: { name: "checks" },
  webhooks: [
    {
      name: "pods.example.com",
      clientConfig: { service: { namespace: "default", name: "web", port: 80 } },
      rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    },
  ],
};
const objects = [...application, shop, fromNamespace("team"), fromNamespace("stranger"), grantTo("team"), webhook];
const referrersIn = ({ verdict }) =>
  verdict.referrers.map(({ object, port, matches }) => `${object.kind} ${nameOf(object)} ${port} ${matches.join()}`);
const EXPECTED = [
  "HTTPRoute team/api 80 api.example.com/",
  "Ingress shop 80 shop.example.com/,shop.example.com/api",
  "ValidatingWebhookConfiguration checks 80 pods.example.com",
];

describe("what leads to a Service", () => {
  const against = useFakeServer();
  const routeLists = ({ requests }) =>
    requests.map(({ url }) => url.pathname).filter((path) => /\/(ingresses|httproutes)$/.test(path));

  it("lists Ingresses, routes that a grant allows, and webhooks", async () => {
    assert.deepEqual(referrersIn(await reportOn(objects, [...ASK, "--complete"])), EXPECTED);
  });

  it("is in every format for people, and in the explanation", async () => {
    const runs = [ASK, [...ASK, "-omarkdown"], [...ASK, "-ohtml"], ["explain", "service/web"]];
    for (const argv of runs)
      assert.match((await cliOn(objects, argv)).stdout, /What leads to it:[^]*shop\.example\.com\/api/);
  });

  it("says nothing if nothing leads to it", async () => {
    const { stdout } = await against(servedCluster([...application, ingressTo("cart", { "/": "cart:80" })]), ASK);
    assert.match(stdout, /^service default\/web serves/);
    assert.doesNotMatch(stdout, /leads to it/);
  });

  it("reads routes only in its own namespace and in those that a grant allows", async () => {
    const run = await against(servedCluster(objects), [...ASK, "-ojson"]);
    assert.deepEqual(referrersIn(parseReport(run)), EXPECTED);
    assert.deepEqual(routeLists(run).sort(), [
      "/apis/gateway.networking.k8s.io/v1/namespaces/default/httproutes",
      "/apis/gateway.networking.k8s.io/v1/namespaces/team/httproutes",
      "/apis/networking.k8s.io/v1/namespaces/default/ingresses",
    ]);
  });

  for (const path of [
    "/apis/networking.k8s.io/v1/namespaces/default/ingresses",
    "/apis/gateway.networking.k8s.io/v1/namespaces/team/httproutes",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
  ]) {
    it(`keeps its state, and says that it may lack some, if ${path} is forbidden`, async () => {
      const routes = { ...servedCluster([...application, grantTo("team")]), [path]: forbidden };
      const { code, stdout } = await against(routes, ASK);
      assert.equal(code, 0, stdout);
      assert.match(stdout, /serves[^]*What leads to it:\n {2}not all is known, as /);
    });
  }
});
