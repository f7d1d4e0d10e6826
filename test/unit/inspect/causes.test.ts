import assert from "node:assert/strict";
import { CAUSATIONS } from "../../../src/rules/causes.ts";
import { agentPod, crashing } from "../../support/agents.ts";
import { brief, reportOn } from "../../support/cli.ts";
import { corefile, dnsPod, dnsService, dnsSlice } from "../../support/dns.ts";
import { kubelet, unreachedKubelet } from "../../support/kubelets.ts";
import { calicoNode, flannelPod, kubeVIPPod } from "../../support/networks.ts";
import {
  backend,
  CNI_FAILED,
  condition,
  configMap,
  endpoint,
  event,
  flannelNode,
  ipAddress,
  LONG_AGO,
  node,
  pod,
  sandbox,
  secondsAgo,
  selecting,
  service,
  serviceCIDR,
  slice,
  uninitialized,
  unreachable,
  waitingPod,
} from "../../support/objects.ts";
import { ingress, networkPolicy } from "../../support/policies.ts";

const n1 = flannelNode("n1", ["10.244.1.0/24"]);
const n2 = (cidrs, options) => flannelNode("n2", cidrs, options);
const noCNI = { ready: condition("Ready", "False", LONG_AGO, { message: "container runtime network not ready" }) };
const unavailable = { conditions: [condition("NetworkUnavailable", "True")] };
const calicoIsDown = { conditions: [condition("NetworkUnavailable", "True", LONG_AGO, { reason: "CalicoIsDown" })] };
const stale = (name) => pod(name, ["192.0.2.99"], { hostNetwork: true });
const moved = pod("moved", ["10.244.1.9"], { hostIPs: ["192.0.2.99"] });
const stuck = (name, options) => waitingPod(name, { on: "n2", ...options });
const dual = flannelNode("n1", ["10.244.1.0/24", "fd00:1::/64"], { nodeIP: "192.0.2.1" });
const small = { status: { capacity: { pods: "110" } } };
const edited = { status: { podIP: "10.244.1.7" } };

// Each situation, with all that the report shows of it.
const forNobody = (spec) =>
  networkPolicy(
    "p",
    { podSelector: { matchLabels: { app: "gone" } }, ...spec },
    { meta: { creationTimestamp: LONG_AGO } },
  );

const toWeb = ingress(
  "web",
  { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
  { meta: { namespace: "default" } },
);

const SITUATIONS = {
  "a route to a Service whose pod crashes": [
    [n1, selecting(), backend("a", ["10.244.1.5"], crashing), toWeb],
    "info service-no-ready-backend web",
  ],
  "a route to a Service with a mistyped selector": [
    [n1, selecting({ selector: { app: "wbe" } }), backend("a", ["10.244.1.5"]), toWeb],
    "info service-selector-unmatched web",
  ],
  "a route to a Service whose target port no pod has": [
    [n1, selecting({ ports: [{ port: 80, targetPort: "http" }] }), backend("a", ["10.244.1.5"]), toWeb],
    "warning service-backend-omitted web",
  ],
  "a dead node with all the pods of a Service": [
    [n1, n2(["10.244.2.0/24"], unreachable), selecting(), backend("a", ["10.244.2.5"], { on: "n2", ...crashing })],
    "warning node-down n2",
  ],
  "a Calico that has gone down": [
    [calicoNode("n2", calicoIsDown), agentPod("calico-node", "n2", crashing), stuck("a")],
    "error node-agent-down n2",
  ],
  "a Calico that cannot reach its peers": [
    [
      calicoNode("n1"),
      calicoNode("n3"),
      calicoNode("n2", { annotations: { "projectcalico.org/IPv4Address": "172.18.0.1/16" } }),
      agentPod("calico-node", "n2", crashing),
    ],
    "error node-cni-address n2",
  ],
  "a Flannel that gets no podCIDR": [[n1, n2([]), agentPod("flannel", "n2", crashing)], "error node-cidr-missing n2"],
  "a Flannel that refuses its podCIDR": [
    [
      n1,
      agentPod("flannel", "n1", crashing),
      configMap("kube-system/kube-flannel-cfg", { "net-conf.json": '{"Network": "10.10.0.0/16"}' }),
    ],
    "error pool-outside-cluster kube-system/kube-flannel-cfg",
  ],
  "a node that reports the control plane's address": [
    [
      calicoNode("n1", { addresses: ["192.0.2.100"] }),
      kubeVIPPod({ address: "192.0.2.100", cp_enable: "true" }),
      moved,
    ],
    "error node-address-is-vip n1",
  ],
  "the same, when that address has moved to another machine": [
    [
      calicoNode("n1", { addresses: ["192.0.2.100"] }),
      kubeVIPPod({ address: "192.0.2.100", cp_enable: "true" }),
      kubelet("n1", [], { otherNode: "n2" }),
    ],
    "error node-address-is-vip n1",
  ],
  "kubelets that cannot be reached for lack of an address of their own": [
    [
      node("n1", []),
      unreachedKubelet("n1", "no preferred addresses found"),
      node("n2", ["127.0.0.1"]),
      unreachedKubelet("n2", "address not allowed"),
      node("n3", ["10.0.2.15"]),
      kubelet("n3"),
      node("n4", ["10.0.2.15"]),
      kubelet("n4", [], { otherNode: "n3" }),
    ],
    "error node-address-duplicate n3",
    "error node-address-duplicate n4",
    "error node-address-invalid n2",
    "error node-address-missing n1",
  ],
  "a bad annotation": [
    [node("n1", [], { nodeIP: "x", spec: uninitialized }), pod("a", [], { hostNetwork: true })],
    "error node-ip-invalid n1",
  ],
  "a refused node IP": [
    [node("n1", undefined, { nodeIP: "192.0.2.9", spec: uninitialized })],
    "error node-ip-unmatched n1",
  ],
  "a node without an address": [
    [node("n1", []), stale("a"), moved, pod("b")],
    "error pod-ip-missing b",
    "error node-address-missing n1",
  ],
  "a new node that still hides, while settling": [
    [node("n1", [], { spec: uninitialized, created: secondsAgo(9) }), stale("a")],
    "info node-uninitialized n1",
  ],
  "a garbled address": [[node("n1", ["junk"]), stale("a"), moved], "error node-address-invalid n1"],
  "nodes on loopback": [
    [node("n1", ["127.0.0.1"]), node("n2", ["127.0.0.1"])],
    "error node-address-invalid n1",
    "error node-address-invalid n2",
  ],
  "a node inside a podCIDR": [
    [n1, n2(["10.244.2.0/24"], { addresses: ["10.244.1.5"] }), pod("a", ["10.244.1.5"])],
    "error node-address-in-cidr n2",
  ],
  "the same with two pods": [
    [n1, n2(["10.244.2.0/24"], { addresses: ["10.244.1.5"] }), pod("a", ["10.244.1.5"]), pod("b", ["10.244.1.5"])],
    "error node-address-in-cidr n2",
    "error pod-ip-duplicate a",
    "error pod-ip-duplicate b",
  ],
  "a garbled podCIDR": [
    [n1, n2(["10.244.0.0/23", "junk"]), flannelNode("n3", ["10.9.0.0/28", "junk"], small)],
    "error node-cidr-overlap n1",
    "error node-cidr-invalid n2",
    "error node-cidr-invalid n3",
  ],
  "no podCIDR": [
    [n1, n2([], { ...noCNI, ...unavailable }), stuck("a"), stuck("b", { hostNetwork: true })],
    "error node-cidr-missing n2",
    "warning pod-sandbox-stuck b",
  ],
  "a full podCIDR": [
    [
      n2(["10.244.2.0/28"], small),
      stuck("a"),
      stuck("b"),
      event(stuck("a"), "FailedCreatePodSandBox", `${CNI_FAILED}no IP addresses available`),
    ],
    "error node-cidr-capacity n2",
    "warning pod-sandbox-stuck b",
  ],
  "one podCIDR twice": [
    [
      n1,
      n2(["10.244.1.0/24"]),
      pod("a", ["10.244.1.5"]),
      pod("b", ["10.244.1.5"], { on: "n2" }),
      pod("c", ["10.244.1.6"]),
      pod("d", ["10.244.1.6"]),
    ],
    "error node-cidr-overlap n1",
    "error node-cidr-overlap n2",
    "error pod-ip-duplicate c",
    "error pod-ip-duplicate d",
  ],
  "bad IPs in the wrong order": [
    [dual, pod("a", ["fd00:1::5", "010.244.1.5"]), pod("b", ["fd00:1::6", "10.244.1.6"], edited)],
    "error pod-ip-invalid a",
    "error pod-ip-primary b",
  ],
  "bad IPs of one family": [
    [dual, pod("a", ["10.244.1.5", "junk"]), pod("b", ["10.244.1.6"], edited)],
    "error pod-ip-invalid a",
    "warning pod-ip-primary b",
  ],
  ...Object.fromEntries(
    Object.entries({
      "pod-ip-invalid": backend("a", ["010.244.1.5"]),
      "pod-ip-primary": backend("a", ["10.244.1.5"], edited),
    }).map(([rule, a]) => [
      `${rule} behind a Service`,
      [[n1, selecting(), a, slice("web", [endpoint("8.244.1.5", "a")])], `error ${rule} a`],
    ]),
  ),
  "both behind one Service": [
    [
      n1,
      selecting(),
      backend("a", ["010.244.1.5"]),
      backend("b", ["10.244.1.6"], edited),
      slice("web", [endpoint("8.244.1.5", "a"), endpoint("10.244.1.7", "b")]),
    ],
    "error pod-ip-invalid a",
    "error pod-ip-primary b",
  ],
  "the same beside a sound pod": [
    [n1, selecting(), backend("a", ["010.244.1.5"]), backend("b", ["10.244.1.6"]), slice("web", [])],
    "error service-endpoint-missing web",
    "warning pod-ip-invalid a",
  ],
  "default bridges": [
    [dual, pod("a", ["10.88.0.2"]), pod("b", ["10.88.0.2"])],
    "error pod-ip-outside-cidr a",
    "error pod-ip-outside-cidr b",
  ],
  "no IP": [[n1, pod("a", [], { status: { conditions: [sandbox("True")] } })], "error pod-ip-missing a"],
  "an old host IP": [
    [n1, pod("a", ["192.0.2.99"], { hostNetwork: true, hostIPs: ["192.0.2.99"] })],
    "error pod-host-network-ip a",
  ],
  "a bad bandwidth": [
    [n1, waitingPod("a", { annotations: { "kubernetes.io/egress-bandwidth": "1" } })],
    "error pod-bandwidth a",
  ],
  "damaged Services": [
    [
      serviceCIDR(["10.96.0.0/16"]),
      service("garbled", ["10.97.0.5", "fd00::96::5"], { ipFamilies: ["IPv6"] }),
      ipAddress("10.96.0.5", "garbled"),
      service("outside", ["10.97.0.6"]),
      service("twin-1", ["10.96.0.7"]),
      service("twin-2", ["10.96.0.7"]),
      ipAddress("10.96.0.7", "twin-1"),
    ],
    "error service-cluster-ip-invalid garbled",
    "error service-cluster-ip-range outside",
    "error service-cluster-ip-duplicate twin-1",
    "error service-cluster-ip-duplicate twin-2",
  ],
  "a pod without the second family that its Service requires": [
    [dual, selecting({}, {}, ["10.96.0.5", "fd00:96::5"]), backend("a", ["10.244.1.5"])],
    "warning pod-ip-family-missing a",
  ],
  "DNS pods that are not ready": [
    [node("n1"), dnsService, dnsPod(crashing), dnsSlice(false)],
    "error service-dns-down kube-system/kube-dns",
  ],
  "DNS pods whose labels have changed": [
    [node("n1"), dnsService, dnsPod({ labels: { "k8s-app": "kube-dsn" } }), slice("kube-system/kube-dns", [])],
    "error service-dns-down kube-system/kube-dns",
  ],
  "a Corefile that does not parse": [
    [node("n1"), dnsService, dnsPod(crashing), dnsSlice(false), corefile(".:53 {")],
    "error service-dns-config kube-system/kube-dns",
  ],
  "an invalid policy for pods that do not exist": [
    [node("n1"), pod("shop/a", ["10.244.1.5"]), forNobody({ ingress: [{ from: [{ ipBlock: { cidr: "10/8" } }] }] })],
    "error policy-invalid shop/p",
  ],
  "such a policy on a network that enforces none": [
    [flannelNode("n1", ["10.244.1.0/24"]), flannelPod(), pod("shop/a", ["10.244.1.5"]), forNobody({})],
    "warning policy-not-enforced shop/p",
  ],
  "the wrong family": [
    [
      node("n1"),
      selecting({ ipFamilies: ["IPv6"] }),
      backend("a", ["10.244.1.5", "fd00::5"]),
      slice("web", ["10.244.1.5"]),
    ],
    "error service-ip-families web",
  ],
};

/** A cluster CIDR with a family that no node has would be a fault of its own. */
function reportInOwnRanges(objects, ...args) {
  const isDualStack = objects.some(({ spec }) => spec?.podCIDRs?.some((cidr) => /^fd.*\/64$/.test(cidr)));
  return reportOn(objects, ["all", `--cluster-cidr=10.244.0.0/16${isDualStack ? ",fd00::/16" : ""}`, ...args]);
}

describe("one cause, one finding", () => {
  for (const [situation, [objects, ...shown]] of Object.entries(SITUATIONS)) {
    it(`holds for ${situation}`, async () => {
      assert.deepEqual(brief(await reportInOwnRanges(objects, "--complete")).sort(), shown.sort());
    });
  }

  it("is tested above for every pair in the table of causes", async () => {
    const hides = async (cause, hidden) => {
      for (const [objects] of Object.values(SITUATIONS)) {
        const { findings } = await reportInOwnRanges(
          objects,
          "--grace=0",
          "--complete",
          `--rule=${cause},${hidden}`,
        ).catch(() => ({
          findings: [],
        }));
        if (findings.some(({ evidence }) => evidence.join().includes(`explains ${hidden} `))) return true;
      }
      return false;
    };
    const untested = [];
    for (const { causes, hides: consequences } of CAUSATIONS)
      for (const cause of causes)
        for (const hidden of consequences) if (!(await hides(cause, hidden))) untested.push(`${cause} ${hidden}`);
    // This pair needs --exec, and so is in the test of service-target-port.
    assert.deepEqual(untested, ["service-backend-foreign service-target-port"]);
  }).timeout(60_000);

  const brokenNode = [node("n1", ["192.0.2.1", "junk"]), stale("agent")];

  it("lists the hidden object, and takes on its severity", async () => {
    const report = await reportOn(brokenNode);
    assert.deepEqual(brief(report), ["error node-address-invalid n1"]);
    assert.deepEqual(report.findings[0].related, [{ kind: "Pod", namespace: "default", name: "agent" }]);
  });

  it("hides nothing outside its own report, or when its rule does not run", async () => {
    for (const args of [["pods"], ["all", "--skip-rule=node-address-invalid"]])
      assert.deepEqual(brief(await reportOn(brokenNode, args)), ["error pod-host-network-ip agent"]);
    assert.deepEqual(brief(await reportOn(brokenNode, ["nodes"])), ["warning node-address-invalid n1"]);
  });

  it("lists at most 20 related objects", async () => {
    const pods = Array.from({ length: 30 }, (_, index) => stale(`agent-${index}`));
    const [finding] = (await reportOn([node("n1", ["127.0.0.1"]), ...pods])).findings;
    assert.equal(finding.related.length, 20);
    assert.match(finding.evidence.at(-1), /pod-host-network-ip on 30 pods/);
  });
});
