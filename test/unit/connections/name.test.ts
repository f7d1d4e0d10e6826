import assert from "node:assert/strict";
import { lookUpName, resolveName, resolveOutside, resolverKey } from "../../../src/connections/name/resolve.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { Service } from "../../../src/resources/core/service.ts";
import { parseHosts, parseResolvConf } from "../../../src/sources/live/exec/resolver.ts";
import {
  corefile,
  dnsPod,
  dnsService,
  dnsSlice,
  FORWARD,
  kubeletSettings,
  KUBERNETES,
  runningDNS,
  server,
} from "../../support/dns.ts";
import { componentPod, configMap, endpoint, externalName, node, pod, service, slice } from "../../support/objects.ts";
import { unready } from "../../support/serving.ts";
import { snapshotOf, withView } from "../../support/snapshots.ts";

const alias = (name, target) => externalName(`shop/${name}`, { externalName: target });
const services = [
  node("n1"),
  service("shop/catalog", ["10.96.0.5", "fd00::5"]),
  service("data/ledger", ["10.96.0.6"]),
  service("data/db", ["None"]),
  slice("data/db", [
    { ...endpoint("10.244.0.7", "db-0"), hostname: "db-0" },
    { ...endpoint("10.244.0.8", "db-1", { ready: false }), hostname: "db-1" },
    endpoint("10.244.0.9", "other"),
  ]),
  service("data/empty", ["None"]),
  alias("books", "ledger.data.svc.cluster.local"),
  alias("pay", "pay.example.com"),
  alias("gone", "gone.data.svc.cluster.local"),
  alias("ip", "192.0.2.9"),
  alias("round", "round.shop.svc.cluster.local"),
];

function summary({ type, ips, name, fault }) {
  if (type === "failure") return `${fault.effect}: ${fault.because}. ${fault.remedy}`;
  return type === "outside" ? `outside ${name}` : ips.map(({ text }) => text).join();
}

function resolution(host, { spec, more = [], dns = runningDNS, view, resolve = resolveName } = {}) {
  const objects = snapshotOf([...services, ...dns, ...more, pod("shop/client", ["10.244.0.5"], { spec })]);
  const cluster = view ? withView(objects, { namespace: "shop", name: "client" }, { resolver: view }) : objects;
  return resolve(host, cluster.get(Pod, "client", "shop"), cluster);
}

function answers(situation, options, table) {
  it(situation, () => {
    for (const [host, expected] of Object.entries(table)) {
      const { answer, doubt } = resolution(host, options);
      const actual = summary(doubt ? { type: "failure", fault: doubt } : answer);
      if (typeof expected === "string") assert.equal(actual, expected, host);
      else assert.match(actual, expected);
    }
  });
}

const withCorefile = (...plugins) => ({ more: [corefile(server(...plugins))] });

describe("looking up a name", () => {
  answers(
    "finds each kind of record",
    {},
    {
      catalog: "10.96.0.5,fd00::5",
      "LEDGER.data": "10.96.0.6",
      "ledger.data.svc": "10.96.0.6",
      "ledger.data.svc.cluster.local.": "10.96.0.6",
      "db.data": "10.244.0.7,10.244.0.9",
      "db-0.db.data": "10.244.0.7",
      "10-244-0-9.db.data": "10.244.0.9",
      "10-1-2-3.data.pod": "10.1.2.3",
      books: "10.96.0.6",
      client: "10.244.0.5",
      localhost: "127.0.0.1,::1",
    },
  );

  answers(
    "says why a name does not resolve",
    {},
    {
      ledger: /^blocks: .*shop has no Service ledger, but data has one.*dial ledger\.data\./,
      catalgo: /^blocks: .*dial catalog\.shop\./,
      "ledger.dtaa": /^blocks: .*dial ledger\.data\./,
      "ledger.data.": /^blocks: .*Use ledger\.data\./,
      "nothing.data": /^blocks: .*data has no Service nothing/,
      "empty.data": /^blocks: .*headless/,
      "db-1.db.data": /^blocks: .*no ready endpoint named db-1, only db-0 and 10-244-0-9/,
      gone: /^blocks: .*alias of gone\.data\.svc\.cluster\.local, and namespace data has no Service gone/,
      ip: /^blocks: .*is an IP/,
      round: /^blocks: .*circle/,
    },
  );

  answers(
    "does not call a name missing that may exist outside",
    {},
    {
      "api.example.com": "outside api.example.com",
      "ledger.io": "outside ledger.io",
      "www.acme.shop": "outside www.acme.shop",
      pay: "outside pay.example.com",
      n1: "outside n1",
      "acme.shop": /^undecided/,
    },
  );

  it("lists what was tried, and whom it asked", () => {
    const { tried, servers, isInferred } = resolution("ledger");
    const inCluster = ["shop.svc.cluster.local", "svc.cluster.local", "cluster.local"].map((each) => `ledger.${each}`);
    assert.deepEqual([tried, servers[0].text, isInferred], [[...inCluster, "ledger"], "10.96.0.10", true]);
    assert.equal(resolution("catalog", { more: [kubeletSettings(), corefile(server(KUBERNETES))] }).isInferred, false);
  });

  answers(
    "uses the node's resolver with hostNetwork",
    { spec: { hostNetwork: true } },
    {
      "ledger.data": /^blocks: .*ClusterFirstWithHostNet/,
      "example.com": "outside example.com",
      machine: /^undecided/,
    },
  );
  answers(
    "unless the policy says otherwise",
    { spec: { hostNetwork: true, dnsPolicy: "ClusterFirstWithHostNet" } },
    { "ledger.data": "10.96.0.6" },
  );
  answers(
    "has no search list with dnsPolicy None",
    { spec: { dnsPolicy: "None", dnsConfig: { nameservers: ["10.96.0.10"] } } },
    {
      catalog: /^blocks: .*does not search.*Dial catalog\.shop\.svc\.cluster\.local/,
      "ledger.data.svc.cluster.local": "10.96.0.6",
    },
  );
  answers(
    "does not know another server",
    { spec: { dnsPolicy: "None", dnsConfig: { nameservers: ["192.0.2.53"] } } },
    { catalog: /^undecided: the pod asks 192\.0\.2\.53/ },
  );
  answers(
    "follows added search domains",
    { spec: { dnsConfig: { searches: ["data.svc.cluster.local", "corp.example"] } } },
    {
      ledger: "10.96.0.6",
      wiki: /^undecided: .*wiki\.corp\.example/,
    },
  );
  answers(
    "reads hostAliases first",
    { spec: { hostAliases: [{ ip: "192.0.2.7", hostnames: ["Catalog"] }] } },
    { catalog: "192.0.2.7" },
  );
  answers(
    "leaves open what depends on the libc",
    { spec: { dnsConfig: { options: [{ name: "ndots", value: "1" }] } } },
    {
      "ledger.data": /^undecided: .*musl tries it only as it is written/,
      catalog: "10.96.0.5,fd00::5",
    },
  );

  const conf = parseResolvConf(
    "nameserver 10.96.0.10 # cluster\nsearch shop.svc.cluster.local svc.cluster.local.\noptions ndots:1",
  );
  const hosts = parseHosts("192.0.2.8\tadded # by hand");
  answers(
    "goes by the real files under glibc",
    { view: { conf, hosts, libc: "glibc" } },
    { "ledger.data": "10.96.0.6", added: "192.0.2.8" },
  );
  answers(
    "and under musl",
    { view: { conf, hosts, libc: "musl" } },
    { "ledger.data": /^blocks: .*Use ledger\.data\.svc\.cluster\.local/ },
  );

  answers("takes the cluster's own domain", withCorefile("kubernetes k8s.example", FORWARD), {
    "ledger.data.svc.k8s.example": "10.96.0.6",
    "ledger.data.svc.cluster.local": /^blocks/,
    "10-1-2-3.data.pod": /^blocks: .*names of pods off/,
  });
  answers(
    "replays rewrite, hosts and template",
    withCorefile(
      "rewrite name books.example.com ledger.data.svc.cluster.local",
      "rewrite stop {\nname regex (.*)\\.apps\\.example\\.$ {1}.data.svc.cluster.local\nanswer auto\n}",
      "hosts {\n192.0.2.7 git.example.com\nfallthrough\n}",
      "template ANY AAAA {\nrcode NOERROR\n}",
      'template IN A made.example {\nanswer "{{ .Name }} 60 IN A 192.0.2.1"\n}',
      KUBERNETES,
      FORWARD,
    ),
    {
      "books.example.com": "10.96.0.6",
      "ledger.apps.example": "10.96.0.6",
      "git.example.com": "192.0.2.7",
      catalog: "10.96.0.5",
      "x.made.example": /^undecided: the Corefile's template/,
    },
  );
  answers("fails outside names without a forwarder", withCorefile(KUBERNETES), {
    "example.com": /^blocks: .*no other server/,
  });
  answers("leaves an unknown plugin open", withCorefile("acl", KUBERNETES), {
    catalog: /^undecided: the Corefile's acl/,
  });
  answers(
    "fills in k3s's files",
    {
      more: [
        corefile(
          `${server(KUBERNETES, "hosts /etc/coredns/NodeHosts {\nttl 60\nfallthrough\n}", "import /etc/coredns/custom/*.override", FORWARD)}import /etc/coredns/custom/*.server`,
          { NodeHosts: "192.0.2.1 n1\n" },
        ),
        configMap("kube-system/coredns-custom", { "data.server": "data:53 {\nforward . 192.0.2.53\n}" }),
      ],
    },
    { n1: "192.0.2.1", "ledger.data": "10.96.0.6", "nothing.data": "outside nothing.data" },
  );

  const dead = [dnsService, dnsPod(unready({ terminated: { reason: "OOMKilled" } })), dnsSlice(false)];
  const cache = componentPod("node-local-dns", { label: "k8s-app", flags: ["-localip=169.254.20.10"] });
  answers(
    "fails while the server is down",
    { dns: dead },
    { catalog: /^blocks: .*OOMKilled/, "example.com": /^blocks: .*OOMKilled/, client: "10.244.0.5" },
  );
  answers(
    "except for outside names behind a cache",
    { dns: dead, more: [cache, kubeletSettings("169.254.20.10")] },
    { catalog: /^blocks/, "example.com": "outside example.com" },
  );
  answers("can take the server to be up", { dns: dead, resolve: lookUpName }, { "ledger.data": "10.96.0.6" });
  answers(
    "fails if nothing has the kubelets' address",
    { dns: [], more: [kubeletSettings()] },
    { "example.com": /^blocks: .*10\.96\.0\.10/ },
  );
  answers(
    "fails if the DNS Service has another",
    { more: [kubeletSettings("10.96.0.53")] },
    { catalog: /^blocks: .*asks 10\.96\.0\.53/ },
  );
  answers(
    "does not vouch for a cluster without DNS",
    { dns: [] },
    { catalog: /^undecided: the cluster has no DNS Service/ },
  );

  it("gets as far as one namespace shows", () => {
    const objects = [service("shop/catalog", ["10.96.0.5"]), service("shop/db", ["None"])].map((raw) =>
      Service.decode(raw),
    );
    const cluster = new Snapshot([{ resource: Service, objects, covers: ["shop"] }]);
    const resolve = (host) => resolveName(host, Pod.decode(pod("shop/client")), cluster);
    assert.equal(summary(resolve("catalog").answer), "10.96.0.5");
    assert.equal(summary(resolve("api.example.com").answer), "outside api.example.com");
    assert.match(summary(resolve("ledger.data").answer), /^undecided/);
    assert.match(summary(resolve("db").answer), /^undecided/);
    assert.equal(resolve("db").service, objects[1]);
  });

  it("gives the cluster's names to pods only", () => {
    const cluster = snapshotOf(services);
    assert.match(summary(resolveOutside("ledger.data", cluster)), /^blocks: .*10\.96\.0\.6/);
    assert.equal(summary(resolveOutside("example.com", cluster)), "outside example.com");
  });

  it("gives one key to pods that resolve alike", () => {
    const keyOf = (name, spec) => resolverKey(Pod.decode(pod(name, [], { spec })), snapshotOf(services));
    assert.equal(keyOf("a"), keyOf("b"));
    assert.notEqual(keyOf("a"), keyOf("a", { hostNetwork: true }));
  });
});
