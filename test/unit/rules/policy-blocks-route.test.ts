import { base, nginx, publicGateway, route, site, toward } from "../../support/entry-cluster.ts";
import { networkPolicy } from "../../support/policies.ts";
import { only } from "../../support/policy-rules.ts";
import { app, named } from "../../support/policy-traces.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "policy-blocks-route";
const args = only(ID);
const warning = (says, on = "shop/in") => ({ on, severity: "warning", reported: ["shop/web"], says, args });
const admitting = (name, ...ingress) => networkPolicy("in", { podSelector: app(name), ingress });
const fromEdge = (port) => ({ from: [{ namespaceSelector: named("edge") }], ports: [{ port }] });
const cluster = (policy, proxy = nginx()) => [...base, ...proxy, site("web", { "/": "web" }), policy];
const byGateway = (options) => [
  ...base,
  ...publicGateway(undefined, options),
  route("web", [toward("web")]),
  admitting("web"),
];

describeRule(ID, {
  flags: {
    "backends that admit nobody": [
      cluster(admitting("web")),
      warning(/Requests for Ingress shop\/web[^]*http:\/\/shop.example.com\//),
    ],
    "the Service's port": [cluster(admitting("web", fromEdge(80))), warning(/at port 8080/)],
    "a proxy with hostNetwork": [
      cluster(admitting("web", fromEdge(8080)), nginx([], { hostNetwork: true })),
      warning(/hostNetwork/),
    ],
    "the proxy's own egress": [
      cluster(networkPolicy("out", { podSelector: {}, policyTypes: ["Egress"] }, { meta: { namespace: "edge" } })),
      warning(/may not connect/, "edge/out"),
    ],
    "a Gateway's proxy": [byGateway({}), warning(/from Gateway shop\/public/)],
  },
  accepts: {
    "a rule for the proxy": [cluster(admitting("web", fromEdge(8080))), { args }],
    "pods that no route leads to": [cluster(admitting("api")), { args }],
    "a proxy that cannot be found": [byGateway({ hasProxy: false }), { args }],
    "policies that nothing enforces": [cluster(admitting("web")), { args: only(ID, "none") }],
  },
});
