import { base, publicGateway, route, said, shiftRoute, toward, WEB_LISTENER } from "../../support/entry-cluster.ts";
import { tcpRoute } from "../../support/policies.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "route-not-accepted";
const args = [`--rule=${ID}`, "--complete"];
const warning = (says, on = "shop/web") => ({ on, severity: "warning", says, args });
const cluster = (options, listener = {}) => [
  ...base,
  ...publicGateway([{ ...WEB_LISTENER, ...listener }]),
  route("web", [toward("web")], options),
];
const refused = [said("Accepted", "False", { reason: "UnsupportedValue" })];
const badListener = said("Accepted", "False", { reason: "ListenersNotValid" });

describeRule(ID, {
  flags: {
    "a status that refuses it": [cluster({ conditions: refused }), warning(/Accepted=False \(UnsupportedValue\)/)],
    "a listener that does not exist": [
      cluster({ parent: { sectionName: "web", port: 81 } }),
      warning(/named "web" on port 81/),
    ],
    "another hostname": [cluster({}, { hostname: "*.example.org" }), warning(/are for \*.example.org/)],
    "another namespace": [cluster({ meta: { namespace: "pay" } }), warning(/no routes from namespace pay/, "pay/web")],
    "another kind": [cluster({ kind: tcpRoute }), warning(/allow no TCPRoute/)],
    "a parent in the wrong namespace": [cluster({ parent: { namespace: "pay" } }), warning(/namespace to shop/)],
    "a stale acceptance": [
      cluster({ conditions: [said("Accepted", "True")], meta: { generation: 2, namespace: "pay" } }),
      warning(/stale/, "pay/web"),
    ],
    "a deleted parent that once accepted it": [
      cluster({ conditions: [said("Accepted", "True")], parent: { name: "old" } }),
      warning(/does not exist/),
    ],
    "a Gateway that is refused": [
      [...base, ...publicGateway(undefined, { status: { conditions: refused } })],
      warning(/does not accept it/, "shop/public"),
    ],
    "a Route that no router admits": [
      [...base, shiftRoute("web", {}, { admitted: said("Admitted", "False", { reason: "Invalid" }) })],
      warning(/Invalid/),
    ],
  },
  accepts: {
    "a route without a status": [cluster({}), { args }],
    "a stale refusal": [cluster({ conditions: refused, meta: { generation: 2 } }), { args }],
    "a route that another hands requests to": [
      [...cluster({ parentRefs: [] }), route("top", [{ backendRefs: [{ kind: "HTTPRoute", name: "web" }] }])],
      { args },
    ],
    "one parent of two": [cluster({ parentRefs: [{ name: "gone" }, { name: "public" }] }), { args }],
    "a mesh's Service as parent": [cluster({ parent: { group: "", kind: "Service", name: "web" } }), { args }],
    "a Gateway that serves its other listeners": [
      [
        ...base,
        ...publicGateway(undefined, {
          status: { conditions: [badListener], listeners: [{ name: "web", conditions: [said("Accepted", "True")] }] },
        }),
      ],
      { args },
    ],
  },
  skips: {
    "in files without Gateways": [
      [...base, route("web", [toward("web")])],
      { code: "not-in-input", says: /Gateways/, args: [`--rule=${ID}`] },
    ],
  },
});
