import { readCluster } from "../../support/node-states.ts";
import { external } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const listing = (...addresses) => readCluster({ nodes: { n2: { addresses: ["192.0.2.2", ...addresses] } } });

describeRule("node-interface-ip", {
  flags: {
    "an InternalIP that the machine has lost": [
      readCluster({ n2: { addresses: ["127.0.0.1", "192.0.2.77"] } }),
      { on: "n2", severity: "error", reported: ["192.0.2.2"], says: /its interfaces have 192\.0\.2\.77$/m },
    ],
    "one of the second family": [listing("2001:db8::2"), { on: "n2", severity: "error", reported: ["2001:db8::2"] }],
  },
  accepts: {
    "an ExternalIP that a cloud translates": listing(external("203.0.113.2")),
    "a further InternalIP, which a cloud lists for pods": listing("192.0.2.200"),
  },
});
