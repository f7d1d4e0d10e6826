import assert from "node:assert/strict";
import { externalName, service } from "../../support/objects.ts";
import { admits, block, describeTraces, traceThrough } from "../../support/policy-traces.ts";
import { apiService, controlPlane, HTTPS, mutating, unavailable, validating, webhook } from "../../support/webhooks.ts";

const METRICS = { name: "metrics", port: 9090, targetPort: 8080, protocol: "TCP" };
const CALL = { from: "apiserver", to: "service/pay/payments", ports: [HTTPS, METRICS], more: [validating("guard")] };
const ROUTING = controlPlane(["--enable-aggregator-routing=true"]);
const TUNNEL = controlPlane(["--egress-selector-config-file=/etc/egress.yaml"]);
const FROM_NODE = admits({ from: [block("192.0.2.3/32"), block("10.244.3.0/32")] });
const LOCAL = { spec: { internalTrafficPolicy: "Local" } };
const HEADLESS = { ip: "None" };
const FAR = { to: "service/pay/far:443" };

describeTraces("a trace from an apiserver whose pod is visible", CALL, {
  "nothing in the way": [controlPlane(), "reaches", /n3 -> n2/],
  "a policy for its node": [[...controlPlane(), FROM_NODE], "reaches"],
  "a policy for one apiserver of two": [[...controlPlane(), ...controlPlane([], 4), FROM_NODE], "partly", /node n4/],
  "a policy for pods": [[...controlPlane(), admits({ from: [{ podSelector: {} }] })], "blocked", /from node n3/],
  "a headless Service": [controlPlane(), "blocked", /is headless/, HEADLESS],
  "a Local policy": [controlPlane(), "blocked", /Local/, LOCAL],
  "a headless Service, with aggregator routing": [ROUTING, "reaches", /443 -> 8080/, HEADLESS],
  "a Local policy, with aggregator routing": [ROUTING, "reaches", /dials an endpoint/, LOCAL],
  "a policy, with aggregator routing": [[...ROUTING, admits()], "blocked", /at port 8080/],
  "an ExternalName": [[...controlPlane(), externalName("pay/far")], "reaches", /db.example.com/, FAR],
  "an ExternalName, with aggregator routing": [[...ROUTING, externalName("pay/far")], "blocked", /ExternalName/, FAR],
  "a tunnel, and nothing that depends on the source": [TUNNEL, "reaches"],
  "a tunnel, and a policy for its node": [[...TUNNEL, FROM_NODE], "unknown", /egress selector/],
  "a tunnel, and a headless Service": [TUNNEL, "blocked", /is headless/, HEADLESS],
});

describeTraces("a trace from an apiserver that no pod shows", CALL, {
  "nothing in the way": [[], "reaches", /the control plane -> n2/],
  "a policy that opens the port to anyone": [[admits({ ports: [{ port: 8080 }] })], "reaches"],
  "a policy that admits nobody": [[admits()], "blocked", /allows TCP port 8080 of these pods from the control plane/],
  "a policy for some addresses": [[FROM_NODE], "unknown", /no pod shows where the apiserver connects from/],
  "a headless Service": [[], "unknown", /--enable-aggregator-routing/, HEADLESS],
  "a Local policy": [[], "unknown", /internalTrafficPolicy Local/, LOCAL],
  "an address outside the cluster": [[], "unknown", /no pod shows/, { to: "203.0.113.7:443" }],
  "its own Service": [
    [service("kubernetes", ["10.96.0.1"], { ports: [{ port: 443 }] })],
    "reaches",
    /loopback/,
    { to: "service/default/kubernetes" },
  ],
});

describeTraces("the callers in a trace from the apiserver", CALL, {
  "a webhook at the wrong port": [
    [mutating("astray", [webhook({ service: { port: 8443 } })])],
    "partly",
    /no port 8443/,
  ],
  "a port that nothing calls": [
    [],
    "reaches",
    /no webhook or APIService calls/,
    { to: "service/pay/payments:metrics" },
  ],
  "an available APIService": [[apiService()], "reaches", /Available=True/],
  "an unavailable APIService": [[apiService(unavailable("FailedDiscoveryCheck", "x509"))], "unknown", /"x509"/],
});

describe("the route of a trace from the apiserver", () => {
  it("takes the webhooks' port, and names them, their Service and the requests", async () => {
    const trace = await traceThrough([], CALL);
    assert.deepEqual(trace.hop("route").values, [
      "ValidatingWebhookConfiguration guard: check.example.com",
      "if the call fails, requests to CREATE or UPDATE deployments.apps fail",
    ]);
    assert.deepEqual(
      trace.hop("route").objects.map(({ name }) => name),
      ["guard", "payments"],
    );
    assert.deepEqual(trace.hop("service").values, ["pay/payments 443 -> 8080, 2 of 2 pods ready"]);
    assert.equal(trace.hop("name"), undefined);
  });

  it("takes every port if no webhook names one", async () => {
    assert.equal((await traceThrough([], { ...CALL, more: [] })).hop("service").values.length, 2);
  });

  it("dials only the first ClusterIP", async () => {
    const spec = { clusterIPs: ["10.96.4.7", "fd00::7"], ipFamilies: ["IPv4", "IPv6"] };
    assert.equal((await traceThrough(controlPlane(), { ...CALL, spec })).state, "reaches");
  });
});
