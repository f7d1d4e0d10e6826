import { describeNetwork } from "../../support/network-tables.ts";
import {
  attachedTo,
  attachmentDefinition,
  whereaboutsNetwork,
  whereaboutsPool,
  whereaboutsReservation,
} from "../../support/networks.ts";
import { node, pod } from "../../support/objects.ts";

const NARROW = "198.51.100.0/30";

/** The narrow range has two addresses. A pod of the wide one has the second. */
const siblings = (ipam) => [
  node("n1"),
  whereaboutsNetwork("narrow", { range: NARROW, ...ipam }),
  whereaboutsNetwork("wide"),
  whereaboutsPool({ 1: "a" }, { range: NARROW }),
  whereaboutsPool({ 2: "b" }),
  whereaboutsReservation("198.51.100.1", "a"),
  whereaboutsReservation("198.51.100.2", "b"),
  pod("a", ["10.244.0.5"], { annotations: attachedTo("narrow", "198.51.100.1") }),
  pod("b", ["10.244.0.6"], { annotations: attachedTo("wide", "198.51.100.2") }),
];

const defined = (ipam) => [node("n1"), whereaboutsNetwork("lan", ipam)];
const written = (config) => [node("n1"), { ...attachmentDefinition("lan", {}), spec: { config } }];
const refused = ["error pool-invalid lan"];
const ignored = ["warning pool-invalid lan"];

describeNetwork("Whereabouts", {
  finds: {
    "a range that an overlapping one has filled, and how to widen it": [
      siblings(),
      ["warning pool-exhausted kube-system/198.51.100.0-30"],
      /^(?![^]*ipRanges)[^]*2 of 2 addresses[^]*Widen the range/,
    ],
    "a range that does not parse": [defined({ range: "198.51.100.0/33" }), refused, /"198.51.100.0\/33"/],
    "a range that starts outside its CIDR": [defined({ range: "10.0.0.1-198.51.100.9/24" }), refused, /FIRST-LAST/],
    "an exclusion that does not parse": [defined({ exclude: ["198.51.100/28"] }), refused, /not a CIDR/],
    "a mistyped bound in ipRanges": [
      defined({ ipRanges: [{ range: "2001:db8::/64", range_end: "2001:db8:9" }] }),
      refused,
      /"2001:db8:9", which is not an IP/,
    ],
    "a mistyped bound beside the range": [defined({ range_end: "198.51.100,9" }), ignored, /ignores it/],
    "a bound outside the range": [defined({ range_start: "198.51.101.9" }), ignored, /no address of 198.51.100.0\/24/],
    "bounds in the wrong order": [
      defined({ range_start: "198.51.100.9", range_end: "198.51.100.3" }),
      ignored,
      /after its start/,
    ],
    "a configuration that is not JSON": [written('{"ipam":{"type":"whereabouts"},}'), refused, /not valid JSON/],
    "a bad range under keys in another case": [
      written('{"Plugins":[{"IPAM":{"Type":"whereabouts","Range":"198.51.100.0"}}]}'),
      refused,
      /"198.51.100.0"/,
    ],
  },
  accepts: {
    "a range that may hand out its sibling's addresses again": siblings({ enable_overlapping_ranges: false }),
    "bounds at the ends of the range": defined({ range_start: "198.51.100.0", range_end: "198.51.100.255" }),
    "a range with its own bounds": defined({ range: "198.51.100.10-198.51.100.20/24" }),
    "a bare IP as an exclusion": defined({ exclude: ["198.51.100.1"] }),
    "a redacted range": defined({ range: "***HIDDEN***/24", range_end: "***HIDDEN***" }),
    "a malformed definition of another IPAM": written('{"ipam":{"type":"dhcp"},}'),
    "a definition that is a file on each node": written(""),
  },
});
