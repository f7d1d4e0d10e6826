import { dnsPod, kubeletSettings } from "../../support/dns.ts";
import { pod, service } from "../../support/objects.ts";
import { adminPolicy, calicoPolicy, ciliumPolicy, networkPolicy } from "../../support/policies.ts";
import { appPod, bareCluster, clusterWithDNS, inNamespace, only, withApp } from "../../support/policy-rules.ts";
import { describeRule } from "../../support/rule-tables.ts";

const ID = "policy-blocks-dns";
const on = (enforcer) => ({ args: only(ID, enforcer) });
const warns = (policy, says, enforcer) => ({ on: policy, says, severity: "warning", ...on(enforcer) });

const web = appPod("shop/web", 21);
const base = [...clusterWithDNS, web];
const toDB = { to: [{ podSelector: withApp("db") }] };
const toDNS = (port, protocol) => ({ to: [{ namespaceSelector: {} }], ports: [{ port, protocol }] });
const egress = (...rules) =>
  networkPolicy("out", { podSelector: withApp("web"), policyTypes: ["Egress"], egress: rules });
const denyAll = networkPolicy("zero", { podSelector: {}, policyTypes: ["Egress"] });
const intoDNS = (namespaceSelector) =>
  networkPolicy(
    "in",
    { podSelector: {}, ingress: [{ from: [{ namespaceSelector }] }] },
    { meta: { namespace: "kube-system" } },
  );
const ofCilium = (...entries) => ciliumPolicy("out", { endpointSelector: {}, egress: entries });
const toNames = { toFQDNs: [{ matchName: "example.com" }] };
const ofCalico = (...rules) => calicoPolicy("out", { selector: "all()", types: ["Egress"], egress: rules });

const openShift = [
  ...bareCluster,
  web,
  service("openshift-dns/dns-default", ["10.96.0.10"], {
    selector: { app: "dns" },
    ports: [{ port: 53, protocol: "UDP", targetPort: "dns" }],
  }),
  appPod("openshift-dns/dns", 9, { ports: [{ name: "dns", containerPort: 5353, protocol: "UDP" }] }),
];
const cache = pod("kube-system/node-local-dns-a", ["192.0.2.1"], {
  hostNetwork: true,
  labels: { "k8s-app": "node-local-dns" },
  spec: { containers: [{ name: "node-cache", args: ["-localip", "169.254.20.10"] }] },
});
const cached = [...base, cache, kubeletSettings("169.254.20.10")];
const otherDNSPod = dnsPod({ labels: { "k8s-app": "kube-dns", app: "db" }, meta: { name: "other" } });

describeRule(ID, {
  flags: {
    "egress that leaves out DNS": [
      [...base, egress(toDB)],
      warns("shop/out", /keeps StatefulSet shop\/web from[^]*k8s-app=kube-dns in namespace kube-system, at port 53,/),
    ],
    "several workloads once, on the policy for all pods": [
      [
        ...base,
        appPod("shop/web", 22),
        appPod("shop/cart", 23),
        denyAll,
        networkPolicy("a", { podSelector: { matchExpressions: [{ key: "app", operator: "Exists" }] }, egress: [toDB] }),
      ],
      warns("shop/zero", /keeps StatefulSet shop\/cart and StatefulSet shop\/web from/),
    ],
    "DNS by TCP alone": [[...base, egress(toDNS(53))], warns("shop/out", /for TCP, and not for UDP/)],
    "the Service's port on OpenShift": [
      [...openShift, egress(toDNS(53, "UDP"))],
      warns("shop/out", /openshift-dns, at port 5353/),
    ],
    "DNS pods that admit only another namespace": [
      [...base, intoDNS(inNamespace("pay"))],
      warns("kube-system/in", /Allow ingress from namespace shop to/),
    ],
    "a cache that is closed too": [[...cached, egress(toDB)], warns("shop/out", /port 53 of 169.254.20.10/)],
    "an admin's denial": [
      [
        ...base,
        adminPolicy("wall", {
          priority: 1,
          subject: { namespaces: inNamespace("shop") },
          egress: [{ action: "Deny", to: [{ namespaces: inNamespace("kube-system") }] }],
        }),
      ],
      warns("wall", /Narrow spec.egress\[0\]/),
    ],
    "Calico's rule for TCP": [
      [...base, ofCalico({ action: "Allow", protocol: "TCP" })],
      warns("shop/out", /Allow egress/, "calico"),
    ],
    "Cilium's names without DNS": [[...base, ofCilium(toNames)], warns("shop/out", /Allow egress/, "cilium")],
  },
  accepts: {
    "DNS by UDP alone": [[...base, egress(toDB, toDNS(53, "UDP"))], on()],
    "the target port on OpenShift": [[...openShift, egress(toDNS(5353, "UDP"))], on()],
    "a pod that may connect to nothing": [[...base, denyAll], on()],
    "one DNS pod that can be reached": [
      [...base, otherDNSPod, egress({ to: [{ namespaceSelector: {}, podSelector: withApp("db") }] })],
      on(),
    ],
    "DNS pods that admit every pod": [[...base, intoDNS({})], on()],
    "DNS pods that are closed behind a cache": [[...cached, intoDNS(inNamespace("pay"))], on()],
    "a cache that is open": [[...cached, egress({ to: [{ ipBlock: { cidr: "169.254.20.10/32" } }] })], on()],
    "a pod with hostNetwork": [[...clusterWithDNS, appPod("shop/web", 21, { hostNetwork: true }), egress(toDB)], on()],
    "a pod that asks its node's resolver": [
      [...clusterWithDNS, appPod("shop/web", 21, { spec: { dnsPolicy: "Default" } }), egress(toDB)],
      on(),
    ],
    "a policy that nothing enforces": [[...base, egress(toDB)], on("none")],
    "Calico's rule for UDP": [[...base, ofCalico({ action: "Allow", protocol: "UDP" })], on("calico")],
    "Cilium's DNS for some names": [
      [
        ...base,
        ofCilium(toNames, {
          toEntities: ["cluster"],
          toPorts: [{ ports: [{ port: "53" }], rules: { dns: [{ matchName: "example.com" }] } }],
        }),
      ],
      on("cilium"),
    ],
  },
  skips: {
    "on an unrecognised network": [
      [...base, egress(toDB)],
      { code: "unknown-fact", args: [`--rule=${ID}`, "--complete"] },
    ],
    "where the files may lack a policy": [
      [...base, egress(toDB)],
      { code: "not-in-input", args: [`--rule=${ID}`, "--enforcer=kubernetes"] },
    ],
    "without the DNS Service": [
      [web, egress(toDB)],
      { code: "not-in-input", says: /DNS Service/, args: [`--rule=${ID}`] },
    ],
  },
});
