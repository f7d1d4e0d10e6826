import {
  attachedTo,
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  heldByPod,
  heldByTunnel,
  whereaboutsNetwork,
  whereaboutsPool,
  whereaboutsReservation,
} from "../../support/networks.ts";
import { LONG_AGO, node, pod, sandbox, secondsAgo, waitingPod } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const holding = (holder) => calicoCluster({ "10.244.0.2": holder });
const args = ["--complete"];
const info = (says) => ({ on: "default", severity: "info", says, args });
const unproven = (says) => ({ on: "default", severity: "info", says });
const attached = (address) => pod("web", ["10.244.0.5"], { annotations: attachedTo("lan", address) });
const whereabouts = (holders, ipam) => [
  node("n1"),
  whereaboutsNetwork("lan", ipam),
  whereaboutsPool(holders),
  attached("198.51.100.7"),
];
const WHEREABOUTS = "kube-system/198.51.100.0-24";

describeRule("pool-leak", {
  flags: {
    "only what plain files lack, where a pod is not in them": [
      holding("shop/web"),
      unproven(/^The input lacks pod shop\/web, for which Calico's pool default(?![^]*release)[^]*--complete/),
    ],
    "only what plain files lack, where a node is not in them": [
      [...calicoCluster(), calicoBlock("10.244.1.0/26", "n9", { "10.244.1.0": heldByTunnel("n9") })],
      unproven(/^The input lacks node n9,/),
    ],
    "only the proven leak, beside a pod that plain files lack": [
      calicoCluster({ "10.244.0.2": "shop/web", "10.244.0.3": "a" }),
      unproven(/holds 1 of its 6 used[^]*--ip=10.244.0.3". Never/),
    ],
    "a block whose pool was not saved": [
      holding("gone").filter(({ kind }) => kind !== "IPPool"),
      { on: "10-244-0-0-26", severity: "info", args, says: /is gone/ },
    ],
    "an address of a pod that is gone": [
      holding("gone"),
      info(/1 of its 5 used[^]*ipam release[^]*10.244.0.2 is held for pod default\/gone, which is gone/),
    ],
    "only the leak beside a stopped machine's address, and releases only that": [
      calicoCluster({ "10.244.0.2": { handle_id: "k8s-pod-network.vmi.default.vm" }, "10.244.0.3": "gone" }),
      info(/^(?![^]*from-report)[^]*"calicoctl ipam release --ip=10.244.0.3". Never/),
    ],
    "several leaks, and says how to list them": [
      calicoCluster({ "10.244.0.2": "gone", "10.244.0.3": "lost" }),
      info(/--ip=10.244.0.2". Do the same for each address that "ip 10.244.0.0\/16 -o wide" shows as leaked/),
    ],
    "a finished pod's secondary address, which the reconciler would keep": [
      [...whereabouts({ 7: "web", 8: "job" }), pod("job", ["10.244.0.6"], { status: { phase: "Succeeded" } })],
      { on: WHEREABOUTS, severity: "info", says: /Delete the finished pod default\/job,/ },
    ],
    "a pod's address from before a reboot": [holding("a"), info(/which has another address now/)],
    "an address of a finished pod": [
      [...holding("job"), pod("job", ["10.244.0.2"], { status: { phase: "Succeeded" } })],
      info(/has finished/),
    ],
    "a namespace that has no pod left, in files that are whole": [
      [
        ...calicoCluster({ "10.244.0.2": "batch/gone", "10.244.0.3": "kube-system/dns", "10.244.0.4": "shop/web" }),
        pod("kube-system/dns", ["10.244.0.3"]),
        pod("shop/web", ["10.244.0.4"]),
      ],
      info(/batch\/gone/),
    ],
    "the tunnel and the block of a node that is gone": [
      [...calicoCluster(), calicoBlock("10.244.1.0/26", "n9", { "10.244.1.0": heldByTunnel("n9") })],
      info(/1 block for nodes[^]*tunnel of node n9/),
    ],
    "a secondary address": [
      whereabouts({ 7: "web", 8: "gone" }),
      { on: WHEREABOUTS, severity: "info", args, says: /Never delete the pool/ },
    ],
    "a reservation without an entry": [
      [...whereabouts({ 7: "web" }), whereaboutsReservation("198.51.100.9", "gone")],
      { on: WHEREABOUTS, severity: "info", args, says: /198.51.100.9/ },
    ],
    "leaks that fill a pool": [
      whereabouts({ 7: "web", 8: "gone" }, { range_start: "198.51.100.7", range_end: "198.51.100.8" }),
      { on: WHEREABOUTS, severity: "warning", args, says: /it is full/ },
    ],
  },
  accepts: {
    "a gone pod's entry for an address that another pod uses": [
      [...holding("gone"), pod("web", ["10.244.0.2"])],
      { besides: ["error pod-ip-unallocated web"] },
    ],
    "a young entry": holding(heldByPod("new", { since: secondsAgo(29 * 60) })),
    "a pod that is starting": [
      ...holding("web"),
      waitingPod("web", { conditions: [sandbox("True")], hostNetwork: false, ips: ["10.244.0.2"] }),
    ],
    "a terminating pod": [...holding("web"), pod("web", [], { meta: { deletionTimestamp: LONG_AGO } })],
    "a virtual machine without a pod": holding(heldByPod("gone", { "vmi-name": "vm" })),
    "a Windows reservation": holding({ handle_id: "windows-reserved-ipam-handle" }),
    "an address that is cooling down": holding({ releasedAt: LONG_AGO }),
    "a Service's address": holding({
      handle_id: "lb-1",
      secondary: { namespace: "default", service: "web", type: "LoadBalancer" },
    }),
    "an old entry without a name": holding({}),
    "nodes that Calico knows by other names": [
      calicoNode("n1"),
      calicoPool("default", "10.244.0.0/16"),
      calicoBlock("10.244.0.0/26", "host-1", { "10.244.0.0": heldByTunnel("host-1"), "10.244.0.1": "a" }),
      pod("a", ["10.244.0.1"]),
    ],
    "a young reservation": [
      ...whereabouts({ 7: "web", 8: "new" }),
      whereaboutsReservation("198.51.100.8", "new", secondsAgo(60)),
    ],
    "a StatefulSet's pod that is being replaced": [
      ...whereabouts({ 7: "web", 8: "db-0" }),
      pod("db-0", [], { spec: { nodeName: undefined }, status: { phase: "Pending", containerStatuses: [] } }),
    ],
  },
});
