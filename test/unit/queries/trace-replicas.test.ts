// A check follows one pod in place of its replicas, unless its hops are printed. Both ways have to give one answer.
import assert from "node:assert/strict";
import { parseXml } from "@rgrove/parse-xml";
import fc from "fast-check";
import { cli, parseReport, useScratch } from "../../support/cli.ts";
import { kubeletSettings } from "../../support/dns.ts";
import { componentPod, flannelNode, list, pod, unreachable } from "../../support/objects.ts";
import { appPod, HTTP, served, shop, shopNodes } from "../../support/shop-cluster.ts";

const policy = (namespace, spec) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "NetworkPolicy",
  metadata: { name: "only", namespace },
  spec: { podSelector: {}, ...spec },
});
const admitting = (peer, namespace = "pay") => ({ more: [policy(namespace, { ingress: [{ from: [peer] }] })] });
const labelled = (labels) => ({ labels: { app: "checkout", "pod-template-hash": "abc", ...labels } });
const cache = componentPod("node-local-dns", { label: "k8s-app", flags: ["-localip", "169.254.20.10"] });

/** What can set a later replica apart from the first. Each gives its IP and its options. */
const REPLICAS = {
  "on the same node": ["10.244.1.11"],
  "beside the backends": ["10.244.2.11"],
  "on a third node": ["10.244.3.11"],
  "on a node that is gone": ["10.244.4.11"],
  "outside its node's range": ["10.244.9.11", { on: "n1" }],
  "with a backend's IP": ["10.244.2.20"],
  "with both families": ["10.244.1.12", { moreIPs: ["fd00:244:1::12"] }],
  "with another label": ["10.244.1.13", labelled({ track: "canary" })],
  "with the node's resolver": ["10.244.1.14", { spec: { dnsPolicy: "Default" } }],
  "with an alias": ["10.244.1.15", { spec: { hostAliases: [{ ip: "10.96.0.99", hostnames: ["payments.pay"] }] } }],
  "with a hostname": ["10.244.1.16", { spec: { hostname: "payments" } }],
  "in a mesh": ["10.244.1.17", { spec: { containers: [{ name: "main" }, { name: "istio-proxy" }] } }],
  "on the host's network": ["192.0.2.1", { on: "n1", hostNetwork: true }],
};

const SURROUNDINGS = {
  plain: {},
  "a Local policy": {
    spec: { internalTrafficPolicy: "Local" },
    pods: [appPod("pay/payments-a", "10.244.1.20", [8080])],
  },
  "a Local node port": {
    spec: { type: "NodePort", externalTrafficPolicy: "Local" },
    ports: [{ ...HTTP, nodePort: 30080 }],
  },
  "a headless Service": { ip: "None" },
  "backends on the host's network": {
    pods: [appPod("pay/payments-a", "192.0.2.1", [8080], { on: "n1", hostNetwork: true })],
  },
  "a backend outside its node's range": { pods: [appPod("pay/payments-a", "10.244.9.20", [8080], { on: "n1" })] },
  "a DNS cache on one node": { more: [kubeletSettings("169.254.20.10"), cache] },
  "a node that is down": { third: unreachable },
  "a policy on one node's range": admitting({ ipBlock: { cidr: "10.244.1.0/24" } }),
  "a policy with an exception": admitting({ ipBlock: { cidr: "10.244.0.0/16", except: ["10.244.1.11/32"] } }),
  "a policy on a label": admitting({
    namespaceSelector: {},
    podSelector: { matchExpressions: [{ key: "track", operator: "DoesNotExist" }] },
  }),
  "a policy on the DNS pods": admitting({ ipBlock: { cidr: "10.244.1.0/24" } }, "kube-system"),
  "a policy on the clients": admitting({ podSelector: { matchLabels: { app: "other" } } }, "shop"),
};

const TARGETS = [
  ...["payments.pay:80", "payments.pay:8080", "payments:80", "checkout-a:80", "service/pay/payments:80"],
  ...["deploy/pay/payments:8080", "checkout:80", "pod/checkout-a:8080", "192.0.2.1:30080", "node/n1:8080"],
  ...["example.com:443", "localhost:8080"],
];
const CHECKS = TARGETS.flatMap((to) => ["reaches", "blocked"].map((state) => `deploy/checkout ${to} ${state}\n`));

function clusterWith(replicaNames, { third = {}, more = [], ...options }) {
  const replicas = [["10.244.1.10"], ...replicaNames.map((name) => REPLICAS[name])];
  const clients = replicas.map(([ip, own], n) => appPod(`shop/checkout-${"abc"[n]}`, ip, [8080], own));
  const nodes = [...shopNodes, flannelNode("n3", ["10.244.3.0/24"], third)];
  const bystanders = [30, 31, 32].map((host) => pod(`ops/idle-${host}`, [`10.244.1.${host}`]));
  const ownService = served("shop/checkout", "10.96.4.9", clients, [HTTP]);
  return shop({ ...options, nodes, clients, more: [...more, ...bystanders, ...ownService] });
}

/** JUnit gives the sentence of every check, and no hops. */
function answersIn(xml) {
  const within = ({ children }) => children.filter(({ type }) => type === "element");
  const cases = within(parseXml(xml).root).flatMap(within);
  return cases.map((each) => `${each.attributes.name} ${within(each)[0].attributes.message ?? each.text.trim()}`);
}

describe("checks from a workload", () => {
  const write = useScratch();

  async function assertOneAnswer(objects, enforcer) {
    const path = write("cluster.json", list(objects));
    const args = ["trace", "--checks", "-", "-n", "shop", "--complete", "--enforcer", enforcer, "-f", path];
    const run = (format) => cli([...args, "-o", format], { stdin: CHECKS.join("") });
    const { traces } = parseReport(await run("json"));
    assert.deepEqual(
      answersIn((await run("junit")).stdout),
      traces.map(({ from, to, expected, state, because }) => `${from} ${to} ${expected} ${state}: ${because}.`),
    );
  }

  for (const [what, surroundings] of Object.entries(SURROUNDINGS)) {
    it(`give the answer of all its pods, with ${what}`, async () => {
      for (const name of Object.keys(REPLICAS)) await assertOneAnswer(clusterWith([name], surroundings), "kubernetes");
    });
  }

  it("do so for any two further pods and any engine", () => {
    const names = fc.shuffledSubarray(Object.keys(REPLICAS), { minLength: 2, maxLength: 2 });
    const surroundings = fc.constantFrom(...Object.values(SURROUNDINGS));
    const enforcers = fc.constantFrom("calico", "cilium", "none");
    const property = fc.asyncProperty(names, surroundings, enforcers, (some, around, enforcer) =>
      assertOneAnswer(clusterWith(some, around), enforcer),
    );
    return fc.assert(property, { numRuns: 40 });
  });
});
