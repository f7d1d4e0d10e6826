import { flannelCluster, readCluster, unreadNode, withVPN } from "../../support/node-states.ts";
import { condition, secondsAgo } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const toN2 = (severity, says, reported) => ({ on: "n1", severity, computed: ["to n2"], says, reported });
const direct = { routes: ["10.244.1.0/24 via 192.0.2.1 dev eth0"] };
const TAILSCALE = [
  "5210: from all fwmark 0x80000/0xff0000 lookup main",
  "5250: from all fwmark 0x80000/0xff0000 unreachable",
  "5270: from all lookup 52",
];
const overVPN = (n, peer) =>
  withVPN([`100.64.0.${peer} dev tun0 table 52`, `10.244.${peer}.0/24 dev tun0 table 52`], {
    rules: TAILSCALE,
    addresses: [`100.64.0.${n}`],
  });

describeRule("node-route", {
  flags: {
    "a blackhole for another node's pods": [
      readCluster({ n1: { routes: ["blackhole 10.244.2.0/24"] } }),
      toN2("error", /Node n1 discards the packets for the pods of n2/, ["blackhole 10.244.2.0/24"]),
    ],
    "an unreachable route for a part of their range": [
      readCluster({ n1: { routes: ["unreachable 10.244.2.128/25"] } }),
      toN2("error", /unreachable 10\.244\.2\.128\/25/),
    ],
    "a VPN's route over the pods and the Services": [
      readCluster({ n1: withVPN(["10.0.0.0/8 via 10.8.0.1 dev tun0"]) }),
      toN2("error", /into tun0[^]*also covers the Services/),
    ],
    "a bridge of Docker whose subnet covers them": [
      readCluster({ n1: { links: { docker0: { type: "bridge" } }, routes: ["10.244.0.0/16 dev docker0"] } }),
      toN2("error", /into docker0/),
    ],
    "a VPN's route over the Services alone": [
      readCluster({ n1: withVPN(["10.96.0.0/12 dev tun0"]) }),
      { on: "n1", severity: "warning", says: /over the Services' range, so a Service can hide a host/ },
    ],
    "a blackhole for the Services": [
      readCluster({ n1: { routes: ["blackhole 10.96.0.0/16"] } }),
      { on: "n1", severity: "error", says: /so its own programs cannot dial them/ },
    ],
    "a blackhole for the tunnel's own packets": [
      flannelCluster({ n1: { routes: ["blackhole 192.0.2.2"] } }),
      toN2("error", /its tunnel to n2/),
    ],
    "a VPN whose interface is named like kube-router's": [
      readCluster({ n1: { links: { "tun-corp": { type: "tun" } }, routes: ["10.0.0.0/8 dev tun-corp"] } }),
      toN2("error", /into tun-corp/),
    ],
    "Flannel's bridge in place of its tunnel": [
      flannelCluster({ n1: { hasPeerRoute: false, routes: ["10.244.0.0/16 dev cni0"] } }),
      toN2("error", /has no route/),
    ],
    "Flannel's tunnel to another node's range": [
      flannelCluster({ n1: { hasPeerRoute: false, routes: ["10.244.2.0/24 via 10.244.7.0 dev flannel.1"] } }),
      toN2("error", /to another machine/),
    ],
    "a policy rule that leads to a VPN's table": [
      readCluster({ n1: withVPN(["10.244.2.0/24 dev tun0 table 52"], { rules: ["5270: from all lookup 52"] }) }),
      toN2("error", /policy rule "5270: from all lookup 52"/),
    ],
    "a VPN that takes all that is not marked": [
      readCluster({
        n1: withVPN(["default dev tun0 table 51820"], {
          rules: [
            "32764: from all lookup main suppress_prefixlength 0",
            "32765: not from all fwmark 0xca6c lookup 51820",
          ],
        }),
      }),
      toN2("error", /default dev tun0 table 51820/),
    ],
    "a policy rule that turns the packets away": [
      readCluster({ n1: { rules: ["100: from all to 10.244.2.0/24 prohibit"] } }),
      toN2("error", /by its policy rule "100: from all to 10\.244\.2\.0\/24 prohibit"/),
    ],
    "such a table as a warning if the image has no ip": [
      readCluster({ n1: withVPN(["10.244.2.0/24 dev tun0 table 52"]) }),
      toN2("warning", /its routing table 52 has a route for 10\.244\.2\.0\/24/),
    ],
    "such a table as a warning if a mark decides": [
      readCluster({ n1: withVPN(["10.244.2.0/24 dev tun0 table 7"], { rules: ["10: from all fwmark 0x1 lookup 7"] }) }),
      toN2("warning", /may send/),
    ],
    "a route of Flannel's tunnel that is absent": [
      flannelCluster({ n1: { hasPeerRoute: false } }),
      toN2("error", /has no route to the pods of n2[^]*Restart the CNI's pod/),
    ],
    "the same as an info while the other node is new": [
      flannelCluster({
        n1: { hasPeerRoute: false },
        nodes: { n2: { ready: condition("Ready", "True", secondsAgo(20)) } },
      }),
      toN2("info"),
    ],
    "a direct route that only the other node has": [
      readCluster({ cni: "kindnet", n2: direct }),
      toN2("error", /has no route/),
    ],
    "a direct route to the wrong node": [
      readCluster({ cni: "kindnet", n1: { routes: ["10.244.2.0/24 via 192.0.2.1 dev eth0"] }, n2: direct }),
      toN2("error", /to another machine/),
    ],
    "a route by a machine that is neither that node nor the router": [
      readCluster({ n1: { routes: ["10.244.2.0/24 via 192.0.2.99 dev eth0"] } }),
      toN2("warning", /may send the packets for the pods of n2 to another machine/),
    ],
    "a node without any route there": [
      readCluster({ n1: { router: [] } }),
      toN2("error", /has no route/, ["no route"]),
    ],
    "a pod whose own route is gone": [
      readCluster({ n2: { podRoutes: [] } }),
      { on: "n2", severity: "error", computed: ["to n2"], says: /no route to pod default\/web[^]*Recreate the pod/ },
    ],
  },
  accepts: {
    "nodes that leave other pods to their router": readCluster(),
    "Flannel's tunnel": flannelCluster(),
    "a VPN's route that the CNI's narrower ones beat": [flannelCluster({ n1: withVPN(["10.244.0.0/16 dev tun0"]) })],
    "a blackhole for the node's own range": readCluster({ n1: { routes: ["blackhole 10.244.1.0/24"] } }),
    "a blackhole with a worse metric": readCluster({
      n1: { routes: ["blackhole 10.244.2.0/24 metric 9", "10.244.2.0/24 via 192.0.2.2 dev eth0"] },
    }),
    "a VPN for other addresses": readCluster({
      n1: withVPN(["100.64.0.0/10 dev tun0 table 52"], { rules: TAILSCALE }),
    }),
    "a table for what a second interface sends": readCluster({
      n1: {
        links: { eth1: {} },
        routes: ["default via 198.51.100.1 dev eth1 table 101"],
        rules: ["9: from 198.51.100.5 lookup 101"],
      },
    }),
    "a private network's wide route beside the CNI's": flannelCluster({
      n1: { links: { eth1: {} }, routes: ["10.0.0.0/8 via 10.0.0.1 dev eth1"] },
    }),
    "a table that no rule leads to": readCluster({ n1: withVPN(["10.244.2.0/24 dev tun0 table 52"], { rules: [] }) }),
    "nodes that are joined by a VPN": [
      readCluster({
        n1: overVPN(1, 2),
        n2: overVPN(2, 1),
        nodes: { n1: { addresses: ["100.64.0.1"] }, n2: { addresses: ["100.64.0.2"] } },
      }),
      { args: ["--skip-rule=pod-host-ip,pod-host-network-ip"] },
    ],
    "a route by the router, or by another address of that node": readCluster({
      n1: { routes: ["10.244.2.0/24 via 192.0.2.77 dev eth0"] },
      n2: { routes: ["10.244.1.0/24 via 192.0.2.254 dev eth0"], addresses: ["192.0.2.2", "192.0.2.77"] },
    }),
    "a second network that carries the pods": readCluster({
      n1: { links: { eth1: {} }, routes: ["10.244.0.0/16 via 198.51.100.1 dev eth1"] },
    }),
    "the tunnel of a CNI that was removed": readCluster({ n1: { links: { "flannel.1": { type: "vxlan" } } } }),
  },
  skips: {
    "where another table has a default route and the image has no ip": [
      readCluster({ n1: withVPN(["default dev tun0 table 9"]) }),
      { code: "unknown-fact", says: /another routing table/ },
    ],
    "on a node that could not be entered": [
      readCluster({ n1: unreadNode("n1", { code: "forbidden", reason: "may not use pods/exec" }) }),
      { code: "forbidden", says: /pods\/exec/ },
    ],
    "without --exec, if it is asked for": [
      readCluster().filter(({ kind }) => kind !== "NodeState"),
      { code: "unknown-fact", says: /pass --exec/, args: ["--rule=node-route"] },
    ],
  },
});
