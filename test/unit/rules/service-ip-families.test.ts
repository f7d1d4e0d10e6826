import { dualStackHeadless, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const dual = ["10.96.0.5", "fd00:96::5"];
const both = ["IPv4", "IPv6"];

describeRule("service-ip-families", {
  flags: {
    "families in the other order": [
      [service("web", dual, { ipFamilies: ["IPv6", "IPv4"] })],
      { on: "web", severity: "error", computed: both },
    ],
    "a family without an IP": [
      [service("web", ["10.96.0.5"], { ipFamilies: both, ipFamilyPolicy: "PreferDualStack" })],
      { on: "web", severity: "error", computed: ["IPv4"] },
    ],
    "SingleStack with two": [
      [service("web", dual, { ipFamilyPolicy: "SingleStack" })],
      { on: "web", severity: "warning", computed: both, says: /SingleStack/ },
    ],
    "RequireDualStack with one on a headless Service": [
      [service("web", ["None"], { ipFamilyPolicy: "RequireDualStack" })],
      { on: "web", severity: "warning" },
    ],
    "one family twice": [
      [service("web", ["10.96.0.5", "10.96.0.6"])],
      { on: "web", severity: "warning", computed: ["IPv4", "IPv4"] },
    ],
  },
  accepts: {
    "a headless Service with two families": [dualStackHeadless("web")],
    "PreferDualStack with one IP": [service("web", ["10.96.0.5"], { ipFamilyPolicy: "PreferDualStack" })],
    "IPv6 first": [service("web", dual.toReversed())],
    "no family fields": [service("web", ["10.96.0.5"], { ipFamilies: null, ipFamilyPolicy: null })],
  },
});
