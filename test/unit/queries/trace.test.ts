import assert from "node:assert/strict";
import { cli, cliOn, parseReport } from "../../support/cli.ts";
import {
  componentPod,
  condition,
  externalName,
  flannelNode,
  pod,
  service,
  slice,
  unreachable,
} from "../../support/objects.ts";
import { corefile, kubeletSettings, KUBERNETES, server } from "../../support/dns.ts";
import { unready } from "../../support/serving.ts";
import { appPod, checkout, HTTP, paymentPods, served, shop, shopNodes, traceOn } from "../../support/shop-cluster.ts";

const CODES = { reaches: 0, partly: 1, blocked: 1, unknown: 3 };

const nodePort = { spec: { type: "NodePort" }, ports: [{ ...HTTP, nodePort: 30080 }] };
const localNodePort = { ...nodePort, spec: { type: "NodePort", externalTrafficPolicy: "Local" } };
const balanced = (spec = {}, ingress = [{ ip: "203.0.113.9" }]) => ({
  ...nodePort,
  spec: { type: "LoadBalancer", ...spec },
  status: { loadBalancer: { ingress } },
});
const crashing = unready({ waiting: { reason: "CrashLoopBackOff" } });
const crashed = [appPod("pay/payments-a", "10.244.2.20", [8080], crashing)];
const policy = (namespace, policyTypes, podSelector = {}) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name: "deny", namespace },
  spec: { podSelector, policyTypes },
});
const meshed = [
  appPod("shop/checkout-a", "10.244.1.10", [], { spec: { containers: [{ name: "main" }, { name: "istio-proxy" }] } }),
];
const fewDots = [
  appPod("shop/checkout-a", "10.244.1.10", [], { spec: { dnsConfig: { options: [{ name: "ndots", value: "1" }] } } }),
];
const onHost = (spec) => pod("shop/agent", ["192.0.2.1"], { hostNetwork: true, spec });
const hostPort = appPod("pay/cache-a", "10.244.2.30", [{ containerPort: 6379, hostPort: 16379 }]);
const exporter = pod("pay/exporter", ["192.0.2.2"], {
  on: "n2",
  hostNetwork: true,
  spec: { containers: [{ name: "main", ports: [{ containerPort: 9100, hostPort: 9100 }] }] },
});
const outsideDB = [
  service("pay/db", ["10.96.4.8"], { ports: [{ port: 5432 }] }),
  slice("pay/db", ["198.51.100.5"], { manager: "staff", ports: [{ port: 5432 }] }),
];
const asking = (...nameservers) => ({
  clients: [appPod("shop/checkout-a", "10.244.1.10", [], { spec: { dnsPolicy: "None", dnsConfig: { nameservers } } })],
});
const withPlugin = (line) => ({ more: [corefile(server(KUBERNETES, line))] });
const toCache = kubeletSettings("169.254.20.10");
const cache = (options) =>
  componentPod("node-local-dns", { label: "k8s-app", flags: ["-localip", "169.254.20.10"], ...options });
const probing = [
  appPod("pay/payments-a", "10.244.2.20", [], {
    ...unready({ running: {} }),
    spec: { containers: [{ name: "main", readinessProbe: { tcpSocket: { port: 8080 } } }] },
  }),
];
const POD = "pod/checkout-a";

/** What it shows, the cluster, FROM, TO, the state, and what the sentence says. */
const CASES = {
  "names that are nearly right": [
    ["a full name without a namespace", {}, POD, "payments.svc.cluster.local:80", "blocked", /but pay has one/],
    ["a StatefulSet's pod without its Service", { ip: "None" }, POD, "payments-0.pay:80", "blocked", /it has payments/],
    [
      "the usual domain in another cluster",
      { more: [kubeletSettings("10.96.0.10", "k8s.corp")] },
      POD,
      "payments.pay.svc.cluster.local:80",
      "blocked",
      /the cluster's domain is k8s\.corp/,
    ],
    [
      "a domain that is cut short",
      {},
      POD,
      "payments.pay.svc.cluster:80",
      "blocked",
      /not a name of Service pay\/payments/,
    ],
    ["a typo in the domain", {}, POD, "payments.pay.svc.cluster.locl:80", "blocked", /not a name of Service/],
    ["parts that are swapped", {}, POD, "pay.payments:80", "blocked", /not a name of Service/],
    [
      "the domain of another cluster",
      {},
      POD,
      "payments.pay.svc.east.example.com:80",
      "unknown",
      /outside the cluster/,
    ],
    ["a public name that starts alike", {}, POD, "payments.pay.example.com:80", "reaches"],
    [
      "an alias of a short name",
      { more: [externalName("shop/p", { externalName: "payments" })] },
      POD,
      "p:80",
      "blocked",
      /as a full name/,
    ],
    ["a node's name", localNodePort, "outside", "n1:30080", "blocked", /node port on n1 gives no answer/],
    ["localhost on a node", nodePort, "node/n1", "localhost:30080", "unknown", /only in its iptables mode/],
  ],
  "the way to the DNS server": [
    [
      "a server that is bound to loopback",
      withPlugin("bind 127.0.0.1"),
      POD,
      "payments.pay:80",
      "unknown",
      /only to loopback/,
    ],
    ["a server that is bound to all addresses", withPlugin("bind 0.0.0.0"), POD, "payments.pay:80", "reaches"],
    [
      "a forwarder that no Service has",
      withPlugin("forward . 10.96.0.77"),
      POD,
      "api.example.com:443",
      "unknown",
      /forwards api\.example\.com to 10\.96\.0\.77/,
    ],
    ["that forwarder and a cluster name", withPlugin("forward . 10.96.0.77"), POD, "payments.pay:80", "reaches"],
    ["a forwarder in a private network", withPlugin("forward . 192.168.0.53"), POD, "api.example.com:443", "reaches"],
    [
      "a policy on the DNS pods behind a cache on their own node",
      { more: [toCache, cache(), policy("kube-system", ["Ingress"])] },
      POD,
      "payments.pay:80",
      "reaches",
    ],
    [
      "that policy and a second server",
      { ...asking("10.96.0.10", "8.8.8.8"), more: [policy("kube-system", ["Ingress"])] },
      POD,
      "payments.pay.svc.cluster.local:80",
      "unknown",
      /kube-system\/deny/,
    ],
    [
      "a pod's own server that nothing has",
      asking("10.96.0.99"),
      POD,
      "api.example.com:443",
      "blocked",
      /only 10\.96\.0\.99 .* no Service has it/,
    ],
    [
      "a server that is another Service",
      asking("10.96.4.7"),
      POD,
      "api.example.com:443",
      "blocked",
      /has no port 53\/UDP/,
    ],
    ["a server on loopback", asking("127.0.0.1"), POD, "api.example.com:443", "unknown", /declares no port 53/],
    ["a public server", asking("8.8.8.8"), POD, "api.example.com:443", "reaches"],
    [
      "a public server and a cluster name",
      asking("8.8.8.8"),
      POD,
      "payments.pay.svc.cluster.local:80",
      "blocked",
      /no public server/,
    ],
    [
      "a pod without search domains",
      asking("10.96.0.10"),
      POD,
      "payments.pay:80",
      "blocked",
      /does not search svc\.cluster\.local/,
    ],
    [
      "a Corefile for another port",
      { more: [corefile(server(KUBERNETES).replace(":53", ":5353"))] },
      POD,
      "payments.pay:80",
      "unknown",
      /Corefile serves port 5353/,
    ],
    [
      "a cache that is not installed",
      { more: [toCache] },
      POD,
      "payments.pay:80",
      "unknown",
      /no DNS cache runs as a pod on node n1/,
    ],
    ["a cache that is up", { more: [toCache, cache()] }, POD, "payments.pay:80", "reaches"],
    [
      "a cache that crashes",
      { more: [toCache, cache(crashing)] },
      POD,
      "payments.pay:80",
      "blocked",
      /DNS cache on node n1 is down/,
    ],
  ],
  "pods whose status says little": [
    [
      "a redacted address",
      { more: [pod("pay/hidden", ["***HIDDEN***"])] },
      POD,
      "pod/pay/hidden:80",
      "unknown",
      /does not show the address/,
    ],
    [
      "a probe that fails on the port",
      { pods: probing },
      POD,
      "10.244.2.20:8080",
      "unknown",
      /fails its readiness probe/,
    ],
    [
      "a pod's address of no node",
      { more: [componentPod("kube-controller-manager", { flags: ["--cluster-cidr=10.244.0.0/16"] })] },
      POD,
      "10.244.99.9:80",
      "unknown",
      /range for pods, but no pod has it/,
    ],
  ],
  names: [
    [
      "a pod's name that lacks its namespace",
      {},
      POD,
      "db-0.payments:80",
      "blocked",
      /namespace shop has no Service payments, but pay/,
    ],
    [
      "a namespace that may not exist",
      {},
      POD,
      "ledger.billing:80",
      "unknown",
      /namespace billing has no Service ledger/,
    ],
    ["a name that only some resolvers find", { clients: fewDots }, POD, "payments.pay:80", "unknown", /musl/],
    ["that name and a sure fault", { clients: fewDots, pods: crashed }, POD, "payments.pay:80", "blocked", /not ready/],
    [
      "a typo from a hostNetwork client",
      { more: [onHost()] },
      "pod/agent",
      "ledger.pay:80",
      "blocked",
      /node's resolver/,
    ],
    ["a Service in another namespace", {}, "deploy/checkout", "payments.pay:80", "reaches", /nodes were not looked at/],
    ["a URL", {}, POD, "http://payments.pay.svc.cluster.local/health", "reaches"],
    ["a short name of another namespace", {}, POD, "payments:80", "blocked", /payments/],
    ["a name outside", {}, POD, "https://api.example.com", "reaches", /what lies outside the cluster/],
    ["a cluster name from a node", {}, "node/n1", "payments.pay.svc.cluster.local:80", "blocked"],
    [
      "a hostNetwork client",
      { more: [onHost()] },
      "pod/agent",
      "payments.pay.svc.cluster.local:80",
      "blocked",
      /dnsPolicy|hostNetwork/,
    ],
    [
      "one that asks for cluster DNS",
      { more: [onHost({ dnsPolicy: "ClusterFirstWithHostNet" })] },
      "pod/agent",
      "payments.pay:80",
      "reaches",
    ],
    [
      "an alias",
      { more: [externalName("shop/pay", { externalName: "payments.pay.svc.cluster.local" })] },
      POD,
      "service/pay:80",
      "reaches",
    ],
    [
      "an alias at a wrong port",
      { more: [externalName("shop/pay", { externalName: "payments.pay.svc.cluster.local" })] },
      POD,
      "pay:81",
      "blocked",
      /no port 81/,
    ],
    ["localhost", {}, POD, "localhost:8080", "unknown", /the client's own pod, which declares no port 8080/],
    ["localhost at a port of the pod", {}, "pod/pay/payments-a", "127.0.0.1:8080", "reaches"],
  ],
  "a Service's ports": [
    ["the target port", {}, POD, "10.96.4.7:8080", "blocked", /that is its target port/],
    ["the node port at the ClusterIP", nodePort, POD, "10.96.4.7:30080", "blocked", /that is its node port/],
    ["another protocol", {}, POD, "10.96.4.7:80/udp", "blocked", /is for TCP, and not for UDP/],
    ["a port that it lacks", {}, POD, "service/pay/payments:443", "blocked", /has no port 443, only 80/],
    ["a port's name", {}, POD, "svc/payments.pay:http", "reaches"],
    ["a name that no port has", {}, POD, "pay/payments:web", "blocked", /no port named "web", only http=80/],
    ["the protocol of a named Service's port", {}, POD, "svc/kube-system/kube-dns:53", "reaches"],
    ["an address that no Service has", {}, POD, "10.96.9.9:80", "blocked", /no Service has it/],
    [
      "a family that the client lacks",
      {
        more: [
          service("pay/six", ["fd00:96::5"]),
          slice("pay/six", ["2001:db8::5"], { manager: "staff", addressType: "IPv6" }),
        ],
      },
      POD,
      "six.pay:80",
      "blocked",
      /IPv6 address, and the client has none/,
    ],
  ],
  backends: [
    [
      "a hand-written endpoint at an undeclared port",
      { more: [outsideDB[0], slice("pay/db", ["10.244.2.20"], { manager: "staff", ports: [{ port: 5432 }] })] },
      POD,
      "db.pay:5432",
      "unknown",
      /declares only 8080/,
    ],
    [
      "no ready pod",
      { pods: crashed },
      POD,
      "payments.pay:80",
      "blocked",
      /at Service pay\/payments, its one pod is not ready: .*CrashLoopBackOff/,
    ],
    [
      "a target port that no pod declares",
      { ports: [{ ...HTTP, targetPort: 9090 }] },
      POD,
      "payments.pay:80",
      "unknown",
      /9090/,
    ],
    ["a machine outside", { more: outsideDB }, POD, "db.pay:5432", "reaches", /outside the cluster/],
    [
      "an address of two pods",
      { more: [appPod("pay/cache-a", "10.244.2.20")] },
      POD,
      "payments.pay:80",
      "partly",
      /shares 10\.244\.2\.20/,
    ],
    [
      "a Local policy",
      { spec: { internalTrafficPolicy: "Local" } },
      "deploy/checkout",
      "payments.pay:80",
      "partly",
      /clients on n1 .*\(from checkout-a on n1\)/,
    ],
    [
      "a Local policy with a backend there",
      { spec: { internalTrafficPolicy: "Local" } },
      "pod/checkout-b",
      "payments.pay:80",
      "reaches",
    ],
    ["a headless Service at its target port", { ip: "None" }, POD, "payments.pay:8080", "reaches"],
    [
      "a headless Service at its port",
      { ip: "None" },
      POD,
      "payments.pay:80",
      "unknown",
      /headless, so nothing turns its port 80 into the target port 8080/,
    ],
    ["a headless Service without a port", { ip: "None" }, POD, "service/pay/payments", "reaches"],
  ],
  pods: [
    ["a workload", {}, POD, "deploy/pay/payments", "reaches"],
    ["a ReplicaSet", {}, "rs/checkout-abc", "10.244.2.20:8080", "reaches"],
    ["the Service's port at a pod", {}, POD, "10.244.2.20:80", "unknown", /80 is the port of Service pay\/payments/],
    [
      "a pod that does not run",
      { pods: crashed },
      POD,
      "pod/pay/payments-a:8080",
      "blocked",
      /does not run: .*CrashLoopBackOff/,
    ],
    ["an address that no pod has", {}, POD, "10.244.2.99:8080", "blocked", /pods of node n2, but no pod has it/],
    [
      "a client given by its IP",
      { spec: { internalTrafficPolicy: "Local" } },
      "10.244.1.10",
      "10.96.4.7:80",
      "blocked",
      /clients on n1/,
    ],
  ],
  nodes: [
    ["a node port", nodePort, "outside", "192.0.2.1:30080", "reaches"],
    [
      "a Local node port without a backend",
      localNodePort,
      "outside",
      "node/n1:30080",
      "blocked",
      /node port on n1 gives no answer/,
    ],
    ["a Local node port with one", localNodePort, "outside", "node/n2:30080", "reaches"],
    ["a Local node port on any node", localNodePort, "outside", "service/pay/payments:80", "partly", /n1/],
    ["a Local node port from its own node", localNodePort, "node/n1", "192.0.2.1:30080", "reaches"],
    [
      "a Local node port from a pod",
      localNodePort,
      "pod/checkout-b",
      "192.0.2.1:30080",
      "unknown",
      /can tell that the client is a pod/,
    ],
    [
      "a node port that nothing has",
      nodePort,
      "outside",
      "192.0.2.1:30081",
      "blocked",
      /no Service has the node port 30081/,
    ],
    ["the Service's port at a node", nodePort, "outside", "192.0.2.1:80", "unknown", /has the node port 30080/],
    ["a host port", { more: [hostPort] }, POD, "192.0.2.2:16379", "reaches"],
    [
      "a host port on another node",
      { more: [hostPort] },
      POD,
      "192.0.2.1:16379",
      "unknown",
      /no pod has that port at 192.0.2.1/,
    ],
    [
      "a host port at another address",
      { more: [appPod("pay/cache-a", "10.244.2.30", [{ containerPort: 6379, hostPort: 16379, hostIP: "127.0.0.1" }])] },
      POD,
      "192.0.2.2:16379",
      "unknown",
      /only at its hostIP 127\.0\.0\.1/,
    ],
    ["a hostNetwork pod", { more: [exporter] }, POD, "node/n2:9100", "reaches"],
    [
      "a dead node",
      { ...nodePort, nodes: [flannelNode("n1", ["10.244.1.0/24"], unreachable), shopNodes[1]] },
      "outside",
      "192.0.2.1:30080",
      "unknown",
      /n1/,
    ],
  ],
  "clients outside": [
    [
      "a load balancer that two Services have",
      {
        ...balanced(),
        more: [service("pay/twin", ["10.96.4.9"], { type: "LoadBalancer" }, { status: balanced().status })],
      },
      "outside",
      "service/pay/payments:80",
      "unknown",
      /shares .*pay\/twin/,
    ],
    ["a load balancer", balanced(), "outside", "203.0.113.9:80", "reaches"],
    [
      "a load balancer's name",
      balanced({}, [{ hostname: "lb.example.com" }]),
      "outside",
      "lb.example.com:80",
      "reaches",
    ],
    ["a load balancer at its node port", balanced(), "outside", "203.0.113.9:30080", "blocked", /its node port/],
    [
      "a load balancer without an address",
      balanced({}, []),
      "outside",
      "service/pay/payments",
      "blocked",
      /has no address/,
    ],
    [
      "a client outside the source ranges",
      balanced({ loadBalancerSourceRanges: ["198.51.100.0/24"] }),
      "203.0.113.77",
      "203.0.113.9:80",
      "blocked",
      /admits only/,
    ],
    [
      "a client inside them",
      balanced({ loadBalancerSourceRanges: ["198.51.100.0/24"] }),
      "198.51.100.7",
      "203.0.113.9:80",
      "reaches",
    ],
    [
      "any client and source ranges",
      balanced({ loadBalancerSourceRanges: ["198.51.100.0/24"] }),
      "outside",
      "203.0.113.9:80",
      "unknown",
      /admits only/,
    ],
    ["a Service with only a ClusterIP", {}, "outside", "service/pay/payments", "blocked", /only a ClusterIP/],
    ["a ClusterIP", {}, "outside", "10.96.4.7:80", "blocked", /the internet cannot reach/],
    [
      "a ClusterIP from a private network",
      {},
      "192.168.7.7",
      "10.96.4.7:80",
      "unknown",
      /only if the network routes it/,
    ],
    ["a pod's address", {}, "outside", "10.244.2.20:8080", "blocked", /a pod's own address/],
    ["nothing of the cluster", {}, "outside", "https://example.com", "unknown", /neither end/],
  ],
  "what is not replayed": [
    ["a policy on the backend", { more: [policy("pay", ["Ingress"])] }, POD, "payments.pay:80", "unknown", /pay\/deny/],
    [
      "a policy on the client",
      { more: [policy("shop", ["Egress"])] },
      POD,
      "https://api.example.com",
      "unknown",
      /shop\/deny/,
    ],
    [
      "a policy on the DNS pods",
      { more: [policy("kube-system", ["Ingress"])] },
      POD,
      "payments.pay:80",
      "unknown",
      /on the way to the DNS server/,
    ],
    [
      "a policy on other pods",
      { more: [policy("pay", ["Ingress"], { matchLabels: { app: "db" } })] },
      POD,
      "payments.pay:80",
      "reaches",
    ],
    [
      "a policy beside a sure fault",
      { pods: crashed, more: [policy("shop", ["Egress"])] },
      POD,
      "payments.pay:80",
      "blocked",
      /not ready/,
    ],
    ["a mesh", { clients: meshed }, POD, "payments.pay:80", "unknown", /Istio/],
    [
      "a mesh, which may pick other backends",
      { clients: meshed, pods: crashed },
      POD,
      "payments.pay:80",
      "unknown",
      /not ready/,
    ],
    ["the apiserver", {}, "apiserver", "service/pay/payments:80", "reaches", /nothing/],
    [
      "the apiserver and a sure fault",
      { pods: crashed },
      "apiserver",
      "service/pay/payments:80",
      "blocked",
      /not ready/,
    ],
  ],
};

describe("trace", () => {
  for (const [topic, cases] of Object.entries(CASES)) {
    describe(topic, () => {
      for (const [what, options, from, to, state, because = /./] of cases) {
        it(`says ${state} of ${what}, and the same from a snapshot`, async () => {
          const trace = await traceOn(shop(options), from, to);
          assert.equal(trace.state, state, trace.because);
          assert.match(trace.because, because);
          assert.equal(trace.code, CODES[state]);

          const snapshot = await cliOn(shop(options), ["snapshot", "-A", "--complete"]);
          const args = ["trace", from, to, "-n", "shop", "-o", "json", "-f", "-"];
          const again = parseReport(await cli(args, { stdin: snapshot.stdout }));
          assert.deepEqual([again.state, again.because, again.hops], [trace.state, trace.because, trace.hops]);
        });
      }
    });
  }

  it("lists the hops in order, with the objects that each rests on", async () => {
    const { hops, kind, certainty } = await traceOn(shop(), POD, "payments.pay:80");
    assert.deepEqual([kind, certainty], ["Trace", "inferred"]);
    assert.deepEqual(
      hops.map(({ id, state, objects }) => [id, state, objects.map(({ name }) => name).join()]),
      [
        ["name", "ok", "payments"],
        ["service", "ok", "payments"],
        ["egress-policy", "ok", "checkout-a"],
        ["nodes", "unknown", "n1,n2"],
        ["ingress-policy", "ok", "payments-a,payments-b"],
        ["port", "ok", "payments-a,payments-b"],
      ],
    );
  });

  it("offers the Service of another namespace", async () => {
    const { hop } = await traceOn(shop(), POD, "payments:80");
    assert.equal(hop("name").state, "broken");
    assert.match(JSON.stringify(hop("name").problems), /payments\.pay/);
    assert.equal(hop("egress-policy").state, "unreached");
  });

  it("points to an entry of hostAliases that hides a working name", async () => {
    const hostAliases = [{ ip: "10.96.0.99", hostnames: ["payments.pay"] }];
    const clients = [appPod("shop/checkout-a", "10.244.1.10", [], { spec: { hostAliases } })];
    const { state, hop } = await traceOn(shop({ clients }), POD, "payments.pay:80");
    assert.equal(state, "blocked");
    assert.match(hop("name").problems[0].because, /hostAliases/);
  });

  it("takes the name of one endpoint past its Service's ClusterIP", async () => {
    const { state, hop } = await traceOn(shop(), POD, "10-244-2-20.payments.pay.svc:8080");
    assert.deepEqual([state, hop("service")], ["reaches", undefined]);
  });

  it("minds kube-proxy on the client's node, and for a client outside on every node", async () => {
    const proxy = (n, options) => componentPod("kube-proxy", { name: `kube-proxy-${n}`, on: `n${n}`, ...options });
    const objects = shop({ ...balanced(), more: [proxy(1, crashing), proxy(2)] });
    const stateOf = async (from, to) => {
      const { state, because } = await traceOn(objects, from, to);
      return `${state}${because.includes("kube-proxy is down on node n1") ? " for n1" : ""}`;
    };
    assert.equal(await stateOf(POD, "10.96.4.7:80"), "unknown for n1");
    assert.equal(await stateOf("pod/checkout-b", "10.96.4.7:80"), "reaches");
    assert.equal(await stateOf(POD, "10.244.2.20:8080"), "reaches");
    assert.equal(await stateOf("outside", "203.0.113.9:80"), "partly for n1");
  });

  it("finds a headless Service's addresses in the pods, if the files hold no EndpointSlices", async () => {
    const objects = shop({ ip: "None" }).filter(({ kind }) => kind !== "EndpointSlice");
    const { state, hop } = await traceOn(objects, POD, "payments.pay:8080");
    assert.equal(state, "reaches");
    assert.match(hop("name").values[0], /10\.244\.2\.20 and 10\.244\.2\.21/);
  });

  it("answers within a namespace from a snapshot of it, and not beyond", async () => {
    const { stdout: stdin } = await cliOn(shop(), ["snapshot", "-n", "pay", "--complete"]);
    const traced = async (to) =>
      parseReport(await cli(["trace", "deploy/payments", to, "-ojson", "-f", "-"], { stdin }));
    const within = await traced("payments:80");
    assert.equal(within.state, "reaches", within.because);
    assert.equal((await traced("10.244.1.10:80")).state, "unknown");
  });

  it("traces each port if none is given, names the one that fails, and warns of ping", async () => {
    const [payments, endpoints] = served("pay/two", "10.96.4.9", paymentPods, [HTTP]);
    payments.spec.ports = [HTTP, { name: "admin", port: 81, targetPort: "admin" }];
    const trace = await traceOn(shop({ more: [payments, endpoints] }), POD, "10.96.4.9");
    assert.equal(trace.state, "partly");
    assert.match(trace.because, /\(at port 81\)$/);
    assert.match(trace.notes.join(), /ping is no test/);
  });

  it("names the family that fails", async () => {
    const clients = [appPod("shop/checkout-a", "10.244.1.10", [], { moreIPs: ["fd00:244:1::a"] })];
    const spec = { clusterIPs: ["10.96.4.7", "fd00:96::7"], ipFamilies: ["IPv4", "IPv6"] };
    const trace = await traceOn(shop({ clients, spec }), POD, "payments.pay:80");
    assert.equal(trace.state, "partly");
    assert.match(trace.because, /\(over IPv6\)$/);
    assert.equal((await traceOn(shop({ spec }), POD, "payments.pay:80")).state, "reaches");
  });

  it("does not say that a client without an address reaches anything", async () => {
    const waiting = pod("shop/new", [], {
      status: { phase: "Pending", containerStatuses: [], conditions: [condition("Ready", "False")] },
    });
    const trace = await traceOn(shop({ more: [waiting] }), "pod/new", "10.96.4.7:80");
    assert.equal(trace.state, "unknown");
    assert.match(trace.because, /no address to connect from/);
  });

  it("neither passes nor blames a connection for what plain files may just lack", async () => {
    for (const to of ["payments.pay:80", "paymnets.pay.svc:80", "10.96.9.9:80", "10.244.2.99:80", "192.0.2.1:30081"]) {
      const trace = await traceOn(shop(), POD, to, []);
      assert.deepEqual([to, trace.state, trace.code], [to, "unknown", 3]);
      assert.match(trace.because, /--complete/);
    }
    assert.equal((await traceOn(shop({ pods: crashed }), POD, "payments.pay:80", [])).state, "blocked");
  });

  it("follows many clients to many backends without taking each pair apart", async () => {
    const many = (id, ports, first) =>
      Array.from({ length: 200 }, (_, n) => appPod(`${id}-${n}`, `10.244.${1 + (n % 2)}.${first + (n >> 1)}`, ports));
    const clients = [...checkout, ...many("shop/checkout", [], 54)];
    const trace = await traceOn(
      shop({ clients, pods: many("pay/payments", [8080], 154) }),
      "deploy/checkout",
      "payments.pay:80",
    );
    assert.equal(trace.state, "reaches");
    assert.deepEqual(trace.hop("service").values, ["pay/payments 80 -> 8080, 200 of 200 pods ready"]);
    assert.equal(trace.hop("port").objects.length, 20);
  });
});
