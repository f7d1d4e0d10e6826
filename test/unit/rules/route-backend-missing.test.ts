import {
  base,
  nginx,
  ofNginx,
  publicGateway,
  route,
  shiftRoute,
  site,
  to,
  traefik,
} from "../../support/entry-cluster.ts";
import { secondsAgo } from "../../support/objects.ts";
import { ingress, referenceGrant, tcpRoute } from "../../support/policies.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "route-backend-missing";
const args = [`--rule=${ID}`, "--complete"];
const error = (reported, says) => ({ on: "shop/web", severity: "error", reported, says, args });
const withNginx = (...more) => [...base, ...nginx(), ...more];
const sharing = (...backendRefs) => [...base, ...publicGateway(), route("web", [{ backendRefs }])];
const toPayments = to("payments", { namespace: "pay" });
const grant = referenceGrant(
  "shop",
  {
    from: [{ group: "gateway.networking.k8s.io", kind: "HTTPRoute", namespace: "shop" }],
    to: [{ group: "", kind: "Service" }],
  },
  { meta: { namespace: "pay" } },
);
const byInstance = { "kubernetes.io/ingress.class": "alb", "alb.ingress.kubernetes.io/target-type": "instance" };
const old = {
  ...ingress("web", { backend: { serviceName: "web", servicePort: "81" } }),
  apiVersion: "extensions/v1beta1",
};

describeRule(ID, {
  flags: {
    "a mistyped Service": [
      withNginx(site("web", { "/": "wed", "/a": "gone" })),
      error(["wed:80", "gone:80"], /If Service web is meant/),
    ],
    "a Service of another namespace": [
      withNginx(site("web", { "/": "payments" })),
      error(["payments:80"], /Namespace pay has one/),
    ],
    "a port's name that the Service lacks": [
      withNginx(site("web", { "/": "web:https" })),
      error(["web:https"], /only http=80/),
    ],
    "the target port under Traefik": [
      [...base, ...traefik(), site("web", { "/": "web:8080" }, { className: "traefik" })],
      error(["web:8080"], /not the pods'/),
    ],
    "the default backend of an old Ingress": [[...base, old], error(["web:81"], /port 81/)],
    "no node port for AWS's load balancer": [
      [...base, site("web", { "/": "web" }, { className: null, annotations: byInstance })],
      error(["web:80"], /no node port/),
    ],
    "a missing grant": [sharing(toPayments), error(["pay/payments:80"], /ReferenceGrant/)],
    "a TCPRoute": [
      [...base, route("web", [{ backendRefs: [to("gone")] }], { kind: tcpRoute })],
      error(["gone:80"], /does not exist/),
    ],
    "a Route to the Service's own port": [
      [...base, shiftRoute("web", { port: { targetPort: 80 } })],
      error(["web:80"], /endpoints have only http=8080/),
    ],
    "a Service that may still be applied": [
      withNginx(site("web", { "/": "gone" }, { created: secondsAgo(5) })),
      { ...error(), severity: "info", says: /may still settle/ },
    ],
    "a Service that plain files lack": [
      withNginx(site("web", { "/": "gone" })),
      { on: "shop/web", severity: "info", says: /--complete/, args: [`--rule=${ID}`] },
    ],
  },
  accepts: {
    "the target port under ingress-nginx": [withNginx(site("web", { "/": "web:8080" })), { args }],
    "an Ingress that only redirects": [
      withNginx(site("web", { "/": "gone" }, { annotations: ofNginx({ "permanent-redirect": "/a" }) })),
      { args },
    ],
    "a canary without a share": [
      withNginx(site("web", { "/": "gone" }, { annotations: ofNginx({ canary: "true", "canary-weight": "0" }) })),
      { args },
    ],
    "an action of AWS": [withNginx(site("web", { "/": "away:use-annotation" })), { args }],
    "a weight of 0": [sharing(to("web"), to("gone", { weight: 0 })), { args }],
    "a grant": [[...sharing(toPayments), grant], { args }],
    "a mesh's route to another namespace": [
      [...base, route("web", [{ backendRefs: [toPayments] }], { parent: { group: "", kind: "Service", name: "web" } })],
      { args },
    ],
    "a controller's own kind": [sharing(to("a", { group: "multicluster.x-k8s.io", kind: "ServiceImport" })), { args }],
  },
  skips: {
    "without Services": [
      [site("web", { "/": "web" })],
      { code: "not-in-input", says: /no Services/, args: [`--rule=${ID}`] },
    ],
  },
});
