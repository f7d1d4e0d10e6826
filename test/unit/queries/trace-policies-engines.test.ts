// The kinds of policy beyond NetworkPolicy, the settings that change them, and policies that cannot be taken as written.
import { agentPod } from "../../support/networks.ts";
import { service, slice } from "../../support/objects.ts";
import {
  adminPolicy,
  baselinePolicy,
  calicoPolicy,
  calicoPolicyV3,
  ciliumPolicy,
  clusterPolicy,
  clusterwidePolicy,
  globalPolicy,
  networkPolicy,
} from "../../support/policies.ts";
import {
  admits,
  app,
  block,
  calicoIn,
  calicoObject,
  calicoOut,
  CHECKOUT,
  ciliumConfig,
  ciliumIn,
  ciliumOut,
  describeTraces,
  IN_PAY,
  labelled,
  PAYMENTS,
  sends,
  TO_DNS,
} from "../../support/policy-traces.ts";
import { appPod } from "../../support/shop-cluster.ts";

const ANYONE = [{ namespaces: {} }];
const adminSpec = (priority, action, rule) => ({
  priority,
  subject: { namespaces: {} },
  ingress: [{ action, from: ANYONE, ...rule }],
});
const admin = (name, ...spec) => adminPolicy(name, adminSpec(...spec));
const cluster = (tier, ...spec) => clusterPolicy(tier.toLowerCase(), { tier, ...adminSpec(...spec) });
const baseline = (action) => baselinePolicy("default", adminSpec(undefined, action));
const adminOut = (action, ...to) =>
  adminPolicy("out", { priority: 1, subject: { namespaces: {} }, egress: [{ action, to }] });
const BY_ADDRESS = { to: "10.96.4.7:80" };
const OUTSIDE = { to: "198.51.100.5:443" };

describeTraces("admin policies", BY_ADDRESS, {
  "a Deny before a NetworkPolicy that allows": [
    [admin("a", 5, "Deny"), admits({})],
    "blocked",
    /a denies that in spec.ingress\[0\]/,
  ],
  "an Allow before one that isolates": [[admin("a", 5, "Allow"), admits()], "reaches"],
  "a Pass before a Deny": [[admin("a", 9, "Deny"), admin("b", 5, "Pass")], "reaches"],
  "a Pass to one that isolates": [[admin("a", 9, "Allow"), admin("b", 5, "Pass"), admits()], "blocked"],
  "a Pass to the baseline": [[admin("a", 5, "Pass"), baseline("Deny")], "blocked"],
  "a baseline behind a NetworkPolicy that allows": [[baseline("Deny"), admits({})], "reaches"],
  "a baseline behind one that isolates": [[cluster("Baseline", 1, "Accept"), admits()], "blocked"],
  "a tie of Allow and Deny": [[admin("a", 5, "Allow"), admin("b", 5, "Deny")], "unknown", /same priority/],
  "a tie of Pass and Deny": [[admin("a", 5, "Pass"), admin("b", 5, "Deny")], "unknown", /same priority/],
  "such a tie that ends alike either way": [[admin("a", 5, "Pass"), admin("b", 5, "Deny"), admits()], "blocked"],
  "a Deny for all pods, and a node as the client": [[admin("a", 5, "Deny")], "reaches", { from: "node/n1" }],
  "networks that hold the backend": [[adminOut("Deny", { networks: ["10.244.2.0/24"] })], "blocked"],
  "nodes, and a pod as the backend": [[adminOut("Deny", { nodes: {} })], "reaches"],
  "nodes, and a node as the backend": [[adminOut("Deny", { nodes: {} })], "blocked", { to: "192.0.2.2:9100" }],
  "domainNames, and an address": [[adminOut("Allow", { domainNames: ["*.example.com"] }), sends()], "unknown", OUTSIDE],
});

const ALLOW = { action: "Allow" };
const DENY = { action: "Deny" };
const PASS = { action: "Pass" };
const ordered = (name, order, rule, tier) => calicoPolicyV3(name, { order, tier, ingress: [rule] }, IN_PAY);
const tier = (order, defaultAction) => calicoObject("Tier", "security", { order, defaultAction });
const secured = (rule) => ordered("security.first", 1, rule, "security");
const ELSEWHERE = { ...ALLOW, protocol: "UDP" };
const partners = (kind, namespace) =>
  calicoObject(kind, "partners", { nets: ["198.51.100.0/24"] }, { namespace, labels: { role: "partner" } });
const toPartners = (namespaceSelector) =>
  calicoOut({ ...ALLOW, destination: { selector: "role == 'partner'", namespaceSelector } });
const toService = (name) => calicoOut({ ...ALLOW, destination: { services: { name, namespace: "pay" } } });
const staged = (kind, spec) => calicoObject(kind, "trial", spec, kind.includes("Global") ? {} : { namespace: "pay" });
const hostEndpoint = calicoObject(
  "HostEndpoint",
  "n2-eth0",
  { node: "n2", expectedIPs: ["192.0.2.2"] },
  { labels: { host: "" } },
);
const ofHosts = (spec) => globalPolicy("hosts", { selector: "has(host)", ingress: [DENY], ...spec });
const withInitPort = appPod("pay/payments-a", "10.244.2.20", [], {
  spec: { initContainers: [{ name: "proxy", restartPolicy: "Always", ports: [{ name: "web", containerPort: 8080 }] }] },
});

describeTraces(
  "Calico's policies",
  { enforcer: "calico", ...BY_ADDRESS },
  {
    "a Deny before a NetworkPolicy": [[ordered("a", 999, DENY), admits({})], "blocked"],
    "a Deny after one": [[ordered("a", 1001, DENY), admits({})], "reaches"],
    "an Allow without an order, after one that isolates": [[ordered("a", undefined, ALLOW), admits()], "reaches"],
    "a Pass that skips one": [[ordered("a", 1, PASS), admits()], "reaches"],
    "a rule that only logs": [[calicoIn({ action: "Log" })], "blocked"],
    "an earlier tier without a match": [[tier(10), secured(ELSEWHERE), admits({})], "blocked", /in the tier security/],
    "one that passes by default": [[tier(10, "Pass"), secured(ELSEWHERE)], "reaches"],
    "one that passes to a denial": [[tier(10), secured(PASS), admits()], "blocked"],
    "a tier without an order": [[tier(), secured(DENY), admits({})], "reaches"],
    "a tier that the input lacks": [[secured(DENY), admits({})], "unknown", /lacks Calico's tier security/],
    "a tie that releases break differently": [[ordered("z", 1000, DENY), admits({})], "unknown", /tie/],
    "one policy in both groups": [
      [calicoIn(), calicoPolicy("default.in", calicoIn().spec, IN_PAY)],
      "blocked",
      /because Calico NetworkPolicy pay\/default.in isolates/,
    ],
    "no types in the v3 API": [[calicoPolicyV3("a", { ingress: [ALLOW] })], "reaches"],
    "no types in the store": [[calicoPolicy("a", { ingress: [ALLOW] })], "blocked"],
    "a selector, which stays in its namespace": [
      [calicoIn({ ...ALLOW, source: { selector: "app == 'checkout'" } })],
      "blocked",
    ],
    "a set in the policy's namespace": [[partners("NetworkSet", "shop"), toPartners()], "reaches", OUTSIDE],
    "a set in another": [[partners("NetworkSet", "pay"), toPartners()], "blocked", OUTSIDE],
    "a global set": [[partners("GlobalNetworkSet"), toPartners()], "blocked", OUTSIDE],
    "a global set, with global()": [[partners("GlobalNetworkSet"), toPartners("global()")], "reaches", OUTSIDE],
    "all(), and an address outside": [
      [calicoOut({ ...ALLOW, destination: { selector: "all()" } })],
      "blocked",
      OUTSIDE,
    ],
    "the Service that is dialled": [[toService("payments")], "reaches"],
    "another port of its pod": [[toService("payments")], "blocked", { to: "10.244.2.20:9090" }],
    "another Service": [[toService("ledger")], "blocked"],
    "the name of a sidecar's port": [
      [calicoIn({ ...ALLOW, protocol: "TCP", destination: { ports: ["web"] } })],
      "reaches",
      { pods: [withInitPort] },
    ],
    "a rule for the other family": [[calicoIn({ ...ALLOW, ipVersion: 6 })], "blocked"],
    "a rule for pings": [[calicoIn({ ...ALLOW, protocol: "ICMP", icmp: { type: 8 } })], "blocked"],
    "a rule on the client's port": [
      [calicoIn({ ...ALLOW, protocol: "TCP", source: { ports: ["1:1024"] } })],
      "unknown",
    ],
    "a rule on the request": [[calicoIn({ ...ALLOW, http: { methods: ["GET"] } })], "unknown", /HTTP/],
    "a staged policy": [[staged("StagedNetworkPolicy", { ingress: [DENY] })], "reaches"],
    "a staged global one": [[staged("StagedGlobalNetworkPolicy", { ingress: [DENY] })], "reaches"],
    "a staged NetworkPolicy that would allow it": [
      [staged("StagedKubernetesNetworkPolicy", admits({}).spec), admits()],
      "blocked",
    ],
    "a host endpoint on the node that is dialled": [
      [hostEndpoint, ofHosts()],
      "unknown",
      /host policy also decides on node n2/,
      { to: "192.0.2.2:10250" },
    ],
    "one on the backend's node": [[hostEndpoint, ofHosts()], "reaches"],
    "the same with applyOnForward": [
      [hostEndpoint, ofHosts({ applyOnForward: true })],
      "unknown",
      { from: "pod/checkout-a" },
    ],
    "such a policy without host endpoints": [[ofHosts({ applyOnForward: true })], "reaches"],
  },
);

const port = (number, rules) => [{ ports: [{ port: String(number) }], rules }];
const WATCHED_DNS = { toEntities: ["cluster"], toPorts: port(53, { dns: [{ matchPattern: "*" }] }) };
const names = (...toFQDNs) => ciliumOut(WATCHED_DNS, { toFQDNs });
const BY_NAME = { to: "api.example.com:443" };
const onLayer7 = ciliumIn({ toPorts: port(8080, { http: [{ path: "/pay" }] }) });
const denying = (entry, spec) => ciliumPolicy("deny", { endpointSelector: {}, ingressDeny: [entry], ...spec }, IN_PAY);
const behind = (k8sService) => ciliumOut({ toServices: [{ k8sService }] });
const group = {
  apiVersion: "cilium.io/v2",
  kind: "CiliumCIDRGroup",
  metadata: { name: "partners" },
  spec: { externalCIDRs: ["198.51.100.0/24"] },
};
const toGroup = (cidrGroupRef, ...except) => ciliumOut({ toCIDRSet: [{ cidrGroupRef, except }] });
const apiserverAt = (ip) => ({
  to: "10.96.0.1:443",
  more: [
    service("kubernetes", ["10.96.0.1"], { ports: [{ port: 443, targetPort: 6443 }] }),
    slice("kubernetes", [ip], { manager: "apiserver", ports: [{ port: 6443 }] }),
  ],
});
const entity = (name, toPorts) => ciliumOut({ toEntities: [name], toPorts });

describeTraces(
  "Cilium's policies",
  { enforcer: "cilium", ...BY_ADDRESS },
  {
    "an empty entry": [[ciliumIn({})], "blocked"],
    "ports without peers": [[ciliumIn({ toPorts: port(8080) })], "reaches"],
    "a deny beside an allow": [[denying({ fromEntities: ["cluster"] }), admits({})], "blocked", /a deny wins/],
    "a deny against the own node": [[denying({ fromEntities: ["host"] })], "blocked", { from: "node/n2" }],
    "a deny of another port": [[denying({ toPorts: port(22) })], "blocked"],
    "the same without default deny": [
      [denying({ toPorts: port(22) }, { enableDefaultDeny: { ingress: false } })],
      "reaches",
    ],
    "toServices with the Service": [[behind({ serviceName: "payments", namespace: "pay" })], "reaches"],
    "toServices without a namespace": [[behind({ serviceName: "payments" })], "reaches"],
    "toServices in another namespace": [[behind({ serviceName: "payments", namespace: "shop" })], "blocked"],
    "toServices with one whose selector is malformed": [
      [service("pay/odd", ["10.96.4.9"], { selector: { app: "a b" } }), behind({ serviceName: "odd" })],
      "blocked",
    ],
    "a name that is listed": [[names({ matchName: "API.example.com." })], "reaches", BY_NAME],
    "a name that fits a pattern": [[names({ matchPattern: "*.example.com" })], "reaches", BY_NAME],
    "a name that is too deep for it": [[names({ matchPattern: "*.com" })], "unknown", /DNS names/, BY_NAME],
    "a name that is not listed": [[names({ matchName: "example.org" })], "unknown", /DNS names/, BY_NAME],
    "a listed name without a rule for dns": [
      [sends(TO_DNS), ciliumOut({ toFQDNs: [{ matchName: "api.example.com" }] })],
      "unknown",
      /no rule with dns/,
      BY_NAME,
    ],
    "a listed name at another port": [
      [ciliumOut(WATCHED_DNS, { toFQDNs: [{ matchPattern: "*" }], toPorts: port(80) })],
      "blocked",
      BY_NAME,
    ],
    "names, and an address outside": [[names({ matchPattern: "*" })], "unknown", OUTSIDE],
    "names, and a pod": [[names({ matchPattern: "*" })], "blocked"],
    "a rule on layer 7": [[onLayer7], "unknown", /layer 7/],
    "the same beside a plain one": [[onLayer7, admits({})], "reaches"],
    "a rule with authentication": [
      [ciliumIn({ fromEntities: ["all"], authentication: { mode: "required" } })],
      "unknown",
    ],
    "a CIDR group": [[group, toGroup("partners")], "reaches", OUTSIDE],
    "a CIDR group with an exception": [[group, toGroup("partners", "198.51.100.4/30")], "blocked", OUTSIDE],
    "a CIDR group that does not exist": [[group, toGroup("others")], "blocked", OUTSIDE],
    "all addresses, and a pod": [
      [ciliumOut({ toCIDR: ["0.0.0.0/0"] })],
      "blocked",
      /Cilium matches no pod by its address/,
    ],
    "the world, and a pod": [[entity("world")], "blocked"],
    "kube-apiserver on a node": [[entity("kube-apiserver")], "reaches", apiserverAt("192.0.2.1")],
    "kube-apiserver outside": [[entity("kube-apiserver")], "reaches", apiserverAt("198.51.100.9")],
    "kube-apiserver at the Service's port": [
      [entity("kube-apiserver", port(443))],
      "blocked",
      /6443/,
      apiserverAt("192.0.2.1"),
    ],
    "kube-apiserver, and another address": [
      [entity("kube-apiserver")],
      "blocked",
      { ...apiserverAt("198.51.100.9"), ...OUTSIDE },
    ],
  },
);

const set = (key, value) => ciliumConfig({ [key]: value });
const AUDIT = set("policy-audit-mode", "true");
const nodeFirewall = clusterwidePolicy("nodes", { nodeSelector: {}, ingress: [{}] });
const TO_NODE = { to: "192.0.2.2:10250" };

describeTraces(
  "Cilium's settings",
  { enforcer: "cilium", ...BY_ADDRESS },
  {
    "audit mode and isolation": [[AUDIT, admits()], "reaches", /would deny it, but policy-audit-mode only logs that/],
    "audit mode and a deny": [[AUDIT, denying({ fromEntities: ["all"] })], "reaches"],
    "audit mode and a rule on layer 7": [[AUDIT, onLayer7], "unknown", /layer 7/],
    "audit mode and names": [[AUDIT, names({ matchName: "example.org" })], "reaches", /may deny it, but/, OUTSIDE],
    "audit mode in capitals": [[set("policy-audit-mode", "True"), admits()], "reaches"],
    "audit mode turned off": [[set("policy-audit-mode", "false"), admits()], "blocked"],
    "enable-policy always, without a policy": [[set("enable-policy", "always")], "blocked", /always/],
    "the same in capitals": [[set("enable-policy", "Always")], "blocked"],
    "enable-policy never": [[set("enable-policy", "never"), ciliumIn({})], "reaches"],
    "NetworkPolicies turned off": [[set("enable-k8s-networkpolicy", "false"), admits()], "reaches"],
    "the same, with a policy of its own": [
      [set("enable-k8s-networkpolicy", "false"), admits({}), ciliumIn({})],
      "blocked",
    ],
    "allow-localhost policy": [[set("allow-localhost", "policy"), admits()], "blocked", { from: "node/n2" }],
    "ranges that match nodes": [
      [set("policy-cidr-match-mode", "nodes"), sends({ to: [block("192.0.2.0/24")] })],
      "reaches",
      TO_NODE,
    ],
    "enableDefaultDeny turned off": [
      [
        set("enable-non-default-deny-policies", "false"),
        denying({ toPorts: port(22) }, { enableDefaultDeny: { ingress: false } }),
      ],
      "blocked",
    ],
    "a filter of labels": [[set("labels", "k8s:team"), admits({ from: [CHECKOUT] })], "unknown", /setting labels/],
    "a host policy with the firewall": [
      [set("enable-host-firewall", "true"), nodeFirewall],
      "unknown",
      /host policy/,
      TO_NODE,
    ],
    "a host policy without it": [[ciliumConfig(), nodeFirewall], "reaches", TO_NODE],
  },
);

const CALICO = { enforcer: "calico" };
const CILIUM = { enforcer: "cilium" };
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const fromPods = (podSelector) => admits({ from: [{ namespaceSelector: {}, podSelector }] });
const refused = {
  ...ciliumIn({ fromEntities: ["all"] }),
  status: { conditions: [{ type: "Valid", status: "False" }] },
};

// Each of these would allow the connection if its faulty part were passed over.
describeTraces("a policy that cannot be taken as written", BY_ADDRESS, {
  "a misspelt from": [[admits({ form: [{ podSelector: app("other") }] })], "unknown", /unknown field "form"/],
  "a misspelt matchLabels": [[fromPods({ matchLabel: { app: "other" } })], "unknown"],
  "labels without matchLabels": [[fromPods({ app: "other" })], "unknown"],
  "an unknown operator": [[fromPods(where("app", "Is", "other"))], "unknown", /operator "Is"/],
  "NotIn without values": [[fromPods(where("app", "NotIn"))], "unknown"],
  "a key that no label can have": [[fromPods(where("a b", "DoesNotExist"))], "unknown"],
  "an empty peer": [[admits({ from: [{}] })], "unknown"],
  "a peer that is null": [[admits({ from: [null] })], "unknown"],
  "a peer in place of a list": [[admits({ from: CHECKOUT })], "unknown"],
  "a port's number as text": [[admits({ ports: [{ port: "8080" }] })], "unknown"],
  "a protocol in small letters": [[admits({ ports: [{ protocol: "tcp" }] })], "unknown"],
  "an exception that is no range": [[admits({ from: [block("0.0.0.0/0", "10.244")] })], "unknown"],
  "a spec that is text": [[networkPolicy("a", "deny", IN_PAY)], "unknown"],
  "a sound rule beside a faulty one": [[admits({}, { from: [{}] })], "reaches"],
  "an admin rule with an unknown peer": [[admin("a", 5, "Deny", { from: [{ accounts: {} }] })], "unknown"],
  "an admin rule with the other version's action": [[admin("a", 5, "Accept"), admits()], "unknown"],
  "an admin rule with the other version's ports": [
    [cluster("Admin", 5, "Deny", { ports: [{ portNumber: { port: 22 } }] })],
    "unknown",
  ],
  "an admin rule with networks for ingress": [
    [admin("a", 5, "Allow", { from: [{ namespaces: {}, networks: ["192.0.2.0/24"] }] }), admits()],
    "unknown",
  ],
  "an admin policy without a priority": [[admin("a", undefined, "Allow"), admits()], "unknown"],
  "an open bracket in Calico's selector": [
    [calicoIn({ ...DENY, source: { selector: "(has(a)" } }, ALLOW)],
    "unknown",
    CALICO,
  ],
  "a selector that is nested too deeply": [
    [calicoPolicyV3("a", { selector: `${"!".repeat(999)}all()` }, IN_PAY)],
    "unknown",
    /nested/,
    CALICO,
  ],
  "an unknown field of Calico's": [[calicoIn({ ...ALLOW, source: { domains: ["example.com"] } })], "unknown", CALICO],
  "an unknown ipVersion": [[calicoIn({ ...ALLOW, ipVersion: 5 })], "unknown", CALICO],
  "icmp without its protocol": [[calicoIn({ ...ALLOW, icmp: { type: 8 } })], "unknown", CALICO],
  "a set with a net that is no range": [
    [
      { ...partners("NetworkSet", "shop"), spec: { nets: ["198.51.100.0/33"] } },
      calicoOut({ ...DENY, destination: { selector: "has(role)" } }, ALLOW),
    ],
    "unknown",
    { ...CALICO, ...OUTSIDE },
  ],
  "two kinds of peer in Cilium": [
    [ciliumIn({ fromEntities: ["all"], fromEndpoints: [labelled({ a: "b" })] })],
    "unknown",
    CILIUM,
  ],
  "an unknown entity": [[denying({ fromEntities: ["everyone"] }), admits({})], "unknown", CILIUM],
  "a peer of the other direction": [
    [ciliumIn({ toEndpoints: [app("other")], toPorts: port(8080) })],
    "unknown",
    CILIUM,
  ],
  "a CIDR group with a range that is none": [
    [
      { ...group, spec: { externalCIDRs: ["198.51.100.0/33"] } },
      sends({}),
      ciliumPolicy("deny", { endpointSelector: {}, egressDeny: [{ toCIDRSet: [{ cidrGroupRef: "partners" }] }] }),
    ],
    "unknown",
    { ...CILIUM, ...OUTSIDE },
  ],
  "a policy that Cilium has refused": [[refused, admits()], "unknown", /refused/, CILIUM],
});

const containers = [{ name: "aws-eks-nodeagent", image: "agent:1", args: ["--enable-network-policy=true"] }];
const onEKS = {
  enforcer: null,
  more: ["n1", "n2"].map((on) =>
    agentPod(`kube-system/aws-node-${on}`, { "k8s-app": "aws-node" }, { on, spec: { containers } }),
  ),
};
const withoutOwner = { clients: [appPod("shop/debug", "10.244.1.10", [], { meta: {} })], from: "pod/debug" };
const atPorts = (...numbers) => sends(TO_DNS, { to: [PAYMENTS], ports: numbers.map((port) => ({ port })) });

describeTraces("policies under EKS's own agent", onEKS, {
  "an isolated client": [[sends(TO_DNS)], "blocked", /enforced by the AWS VPC CNI/],
  "one without an owner": [[sends(TO_DNS)], "unknown", /has no owner/, withoutOwner],
  "a rule for the target port alone": [[atPorts(8080)], "unknown", /at port 80 .* not at port 8080 /],
  "a rule for the Service's address": [
    [sends(TO_DNS, { to: [block("10.96.4.7/32")] })],
    "unknown",
    /Service's address/,
  ],
  "one of EKS's own policies": [
    [{ apiVersion: "networking.k8s.aws/v1alpha1", kind: "ClusterNetworkPolicy", metadata: { name: "own", uid: "1" } }],
    "unknown",
    /policies of its own/,
  ],
  "a rule for both ports": [[atPorts(80, 8080)], "reaches"],
});
