import {
  backend,
  condition,
  endpoint,
  LONG_AGO,
  node,
  pod,
  secondsAgo,
  selecting,
  service,
  slice,
} from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const [A, B] = ["10.244.0.5", "10.244.0.6"];
const offering = (b, spec, options) =>
  [
    node("n1"),
    selecting(spec),
    backend("a", [A]),
    b ?? [],
    slice("web", [endpoint(A, "a"), endpoint(B, "b")], options),
  ].flat();
const stale = (says, more) => ({ on: "web", severity: "error", computed: [A], says, ...more });
const notReady = (since) => backend("b", [B], { status: { conditions: [condition("Ready", "False", since)] } });
const MIRRORED = { manager: "endpointslicemirroring-controller.k8s.io" };
const triggered = { annotations: { "endpoints.kubernetes.io/last-change-trigger-time": secondsAgo(5) } };

describeRule("service-endpoint-stale", {
  flags: {
    "a pod that has gone": [offering(), { ...stale(/pod b has gone[^]*/, { reported: [B, A] }), args: ["--complete"] }],
    "an IP that another pod now has": [offering(pod("shop/db", [B])), stale(/pod shop.db now answers/)],
    "a failed pod": [offering(backend("b", [B], { status: { phase: "Failed" } })), stale(/has finished/)],
    "a pod that is not Ready": [offering(notReady()), stale(/is not Ready/)],
    "a pod that lost its label": [offering(pod("b", [B])), stale(/is not selected/)],
    "a terminating pod": [
      offering(backend("b", [B], { meta: { deletionTimestamp: LONG_AGO } })),
      stale(/is terminating/),
    ],
    "slices frozen by removing the selector": [
      [selecting({ selector: {} }), slice("web", [A])],
      stale(/selector was removed[^]*kubectl delete endpointslice web-x1/, { computed: [] }),
    ],
    "the slice of an earlier Service of that name": [
      [
        selecting({}, { meta: { uid: "new" } }),
        backend("a", [A]),
        slice("web", [endpoint(B, "b")], { meta: { ownerReferences: [{ kind: "Service", name: "web", uid: "old" }] } }),
      ],
      stale(/earlier Service of the same name[^]*the input lacks pod b\n+kubectl delete endpointslice web-x1/),
    ],
    "a mirrored slice after a selector returned": [
      [...offering(backend("b", [B])), slice("web", ["203.0.113.7"], { ...MIRRORED, suffix: "old" })],
      stale(/mirrored before[^]*endpointslice web-old/, { computed: [A, B] }),
    ],
    "a fresh change of readiness as settling": [
      offering(notReady(secondsAgo(5))),
      stale(/settle/, { severity: "info" }),
    ],
    "a deletion that has just begun as settling": [
      offering(backend("b", [B], { meta: { deletionTimestamp: secondsAgo(-595), deletionGracePeriodSeconds: 600 } })),
      stale(/settle/, { severity: "info" }),
    ],
    "a slice that has just changed as settling": [
      offering(undefined, {}, triggered),
      { ...stale(/settle/, { severity: "info" }), args: ["--complete"] },
    ],
    "by the oldest of several": [
      [...offering(notReady(secondsAgo(5))), slice("web", ["10.244.0.9"], { suffix: "x2" })],
      { ...stale(/10.244.0.9/), args: ["--complete"] },
    ],
  },
  accepts: {
    "unready and terminating pods that are listed as such": [
      [
        node("n1"),
        selecting(),
        notReady(),
        slice("web", [endpoint(B, "b", { ready: false }), endpoint(A, "gone", { ready: false, terminating: true })]),
      ],
      { besides: ["info service-no-ready-backend web"] },
    ],
    "unready pods of a Service that publishes them": offering(notReady(), { publishNotReadyAddresses: true }),
    "a pod whose Node has gone": offering(backend("b", [B], { on: "gone" })),
    "a selectorless Service's mirrored slice": [service("web", ["10.96.0.5"]), slice("web", [A], MIRRORED)],
    "another manager's slice": [
      ...offering(backend("b", [B])),
      slice("web", ["203.0.113.7"], { manager: "mesh.example.com", suffix: "mesh" }),
    ],
    "hostNetwork pods that share an IP, listed twice": [
      node("n1"),
      selecting(),
      ...["a", "b"].map((name) => backend(name, ["192.0.2.1"], { hostNetwork: true })),
      slice("web", ["192.0.2.1", "192.0.2.1"]),
    ],
    "another spelling": [
      node("n1"),
      selecting({}, {}, ["fd00:96::5"]),
      backend("a", ["fd00::5"]),
      slice("web", ["FD00:0::5"]),
    ],
  },
  skips: {
    "without slices": [[selecting(), backend("a", [A])], { code: "not-in-input", says: /EndpointSlices/ }],
    "without pods of its namespace": [
      [selecting(), backend("shop/a", [A]), slice("web", [A])],
      { code: "not-in-input", says: /pods/ },
    ],
  },
});
