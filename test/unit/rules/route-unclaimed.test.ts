import {
  ADDRESS,
  base,
  ingressClass,
  nginx,
  ofNginx,
  publicGateway,
  said,
  site,
  traefik,
} from "../../support/entry-cluster.ts";
import { secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "route-unclaimed";
const args = [`--rule=${ID}`, "--complete"];
const warning = (says, computed = ["nginx"], on = "shop/web") => ({ on, severity: "warning", computed, says, args });
const cluster = (controller, options) => [...base, ...controller, site("web", { "/": "web" }, options)];
const byAnnotation = (name) => ({ className: null, annotations: { "kubernetes.io/ingress.class": name } });
const gatewayWith = (options) => [...base, ...publicGateway(undefined, { hasProxy: false, ...options })];

describeRule(ID, {
  flags: {
    "a class that does not exist": [
      cluster(nginx(), { className: "traefik" }),
      warning(/"traefik" does not exist[^]*to nginx/),
    ],
    "no class": [cluster(nginx(), { className: null }), warning(/names no class/)],
    "another controller's annotation": [
      cluster(traefik(), byAnnotation("nginx")),
      warning(/Remove the annotation/, ["traefik"]),
    ],
    "a namespace that is not watched": [cluster(nginx(["--watch-namespace=pay"])), warning(/namespace shop/)],
    "an address that is left over": [
      cluster(nginx(), { className: "x", address: ADDRESS }),
      { ...warning(/does not serve it/), severity: "info" },
    ],
    "a canary of nothing": [cluster(nginx(), { annotations: ofNginx({ canary: "true" }) }), warning(/it is a canary/)],
    "a new Ingress": [
      cluster(nginx(), { className: "x", created: secondsAgo(5) }),
      { ...warning(/may still settle/), severity: "info" },
    ],
    "a Gateway's mistyped class": [
      gatewayWith({ gatewayClassName: "gateway" }),
      warning(/to gateways/, ["gateways"], "shop/public"),
    ],
    "a Gateway that waits": [
      gatewayWith({ status: { conditions: [said("Accepted", "Unknown", { reason: "Pending" })] } }),
      warning(/example.com\/gateways runs/, ["gateways"], "shop/public"),
    ],
  },
  accepts: {
    "its class": [cluster(nginx()), { args }],
    "an address in its status": [cluster([], { address: "198.51.100.1" }), { args }],
    "no class under Traefik": [cluster(traefik(), { className: null }), { args }],
    "no class under a controller that is not known": [
      cluster([ingressClass("a", "example.com/a")], { className: null }),
      { args },
    ],
    "AWS's annotation": [cluster(nginx(), byAnnotation("alb")), { args }],
    "a Gateway without a status": [gatewayWith({}), { args }],
  },
  skips: {
    "in files without classes": [
      cluster([], { className: "a" }),
      { code: "not-in-input", says: /IngressClasses/, args: [`--rule=${ID}`] },
    ],
  },
});
