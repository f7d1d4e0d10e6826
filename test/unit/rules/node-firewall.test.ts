import { nftTable, savedTable } from "../../support/node-filter.ts";
import { flannelCluster, readCluster } from "../../support/node-states.ts";
import { flannelNode } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const iptables = (...lines) => ({ filter: { iptables: savedTable(lines) } });
const onN2 = (says, verdict = "drop") => ({
  on: "n2",
  severity: "error",
  reported: [verdict],
  computed: ["accept"],
  says,
});

describeRule("node-firewall", {
  flags: {
    "a policy of DROP": [readCluster({ n2: iptables("-P FORWARD DROP") }), onN2(/-P FORWARD DROP/)],
    "a table of nftables that rejects": [
      readCluster({ n2: { filter: { nft: nftTable("forward", ["ct state established accept", "reject"]) } } }),
      onN2(/inet guard has: reject/, "reject"),
    ],
    "a rule for a port that a Service's pod has": [
      readCluster({ n2: iptables("-A FORWARD -p tcp -m tcp --dport 8080 -j DROP") }),
      onN2(/--dport 8080/),
    ],
    "a rule for what the node's own pods send": [
      readCluster({ n2: iptables("-A FORWARD -s 10.244.2.0/24 -j DROP") }),
      onN2(/its pods' packets for other nodes/),
    ],
    "a rule for the pods of a third node": [
      readCluster({
        n2: iptables("-A FORWARD -d 10.244.3.0/24 -j DROP"),
        more: [flannelNode("n3", ["10.244.3.0/24"])],
      }),
      onN2(/-d 10\.244\.3\.0\/24/),
    ],
    "a rule for their replies": [
      readCluster({ n2: iptables("-A FORWARD -p tcp -m tcp --sport 8080 -j DROP") }),
      onN2(/drops the replies/),
    ],
    "the tunnel's port": [
      flannelCluster({ n2: iptables("-A INPUT -p udp -m udp --dport 8472 -j DROP") }),
      onN2(/tunnel's packets \(UDP 8472\)/),
    ],
    "the port that ip shows for the tunnel": [
      flannelCluster({
        n2: {
          ...iptables("-A INPUT -p udp -m udp --dport 4789 -j DROP"),
          links: { "flannel.1": { type: "vxlan", port: 4789 } },
        },
      }),
      onN2(/UDP 4789/),
    ],
    "the kubelet's port": [
      readCluster({ n2: iptables("-A INPUT -p tcp -m tcp --dport 10250 -j DROP") }),
      onN2(/its kubelet \(TCP 10250\)/),
    ],
  },
  accepts: {
    "a policy of DROP behind rules for the pods' range": flannelCluster({
      n2: iptables("-P FORWARD DROP", "-A FORWARD -s 10.244.0.0/16 -j ACCEPT", "-A FORWARD -d 10.244.0.0/16 -j ACCEPT"),
    }),
    "a closed port of a tunnel that is not in use": readCluster({
      n2: iptables("-A INPUT -p udp -m udp --dport 8472 -j DROP"),
    }),
    "a rule for a cloud's metadata": readCluster({ n2: iptables("-A FORWARD -d 169.254.169.254/32 -j DROP") }),
    "a kubelet that only the nodes may reach": readCluster({
      n2: iptables("-A INPUT ! -s 192.0.2.0/24 -p tcp -m tcp --dport 10250 -j DROP"),
    }),
  },
  skips: {
    "at a match that is not understood": [
      readCluster({ n2: iptables("-A FORWARD -m set --match-set bad src -j DROP") }),
      { code: "unknown-fact", says: /match-set/ },
    ],
    "if the image lacks a program": [
      readCluster({ n2: { unreadFilter: { code: "not-applicable", reason: "no container of kube-proxy has nft" } } }),
      { code: "not-applicable", says: /has nft/ },
    ],
  },
});
