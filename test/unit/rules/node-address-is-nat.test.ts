import { componentPod, external, node } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const NAT = "10.0.2.15";

function apiServer(advertised, { on = "n1", ip = NAT } = {}) {
  const status = { podIP: ip, podIPs: [{ ip }] };
  return componentPod("kube-apiserver", { flags: [`--advertise-address=${advertised}`], on, status });
}

describeRule("node-address-is-nat", {
  flags: {
    "a node whose apiserver advertises another adapter": [
      [node("n1", [NAT]), apiServer("192.168.56.10")],
      { on: "n1", severity: "info", reported: [NAT], computed: ["192.168.56.10"], says: /--node-ip=192\.168\.56\.10/ },
    ],
    "a k3s server that does": [
      [node("n1", [NAT], { annotations: { "k3s.io/node-args": '["server","--advertise-address","192.168.56.10"]' } })],
      { on: "n1", severity: "info", computed: ["192.168.56.10"], says: /restart k3s with --node-ip/ },
    ],
  },
  accepts: {
    "a machine with only that adapter": [node("n1", [NAT]), apiServer(NAT)],
    "a virtual IP in the same network": [node("n1", [NAT]), apiServer("10.0.2.100")],
    "an apiserver that advertises no address of its own": [node("n1", [NAT]), apiServer("0.0.0.0")],
    "an advertised address that the node lists too": [
      node("n1", [NAT, external("203.0.113.4")]),
      apiServer("203.0.113.4"),
    ],
    "the same address in a cloud": [
      node("n1", [NAT], { spec: { providerID: "aws:///eu-west-1a/i-1" } }),
      apiServer("203.0.113.4"),
    ],
    "a worker with that address": [
      node("n1", [NAT]),
      node("n2", ["192.0.2.2"]),
      apiServer("192.0.2.2", { on: "n2", ip: "192.0.2.2" }),
    ],
    "any other address": [node("n1", ["10.0.2.16"]), apiServer("192.168.56.10", { ip: "10.0.2.16" })],
  },
});
