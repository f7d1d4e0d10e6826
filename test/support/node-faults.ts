// Faults that no object of a cluster shows. Each breaks the requests from the client on one node to the server on the other.
import { shell } from "../cluster/node/sandbox.ts";
import { LARGE_PAGE, PROXY_MODES, serviceOn } from "./readable-nodes.ts";

/** Runs one script on a machine, and gives the function that runs the other. */
async function change(machine, script, undo, ...args) {
  await machine.shell(script, ...args);
  return () => machine.shell(undo, ...args);
}

/** `table` is a family and a name, and the chain is its only one. */
function addChain(machine, table, type, rules) {
  const text = `table ${table} {\n chain only {\n type ${type}\n ${rules.join("\n")}\n }\n}`;
  return change(machine, 'echo "$2" | nft -f -', 'nft "delete table $1"', table, text);
}

function addTable(machine, name, hook, rules) {
  return addChain(machine, `inet ${name}`, `filter hook ${hook} priority 10`, rules);
}

/** The interface `wg7` swallows all that is sent into it, as a tunnel does whose far end does not know the destination. */
const ADD_TUNNEL = `
  ip link add wg7 type veth peer name wg7-far
  ip link set wg7-far up
  ip link set wg7 arp off up
  ip address add 203.0.113.7/32 dev wg7`;
const DELETE_TUNNEL = "ip link delete wg7";

const FLUSH_SERVICE_RULES = { iptables: "iptables -t nat --flush", nftables: "nft delete table ip kube-proxy" };

/**
 * - `on`: whether the fault lies on the node of the `client` or of the `server`.
 * - `rule` and `severity`: the finding that it causes there, if no container has `ip`.
 * - `ends`: how a real request ends, in `family` and for `page`.
 * - `inject`: causes it, and gives the function that heals it.
 */
export const NODE_FAULTS = {
  forwardingOff: {
    title: "forwarding is off",
    on: "server",
    rule: "node-forwarding",
    ends: "timed out",
    inject: ({ server }) => change(server, "sysctl -w net.ipv4.ip_forward=0", "sysctl -w net.ipv4.ip_forward=1"),
  },
  blackhole: {
    title: "a blackhole route covers the other node's pods",
    on: "client",
    rule: "node-route",
    ends: "timed out",
    inject: ({ client, serverPods }) =>
      change(client, 'ip route add blackhole "$1"', 'ip route delete blackhole "$1"', serverPods),
  },
  vpnRoute: {
    title: "a VPN's route covers all pods",
    on: "client",
    rule: "node-route",
    ends: "timed out",
    inject: ({ client }) => change(client, `${ADD_TUNNEL}; ip route add 10.0.0.0/8 dev wg7`, DELETE_TUNNEL),
  },
  vpnRule: {
    title: "a policy rule leads to a VPN's table",
    on: "client",
    rule: "node-route",
    // Only `ip` shows the rule, and so whether the table is used.
    severity: "warning",
    ends: "timed out",
    inject: ({ client, serverPods }) =>
      change(
        client,
        `${ADD_TUNNEL}; ip route add "$1" dev wg7 table 77; ip rule add priority 700 table 77`,
        `ip rule delete priority 700; ${DELETE_TUNNEL}`,
        serverPods,
      ),
  },
  dropPolicy: {
    title: "the policy of FORWARD is DROP",
    on: "server",
    rule: "node-firewall",
    ends: "timed out",
    inject: ({ server }) => change(server, "iptables --policy FORWARD DROP", "iptables --policy FORWARD ACCEPT"),
  },
  rejectingTable: {
    title: "a firewall's table of nftables rejects what is forwarded",
    on: "server",
    rule: "node-firewall",
    ends: "turned away",
    inject: ({ server }) =>
      addTable(server, "guard", "forward", [
        "ct state established,related accept",
        "ct status dnat accept",
        "reject with icmpx admin-prohibited",
      ]),
  },
  staleProxy: {
    title: "kube-proxy has missed a new backend",
    on: "client",
    rule: "node-service-rules",
    ends: "turned away",
    async inject({ cluster, client, server }) {
      client.pauseProxy();
      await cluster.plane.kubectl(["delete", "pods", "-n", "shop", "-l", `app=${serviceOn(server.name)}`]);
      await cluster.untilServed({ from: server.name, to: server.name });
      return () => client.continueProxy();
    },
  },
  flushedRules: {
    title: "the rules of Services are flushed",
    on: "client",
    rule: "node-service-rules",
    ends: "turned away",
    async inject({ client }) {
      // It would otherwise mend some of them at its next sync, in the middle of a test.
      client.pauseProxy();
      await client.shell(FLUSH_SERVICE_RULES[PROXY_MODES[client.name]]);
      return () => client.restartProxy();
    },
  },
  smallUplink: {
    title: "the uplink's MTU is below the pods'",
    on: "server",
    rule: "node-mtu",
    severity: "warning",
    page: LARGE_PAGE,
    ends: "timed out",
    async inject({ server, router }) {
      const undos = [
        // The apiserver's open connections to the node would stall too, and `--exec` depends on those.
        await change(router, 'ip route add "$1" dev br0 mtu 1400', 'ip route delete "$1"', server.addresses.IPv4),
        // This comes first and goes last, as a pod that got one such message would send small packets for ten minutes.
        await addTable(server, "quiet", "output", ["icmp type destination-unreachable icmp code frag-needed drop"]),
        await change(server, "ip link set eth0 mtu 1400", "ip link set eth0 mtu 1500"),
      ];
      return async () => {
        for (const undo of undos.toReversed()) await undo();
      };
    },
  },
  legacyDrop: {
    title: "one rule of legacy iptables drops the server's port",
    on: "server",
    rule: "node-firewall",
    ends: "timed out",
    inject: ({ server, serverPods }) =>
      change(
        server,
        'iptables-legacy --append FORWARD -d "$1" -p tcp --dport 8080 -j DROP',
        "iptables-legacy --flush FORWARD",
        serverPods,
      ),
  },
  uplinkDrop: {
    title: "a table for interfaces drops what comes from the pods",
    on: "server",
    rule: "node-firewall",
    ends: "timed out",
    inject: ({ server }) =>
      addChain(server, "netdev edge", 'filter hook ingress device "eth0" priority 0', [
        "ip saddr 10.244.0.0/16 tcp dport 8080 drop",
      ]),
  },
  ipv6ForwardingOff: {
    title: "forwarding is off for IPv6",
    on: "server",
    rule: "node-forwarding",
    family: "IPv6",
    ends: "timed out",
    inject: ({ server }) =>
      change(server, "sysctl -w net.ipv6.conf.all.forwarding=0", "sysctl -w net.ipv6.conf.all.forwarding=1"),
  },
  unreachableRoute: {
    title: "an unreachable route covers the other node's pods",
    on: "client",
    rule: "node-route",
    ends: "turned away",
    inject: ({ client, serverPods }) =>
      change(client, 'ip route add unreachable "$1"', 'ip route delete unreachable "$1"', serverPods),
  },
};

/** These lie on the client's node. Such a rule can be meant, or cannot be read, so neither is a finding. */
export const DOUBTFUL_FAULTS = {
  redirect: ({ client }) =>
    change(
      client,
      "iptables -t nat --insert PREROUTING -p tcp --dport 80 -j REDIRECT --to-ports 3128",
      "iptables -t nat --delete PREROUTING -p tcp --dport 80 -j REDIRECT --to-ports 3128",
    ),
  earlierRedirect: ({ client }) =>
    addChain(client, "ip detour", "nat hook prerouting priority -150", ["tcp dport 80 redirect to :3128"]),
  prohibitingRule: ({ client, serverPods }) =>
    change(client, 'ip rule add priority 700 to "$1" prohibit', "ip rule delete priority 700", serverPods),
};

/** These lie in the router between the nodes, so they break both directions and neither node shows them. */
export const NETWORK_FAULTS = {
  dropsPodTraffic: ({ router }) =>
    addTable(router, "fault", "forward", ["ip saddr 10.244.0.0/16 ip daddr 10.244.0.0/16 drop"]),
  dropsLargePackets: ({ router }) => addTable(router, "fault", "forward", ["meta length > 1400 drop"]),
};

/** Gives what `observe` gives while the fault lasts. It returns once the client is served again. */
export async function during(inject, cluster, direction, observe) {
  const heal = await inject({
    cluster,
    client: cluster.node(direction.from),
    server: cluster.node(direction.to),
    router: { shell: (script, ...args) => shell(cluster.enterNetwork, script, ...args) },
    serverPods: (await cluster.plane.get("node", direction.to)).spec.podCIDR,
  });
  try {
    return await observe();
  } finally {
    await heal();
    await cluster.untilServed(direction);
  }
}
