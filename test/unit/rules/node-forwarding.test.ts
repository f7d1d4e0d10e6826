import { flannelCluster, readCluster } from "../../support/node-states.ts";
import { describeRule } from "../../support/rule-tables.ts";

const onN2 = (name, reported, computed, says) => ({
  on: "n2",
  severity: "error",
  reported: [`${name}=${reported}`],
  computed: [`${name}=${computed}`],
  says,
});
const off = { sysctls: { ipForward: 0 } };
const lxc = (rpFilter, all = 0) =>
  readCluster({ cni: "cilium", n2: { links: { lxc1: { type: "veth", rpFilter } }, sysctls: { rpFilter: all } } });

describeRule("node-forwarding", {
  flags: {
    "a node that does not forward": [
      readCluster({ n2: off }),
      onN2("ip_forward", 0, 1, /sysctl -w net\.ipv4\.ip_forward=1/),
    ],
    "one interface that does not": [
      flannelCluster({ n2: { links: { "flannel.1": { type: "vxlan", forwarding: 0 } } } }),
      onN2(
        "forwarding",
        0,
        1,
        /net\.ipv4\.conf\.flannel\/1\.forwarding=1[^]*\/proc\/sys\/net\/ipv4\/conf\/flannel\.1\/forwarding/,
      ),
    ],
    "IPv6 where a pod has that": [
      readCluster({ n2: { routes: ["fd00:2::5 dev veth2"], sysctls: { ipv6Forwarding: 0 } } }),
      onN2("forwarding", 0, 1, /no IPv6 packets/),
    ],
    "a pod bridge that bypasses netfilter": [
      flannelCluster({ n2: { sysctls: { bridgeCallsIPTables: 0 } } }),
      onN2("bridge-nf-call-iptables", 0, 1, /its bridge cni0/),
    ],
    "a pod bridge without br_netfilter": [
      flannelCluster({ n2: { sysctls: { bridgeCallsIPTables: undefined } } }),
      onN2("bridge-nf-call-iptables", "absent", 1, /modprobe br_netfilter/),
    ],
    "a strict rp_filter on Cilium's interface": [lxc(1), onN2("rp_filter", 1, 0, /conf\.lxc1\.rp_filter=0/)],
    "a strict one for all interfaces under Cilium": [lxc(0, 1), onN2("rp_filter", 1, 0, /conf\.all\.rp_filter=0/)],
  },
  accepts: {
    "IPv6 that is off where no pod has it": readCluster({ n2: { sysctls: { ipv6Forwarding: 0 } } }),
    "interfaces that forward although the node's switch is off": readCluster({
      n2: { ...off, links: { eth0: { forwarding: 1 }, veth2: { type: "veth", forwarding: 1 } } },
    }),
    "bridges that bypass netfilter where the pods have none": readCluster({
      n2: { sysctls: { bridgeCallsIPTables: 0 } },
    }),
    "a bridge that calls netfilter by its own setting": flannelCluster({
      n2: { links: { cni0: { type: "bridge", mtu: 1450, callsIPTables: true } }, sysctls: { bridgeCallsIPTables: 0 } },
    }),
    "a strict rp_filter under Flannel": flannelCluster({ n2: { sysctls: { rpFilter: 1 } } }),
    "a loose one that beats a strict one": lxc(1, 2),
  },
  skips: {
    "under a CNI that forwards by itself": [
      readCluster({ cni: "cilium", n2: off }),
      { code: "not-applicable", says: /cilium/ },
    ],
  },
});
