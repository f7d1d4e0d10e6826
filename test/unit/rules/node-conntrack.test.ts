import { readCluster } from "../../support/node-states.ts";
import { describeRule } from "../../support/rule-tables.ts";

const holding = (conntrackCount, conntrackMax = 1000) =>
  readCluster({ n2: { sysctls: { conntrackCount, conntrackMax } } });

describeRule("node-conntrack", {
  flags: {
    "a table that is over 90% full": [
      holding(901),
      { on: "n2", severity: "warning", reported: ["over 90% full"], says: /901 of 1,000/ },
    ],
  },
  accepts: {
    "one that is just 90% full": holding(900),
    "one without a limit": holding(901, 0),
    "a node without the module": holding(undefined),
  },
});
