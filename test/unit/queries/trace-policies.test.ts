// Policies judge a connection as the engine sees it: at the backend's port, and from the source that it really has.
import { agentPod } from "../../support/agents.ts";
import { kubeletSettings } from "../../support/dns.ts";
import { componentPod, flannelNode, node, pod, service, slice } from "../../support/objects.ts";
import { clusterPolicy, networkPolicy } from "../../support/policies.ts";
import {
  admits,
  block,
  CHECKOUT,
  ciliumIn,
  ciliumOut,
  describeTraces,
  labelled,
  namespace,
  PAYMENTS,
  sends,
  TO_DNS,
} from "../../support/policy-traces.ts";
import { appPod, HTTP, paymentPods, served } from "../../support/shop-cluster.ts";

const from = (...peers) => admits({ from: peers });
const at = (...ports) => admits({ ports });
const to = (...peers) => sends(TO_DNS, { to: peers });
const CILIUM = { enforcer: "cilium" };
const CALICO = { enforcer: "calico" };

const declaring = (...ports) => ({
  pods: ports.map((port, n) => appPod(`pay/payments-${"ab"[n]}`, `10.244.2.2${n}`, [port])),
});
const web = { name: "web", containerPort: 8080 };
const canary = appPod("pay/payments-c", "10.244.2.22", [8080], { labels: { app: "payments", track: "canary" } });
const ofCanary = networkPolicy(
  "canary",
  { podSelector: labelled({ track: "canary" }) },
  { meta: { namespace: "pay" } },
);

describeTraces(
  "policies behind a Service",
  {},
  {
    "a rule for the pod's port": [
      [at({ port: 8080 })],
      "reaches",
      /allowed by NetworkPolicy pay\/in, in spec.ingress\[0\]/,
    ],
    "a rule for the Service's port": [[at({ port: 80 })], "blocked", /change port 80 to 8080/],
    "an egress rule for the Service's port": [
      [sends(TO_DNS, { ports: [{ port: 80 }] })],
      "blocked",
      /the pod's port, 8080/,
    ],
    "a range that ends at the port": [[at({ port: 8000, endPort: 8080 })], "reaches"],
    "a range that ends before it": [[at({ port: 8000, endPort: 8079 })], "blocked"],
    "a name that both pods give the port": [[at({ port: "web" })], "reaches", declaring(web, web)],
    "a name that only one pod gives it": [[at({ port: "web" })], "partly", declaring(web, { ...web, name: "api" })],
    "the same in an egress rule": [
      [sends(TO_DNS, { ports: [{ port: "web" }] })],
      "partly",
      declaring({ ...web, name: "api" }, web),
    ],
    "the name of the Service's port": [[at({ port: "http" })], "blocked", /no port named http/],
    "a policy for one backend of three": [[ofCanary], "partly", { pods: [...paymentPods, canary] }],
    "a block with one client of two": [[from(block("10.244.1.0/24"))], "partly"],
    "a block that excepts one backend": [[to(block("10.244.0.0/16", "10.244.2.21/32"))], "partly"],
    "an exception that another peer covers": [[to(block("10.244.0.0/16", "10.244.2.21/32"), PAYMENTS)], "reaches"],
    "a block with the ClusterIP": [
      [to(block("10.96.4.7/32"))],
      "blocked",
      /the backend's address, and not the Service's/,
    ],
    "a headless Service at the pod's port": [[at({ port: 8080 })], "reaches", { ip: "None", to: "payments.pay:8080" }],
    "a headless Service with a rule for another": [
      [at({ port: 80 })],
      "blocked",
      { ip: "None", to: "payments.pay:8080" },
    ],
  },
);

const outsideDB = [
  service("pay/db", ["10.96.4.8"], { ports: [{ port: 5432 }] }),
  slice("pay/db", ["198.51.100.5"], { manager: "staff", ports: [{ port: 6432 }] }),
];

describeTraces(
  "policies before a Service without a selector",
  { to: "db.pay:5432", more: outsideDB },
  {
    "a block with its endpoint": [[to(block("198.51.100.5/32"))], "reaches"],
    "all namespaces": [[to({ namespaceSelector: {} })], "blocked", /198\.51\.100\.5 at port 6432/],
    toServices: [
      [sends(TO_DNS), ciliumOut({ toServices: [{ k8sService: { serviceName: "db", namespace: "pay" } }] })],
      "reaches",
      CILIUM,
    ],
  },
);

const denyAll = clusterPolicy("deny", {
  tier: "Admin",
  priority: 1,
  subject: { pods: PAYMENTS },
  ingress: [{ action: "Deny", from: [{ namespaces: {} }] }],
});

describeTraces(
  "a pod that dials itself",
  { from: "pod/payments-a", pods: paymentPods.slice(0, 1) },
  {
    "at its own address": [[admits()], "reaches", { from: "10.244.2.20", to: "10.244.2.20:8080" }],
    "through a Service": [[admits()], "unknown", /reaches itself through a Service/, { from: "10.244.2.20" }],
    "through a Service, against a ClusterNetworkPolicy": [[denyAll], "blocked", { from: "10.244.2.20" }],
  },
);

const exposed = (type, externalTrafficPolicy, ingress) => ({
  spec: { type, externalTrafficPolicy },
  ports: [{ ...HTTP, nodePort: 30080 }],
  status: { loadBalancer: { ingress } },
});
const LOCAL = { ...exposed("NodePort", "Local"), to: "192.0.2.2:30080" };
const CLUSTER = { ...exposed("NodePort", "Cluster"), to: "192.0.2.1:30080" };
const balanced = (policy, ipMode) => ({
  ...exposed("LoadBalancer", policy, [{ ip: "203.0.113.9", ipMode }]),
  to: "203.0.113.9:80",
});
const office = from(block("198.51.100.0/24"));
const hostPort = {
  more: [appPod("pay/cache-a", "10.244.2.30", [{ containerPort: 6379, hostPort: 16379 }])],
  to: "192.0.2.2:16379",
};

describeTraces(
  "policies and a client outside",
  { from: "198.51.100.7" },
  {
    "its block, under Local": [[office], "reaches", LOCAL],
    "another block, under Local": [[from(block("203.0.113.0/24"))], "blocked", LOCAL],
    "all namespaces, under Local": [[from({ namespaceSelector: {} })], "blocked", LOCAL],
    "its block, under Cluster through another node": [[office], "blocked", /masquerades it/, CLUSTER],
    "that node's address and its tunnel's": [[from(block("192.0.2.1/32"), block("10.244.1.0/32"))], "reaches", CLUSTER],
    "that node's address alone": [[from(block("192.0.2.1/32"))], "unknown", /tunnel/, CLUSTER],
    "no rule, under Cluster through the backend's node": [[admits()], "unknown", { ...CLUSTER, to: "192.0.2.2:30080" }],
    "its block, at a balancer under Local": [[office], "reaches", balanced("Local", "VIP")],
    "its block, at a balancer that is a proxy": [[office], "unknown", /address of its own/, balanced("Local", "Proxy")],
    "its block, at a balancer under Cluster": [[office], "unknown", /masquerades it/, balanced("Cluster", "VIP")],
    "a rule without peers there": [[at({ port: 8080 })], "reaches", balanced("Cluster", "VIP")],
    "a rule for the node port": [[at({ port: 30080 })], "blocked", LOCAL],
    "a rule for the container's port behind a host port": [[at({ port: 6379 })], "reaches", hostPort],
    "a rule for the host port": [[at({ port: 16379 })], "blocked", hostPort],
    "an unknown address against a block": [[office], "unknown", { ...LOCAL, from: "outside" }],
    "an unknown address against all addresses": [[from(block("0.0.0.0/0"))], "reaches", { ...LOCAL, from: "outside" }],
  },
);

const proxy = (...flags) =>
  ["n1", "n2"].map((on) =>
    agentPod("kube-proxy", on, { spec: { containers: [{ name: "kube-proxy", command: ["kube-proxy", ...flags] }] } }),
  );
const masquerading = proxy("--masquerade-all=true");

describeTraces(
  "policies where kube-proxy masquerades",
  { from: "pod/checkout-a" },
  {
    "a rule for the client": [[...masquerading, from(CHECKOUT)], "blocked", /kube-proxy masquerades this client/],
    "the same from the backend's node": [[...masquerading, from(CHECKOUT)], "reaches", { from: "pod/checkout-b" }],
    "the same from both": [[...masquerading, from(CHECKOUT)], "partly", { from: "deploy/checkout" }],
    "the same at the pod's address": [[...masquerading, from(CHECKOUT)], "reaches", { to: "10.244.2.20:8080" }],
    "no rule": [[...masquerading, admits()], "blocked", /also covers all else that comes from node n1/],
    "a client within the clusterCIDR": [[...proxy("--cluster-cidr=10.244.0.0/16"), from(CHECKOUT)], "reaches"],
    "a client outside it": [[...proxy("--cluster-cidr=10.244.2.0/24"), from(CHECKOUT)], "blocked"],
  },
);

const onHost = (on) =>
  pod("shop/agent", [`192.0.2.${on.slice(1)}`], { on, hostNetwork: true, labels: { app: "checkout" } });
const plainNodes = [node("n1", ["192.0.2.1"]), node("n2", ["192.0.2.2"])];

describeTraces(
  "policies and a client on a node's network",
  { from: "pod/agent", to: "10.244.2.20:8080", nodes: plainNodes },
  {
    "a rule for its labels": [[onHost("n1"), from(CHECKOUT)], "blocked", /has hostNetwork/],
    "a rule for its node's address": [[onHost("n1"), from(block("192.0.2.1/32"))], "reaches"],
    "the same under Cilium": [
      [onHost("n1"), from(block("192.0.2.1/32"))],
      "blocked",
      /Cilium matches no node by its address/,
      CILIUM,
    ],
    "the entity remote-node": [[onHost("n1"), ciliumIn({ fromEntities: ["remote-node"] })], "reaches", CILIUM],
    "the entity host": [[onHost("n1"), ciliumIn({ fromEntities: ["host"] })], "blocked", CILIUM],
    "a policy that isolates its namespace": [[onHost("n1"), sends()], "reaches"],
    "no rule, on the backend's node": [[onHost("n2"), admits()], "reaches", /own node is always let in/],
    "no rule, from that node itself": [[admits()], "reaches", { from: "node/n2", ...CALICO }],
    "no rule, from another node": [[admits()], "blocked", { from: "node/n1" }],
  },
);

const hostBackend = { pods: [appPod("pay/payments-a", "192.0.2.2", [8080], { on: "n2", hostNetwork: true })] };

describeTraces("policies and a backend on a node's network", hostBackend, {
  "a policy that isolates its namespace": [[admits()], "reaches"],
  "an egress rule for its labels": [[to(PAYMENTS)], "blocked", /has hostNetwork/],
  "the same from its own node": [[to(PAYMENTS)], "blocked", { from: "pod/checkout-b", ...CILIUM }],
  "an egress rule for its address": [[to(block("192.0.2.2/32"))], "reaches"],
  "the entity host, for clients on two nodes": [[sends(TO_DNS), ciliumOut({ toEntities: ["host"] })], "partly", CILIUM],
});

const dualPod = (id, n, host) => appPod(id, `10.244.${n}.${host}`, [8080], { moreIPs: [`fd00:244:${n}::${host}`] });
const dualPayments = dualPod("pay/payments-a", 2, 20);
const [sixService] = served("pay/six", "fd00:96::7", [dualPayments], [HTTP]);
const sixEndpoint = { addresses: ["fd00:244:2::20"], nodeName: "n2", targetRef: { kind: "Pod", name: "payments-a" } };
const DUAL = {
  nodes: [1, 2].map((n) => flannelNode(`n${n}`, [`10.244.${n}.0/24`, `fd00:244:${n}::/64`])),
  clients: [dualPod("shop/checkout-a", 1, 10)],
  pods: [dualPayments],
  more: [sixService, slice("pay/six", [sixEndpoint], { addressType: "IPv6", ports: [{ name: "http", port: 8080 }] })],
  to: "[fd00:96::7]:80",
};

describeTraces("policies over IPv6", DUAL, {
  "a rule for the client's labels": [[from(CHECKOUT)], "reaches"],
  "a block with its IPv6 address": [[from(block("fd00:244:1::/64"))], "reaches"],
  "the same over IPv4": [[from(block("fd00:244:1::/64"))], "blocked", { to: "10.96.4.7:80" }],
  "all IPv4 addresses": [[from(block("0.0.0.0/0"))], "blocked", /has the address fd00:244:1::10/],
  "an exception that is spelt otherwise": [[from(block("::/0", "FD00:0244:1:0::10/128"))], "blocked"],
  "an egress block with the backend": [[sends({ to: [block("fd00:244:2::/64")] })], "reaches"],
  "all IPv4 addresses on the way out": [[sends({ to: [block("0.0.0.0/0")] })], "blocked", { to: "[2001:db8::1]:443" }],
});

const toPayments = { to: [PAYMENTS] };
const fromDNS = (...egress) =>
  networkPolicy("dns", { policyTypes: ["Egress"], egress }, { meta: { namespace: "kube-system" } });
const atDNS = (...ingress) =>
  networkPolicy("dns", { podSelector: {}, ingress }, { meta: { namespace: "kube-system" } });
const cached = {
  from: "pod/checkout-a",
  more: [
    kubeletSettings("169.254.20.10"),
    componentPod("node-local-dns", { label: "k8s-app", flags: ["-localip", "169.254.20.10"] }),
  ],
};
const withNodesResolver = {
  clients: [appPod("shop/checkout-a", "10.244.1.10", [], { spec: { dnsPolicy: "Default" } })],
  to: "example.com:443",
};
const HTTPS = { ports: [{ port: 443 }] };

describeTraces(
  "policies and the query to DNS",
  {},
  {
    "egress only to the backend": [[sends(toPayments)], "blocked", /on the way to the DNS server.*53\/UDP/],
    "the same without a name": [[sends(toPayments)], "reaches", { to: "10.96.4.7:80" }],
    "egress to DNS too": [[sends(toPayments, TO_DNS)], "reaches"],
    "port 53 for TCP alone": [[sends(toPayments, { ports: [{ port: 53 }] })], "blocked", /for TCP, and not for UDP/],
    "a block with the DNS Service's address": [[sends(toPayments, { to: [block("10.96.0.10/32")] })], "blocked"],
    "isolated DNS pods": [[atDNS()], "blocked", /DNS server, Deployment kube-system\/coredns accepts no connection/],
    "DNS pods that may not ask further, and a name of the cluster": [[fromDNS()], "reaches"],
    "the same, and a name outside": [[fromDNS()], "blocked", /from the DNS server/, { to: "example.com:443" }],
    "DNS pods that may ask any address": [
      [fromDNS({ to: [block("0.0.0.0/0")] })],
      "reaches",
      { to: "example.com:443" },
    ],
    "DNS pods that admit all namespaces": [[atDNS({ from: [{ namespaceSelector: {} }] })], "reaches"],
    "a cache on the node, and a rule for the DNS pods": [
      [sends(toPayments, TO_DNS)],
      "blocked",
      /169\.254\.20\.10/,
      cached,
    ],
    "a cache on the node, and a rule for it": [
      [sends(toPayments, { to: [block("169.254.20.10/32")] })],
      "reaches",
      cached,
    ],
    "the node's resolver, and no rule for port 53": [[sends(HTTPS)], "blocked", /DNS server/, withNodesResolver],
    "the node's resolver, and port 53 to anyone": [
      [sends(HTTPS, { ports: TO_DNS.ports })],
      "reaches",
      withNodesResolver,
    ],
    "the node's resolver, and port 53 to a block": [
      [sends(HTTPS, { ...TO_DNS, to: [block("192.0.2.0/24")] })],
      "unknown",
      withNodesResolver,
    ],
  },
);

const sidecar = { spec: { containers: [{ name: "main", ports: [{ containerPort: 8080 }] }, { name: "istio-proxy" }] } };
const meshed = { pods: [appPod("pay/payments-a", "10.244.2.20", [], sidecar)] };
const enrolled = { annotations: { "ambient.istio.io/redirection": "enabled" } };
const ambient = {
  clients: [appPod("shop/checkout-a", "10.244.1.10", [], enrolled)],
  pods: [appPod("pay/payments-a", "10.244.2.20", [8080], enrolled)],
};

describeTraces(
  "policies beside a mesh",
  {},
  {
    "a rule that allows it": [[from(CHECKOUT)], "unknown", /Istio/, meshed],
    "no such rule": [[admits()], "blocked", meshed],
    "an ambient mesh, and a rule for the pod's port": [[at({ port: 8080 })], "blocked", /15008/, ambient],
    "an ambient mesh, and a rule for its tunnel": [[at({ port: 15008 })], "unknown", /ambient/, ambient],
  },
);

const UNRECOGNISED = { enforcer: null, nodes: plainNodes };
const ofTeam = from({ namespaceSelector: labelled({ team: "a" }) });
const PARTIAL = { isComplete: false };

describeTraces(
  "policies where something is not known",
  {},
  {
    "a denial that nothing enforces": [[admits()], "reaches", /does not enforce/, { enforcer: "none" }],
    "a denial without a known engine": [[admits()], "unknown", /--enforcer/, UNRECOGNISED],
    "an allowance on which all engines agree": [[from(CHECKOUT)], "reaches", UNRECOGNISED],
    "an allowance on which they differ": [[from(block("10.244.0.0/16"))], "unknown", UNRECOGNISED],
    "a policy of another engine": [[ciliumIn({})], "reaches", /Calico does not enforce/, CALICO],
    "a namespace that has the label": [[ofTeam, namespace("shop", { team: "a" })], "reaches"],
    "a namespace that lacks it": [[ofTeam, namespace("shop")], "blocked"],
    "a namespace that the input lacks": [[ofTeam], "unknown", /labels of Namespace shop/i],
    "a denial in files that may lack a policy": [[admits()], "unknown", /would deny it.*--complete/, PARTIAL],
    "an allowance in such files": [[from(CHECKOUT)], "unknown", /--complete/, PARTIAL],
  },
);
