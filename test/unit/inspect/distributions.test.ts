import assert from "node:assert/strict";
import { brief, reportOn } from "../../support/cli.ts";
import {
  componentPod,
  condition,
  configMap,
  endpoint,
  external,
  LONG_AGO,
  node,
  NOW,
  pod,
  podCIDRs,
  sandbox,
  secondsAgo,
  selecting,
  service,
  slice,
  waitingPod,
} from "../../support/objects.ts";

const reason = (name) => ({ conditions: [condition("NetworkUnavailable", "False", LONG_AGO, { reason: name })] });
const annotated = (key, value = "") => ({ annotations: { [key]: value } });
const agent = (app) => componentPod(app, { label: "k8s-app" });
const cilium = (ipam) => configMap("kube-system/cilium-config", { ipam });
const inBlock = (n) => [`10.244.${n}.5`];
const elsewhere = (n) => [`172.16.${n}.5`];
const EKS = { labels: { "eks.amazonaws.com/nodegroup": "a" } };
const AKS = { labels: { "kubernetes.azure.com/cluster": "a" } };
const FLANNEL = annotated("flannel.alpha.coreos.com/backend-type");
const WINDOWS = { labels: { "kubernetes.io/os": "windows" } };

/** Two nodes, each with a podCIDR, a pod behind a Service and a hostNetwork pod. */
function cluster(options, podIPs, ...more) {
  const { addresses = (n) => [`192.0.2.${n}`], cidrs = (n) => [`10.244.${n}.0/24`], hostIPs = addresses } = options;
  const perNode = [1, 2].flatMap((n) => {
    const place = { on: `n${n}`, hostIPs: hostIPs(n) };
    return [
      node(`n${n}`, addresses(n), {
        ...options,
        spec: { ...podCIDRs(...cidrs(n)), ...options.spec },
        status: { capacity: { pods: "110" } },
      }),
      pod(`web-${n}`, podIPs(n), { ...place, labels: { app: "web" } }),
      pod(`agent-${n}`, hostIPs(n), { ...place, hostNetwork: true }),
    ];
  });
  const primaries = [1, 2].map((n) => podIPs(n)[0]);
  const web = selecting({}, {}, [primaries[0].includes(":") ? "fd00:96::5" : "10.96.0.5"]);
  return [...perNode, web, slice("web", primaries), ...more];
}

const none = { cidrs: () => [] };

// Each with what the plugin should conclude about podCIDRs.
const HEALTHY = {
  EKS: [cluster({ ...EKS, ...none }, (n) => [`192.0.2.${n + 100}`], agent("aws-node")), /no node has/],
  "EKS with IPv6 and a public IPv4": [
    cluster(
      {
        ...EKS,
        ...none,
        addresses: (n) => [`2001:db8::${n}`, external(`203.0.113.${n}`)],
        hostIPs: (n) => [`2001:db8::${n}`, `203.0.113.${n}`],
      },
      (n) => [`2001:db8:${n}::5`],
    ),
    /no node has/,
  ],
  "EKS Fargate": [
    cluster({ ...none, labels: { "eks.amazonaws.com/compute-type": "fargate" } }, (n) => [`192.0.2.${n}`]),
    /no node has/,
  ],
  "the AWS VPC CNI on nodes with podCIDRs": [cluster({}, elsewhere, agent("aws-node")), /AWS/],
  GKE: [cluster({ ...reason("RouteCreated"), spec: { providerID: "gce://a/b/c" } }, inBlock), "used"],
  "AKS with kubenet": [cluster({ ...AKS, ...reason("RouteCreated") }, inBlock), "used"],
  "AKS with Azure CNI": [cluster(AKS, elsewhere), /Azure/],
  "AKS with Azure CNI overlay": [cluster({}, (n) => inBlock(3 - n), agent("azure-cns")), /Azure/],
  k3s: [
    cluster(
      { cidrs: (n) => [`10.42.${n}.0/24`], annotations: { ...FLANNEL.annotations, "k3s.io/node-args": '["server"]' } },
      (n) => [`10.42.${n}.5`],
    ),
    "used",
  ],
  "kind, dual stack": [
    cluster(
      {
        addresses: (n) => [`192.0.2.${n}`, `2001:db8::${n}`],
        cidrs: (n) => [`10.244.${n}.0/24`, `fd00:${n}::/64`],
        spec: { providerID: "kind://docker/a/b" },
      },
      (n) => [...inBlock(n), `fd00:${n}::5`],
    ),
    "used",
  ],
  Talos: [
    cluster(
      reason("FlannelIsUp"),
      inBlock,
      componentPod("kube-controller-manager", { label: "k8s-app", flags: ["--cluster-cidr=10.244.0.0/16"] }),
    ),
    "used",
  ],
  OpenShift: [cluster(annotated("k8s.ovn.org/node-subnets"), elsewhere), /OVN-Kubernetes/],
  "Kube-OVN": [cluster(annotated("ovn.kubernetes.io/allocated"), elsewhere), /Kube-OVN/],
  Weave: [cluster(reason("WeaveIsUp"), elsewhere), /Weave/],
  "Calico, whose blocks fall in the podCIDRs by chance": [cluster(reason("CalicoIsUp"), inBlock), /Calico/],
  "Calico after Flannel": [
    cluster({ annotations: { ...FLANNEL.annotations, "projectcalico.org/IPv4Address": "" } }, elsewhere),
    /Calico/,
  ],
  Canal: [cluster({ ...FLANNEL, ...reason("CalicoIsUp") }, inBlock, agent("canal")), "used"],
  "Cilium with its own pool": [cluster({}, (n) => inBlock(3 - n), cilium("cluster-pool")), /Cilium/],
  "Cilium whose ConfigMap is unread": [cluster(reason("CiliumIsUp"), elsewhere), /Cilium/],
  "Cilium with ipam: kubernetes": [cluster(reason("CiliumIsUp"), inBlock, cilium("kubernetes")), "used"],
  "an unknown CNI with a range of its own": [cluster({}, elsewhere), /unclear/],
  "Windows nodes with another CNI than the rest": [
    cluster(
      {},
      inBlock,
      cilium("kubernetes"),
      node("win", ["192.0.2.9"], { ...WINDOWS, spec: podCIDRs("10.244.9.0/24") }),
      pod("iis", ["172.16.9.5"], { on: "win" }),
      pod("legacy", ["172.16.9.6"], { on: "win", hostNetwork: true }),
    ),
    /unclear.* on Windows/,
  ],
  "virtual nodes": [
    cluster(
      FLANNEL,
      inBlock,
      node("burst", [], { labels: { type: "virtual-kubelet" } }),
      pod("a", inBlock(1), { on: "burst" }),
      pod("b", [], { on: "burst" }),
    ),
    "used",
  ],
  "finished pods with reused IPs": [
    cluster(
      FLANNEL,
      inBlock,
      ...["Succeeded", "Failed"].map((phase) =>
        waitingPod(phase.toLowerCase(), { phase, ips: inBlock(1), labels: { app: "web" } }),
      ),
    ),
    "used",
  ],
  "a rollout in progress": [
    cluster(
      FLANNEL,
      inBlock,
      waitingPod("new", {
        created: secondsAgo(2),
        conditions: [sandbox("False", secondsAgo(1))],
        labels: { app: "web" },
      }),
      pod("ready", ["10.244.1.6"], {
        labels: { app: "web" },
        status: { conditions: [condition("Ready", "True", NOW)] },
      }),
      pod("leaving", ["10.244.1.6"], {
        labels: { app: "web" },
        meta: { deletionTimestamp: secondsAgo(-30), deletionGracePeriodSeconds: 30 },
      }),
      slice("web", [endpoint("10.244.1.7", "gone")], { suffix: "x2", created: secondsAgo(3) }),
      service("fresh", ["10.96.0.6"], { selector: { app: "web" } }, { created: NOW }),
    ),
    "used",
  ],
};

describe("healthy clusters", () => {
  for (const [name, [objects, podCIDRUse]] of Object.entries(HEALTHY)) {
    it(`give no error or warning: ${name}`, async () => {
      assert.equal((await reportOn(objects)).code, 0);
      const report = await reportOn(objects, ["all", "--complete"]);
      assert.deepEqual(brief({ findings: report.findings.filter(({ settling }) => !settling) }), []);
      assert.equal(report.code, 0);
      const skip = report.skipped.find(({ rule }) => rule === "pod-ip-outside-cidr");
      assert.match(skip?.reason ?? "used", new RegExp(podCIDRUse));
    });
  }
});
