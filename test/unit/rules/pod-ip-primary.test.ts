import { node, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

describeRule("pod-ip-primary", {
  flags: {
    "podIP that is the second entry, even on a finished pod": [
      [pod("job", ["FD00::5", "10.244.0.5"], { status: { podIP: "10.244.0.5", phase: "Succeeded" } })],
      { on: "job", severity: "warning", reported: ["10.244.0.5"], computed: ["fd00::5"] },
    ],
  },
  accepts: {
    "two spellings of one IP": [node("n1"), pod("web", ["fd00::5"], { status: { podIP: "FD00:0::5" } })],
    "podIP alone": [node("n1"), pod("web", [], { status: { podIP: "10.244.0.5" } })],
    "podIPs alone": [node("n1"), pod("web", ["10.244.0.5"], { status: { podIP: "" } })],
  },
});
