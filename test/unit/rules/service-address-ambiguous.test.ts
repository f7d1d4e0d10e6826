import { service } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { balancer, byHand } from "../../support/serving.ts";

const external = (ip) => [service("web", ["10.96.0.5"], { externalIPs: [ip] })];
const ranges = (...loadBalancerSourceRanges) => [
  balancer("web", 5, ["203.0.113.5"], { spec: { loadBalancerSourceRanges } }),
];
const as = (severity, says) => ({ on: "web", severity, says });

describeRule("service-address-ambiguous", {
  flags: {
    "leading zeros": [external("203.0.113.010"), as("warning", /octal[^]*as 203.0.113.10\./)],
    "leading zeros in an endpoint": [
      [service("web", ["10.96.0.5"]), byHand(["198.051.100.7"])],
      as("warning", /endpoints/),
    ],
    "leading zeros in a range": [ranges("10.0.0.1/8", "010.0.0.0/8"), as("warning", /has 010.0.0.0\/8/)],
    "a mapped address": [external("::ffff:203.0.113.10"), as("info", /IPv4-mapped/)],
    "bits beyond the prefix": [ranges("198.51.100.7/24"), as("info", /198.51.100.0\/24 for the network/)],
    "a range in the annotation": [
      [
        balancer("web", 5, ["203.0.113.5"], {
          annotations: { "service.beta.kubernetes.io/load-balancer-source-ranges": "10.0.0.0/8, 10.1.1.1/8" },
        }),
      ],
      as("info"),
    ],
  },
  accepts: {
    "an IPv6 address that is only long": external("2001:0db8:0::1"),
    "a range with spaces around it": ranges(" 198.51.100.0/24 "),
  },
});
