import assert from "node:assert/strict";
import { parseIP } from "../../../src/address/ip.ts";
import { firewallFault, fragmentationNeededFault } from "../../../src/connections/nodes/firewall.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { nftTable, nodeFilter, savedTable, TO_POD } from "../../support/node-filter.ts";
import { node } from "../../support/objects.ts";
import { snapshotOf } from "../../support/snapshots.ts";

const TO_POD6 = { ...TO_POD, source: parseIP("fd00:10::5"), destination: parseIP("fd00:10:1::7") };
const TO_KUBELET = {
  path: "input",
  protocol: "TCP",
  source: parseIP("192.0.2.1"),
  destination: parseIP("192.0.2.12"),
  port: 10250,
  inLink: "eth0",
};
const TUNNEL = { ...TO_KUBELET, protocol: "UDP", port: 8472 };
const VIA_SERVICE = { ...TO_POD, translatedFrom: { ip: parseIP("10.96.0.9"), port: 80 }, isMarked: false };
const between = (inLink, outLink) => ({ ...TO_POD, inLink, outLink });

function clusterWith(outputs, unread) {
  const state = {
    apiVersion: "network-inspect/v1",
    kind: "NodeState",
    metadata: { name: "n2" },
    network: { addresses: ["192.0.2.12"] },
    filter: nodeFilter(outputs, unread),
  };
  const cluster = snapshotOf([node("n1", ["192.0.2.11"]), node("n2", ["192.0.2.12"]), state]);
  return [cluster.get(Node, "n2"), cluster];
}

function judged(outputs, packet = TO_POD, unread = []) {
  const [n2, cluster] = clusterWith(outputs, unread);
  return firewallFault(n2, packet, "the packets", cluster);
}

/** "passes", the code of a gap, or the quoted rule. */
function outcome(outputs, packet) {
  const result = judged(outputs, packet);
  return result ? (result.code ?? result.quote) : "passes";
}

const iptables = (...lines) => ({ iptables: savedTable(lines.flat()) });
const nft = (...words) => ({ nft: nftTable(...words) });

const KUBE_PROXY = [
  "-A INPUT -j KUBE-FIREWALL",
  "-A INPUT -m conntrack --ctstate NEW -j KUBE-EXTERNAL-SERVICES",
  '-A FORWARD -m comment --comment "forwarding" -j KUBE-FORWARD',
  "-A FORWARD -m conntrack --ctstate NEW -j KUBE-SERVICES",
  "-A KUBE-FIREWALL ! -s 127.0.0.0/8 -d 127.0.0.0/8 -m conntrack ! --ctstate RELATED,ESTABLISHED,DNAT -j DROP",
  "-A KUBE-FIREWALL -m mark --mark 0x8000/0x8000 -j DROP",
  "-A KUBE-FORWARD -m conntrack --ctstate INVALID -m nfacct --nfacct-name  invalid_packets -j DROP",
  "-A KUBE-FORWARD -m mark --mark 0x4000/0x4000 -j ACCEPT",
  "-A KUBE-FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT",
  '-A KUBE-SERVICES -d 10.244.1.7/32 -p tcp -m comment --comment "a/b has no endpoints" -m tcp --dport 8080 -j REJECT',
  '-A KUBE-EXTERNAL-SERVICES -p tcp -m comment --comment "a/b has no endpoints" -m addrtype --dst-type LOCAL -m tcp --dport 10250 -j REJECT',
];
const DOCKER = [
  "-P FORWARD DROP",
  "-N DOCKER",
  "-A FORWARD -j DOCKER-USER",
  "-A FORWARD -o docker0 -j DOCKER",
  "-A FORWARD -i docker0 ! -o docker0 -j ACCEPT",
  "-A DOCKER-USER -j RETURN",
];
const FLANNEL = [
  "-A FORWARD -j FLANNEL-FWD",
  "-A FLANNEL-FWD -s 10.244.0.0/16 -j ACCEPT",
  "-A FLANNEL-FWD -d 10.244.0.0/16 -j ACCEPT",
];
const calico = (bit, ...others) => [
  "-P INPUT DROP",
  "-P FORWARD DROP",
  "-N cali-from-hep-forward",
  "-A INPUT -j cali-INPUT",
  "-A FORWARD -j cali-FORWARD",
  ...others,
  `-A FORWARD -m mark --mark ${bit}/${bit} -j ACCEPT`,
  "-A cali-INPUT -p udp -m multiport --dports 4789 -m set --match-set cali40all-vxlan-net src -j ACCEPT",
  "-A cali-INPUT -p udp -m multiport --dports 4789 -m addrtype --dst-type LOCAL -j DROP",
  `-A cali-FORWARD -m mark --mark 0x0/${bit} -j cali-from-hep-forward`,
  "-A cali-FORWARD -o cali+ -j cali-to-wl-dispatch",
  "-A cali-to-wl-dispatch -o cali12 -g cali-tw-cali12",
  "-A cali-to-wl-dispatch -j DROP",
  "-A cali-tw-cali12 -j DROP",
];
const KUBE_ROUTER = [
  "-P FORWARD DROP",
  "-A FORWARD -j KUBE-ROUTER-FORWARD",
  "-A FORWARD -m mark --mark 0x20000/0x20000 -j ACCEPT",
  "-A KUBE-ROUTER-FORWARD -d 10.244.1.7/32 -m physdev --physdev-is-bridged -j KUBE-POD-FW-ABC",
  "-A KUBE-ROUTER-FORWARD -d 10.244.1.7/32 -j KUBE-POD-FW-ABC",
  "-A KUBE-POD-FW-ABC -m mark ! --mark 0x10000/0x10000 -j REJECT",
];
const WEAVE = ["-N WEAVE-NPC", "-A FORWARD -o weave -j WEAVE-NPC", "-A FORWARD -o weave -j DROP"];
const CILIUM = {
  iptables:
    savedTable(
      [
        "-A PREROUTING -j CILIUM_PRE_mangle",
        "-A CILIUM_PRE_mangle -m socket --transparent -j MARK --set-xmark 0x200/0xffffffff",
        "-A CILIUM_PRE_mangle -p tcp -m mark --mark 0x9f920200 -j TPROXY --on-port 37535 --on-ip 127.0.0.1",
      ],
      "mangle",
    ) +
    savedTable([
      "-P INPUT DROP",
      "-P FORWARD DROP",
      "-A INPUT -m mark --mark 0x200/0xf00 -j ACCEPT",
      "-A FORWARD -j CILIUM_FORWARD",
      "-A CILIUM_FORWARD -o cilium_host -j ACCEPT",
    ]),
};
const ufw = (...openings) =>
  iptables(
    "-P INPUT DROP",
    "-P FORWARD DROP",
    "-N ufw-user-input",
    "-N ufw-user-forward",
    "-A INPUT -j ufw-before-input",
    '-A INPUT -m limit --limit 3/min --limit-burst 10 -j LOG --log-prefix "[UFW BLOCK] "',
    "-A FORWARD -j ufw-user-forward",
    "-A ufw-before-input -i lo -j ACCEPT",
    "-A ufw-before-input -m conntrack --ctstate INVALID -j DROP",
    "-A ufw-before-input -p udp -m udp --sport 67 --dport 68 -j ACCEPT",
    "-A ufw-before-input -j ufw-not-local",
    "-A ufw-before-input -j ufw-user-input",
    "-A ufw-not-local -m addrtype --dst-type LOCAL -j RETURN",
    "-A ufw-not-local -j DROP",
    openings,
  );
const firewalld = (...zones) => ({
  nft: `table inet firewalld {
    chain filter_PREROUTING {
      type filter hook prerouting priority filter + 10; policy accept;
      meta nfproto ipv6 fib saddr . mark . iif oif missing drop
    }
    chain filter_INPUT {
      type filter hook input priority filter + 10; policy accept;
      tcp dport 22 accept
      reject with icmpx admin-prohibited
    }
    chain filter_FORWARD {
      type filter hook forward priority filter + 10; policy accept;
      ct state { established, related } accept
      ct status dnat accept
      iifname "lo" accept
      ip6 daddr { ::/96, ::ffff:0.0.0.0/96, 2002::/24 } reject with icmpv6 addr-unreachable
      jump filter_FORWARD_ZONES
      reject with icmpx admin-prohibited
    }
    chain filter_FORWARD_ZONES {
      ${zones.join("\n")}
    }
    chain filter_FWD_trusted {
      accept
    }
  }`,
});
const PROHIBITED = "reject with icmpx admin-prohibited";

describe("a node's firewall", () => {
  describe("as the usual programs set it up", () => {
    const cases = [
      ["no rules", {}, TO_POD, "passes"],
      ["kube-proxy", iptables(KUBE_PROXY), TO_POD, "passes"],
      ["kube-proxy, for the kubelet", iptables(KUBE_PROXY), TO_KUBELET, "passes"],
      ["kube-proxy's own table", nft("forward", ["drop"], { table: "ip kube-proxy" }), TO_POD, "passes"],
      [
        "a foreign rule in kube-proxy's own table",
        {
          nft: nftTable("forward", ["drop", "jump check"], { table: "ip kube-proxy" }).replace(
            "chain ",
            "chain filter-",
          ),
        },
        TO_POD,
        "drop",
      ],
      ["Docker", iptables(KUBE_PROXY, DOCKER), TO_POD, "-P FORWARD DROP"],
      ["Docker, for a marked packet", iptables(KUBE_PROXY, DOCKER), { ...VIA_SERVICE, isMarked: true }, "passes"],
      ["Docker, for an unmarked one", iptables(KUBE_PROXY, DOCKER), VIA_SERVICE, "-P FORWARD DROP"],
      ["Docker, if either", iptables(KUBE_PROXY, DOCKER), { ...VIA_SERVICE, isMarked: undefined }, "unknown-fact"],
      ["Docker and flannel", iptables(KUBE_PROXY, DOCKER, FLANNEL), between(), "passes"],
      ["Calico", iptables(calico("0x10000")), between("eth0", "cali12"), "passes"],
      ["Calico with another mark", iptables(calico("0x1000000")), between("eth0", "cali12"), "passes"],
      ["Calico, for its tunnel", iptables(calico("0x10000")), { ...TUNNEL, port: 4789 }, "passes"],
      ["Calico, for the kubelet", iptables(calico("0x10000")), TO_KUBELET, "-P INPUT DROP"],
      [
        "a reject before Calico's accept",
        iptables(calico("0x10000", "-A FORWARD -j REJECT")),
        between("eth0", "cali12"),
        "-A FORWARD -j REJECT",
      ],
      ["Calico's own table", nft("forward", ["drop"], { table: "ip calico" }), TO_POD, "passes"],
      [
        "Calico with eBPF",
        iptables('-A FORWARD -m comment --comment "cali:a1" -m mark ! --mark 0x1000000/0x1000000 -j DROP'),
        TO_POD,
        "passes",
      ],
      [
        "kube-proxy with IPVS",
        iptables("-A INPUT -j KUBE-IPVS-FILTER", "-A KUBE-IPVS-FILTER -m set --match-set KUBE-IPVS-IPS dst -j REJECT"),
        TO_KUBELET,
        "passes",
      ],
      [
        "Calico with eBPF, and Docker",
        iptables(DOCKER, "-A FORWARD -o cali+ -j cali-to-wl-dispatch", "-A cali-to-wl-dispatch -o cali12 -j ACCEPT"),
        between("eth0", "cali12"),
        "passes",
      ],
      ["kube-router", iptables(KUBE_ROUTER), between(), "passes"],
      ["Weave", iptables(WEAVE, "-A WEAVE-NPC -j WEAVE-NPC-DEFAULT"), between("eth0", "weave"), "passes"],
      ["Weave without its rules", iptables(WEAVE), between("eth0", "weave"), "-A FORWARD -o weave -j DROP"],
      ["Cilium", CILIUM, between("eth0", "cilium_host"), "passes"],
      ["Cilium, for the kubelet", CILIUM, TO_KUBELET, "-P INPUT DROP"],
      ["kindnet", nft("postrouting", ["queue to 101"], { table: "inet kindnet-network-policies" }), TO_POD, "passes"],
      ["a queue of policies", iptables("-A FORWARD -j NFQUEUE --queue-num 100 --queue-bypass"), TO_POD, "passes"],
      ["ufw", ufw(), TUNNEL, "-P INPUT DROP"],
      ["ufw with the port open", ufw("-A ufw-user-input -p udp -m udp --dport 8472 -j ACCEPT"), TUNNEL, "passes"],
      ["ufw with a route", ufw("-A ufw-user-forward -s 10.244.0.0/16 -j ACCEPT"), TO_POD, "passes"],
      ["firewalld", firewalld(), between(), PROHIBITED],
      ["firewalld, for a translated packet", firewalld(), VIA_SERVICE, "passes"],
      ["firewalld that trusts the pods", firewalld("ip saddr 10.244.0.0/16 goto filter_FWD_trusted"), TO_POD, "passes"],
      ["the same for IPv6", firewalld("ip6 saddr fd00:10::/32 goto filter_FWD_trusted"), TO_POD6, "passes"],
      ["trust in the other family", firewalld("ip saddr 10.244.0.0/16 goto filter_FWD_trusted"), TO_POD6, PROHIBITED],
    ];
    for (const [name, outputs, packet, expected] of cases)
      it(`${name}: ${expected}`, () => assert.equal(outcome(outputs, packet), expected));
  });

  it("sees a queue behind a match that it does not understand", () =>
    assert.equal(outcome(nft("forward", ["osf ttl skip version 3 queue to 3"]), TO_POD), "unknown-fact"));

  describe("with rules of NAT", () => {
    const nat = (...lines) => ({ iptables: savedTable(lines.flat(), "nat") });
    const nftNAT = (hook, rule, options) => ({
      nft: nftTable(hook, [rule], { priority: "dstnat", ...options }).replace("type filter", "type nat"),
    });
    const PROXY = ["-A PREROUTING -j KUBE-SERVICES", "-A KUBE-SERVICES -j DNAT --to-destination 10.244.1.7:8080"];
    const takingPort = (port) => `-A PREROUTING -p tcp -m tcp --dport ${port} -j REDIRECT --to-ports 3128`;
    const PUBLISHED = [
      "-A PREROUTING -m addrtype --dst-type LOCAL -j DOCKER",
      "-A DOCKER ! -i docker0 -p tcp -m tcp --dport 8080 -j DNAT --to-destination 172.17.0.2:80",
      "-A POSTROUTING -m set --match-set pods src -j MASQUERADE",
    ];
    const HOST_PORT = ["-A PREROUTING -j CNI-DN-1", "-A CNI-DN-1 -j DNAT --to-destination 10.244.1.7:80"];
    const sourcing = (to) => nat(`-A POSTROUTING -j SNAT --to-source ${to}`);
    const nftSourcing = (rule) => nftNAT("postrouting", rule, { priority: "srcnat" });
    const ELSEWHERE = /can send packets to another address or port$/;
    const STRANGE_SOURCE = /can give packets a source that is not the node's own$/;
    const cases = [
      ["kube-proxy and Docker", nat(PROXY, PUBLISHED), TO_POD],
      ["the same, by a Service", nat(PROXY, PUBLISHED), VIA_SERVICE],
      ["Docker's port on the node", nat(PROXY, PUBLISHED), { ...TO_KUBELET, port: 8080 }, /DOCKER .*172\.17\.0\.2:80"/],
      ["a host port", nat(HOST_PORT), TO_KUBELET],
      [
        "the same in nftables",
        nftNAT("prerouting", "dnat ip to 10.244.1.7", { table: "inet cni_hostport" }),
        TO_KUBELET,
      ],
      ["a redirect of the pod's port", nat(PROXY, takingPort(8080)), TO_POD, ELSEWHERE],
      ["the same, for a reply", nat(PROXY, takingPort(8080)), { ...TO_POD, reply: { wasTranslated: false } }],
      ["one of the Service's port, behind kube-proxy's rules", nat(PROXY, takingPort(80)), VIA_SERVICE],
      ["one before them", nat(takingPort(80), PROXY), VIA_SERVICE, ELSEWHERE],
      ["one beside kube-proxy's table of nftables", nat(takingPort(80)), VIA_SERVICE, ELSEWHERE],
      ["one of the pod's port there", nat(takingPort(8080)), VIA_SERVICE],
      ["an earlier table", nftNAT("prerouting", "tcp dport 80 redirect", { priority: "-150" }), VIA_SERVICE, ELSEWHERE],
      ["one at the same priority", nftNAT("prerouting", "tcp dport 80 dnat ip to 192.0.2.9"), VIA_SERVICE, ELSEWHERE],
      ["a drop at the same priority", nftNAT("prerouting", "tcp dport 80 drop"), VIA_SERVICE, /"tcp dport 80 drop"/],
      ["a later one", nftNAT("prerouting", "tcp dport 80 redirect", { priority: "dstnat + 10" }), VIA_SERVICE],
      ["the node's own address as the source", sourcing("192.0.2.12:1024-65535 --random"), TO_POD],
      ["a link-local source", nftSourcing("snat ip to 169.254.7.127"), TO_POD],
      ["masquerading", nftSourcing("masquerade to :1024-65535"), TO_POD],
      ["a source that the node lacks", sourcing("192.0.2.77-192.0.2.78"), TO_POD, STRANGE_SOURCE],
      ["the same in nftables", nftSourcing("snat ip to 192.0.2.77:99"), TO_POD, STRANGE_SOURCE],
      ["the same in IPv6", nftSourcing("snat ip6 to [2001:db8::77]:99"), TO_POD6, STRANGE_SOURCE],
      ["the same without a port", nftSourcing("snat ip6 to 2001:db8::77"), TO_POD6, STRANGE_SOURCE],
      [
        "no tracking",
        { iptables: savedTable(["-A PREROUTING -j NOTRACK"], "raw") },
        VIA_SERVICE,
        /can keep a Service's packets from being translated$/,
      ],
    ];
    for (const [name, outputs, packet, reason] of cases)
      it(`${name}: ${reason ? "unknown" : "passes"}`, () => {
        assert.equal(outcome(outputs, packet), reason ? "unknown-fact" : "passes");
        if (reason) assert.match(judged(outputs, packet).reason, reason);
      });

    const CLOSED = savedTable(["-A FORWARD -j DROP"]);
    const diverted = [
      ["a redirect", nat(takingPort(8080)), TO_POD],
      ["one beside kube-proxy's rules", nftNAT("prerouting", "tcp dport 80 redirect"), VIA_SERVICE],
      ["a transparent proxy", { iptables: savedTable(["-A PREROUTING -j TPROXY --on-port 3128"], "mangle") }, TO_POD],
      ["the same in nftables", nft("prerouting", ["tcp dport 8080 tproxy to :3128"]), TO_POD],
    ];
    for (const [name, outputs, packet] of diverted)
      it(`does not blame a drop that comes after ${name}`, () => {
        const closed = { ...outputs, iptables: `${outputs.iptables ?? ""}${CLOSED}` };
        assert.match(judged(closed, packet).reason, ELSEWHERE);
      });

    it("blames a drop that comes after the redirect of another port", () =>
      assert.equal(outcome({ iptables: `${nat(takingPort(81)).iptables}${CLOSED}` }, TO_POD), "-A FORWARD -j DROP"));
  });

  describe("in words", () => {
    it("names the node and the chain, and quotes the rule without its comment", () => {
      const rules = ['-A PREROUTING -d 10.244.1.0/24 -m comment --comment "ticket 7" -j DROP'];
      const { because, details, rule, effect, verdict } = judged({ legacy: savedTable(rules, "raw") });
      assert.equal(because, "node n2 drops the packets, in chain PREROUTING of iptables-legacy table raw");
      assert.deepEqual(details, ["The rule is: -A PREROUTING -d 10.244.1.0/24 -j DROP"]);
      assert.deepEqual([rule, effect, verdict], ["node-firewall", "blocks", "drop"]);
    });

    it("tells a reject from a drop", () => {
      const expected = "node n2 rejects the packets, in chain filter_FORWARD of nftables table inet firewalld";
      assert.equal(judged(firewalld()).because, expected);
    });

    it("names a table for interfaces by its family", () => {
      const { nft: text } = nft("forward", ["ip saddr 10.0.0.0/8 drop"], { table: "netdev edge", priority: "-500" });
      const { because } = judged({ nft: text.replace("hook forward", 'hook ingress device "eth0"') });
      assert.equal(because, "node n2 drops the packets, in chain forward of nftables table netdev edge");
    });

    const remedies = [
      [firewalld(), TO_POD, /--zone=trusted --add-source=POD_RANGE/],
      [firewalld(), TUNNEL, /source address=RANGE port port=8472 protocol=udp accept/],
      [firewalld(), { ...TUNNEL, protocol: "IPIP", port: undefined }, /protocol value=4 accept/],
      [firewalld("tcp dport 8080 drop"), TO_POD, /firewall-cmd --list-all-zones/],
      [ufw(), { ...TO_POD, source: parseIP("192.0.2.11") }, /ufw route allow from NODE_RANGE to POD_RANGE/],
      [ufw(), TO_POD, /ufw route allow from POD_RANGE/],
      [ufw(), TO_KUBELET, /ufw allow in from RANGE to any port 10250 proto tcp/],
      [ufw("-A ufw-user-input -p tcp -j DROP"), TO_KUBELET, /ufw status numbered/],
      [iptables(DOCKER), TO_POD, /in chain DOCKER-USER/],
      [iptables("-P FORWARD DROP"), TO_POD, /accept the traffic of the pods' range in this chain/],
      [iptables(DOCKER, "-A FORWARD -p tcp -j DROP"), TO_POD, /narrow this rule/],
    ];
    for (const [outputs, packet, pattern] of remedies)
      it(`advises ${pattern.source}`, () => assert.match(judged(outputs, packet).remedy, pattern));

    it("quotes the rule on which the answer depends, and not one that changes nothing", () => {
      const rules = ["meta skuid 0 log", "meta cpu 1 accept", "ip daddr 10.244.1.7 meta length > 1400 drop"];
      assert.deepEqual(judged(nft("forward", rules)), {
        code: "unknown-fact",
        isOfOneRule: true,
        variesByPacket: true,
        maySpareDirect: false,
        reason:
          'the firewall\'s rule "ip daddr 10.244.1.7 meta length > 1400 drop" depends on "meta length > 1400", ' +
          "which is not understood",
      });
    });

    it("names the field of the packet that is unknown", () => {
      const { reason } = judged(nft("forward", ["tcp dport 25 drop"]), { ...TO_POD, port: undefined });
      assert.equal(reason, "the firewall's rule \"tcp dport 25 drop\" depends on the packet's port");
    });
  });

  describe("with a ruleset that was not read", () => {
    const gap = { code: "not-applicable", reason: "no such program" };
    const ipv6 = [{ ruleset: "iptables-legacy", family: "IPv6", gap }];

    it("still finds a drop elsewhere", () => {
      assert.equal(judged(iptables(DOCKER), TO_POD, [{ ruleset: "nftables", gap }]).verdict, "drop");
    });

    it("does not say that a packet of its family passes", () => {
      assert.deepEqual(judged({}, TO_POD, [{ ruleset: "nftables", gap }]), gap);
      assert.deepEqual(judged({}, TO_POD6, ipv6), gap);
      assert.equal(judged({}, TO_POD, ipv6), undefined);
    });

    it("does not need the rules of IPVS or Cilium", () => {
      assert.equal(judged({}, TO_POD, [{ ruleset: "ipvs", gap }]), undefined);
    });

    it("gives a failure before a missing program", () => {
      const failed = { ruleset: "nftables", gap: { code: "failed", reason: "nft broke off" } };
      assert.deepEqual(judged({}, TO_POD6, [...ipv6, failed]), failed.gap);
    });
  });

  describe("and the node's own ICMP errors", () => {
    const cases = [
      ["IPv4", nft("output", ["icmp type destination-unreachable icmp code frag-needed drop"]), true],
      ["IPv4", nft("output", ['oifname "lo" accept', "icmp type destination-unreachable icmp code 4 drop"]), true],
      ["IPv4", iptables("-A OUTPUT -p icmp -m icmp --icmp-type 3/4 -j DROP"), true],
      ["IPv4", iptables("-A OUTPUT -p icmp -m icmp --icmp-type any -j DROP"), true],
      ["IPv6", nft("postrouting", ["icmpv6 type packet-too-big drop"]), true],
      ["IPv6", nft("output", ["icmp type destination-unreachable drop"]), false],
      ["IPv4", nft("output", ["icmp type echo-request drop", "icmp code host-unreachable drop"]), false],
      ["IPv4", nft("output", ["ct state established,related accept"], { policy: "drop" }), false],
      ["IPv4", nft("output", ["ip daddr 10.0.0.0/8 ip protocol icmp drop"]), false],
    ];
    cases.forEach(([family, outputs, isDropped], index) =>
      it(`${isDropped ? "finds" : "claims no"} drop in ruleset ${index}`, () => {
        const [n2, cluster] = clusterWith(outputs);
        assert.equal(fragmentationNeededFault(n2, family, cluster)?.verdict, isDropped ? "drop" : undefined);
      }),
    );
  });
});
