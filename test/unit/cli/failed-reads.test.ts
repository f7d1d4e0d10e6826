import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { COMMANDS } from "../../../src/cli/commands/index.ts";
import { CONNECTION_INPUTS } from "../../../src/inputs/connections.ts";
import { namespaceInDoubt } from "../../../src/inputs/namespace.ts";
import { VERDICT_INPUTS } from "../../../src/queries/verdict.ts";
import { RULES } from "../../../src/rules/index.ts";
import { inputsOf } from "../../../src/rules/rule.ts";
import { cli, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { corefile, FORWARD, kubeletSettings, KUBERNETES, runningDNS, server } from "../../support/dns.ts";
import { base, HOST, nginx, site } from "../../support/entry-cluster.ts";
import {
  advertisement,
  agentPod,
  balanced,
  calicoBlock,
  calicoCluster,
  calicoNode,
  calicoPool,
  ciliumCluster,
  flannelConfig,
  flannelPod,
  heldByTunnel,
  inV3,
  kubeVIPPod,
  metalLBPool,
  openShiftNetwork,
  ovnCluster,
  ovnNode,
  speaker,
} from "../../support/networks.ts";
import {
  backend,
  CNI_FAILED,
  componentPod,
  configMap,
  endpoint,
  event,
  flannelNode,
  ipAddress,
  pod,
  selecting,
  service,
  serviceCIDR,
  slice,
  waitingPod,
  workload,
} from "../../support/objects.ts";
import { everyPolicyAndRoute, globalPolicy, networkPolicy } from "../../support/policies.ts";
import { RICH_OBJECTS } from "../../support/rich-objects.ts";
import { manifest } from "../../support/service-shapes.ts";
import { validating, webhook } from "../../support/webhooks.ts";

const kubeadm = (podSubnet, serviceSubnet) =>
  configMap("kube-system/kubeadm-config", {
    ClusterConfiguration: `networking:\n  podSubnet: ${podSubnet}\n  serviceSubnet: ${serviceSubnet}\n`,
  });
const nodes = [flannelNode("n1", ["10.244.1.0/24"]), flannelNode("n2", ["10.244.2.0/24"])];
const web = [
  selecting(),
  backend("a", ["10.244.1.5"], { hostIPs: ["192.0.2.1"] }),
  slice("web", [{ ...endpoint("10.244.1.5", "a"), nodeName: "n1" }]),
  ipAddress("10.96.0.5", "web"),
];
const healthy = [
  ...nodes,
  ...web,
  serviceCIDR(["10.96.0.0/16"]),
  componentPod("kube-controller-manager", { flags: ["--cluster-cidr=10.244.0.0/16"] }),
  componentPod("kube-proxy", { flags: ["--config=/etc/config.conf"] }),
  configMap("kube-system/kube-proxy", { "config.conf": "clusterCIDR: 10.244.0.0/16\nmode: ipvs\n" }),
  kubeadm("10.244.0.0/16", "10.96.0.0/16"),
];
const withDNS = [
  ...healthy,
  flannelNode("n3", ["10.244.0.0/24"]),
  pod("client", ["10.244.1.6"]),
  ...runningDNS,
  kubeletSettings(),
  corefile(server(KUBERNETES, FORWARD)),
];
/** A distribution that names its DNS Service and the ConfigMap alike, here with a Corefile for another domain. */
const misconfiguredDNS = (name) => [
  ...nodes,
  service(name, ["10.96.0.10"], { ports: [{ port: 53 }] }, { labels: { "k8s-app": "kube-dns" } }),
  kubeletSettings(),
  configMap(name, { Corefile: server("kubernetes k8s.example", FORWARD) }),
];
const DNS_CONFIG = "services -A --rule=service-dns-config";
const without = (kind, objects) => objects.filter((object) => object.kind !== kind);
const stuck = waitingPod("stuck");
const FREE = "ranges --free=/24 --within=10.244.0.0/15";
const REPORTS = ["all -A", "all", "pods", "nodes", "services", "pools", "policies", "routes"];

// Each row has a cluster, the commands to run on it, and what its server lacks. Unless the cluster is
// healthy, the first command finds a fault.
// NEW is a manifest of a new Service, TYPO one that takes the backends from web, and SAVED a snapshot.
const CLUSTERS = {
  "a healthy cluster": [
    healthy,
    [
      ...REPORTS,
      "pods a",
      "nodes n1",
      "services web",
      "pods -n empty",
      "explain service/web",
      "explain pod/a",
      "ip 10.244.1.5",
      "ip 10.244.9.9",
      "ranges",
      FREE,
      "snapshot -A",
      "diff SAVED",
      "preflight NEW",
      "preflight TYPO",
    ],
  ],
  "a healthy cluster that is read narrowly": [
    healthy,
    ["pods a", "nodes n1", "services web", "explain service/web", "ip 10.244.1.5", "preflight TYPO"],
    { isLarge: true },
  ],
  "a healthy cluster with DNS": [withDNS, ["trace pod/client web:80", "trace pod/client https://example.com"]],
  "an object of every kind": [
    RICH_OBJECTS.filter(({ apiVersion }) => !apiVersion.startsWith("network-inspect")),
    ["all -A", "ip 0.0.0.0/0"],
  ],
  "a full pool of Calico that leaks": [
    [
      calicoNode("n1", { tunnel: "10.244.0.0" }),
      calicoPool("default", "10.244.0.0/30", { blockSize: 30 }),
      calicoBlock("10.244.0.0/30", "n1", {
        "10.244.0.0": heldByTunnel("n1"),
        "10.244.0.1": "a",
        "10.244.0.2": "gone",
        "10.244.0.3": "lost",
      }),
      pod("a", ["10.244.0.1"]),
      serviceCIDR(["10.96.0.0/16"]),
    ],
    ["pools", "ip 10.244.0.2", "snapshot -A", "diff SAVED"],
  ],
  "policies that the network does not enforce": [
    [...healthy, networkPolicy("deny", { podSelector: {} }), globalPolicy("deny", { selector: "all()" })],
    ["policies -A --enforcer=none", "policies deny -n shop --enforcer=none", "diff SAVED --enforcer=none"],
  ],
  "a policy of Calico that denies by a namespace's label": [
    [
      ...withDNS,
      { apiVersion: "v1", kind: "Namespace", metadata: { name: "default", labels: { team: "a" } } },
      globalPolicy("deny", { namespaceSelector: "team == 'a'", types: ["Ingress"] }),
    ],
    ["trace pod/client web:80 --enforcer=calico", "services web --enforcer=calico"],
  ],
  "an Ingress with a wrong port": [
    [...base, ...nginx(), site("site", { "/": "web:81" })],
    ["routes -n shop", `trace outside http://${HOST}/`],
  ],
  "a webhook without its Service": [
    [...healthy, validating("checks", [webhook({ service: { namespace: "default" } })])],
    ["routes -A"],
  ],
  "a pod that Calico has no record of": [
    [...calicoCluster(), pod("stray", ["10.244.0.9"]), serviceCIDR(["10.96.0.0/16"])],
    ["pods", FREE],
  ],
  "the same in Calico's other API group": [
    [...calicoCluster(), pod("stray", ["10.244.0.9"])].map(inV3),
    ["all -A"],
    { withoutGroup: "crd.projectcalico.org" },
  ],
  "a healthy cluster whose policies would be in that group": [
    healthy,
    ["services web"],
    { withoutGroup: "crd.projectcalico.org" },
  ],
  "a policy in that group": [
    [...withDNS, ...everyPolicyAndRoute.filter(({ apiVersion }) => apiVersion === "projectcalico.org/v3")].concat(
      inV3(globalPolicy("deny", { types: ["Ingress"] })),
    ),
    ["services web --enforcer=calico"],
    { withoutGroup: "crd.projectcalico.org" },
  ],
  "a podCIDR outside Canal's network": [
    [
      ...healthy,
      flannelNode("n3", ["10.244.3.0/24"], { annotations: { "projectcalico.org/IPv4Address": "192.0.2.3/24" } }),
      agentPod("kube-system/canal-x", { "k8s-app": "canal" }),
      flannelConfig({ Network: "10.200.0.0/16" }, "kube-system/canal-config"),
    ],
    ["pools"],
  ],
  "a pod outside the range that Cilium gave its node": [[...ciliumCluster(), pod("stray", ["10.0.2.9"])], ["pods"]],
  "a pod outside its node's subnet on OpenShift": [
    [
      ...ovnCluster(),
      ovnNode("n3", ["10.128.4.0/23"], { labels: { "node.openshift.io/os_id": "rhcos" } }),
      openShiftNetwork(),
      pod("stray", ["10.128.2.9"]),
    ],
    ["pods", FREE],
  ],
  "a pod outside its podCIDR": [
    [...healthy, pod("stray", ["10.244.2.9"])],
    ["pods", "pods stray"],
  ],
  "a pod with the IP of one in another namespace": [
    [...healthy, pod("shop/twin", ["10.244.1.5"])],
    ["pods a", "services web"],
  ],
  "the same, read narrowly": [
    [...healthy, pod("shop/twin", ["10.244.1.5"], { on: "n2" })],
    ["pods a", "services web", "explain pod/a", "ip 10.244.1.5"],
    { isLarge: true },
  ],
  "a podCIDR outside Flannel's network": [
    [...healthy, flannelPod(), flannelConfig({ Network: "10.200.0.0/16" })],
    ["pools"],
  ],
  "a pod that gets no sandbox": [
    [...healthy, stuck, event(stuck, "FailedCreatePodSandBox", `${CNI_FAILED}no route`)],
    ["pods"],
  ],
  "a range that only kubeadm's ConfigMap shows": [
    [...nodes, ...without("IPAddress", web), kubeadm("10.200.0.0/16", "10.100.0.0/16")],
    ["nodes", "services", "pools"],
    { without: ["ServiceCIDR", "IPAddress"] },
  ],
  "a full Service range that only the metrics show": [
    [...nodes, service("kubernetes", ["10.96.0.1"]), service("web", ["10.96.0.2"])],
    ["pools"],
    {
      without: ["ServiceCIDR", "IPAddress"],
      metrics: 'kube_apiserver_clusterip_allocator_available_ips{cidr="10.96.0.0/30"} 0\n',
    },
  ],
  "a full Service range": [
    [
      ...nodes,
      serviceCIDR(["10.96.0.0/30"]),
      service("kubernetes", ["10.96.0.1"]),
      service("shop/other", ["10.96.0.2"]),
    ],
    ["preflight NEW"],
  ],
  "a ClusterIP that another namespace has too": [[...healthy, service("shop/twin", ["10.96.0.5"])], ["services web"]],
  "a typo in a selector": [
    [
      ...healthy,
      service("cart", ["10.96.0.6"], { selector: { app: "crat" } }),
      ipAddress("10.96.0.6", "cart"),
      pod("c", ["10.244.1.6"], {
        labels: { app: "cart" },
        spec: { containers: [{ name: "main", ports: [{ containerPort: 80 }] }] },
      }),
      workload("Deployment", "cart", { app: "cart" }),
    ],
    ["services", "services cart"],
  ],
  "kubelets that are told another DNS address": [
    [
      ...healthy,
      service("kube-system/kube-dns", ["10.96.0.10"], { ports: [{ port: 53 }] }, { labels: { "k8s-app": "kube-dns" } }),
      configMap("kube-system/kubelet-config", { kubelet: "clusterDNS:\n- 10.96.0.53\n" }),
    ],
    ["services -n kube-system --rule=service-dns-address"],
  ],
  "RKE2's Corefile for another domain": [misconfiguredDNS("kube-system/rke2-coredns-rke2-coredns"), [DNS_CONFIG]],
  "OpenShift's Corefile for another domain": [misconfiguredDNS("openshift-dns/dns-default"), [DNS_CONFIG]],
  "a broken file that the Corefile imports": [
    [
      ...nodes,
      ...runningDNS,
      corefile(`${server(KUBERNETES, FORWARD)}import custom/*.server`),
      configMap("kube-system/coredns-custom", { "corp.server": "corp:53 {\n}\n}" }),
    ],
    [DNS_CONFIG],
  ],
  "an external IP that is a node's": [
    [...healthy, service("edge", ["10.96.0.7"], { externalIPs: ["192.0.2.1"] })],
    ["services --rule=service-external-ip-is-node"],
  ],
  "a full pool of MetalLB that nobody announces": [
    [
      ...healthy,
      speaker(),
      metalLBPool("lan", ["198.51.100.7/32"]),
      advertisement({ ipAddressPools: ["other"] }),
      balanced("first", "198.51.100.7", { pool: "lan" }),
      balanced("second"),
    ],
    ["pools", "services --rule=service-load-balancer-unannounced"],
  ],
  "a full range of kube-vip": [
    [
      ...healthy,
      kubeVIPPod({ svc_enable: "true" }),
      agentPod("kube-system/kube-vip-cloud-provider-x", { app: "kube-vip", component: "kube-vip-cloud-provider" }),
      configMap("kube-system/kubevip", { "range-global": "198.51.100.7-198.51.100.7" }),
      balanced("first", "198.51.100.7"),
      balanced("second"),
    ],
    ["pools", "ranges --free=/32 --within=198.51.100.0/24"],
  ],
};

const refusing = (status) => () => (_, response) => response.writeHead(status).end();
const FAULTS = {
  403: refusing(403),
  500: refusing(500),
  "a cut answer": (route) => (query, response) => {
    const body = route?.(query, { end() {} });
    if (body) return response.end(JSON.stringify(body).slice(0, -2));
    // Plain text has no end mark of its own, so only the connection shows that it was cut.
    response.writeHead(200, { "content-length": 1000 }).write("#", () => response.destroy());
  },
};

/** These describe and do not judge, so they exit 0 and say what they could not read. */
const describesOnly = (words) => words[0] === "explain" || words.join() === "ranges";

const selectorsOf = (query) => [query.get("labelSelector"), query.get("fieldSelector")].join();

describe("a read that fails", function () {
  this.timeout(120_000);
  const against = useFakeServer();
  const scratch = useScratch();
  const requested = new Set();

  /** The answer without its time. That of a snapshot is what a run on it reports. */
  async function run(routes, words) {
    const result = await against(routes, [...words, "-ojson"]);
    const isSaved = words[0] === "snapshot" && result.code === 0;
    const { stdout } = isSaved ? await cli(["all", "-f", "-", "-ojson"], { stdin: result.stdout }) : result;
    // What leads to a Service only adds evidence, and its verdict says so if that may not be read.
    const isLeftOut = (key, value) => key === "asOf" || (key === "referrersUnread" && value.code === "forbidden");
    const answer = stdout && JSON.parse(stdout, (key, value) => (isLeftOut(key, value) ? undefined : value));
    return { ...result, answer };
  }

  async function withOperands(command, routes) {
    const files = {
      NEW: () => manifest("new", { selector: { app: "web" }, ports: [{ port: 80 }] }),
      TYPO: () => manifest("web", { selector: { app: "wbe" }, ports: [{ port: 80 }] }),
      SAVED: async () => (await against({ ...routes, ...servedCluster(healthy) }, ["snapshot", "-A"])).stdout,
    };
    const operand = async (word) => (files[word] ? scratch(`${word}.json`, await files[word]()) : word);
    return Promise.all(command.split(" ").map(operand));
  }

  for (const [situation, [objects, commands, options]] of Object.entries(CLUSTERS)) {
    for (const command of commands) {
      it(`never lets "${command}" exit 0 with another answer on ${situation}`, async () => {
        const routes = {
          ...servedCluster(objects, options),
          "/api/v1/namespaces/empty": () => ({ metadata: { name: "empty" } }),
        };
        const words = await withOperands(command, routes);
        const whole = await run(routes, words);
        assert.notEqual(whole.code, 2, whole.stderr);
        if (command === commands[0])
          assert.equal(whole.code, [healthy, withDNS].includes(objects) ? 0 : 1, whole.stdout);
        const reads = new Map(
          whole.requests.map(({ url }) => [`${url.pathname} ${selectorsOf(url.searchParams)}`, url]),
        );
        if (options?.isLarge) assert.match([...reads.keys()].join(), /spec\.nodeName=n1|app=we?be?/);

        const unearned = [];
        for (const [read, { pathname, searchParams }] of reads) {
          requested.add(pathname);
          for (const [name, fault] of Object.entries(FAULTS)) {
            const route = routes[pathname];
            // The absence of an object cannot be cut.
            if (!route && name === "a cut answer") continue;
            const isIt = (query) => selectorsOf(query) === selectorsOf(searchParams);
            const failing = (query, response) => (isIt(query) ? fault(route) : route)(query, response);
            const { code, answer, stdout, stderr } = await run({ ...routes, [pathname]: failing }, words);
            assert.doesNotMatch(stderr, /unexpected failure/);
            const admitsIt = describesOnly(words) && /"code": "(forbidden|failed)"/.test(stdout);
            if (code === 0 && !admitsIt && !isDeepStrictEqual(answer, whole.answer))
              unearned.push(`${read} with ${name}`);
          }
        }
        assert.deepEqual(unearned, []);
      });
    }
  }

  it("was tried for every command that reads a cluster", () => {
    const tried = new Set(
      Object.values(CLUSTERS).flatMap(([, commands]) => commands.map((text) => text.split(" ")[0])),
    );
    const untried = COMMANDS.filter(({ name, flags }) => "context" in flags && !tried.has(name));
    assert.deepEqual(untried, []);
  });

  it("was tried for every input that is declared", () => {
    const permissions = [...inputsOf(RULES), ...VERDICT_INPUTS, ...CONNECTION_INPUTS, namespaceInDoubt].flatMap(
      ({ permission }) => permission ?? [],
    );
    const patterns = permissions.map(({ resource: { group, apiName, nonResourceURL }, object }) => {
      const name = object === undefined ? "" : `/${object.name ?? "[^/]+"}`;
      return nonResourceURL ?? `^/apis?/${group}.*/${apiName}${name}$`;
    });
    const untried = patterns.filter((pattern) => ![...requested].some((path) => new RegExp(pattern).test(path)));
    assert.deepEqual([...new Set(untried)], []);
  });
});
