import { dnsPod, dnsService, dnsSlice, kubeletSettings, runningDNS } from "../../support/dns.ts";
import { componentPod, node, pod, service, serviceCIDR, slice, workload } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { unready } from "../../support/serving.ts";

const args = ["--complete"];
const apiserver = service("kubernetes", ["10.96.0.1"]);
const client = [
  node("n1"),
  pod("client", ["10.244.0.5"], { status: { containerStatuses: [{ name: "main", state: { running: {} } }] } }),
];
const killed = unready(
  { waiting: { reason: "CrashLoopBackOff" } },
  { lastState: { terminated: { reason: "OOMKilled" } } },
);
const scaledDown = [
  dnsService,
  slice("kube-system/kube-dns", []),
  workload("Deployment", "kube-system/coredns", { "k8s-app": "kube-dns" }, { replicas: 0 }),
];
const down = (says) => ({ on: "kube-system/kube-dns", severity: "error", says });
const labelled = (labels) => node("n1", ["192.0.2.1"], { labels });

describeRule("service-dns-down", {
  flags: {
    "pods that run out of memory": [[node("n1"), dnsService, dnsPod(killed), dnsSlice(false)], down(/OOMKilled/)],
    "pods that exit": [
      [node("n1"), dnsService, dnsPod(unready({ waiting: { reason: "CrashLoopBackOff" } }))],
      down(/If it names a loop[^]*kubectl logs coredns-1/),
    ],
    "the same without any slices": [[node("n1"), dnsService, dnsPod(killed)], down(/OOMKilled/)],
    "a Deployment that is scaled to zero": [
      [...scaledDown, pod("kube-system/other", ["10.244.0.9"])],
      down(/Deployment\/coredns is scaled to zero/),
    ],
    "an address that no Service has": [
      [apiserver, kubeletSettings()],
      { on: "kubernetes", severity: "error", reported: ["10.96.0.10"], args },
    ],
    "the same in files that may lack the Service": [
      [apiserver, service("kube-system/metrics", ["10.96.0.9"]), kubeletSettings()],
      { on: "kubernetes", severity: "info", says: /--complete/ },
    ],
    "no sign of DNS": [[apiserver, ...client], { on: "kubernetes", severity: "info", says: /--kubelet/, args }],
  },
  accepts: {
    "a ready pod": [node("n1"), ...runningDNS],
    "a provider's link-local resolver": [...scaledDown, kubeletSettings("169.254.169.254")],
    "kube-dns scaled to zero on GKE": [...scaledDown, labelled({ "cloud.google.com/gke-nodepool": "a" })],
    "EKS Auto Mode": [[apiserver, labelled({ "eks.amazonaws.com/compute-type": "auto" }), client[1]], { args }],
    "a server outside the Service range": [
      [apiserver, serviceCIDR(["10.96.0.0/16"]), kubeletSettings("192.0.2.53")],
      { args },
    ],
    "a cache at the address": [
      [
        apiserver,
        kubeletSettings(),
        componentPod("node-local-dns", { label: "k8s-app", flags: ["-localip=10.96.0.10"] }),
      ],
      { args },
    ],
    "files without kube-system": [apiserver, ...client],
    "a cluster in which no pod runs": [[apiserver, node("n1")], { args }],
  },
  skips: { "without pods and slices": [[dnsService], { code: "not-in-input" }] },
});
