import { nftTable } from "../../support/node-filter.ts";
import { flannelCluster, readCluster } from "../../support/node-states.ts";
import { describeRule } from "../../support/rule-tables.ts";

const uplink = (mtu) => ({ links: { eth0: { mtu } } });
const onN2 = (reported, computed, says) => ({
  on: "n2",
  severity: "warning",
  reported: [reported],
  computed: [computed],
  says,
});
const withoutICMP = { nft: nftTable("output", ["icmp type destination-unreachable drop"]) };
const underCilium = (mtu) =>
  readCluster({
    cni: "cilium",
    n2: {
      links: { cilium_host: { type: "veth" }, cilium_vxlan: { type: "vxlan" } },
      podRoutes: ["10.244.2.0/24 via 10.244.2.1 dev cilium_host"],
      routes: [`10.244.1.0/24 via 10.244.2.1 dev cilium_host mtu ${mtu}`],
    },
  });

describeRule("node-mtu", {
  flags: {
    "an uplink that is smaller than the pods' interfaces": [
      readCluster({ n2: uplink(1400) }),
      onN2("1500", "1400", /eth0 has 1400/),
    ],
    "one that has no room for the tunnel": [
      flannelCluster({ n2: uplink(1499) }),
      onN2("1450", "1449", /flannel\.1 adds 50 bytes/),
    ],
    "the rule that hides it from the sender": [
      readCluster({ n2: { ...uplink(1400), filter: withoutICMP } }),
      onN2("1500", "1400", /icmp type destination-unreachable drop/),
    ],
    "Cilium's limit on the routes": [underCilium(1480), onN2("1480", "1450", /cilium_vxlan adds 50/)],
  },
  accepts: {
    "pods as large as the uplink": readCluster(),
    "a tunnel that just fits": flannelCluster(),
    "Cilium's interfaces, which are as large as the uplink": underCilium(1450),
    "a small interface that leads to no node": readCluster({ n2: { links: { tun0: { type: "tun", mtu: 1280 } } } }),
  },
});
