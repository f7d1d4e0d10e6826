import { ovnNode } from "../../support/networks.ts";
import { backend, componentPod, configMap, flannelNode, pod, selecting } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";

const dual = flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"]);
const single = [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n2", ["10.244.2.0/24"])];
const BOTH_RANGES = "--cluster-cidr=10.244.0.0/16,fd00::/48";
const manager = (...flags) => componentPod("kube-controller-manager", { flags: [BOTH_RANGES, ...flags] });

const BOTH_ADDRESSES = ["192.0.2.1", "2001:db8::1"];
const onOVN = (addresses) => [ovnNode("n1", ["10.128.0.0/23"], { addresses }), backend("a", ["10.128.0.5"])];
const dualStackService = selecting({}, {}, ["10.96.0.5", "fd00:96::5"]);

describeRule("node-cidr-family-missing", {
  flags: {
    "every node, once the cluster CIDR has both families": [
      single,
      { on: ["n1", "n2"], severity: "warning", args: [BOTH_RANGES], says: /has an IPv6 range[^]*first check/ },
    ],
    "every node, by the controller manager's own flag": [
      [...single, manager("--allocate-node-cidrs=true")],
      { on: ["n1", "n2"], severity: "warning", says: /address\.\nA node's podCIDRs cannot change/ },
    ],
    "an IPv6 node, whatever its hostNetwork pods have": [
      [flannelNode("n1", ["fd00::/64"]), pod("agent", ["192.0.2.1"], { hostNetwork: true })],
      { on: "n1", severity: "warning", args: [BOTH_RANGES], says: /no IPv4 podCIDR/ },
    ],
    "a node from before the conversion": [
      [dual, flannelNode("n2", ["10.244.2.0/24"])],
      { on: "n2", severity: "warning", says: /no IPv6 podCIDR[^]*drain node n2/ },
    ],
    "one that would get no second block, pointing at the flag": [
      [dual, flannelNode("n2", ["10.244.2.0/24"])],
      {
        on: "n2",
        severity: "warning",
        args: ["--cluster-cidr=10.244.0.0/16"],
        says: /has no IPv6 range.*rejoin n1.*--cluster-cidr/,
      },
    ],
    "a node whose CNI leaves out a family that it and a Service have": [
      [...onOVN(BOTH_ADDRESSES), dualStackService],
      {
        on: "n1",
        severity: "warning",
        reported: ["10.128.0.0/23"],
        says: /OVN has given node n1 no IPv6 range.*default\/web/,
      },
    ],
    "a node with one range of a CNI's network that has two": [
      [...onOVN(["192.0.2.1"]), configMap("ovn-kubernetes/ovn-config", { net_cidr: "10.128.0.0/14/23,fd01::/48/64" })],
      { on: "n1", severity: "warning", says: /although OVN's cluster network has one/ },
    ],
  },
  accepts: {
    "a dual-stack node with single-stack pods and Services": [...onOVN(BOTH_ADDRESSES), selecting()],
    "a dual-stack Service of hostNetwork pods": [
      ovnNode("n1", ["10.128.0.0/23"], { addresses: BOTH_ADDRESSES }),
      pod("other", ["10.128.0.5"]),
      backend("a", BOTH_ADDRESSES, { hostNetwork: true }),
      dualStackService,
    ],
    "a node that alone lacks a range of the CNI's, which another rule reports": [
      [...onOVN(BOTH_ADDRESSES), ovnNode("n2", ["10.128.2.0/23", "fd01::/64"])],
      { besides: ["error node-cidr-missing n1"] },
    ],
    "several ranges of one family": [single, { args: ["--cluster-cidr=10.244.0.0/16,10.245.0.0/16"] }],
    "a controller manager that allocates nothing": [...single, manager("--allocate-node-cidrs=false")],
    "pods that get the second family anyway": [
      [...single, pod("a", ["10.244.1.5", "fd00::5"])],
      { args: [BOTH_RANGES] },
    ],
    "either order": [dual, flannelNode("n2", ["fd00:2::/64", "10.244.2.0/24"])],
    "a single-stack cluster": [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n2", ["10.244.2.0/24"])],
    "a second entry that is merely garbled": [
      [dual, flannelNode("n2", ["10.244.2.0/24", "fd00:2::"])],
      { besides: ["error node-cidr-invalid n2"] },
    ],
  },
});
