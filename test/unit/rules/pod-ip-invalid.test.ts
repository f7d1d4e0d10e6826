import { node, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const error = (says) => ({ on: "web", severity: "error", says });

describeRule("pod-ip-invalid", {
  flags: {
    "text that is no IP": [[pod("web", ["<nil>"])], error(/"<nil>", which is not an IP/)],
    "a CIDR": [[pod("web", ["10.244.0.5/24"])], error(/is a CIDR/)],
    "an empty entry": [[pod("web", ["10.244.0.5", ""])], error(/"", which is not an IP/)],
    "a second IP of one family": [[pod("web", ["10.244.0.5", "::ffff:10.244.0.6"])], error(/more than one IPv4/)],
    "a bad podIP beside a good list": [
      [pod("web", ["10.244.0.5"], { status: { podIP: "junk" } })],
      { ...error(/"junk"/), reported: ["10.244.0.5", "junk"] },
    ],
    "leading zeros": [
      [pod("web", ["010.244.0.5", "fd00:0::5"])],
      { on: "web", severity: "warning", computed: ["10.244.0.5", "fd00::5"], says: /octal/ },
    ],
    "a mapped address on a finished pod": [
      [pod("web", ["::ffff:10.244.0.5"], { status: { phase: "Failed" } })],
      {
        on: "web",
        severity: "warning",
        computed: ["10.244.0.5"],
        says: /None for pod default\/web, which no longer runs/,
      },
    ],
  },
  accepts: {
    "IPv6 that is not canonical": [node("n1"), pod("web", ["FD00:0:0::0005"])],
    "an unscheduled pod without an IP": [node("n1"), pod("web", [], { on: "", status: { phase: "Pending" } })],
  },
});
