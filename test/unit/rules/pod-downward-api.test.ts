import { node, pod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const IPS = ["fd00::5", "10.244.0.5"];
const on = (version, nodeIP = "2001:db8::1") => node("n1", [nodeIP], { version, nodeIP });
const exposing = (fieldPath, ips = IPS) =>
  pod("web", ips, {
    spec: { containers: [{ name: "main", env: [{ name: "IP", valueFrom: { fieldRef: { fieldPath } } }] }] },
  });

describeRule("pod-downward-api", {
  flags: {
    "an IPv6-first pod on a 1.21 kubelet": [
      [on("v1.21.2"), exposing("status.podIPs")],
      { on: "web", severity: "info", computed: IPS },
    ],
    "one that has only the singular variable": [
      [on("v1.21.2"), exposing("status.podIP")],
      { on: "web", severity: "info", computed: [IPS[0]] },
    ],
  },
  accepts: {
    "1.22": [on("v1.22.0"), exposing("status.podIP")],
    "an IPv4-first pod": [on("v1.21.2", "192.0.2.1"), exposing("status.podIP", IPS.toReversed())],
    "other variables": [on("v1.21.2"), exposing("status.hostIP")],
  },
});
