import { external, node } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const bad = (addresses, severity, says) => [[node("n1", addresses)], { on: "n1", severity, says }];

describeRule("node-address-invalid", {
  flags: {
    "an InternalIP with a prefix length": bad(
      ["192.0.2.1/24", "192.0.2.1"],
      "error",
      /"192\.0\.2\.1\/24" as an InternalIP/,
    ),
    "a host name as the ExternalIP": bad(
      [external("n1.example.com"), "192.0.2.1"],
      "warning",
      /as an ExternalIP[^]*another manager/,
    ),
    "a loopback primary": bad(["127.0.1.1", "192.0.2.1"], "error", /is loopback/),
    "a link-local primary": bad(["fe80::1"], "error", /is link-local/),
    "an unspecified primary": bad([external("0.0.0.0")], "error", /is unspecified/),
  },
  accepts: {
    names: [
      node("n1", ["192.0.2.1", { type: "Hostname", address: "n1" }, { type: "InternalDNS", address: "n1.internal" }]),
    ],
    "a link-local address after the primary": [node("n1", ["192.0.2.1", "fe80::1"])],
    "a kwok node": [node("n1", ["junk"], { annotations: { "kwok.x-k8s.io/node": "fake" } })],
  },
});
