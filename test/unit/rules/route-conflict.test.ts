import {
  base,
  LATER,
  nginx,
  ofNginx,
  prefix,
  publicGateway,
  route,
  said,
  shiftRoute,
  site,
  toward,
  traefik,
} from "../../support/entry-cluster.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "route-conflict";
const args = [`--rule=${ID}`, "--complete"];
const warning = (says, on = "shop/next") => ({ on, severity: "warning", says, args });
const later = { meta: { creationTimestamp: LATER } };
const ingresses = (paths, options = {}, ofFirst = {}) => [
  ...base,
  ...nginx(),
  ...traefik(),
  site("web", { "/": "web" }, ofFirst),
  site("next", paths, { created: LATER, ...options }),
];
const routes = (first, second) => [...base, ...publicGateway(), route("web", [first]), route("next", [second], later)];
const onEntryPoint = (name) => ({
  className: "traefik",
  annotations: { "traefik.ingress.kubernetes.io/router.entrypoints": name },
});

describeRule(ID, {
  flags: {
    "the newer Ingress": [ingresses({ "/": "api" }), warning(/shop\/web has shop.example.com\/ too, and is older/)],
    "the same under Traefik": [
      ingresses({ "/": "api" }, onEntryPoint("web"), onEntryPoint("web")),
      warning(/only one of them/),
    ],
    "the newer HTTPRoute": [
      routes(toward("web"), toward("api", prefix("/"))),
      warning(/HTTPRoute shop\/web leads to web:80/),
    ],
    "a Route whose host is claimed": [
      [...base, shiftRoute("next", {}, { admitted: said("Admitted", "False", { reason: "HostAlreadyClaimed" }) })],
      warning(/HostAlreadyClaimed/),
    ],
    "the same without a status": [
      [
        ...base,
        shiftRoute("web", {}),
        shiftRoute("next", {}, { admitted: null, meta: { ...later.meta, namespace: "pay" } }),
      ],
      warning(/the older Route shop\/web/, "pay/next"),
    ],
  },
  accepts: {
    "another path": [ingresses({ "/api": "api", "Exact /": "api" }), { args }],
    "the same backend": [ingresses({ "/": "web" }), { args }],
    "the same port by its name": [ingresses({ "/": "web:http" }), { args }],
    "another controller": [ingresses({ "/": "api" }, { className: "traefik" }), { args }],
    "a canary": [ingresses({ "/": "api" }, { annotations: ofNginx({ canary: "true" }) }), { args }],
    "another entry point": [ingresses({ "/": "api" }, onEntryPoint("web"), onEntryPoint("websecure")), { args }],
    "a further header": [routes(toward("web"), toward("api", { headers: [{ name: "a", value: "b" }] })), { args }],
    "a redirect": [
      routes({ filters: [{ type: "RequestRedirect", requestRedirect: { scheme: "https" } }] }, toward("api")),
      { args },
    ],
  },
});
