import { workload } from "../../support/objects.ts";
import { adminPolicy, calicoPolicy, ciliumPolicy, networkPolicy } from "../../support/policies.ts";
import { appPod, bareCluster, inNamespace, only, withApp } from "../../support/policy-rules.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "policy-selects-nothing";
const on = (enforcer) => ({ args: only(ID, enforcer) });
const tells = (says, computed = [], enforcer = undefined) => ({
  on: "shop/p",
  severity: "info",
  says,
  computed,
  ...on(enforcer),
});

const pods = [appPod("shop/web", 21), appPod("pay/ledger", 22)];
const base = [...bareCluster, ...pods];
const selecting = (podSelector) => networkPolicy("p", { podSelector });
const from = (peer) => networkPolicy("p", { podSelector: {}, ingress: [{ from: [peer] }] });
const ofCalico = (selector) =>
  calicoPolicy("p", { selector: "all()", ingress: [{ action: "Allow", source: { selector } }] });
const ofCilium = (matchLabels) =>
  ciliumPolicy("p", { endpointSelector: {}, ingress: [{ fromEndpoints: [{ matchLabels }] }] });
const jobSpec = { template: { metadata: { labels: { app: "backup" } } } };
const batch = (kind, spec) => ({ apiVersion: "batch/v1", kind, metadata: { namespace: "shop", name: "backup" }, spec });
const networkSet = {
  apiVersion: "crd.projectcalico.org/v1",
  kind: "NetworkSet",
  metadata: { namespace: "shop", name: "office", labels: { app: "office" } },
  spec: { nets: ["203.0.113.0/24"] },
};

describeRule(ID, {
  flags: {
    "a misspelt subject": [[...base, selecting(withApp("wbe"))], tells(/change app=wbe to app=web/, ["app=web"])],
    "another key": [[...base, selecting({ matchLabels: { run: "web" } })], tells(/no such pod/, ["app=web"])],
    "a peer that forgets its namespace": [
      [...base, from({ podSelector: withApp("ledger") })],
      tells(/those labels are in pay/),
    ],
    "a label that no namespace has": [
      [...base, from({ namespaceSelector: { matchLabels: { name: "pay" } } })],
      tells(/no such namespace/, ["kubernetes.io/metadata.name=pay"]),
    ],
    "an admin's subject": [
      [...base, adminPolicy("p", { priority: 1, subject: { namespaces: inNamespace("shpo") } })],
      { ...tells(/no such namespace/, ["kubernetes.io/metadata.name=shop"]), on: "p" },
    ],
    "Calico's peer": [[...base, ofCalico("app == 'office'")], tells(/pods with app=office/, [], "calico")],
    "Cilium's namespace": [
      [...base, ofCilium({ "k8s:io.kubernetes.pod.namespace": "pya" })],
      tells(/no such namespace/, ["io.kubernetes.pod.namespace=pay"], "cilium"),
    ],
    "only what plain files lack": [
      [...base, selecting(withApp("wbe"))],
      { ...tells(/^The input lacks pods with app=wbe/), args: [`--rule=${ID}`] },
    ],
  },
  accepts: {
    "an empty selector in an empty namespace": [[...bareCluster, pods[1], selecting({})], on()],
    "a peer in another namespace": [[...base, from({ namespaceSelector: {}, podSelector: withApp("ledger") })], on()],
    "a workload that is scaled to zero": [
      [...base, workload("Deployment", "shop/db", { app: "db" }, { replicas: 0 }), selecting(withApp("db"))],
      on(),
    ],
    "a CronJob between its runs": [
      [...base, batch("CronJob", { jobTemplate: { spec: jobSpec } }), selecting(withApp("backup"))],
      on(),
    ],
    "a label that a Job gives its pods": [
      [...base, batch("Job", jobSpec), selecting({ matchLabels: { "job-name": "backup" } })],
      on(),
    ],
    "namespaces whose labels were not read": [
      [...pods, from({ namespaceSelector: { matchLabels: { team: "a" } } })],
      on(),
    ],
    "files without pods": [[selecting(withApp("web"))], { args: [`--rule=${ID}`] }],
    "Calico's network set": [[...base, networkSet, ofCalico("app == 'office'")], on("calico")],
    "Cilium's own endpoints": [[...base, ofCilium({ "reserved:host": "" })], on("cilium")],
    "a pod of another cluster": [
      [...base, ofCilium({ app: "db", "io.cilium.k8s.policy.cluster": "east" })],
      on("cilium"),
    ],
  },
});
