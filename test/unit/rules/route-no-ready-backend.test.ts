import assert from "node:assert/strict";
import { brief, reportOn } from "../../support/cli.ts";
import { base, down, nginx, publicGateway, route, site, to } from "../../support/entry-cluster.ts";
import { service, slice, workload } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "route-no-ready-backend";
const args = [`--rule=${ID}`, "--complete"];
const cluster = (target, more = []) => [...base, ...nginx(), ...more, site("web", { "/": "web", "/a": target })];
const vacant = [service("shop/none", ["10.96.3.1"], { selector: { app: "none" } }), slice("shop/none", [])];
const info = (reported, says) => ({ on: "shop/web", severity: "info", reported, says, args });

describeRule(ID, {
  flags: {
    "a Service whose pod crashes": [cluster("down", down), info(["shop/down"], /CrashLoopBackOff/)],
    "a Service that selects nothing": [cluster("none", vacant), info(["shop/none"], /app=none/)],
  },
  accepts: {
    "a Service that serves": [cluster("api"), { args }],
    "an idle Service": [
      cluster("none", [...vacant, workload("Deployment", "shop/none", { app: "none" }, { replicas: 0 })]),
      { args },
    ],
    "a weight of 0": [
      [...base, ...down, ...publicGateway(), route("web", [{ backendRefs: [to("web"), to("down", { weight: 0 })] }])],
      { args },
    ],
  },
});

describe(`${ID} beside the Service's own finding`, () => {
  it("is hidden", async () => {
    assert.deepEqual(brief(await reportOn(cluster("down", down), ["all", "--complete"])), [
      "info service-no-ready-backend shop/down",
    ]);
  });
});
