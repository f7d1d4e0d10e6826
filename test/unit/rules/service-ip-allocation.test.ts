import { ipAddress, secondsAgo, service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const api = [service("kubernetes", ["10.96.0.1"]), ipAddress("10.96.0.1", "kubernetes")];
const warning = (on, says, args) => ({ on, severity: "warning", says, args });

describeRule("service-ip-allocation", {
  flags: {
    "a second ClusterIP without an IPAddress": [
      [service("web", ["10.96.0.5", "fd00:96::5"]), ipAddress("10.96.0.5", "web")],
      { ...warning("web", /no IPAddress named fd00:96::5/), args: ["--complete"] },
    ],
    "the Service, not the IPAddress, where that names another": [
      [service("web", ["10.96.0.5"]), ipAddress("10.96.0.5", "gone")],
      warning("web", /default\/gone/),
    ],
    "an IPAddress whose Service is gone": [
      [...api, ipAddress("10.96.0.5", "gone")],
      { ...warning("10.96.0.5", /was not found[^]*kubectl get service gone/), args: ["--complete"] },
    ],
    "an IPAddress whose Service has another IP, when that Service is named": [
      [...api, ipAddress("10.96.0.5", "kubernetes")],
      warning("10.96.0.5", /does not hold it/, ["-n", "default"]),
    ],
    "an IPAddress whose parent is no Service": [
      [...api, ipAddress("10.96.0.5", "web", { resource: "pods" })],
      warning("10.96.0.5", /is no Service/),
    ],
    "an IPAddress that is ahead of its Service as settling": [
      [...api, ipAddress("10.96.0.5", "new", { created: secondsAgo(1) })],
      { on: "10.96.0.5", severity: "info" },
    ],
  },
  accepts: {
    "another spelling": [service("web", ["FD00:96:0::5"]), ipAddress("fd00:96::5", "web")],
    "a headless Service": [...api, service("web", ["None"])],
    "another manager's IPAddress": [
      ...api,
      ipAddress("192.0.2.5", "edge", { manager: "gateway.example.com", resource: "gateways" }),
    ],
    "a wrong label, which the apiserver repairs": [
      service("web", ["10.96.0.5"]),
      ipAddress("10.96.0.5", "web", { manager: "other" }),
    ],
    "a leak outside the scope": [
      [...api, service("shop/web", ["None"]), ipAddress("10.96.0.5", "gone")],
      { args: ["-n", "shop"] },
    ],
  },
  skips: {
    "without IPAddresses": [[service("web", ["10.96.0.5"])], { code: "not-in-input" }],
    "where all IPAddresses are another manager's": [
      [
        service("web", ["10.96.0.5"]),
        ipAddress("192.0.2.5", "edge", { manager: "gateway.example.com", resource: "gateways" }),
      ],
      { code: "not-applicable" },
    ],
    "for a leak in a namespace whose Services were not saved": [
      [...api, ipAddress("10.96.0.5", "shop/web")],
      { code: "not-in-input" },
    ],
  },
});
