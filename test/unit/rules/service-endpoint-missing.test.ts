import {
  backend,
  endpoint,
  externalName,
  LONG_AGO,
  node,
  NOW,
  pod,
  secondsAgo,
  selecting,
  slice,
} from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const A = "10.244.0.5";
const without = (a, web = selecting()) => [node("n1"), web, a, { ...slice("web", []), endpoints: null }];
const missing = (more) => ({ on: "web", severity: "error", computed: [A], ...more });
const notReady = backend("a", [A], { status: { conditions: [] } });

describeRule("service-endpoint-missing", {
  flags: {
    "a Ready pod": [without(backend("a", [A])), missing({ reported: [], says: /kube-controller-manager/ })],
    "a Service without any slice": [
      [node("n1"), selecting(), backend("a", [A]), slice("kube-system/dns", [])],
      { ...missing(), args: ["--complete"] },
    ],
    "a pod that is listed as not ready": [
      [node("n1"), selecting(), backend("a", [A]), slice("web", [endpoint(A, "a", { ready: false })])],
      missing(),
    ],
    "an unready pod of a Service that publishes them": [
      without(notReady, selecting({ publishNotReadyAddresses: true })),
      missing(),
    ],
    "the second family": [
      [node("n1"), selecting({}, {}, ["10.96.0.5", "fd00:96::5"]), backend("a", [A, "fd00::5"]), slice("web", [A])],
      { ...missing({ computed: ["fd00::5", A] }), args: ["--complete"] },
    ],
    "a new Service as settling": [
      without(backend("a", [A]), selecting({}, { created: secondsAgo(1) })),
      missing({ severity: "info" }),
    ],
  },
  accepts: {
    "an unready pod": [without(notReady), { besides: ["info service-no-ready-backend web"] }],
    "a terminating pod, even if published": without(
      backend("a", [A], { meta: { deletionTimestamp: LONG_AGO } }),
      selecting({ publishNotReadyAddresses: true }),
    ),
    "a pod whose Node has gone": [
      [...without(backend("a", [A], { on: "gone" })), pod("other", ["10.244.0.9"])],
      { besides: ["info service-no-ready-backend web"], args: ["--complete"] },
    ],
    "a pod with only some of the labels": [
      without(backend("a", [A]), selecting({ selector: { app: "web", tier: "" } })),
      { besides: ["info service-selector-unmatched web"] },
    ],
    "a pod of another namespace": [
      [...without(backend("shop/a", [A])), pod("other", ["10.244.0.9"])],
      { besides: ["info service-selector-unmatched web"] },
    ],
    "a Service that is being deleted": without(backend("a", [A]), selecting({}, { meta: { deletionTimestamp: NOW } })),
    "an ExternalName Service with a selector": without(
      backend("a", [A]),
      externalName("web", { selector: { app: "web" } }),
    ),
  },
});
