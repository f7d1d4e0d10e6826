import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { cli, cliOn, parseReport, reportOn, useScratch } from "../../support/cli.ts";
import { useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import { list, LONG_AGO, pod, service } from "../../support/objects.ts";
import { calicoPolicyV3, ciliumPolicy, networkPolicy } from "../../support/policies.ts";
import { calicoObject } from "../../support/policy-traces.ts";
import { byHand, declaring, nodes, sliceOf, targeting, unready } from "../../support/serving.ts";

const here = { meta: { namespace: "default", creationTimestamp: LONG_AGO } };
const deny = networkPolicy("deny", { podSelector: {} }, here);
const ofOthers = networkPolicy("db", { podSelector: { matchLabels: { app: "db" } } }, here);
const a = declaring("a", 5, [8080]);
const healthy = [...nodes, targeting(8080), a, sliceOf([a])];

const ASK = ["services", "web", "-ojson"];
const linkOf = ({ verdict }) => verdict.path.find(({ id }) => id === "network-policy");
const brief = (report) => `${report.verdict.state} ${linkOf(report)?.state ?? "-"} ${report.code}`;
const answer = (objects, ...flags) => reportOn(objects, ["services", "web", ...flags]);

describe("a verdict and network policies", () => {
  const scratch = useScratch();
  const against = useFakeServer();

  const enforced = (more, engine = "kubernetes", objects = healthy) =>
    answer([...objects, ...more], "--complete", `--enforcer=${engine}`);
  const allowing = (...ingress) => networkPolicy("allow", { podSelector: {}, ingress }, here);
  const fromCart = { from: [{ podSelector: { matchLabels: { app: "cart" } } }] };

  it("fails if no client may reach a backend, and says so in a last link", async () => {
    const report = await enforced([deny]);
    assert.equal(brief(report), "fails broken 1");
    assert.match(report.verdict.because, /^no client may reach port 8080 .* NetworkPolicy default\/deny isolates it/);
    assert.deepEqual(
      report.verdict.path.map(({ id, state }) => `${id} ${state}`),
      ["addresses ok", "policies ok", "selector ok", "backends ok", "target-ports ok", "network-policy broken"],
    );
    assert.deepEqual(linkOf(report).problems[0].commands, ["kubectl get networkpolicy deny -n default -o yaml"]);
  });

  it("says which port to write if a rule has that of the Service", async () => {
    const { problems } = linkOf(await enforced([allowing({ ...fromCart, ports: [{ port: 80 }] })]));
    assert.equal(problems[0].fix, "In default/allow, change port 80 to 8080.");
  });

  const ofCalico = (...ingress) => calicoPolicyV3("c", { ingress }, here);
  const fromCartInCalico = (action) => ({ action, source: { selector: "app == 'cart'" } });
  const CART = "pods with app=cart in namespace default";
  const onLayer7 = { toPorts: [{ ports: [{ port: "8080" }], rules: { http: [{ path: "/" }] } }] };
  for (const [situation, [more, engine, expected, values]] of Object.entries({
    "a rule for some pods": [
      [deny, allowing(fromCart)],
      "kubernetes",
      "serves ok 0",
      "port 8080: pods with app=cart in namespace default",
    ],
    "a rule for everyone": [[deny, allowing({})], "kubernetes", "serves ok 0", "port 8080: anyone"],
    "a rule for another port": [[allowing({ ports: [{ port: 9 }] })], "cilium", "fails broken 1", "port 8080: nobody"],
    "a deny for some": [
      [ofCalico({ action: "Deny", source: { nets: ["203.0.113.0/24"] } }, { action: "Allow" })],
      "calico",
      "serves ok 0",
      "port 8080: anyone, but not 203.0.113.0/24",
    ],
    "a deny for all before an allow": [
      [ofCalico({ action: "Deny" }, { action: "Allow" })],
      "calico",
      "fails broken 1",
      "port 8080: nobody",
    ],
    "only a rule on layer 7": [
      [ciliumPolicy("c", { endpointSelector: {}, ingress: [onLayer7] }, here)],
      "cilium",
      "serves ok 0",
      "port 8080: anyone",
    ],
    "a deny that covers the only allow": [
      [ofCalico({ action: "Deny", source: { selector: "has(app)" } }, fromCartInCalico("Allow"))],
      "calico",
      "unknown unknown 3",
      "port 8080: unknown",
    ],
    "a deny that covers a part of it": [
      [ofCalico({ action: "Deny", source: { selector: "has(test)" } }, fromCartInCalico("Allow"))],
      "calico",
      "serves ok 0",
      `port 8080: ${CART}, but not pods with test in namespace default`,
    ],
    "a deny after the allow": [
      [ofCalico(fromCartInCalico("Allow"), { action: "Deny", source: { selector: "all()" } })],
      "calico",
      "serves ok 0",
      `port 8080: ${CART}`,
    ],
    "a deny for a set of addresses": [
      [
        calicoObject("NetworkSet", "bad", { nets: ["10.9.0.0/16"] }, { namespace: "default", labels: { bad: "" } }),
        ofCalico({ action: "Deny", source: { selector: "has(bad)" } }, fromCartInCalico("Allow")),
      ],
      "calico",
      "serves ok 0",
      `port 8080: ${CART}, but not pods with bad in namespace default and NetworkSet default/bad`,
    ],
    "a pass for some": [[ofCalico(fromCartInCalico("Pass"))], "calico", "serves ok 0", `port 8080: ${CART}`],
    "a rule for a range": [
      [allowing({ from: [{ ipBlock: { cidr: "203.0.113.0/24" } }] })],
      "kubernetes",
      "serves ok 0",
      "port 8080: 203.0.113.0/24",
    ],
    "a policy that nothing enforces": [
      [deny],
      "none",
      "serves ok 0",
      "NetworkPolicy default/deny would apply, but the network does not enforce that",
    ],
  })) {
    it(`under ${engine} with ${situation} is ${expected}`, async () => {
      const report = await enforced(more, engine);
      assert.deepEqual([brief(report), linkOf(report).values], [expected, [values]]);
    });
  }

  it("serves partly if only some of its pods are closed", async () => {
    const canary = declaring("b", 6, [8080], { labels: { app: "web", track: "canary" } });
    const ofCanary = networkPolicy("deny", { podSelector: { matchLabels: { track: "canary" } } }, here);
    const objects = [...nodes, targeting(8080), a, canary, sliceOf([a, canary])];
    assert.equal(brief(await enforced([ofCanary], "kubernetes", objects)), "partly broken 1");
  });

  it("is unknown where a denial rests on an unknown engine, or on files that may lack a policy", async () => {
    const ofEngine = await answer([...healthy, deny], "--complete");
    assert.equal(brief(ofEngine), "unknown unknown 3");
    assert.match(ofEngine.verdict.because, /^NetworkPolicy default\/deny .* unknown who enforces/);
    const ofFiles = await answer([...healthy, deny], "--enforcer=kubernetes");
    assert.equal(brief(ofFiles), "unknown unknown 3");
    assert.match(ofFiles.verdict.because, /pass --complete$/);
  });

  it("serves under an unknown engine if each one would let some client in", async () => {
    assert.equal(brief(await answer([...healthy, deny, allowing(fromCart)], "--complete")), "serves ok 0");
  });

  describe("in the explanation of a pod", () => {
    async function rulesOf(more, engine = "kubernetes") {
      const words = ["explain", "pod/a", "-ojson", "--complete", `--enforcer=${engine}`];
      const { steps } = JSON.parse((await cliOn([...healthy, ...more], words)).stdout);
      return steps.filter(({ id }) => id.endsWith("-policy")).map(({ values }) => values);
    }
    const OPEN = ["anyone, at every port"];

    it("shows what may reach it and what it may reach", async () => {
      assert.deepEqual(await rulesOf([]), [OPEN, OPEN]);
      assert.deepEqual(await rulesOf([deny]), [["nobody"], OPEN]);
      assert.deepEqual(await rulesOf([deny], "none"), [OPEN, OPEN]);
      const egress = [
        { to: [{ ipBlock: { cidr: "10.0.0.0/8" } }], ports: [{ port: 53, protocol: "UDP" }, { port: 53 }] },
      ];
      assert.deepEqual(await rulesOf([networkPolicy("p", { ingress: [fromCart], egress }, here)]), [
        ["pods with app=cart in namespace default, at every port", "nobody else"],
        ["10.0.0.0/8, at ports 53/UDP and 53/TCP", "nobody else"],
      ]);
    });

    it("leaves out the rules that no connection of this pod comes to", async () => {
      const ingressOf = async (...policies) => (await rulesOf(policies, "calico"))[0];
      const forOthers = { action: "Allow", destination: { selector: "app == 'db'" } };
      assert.deepEqual(await ingressOf(ofCalico(forOthers, { action: "Allow", protocol: "ICMP" })), ["nobody"]);
      assert.deepEqual(await ingressOf(ofCalico({ action: "Allow" }, { action: "Deny" })), OPEN);
    });

    it("lists the rules in the order in which they are tried", async () => {
      const first = calicoPolicyV3("z", { order: 1, ingress: [{ action: "Deny", protocol: "UDP" }] }, here);
      const [ingress] = await rulesOf([allowing(fromCart), first], "calico");
      assert.deepEqual(ingress, [
        "denied: anyone, at every UDP port, by z",
        "pods with app=cart in namespace default, at every port, by allow",
        "nobody else",
      ]);
    });
  });

  const crashed = declaring("a", 5, [8080], unready({ waiting: { reason: "CrashLoopBackOff" } }));
  const meshed = declaring("a", 5, [8080], { annotations: { "ambient.istio.io/redirection": "enabled" } });
  const elsewhere = [service("web", ["10.96.0.5"]), byHand(["10.244.0.7"]), pod("shop/db", ["10.244.0.7"])];
  for (const [situation, [objects, expected]] of Object.entries({
    "policies for other pods": [[...healthy, ofOthers], "serves ok 0"],
    "a policy for egress": [[...healthy, networkPolicy("out", { policyTypes: ["Egress"] }, here)], "serves ok 0"],
    "a mesh": [[...nodes, targeting(8080), meshed, sliceOf([a])], "serves ok 0"],
    "a malformed policy": [[...healthy, networkPolicy("bad", { podSelector: [] }, here)], "unknown unknown 3"],
    "a policy on a hand-written backend": [[...nodes, ...elsewhere, networkPolicy("deny", {})], "unknown unknown 3"],
    "a policy and a doubtful port": [[...nodes, targeting(81), a, sliceOf([a], 81), deny], "doubtful unknown 0"],
    "a policy and no ready pod": [[...nodes, targeting(8080), crashed, sliceOf([crashed]), deny], "fails - 1"],
  })) {
    it(`with ${situation} is ${expected}`, async () => {
      assert.equal(brief(await answer(objects, "--complete")), expected);
    });
  }

  it("says nothing of policies that plain files do not show", async () => {
    assert.equal(brief(await answer([...healthy, ofOthers])), "serves - 0");
  });

  it("takes a named file of policies for a part of the cluster", async () => {
    const files = [
      scratch("dump.json", list(healthy)),
      scratch("p.json", networkPolicy("deny", {}, { meta: { namespace: "default" } })),
    ];
    assert.equal(
      brief(parseReport(await cli([...ASK, ...files.flatMap((file) => ["-f", file])]))),
      "unknown unknown 3",
    );
  });

  describe("in a bundle", () => {
    let count = 0;
    function bundleWith(path, content) {
      const root = `bundle-${++count}`;
      for (const [name, each] of [
        ["dump.json", list(healthy)],
        [path, content],
      ]) {
        mkdirSync(dirname(scratch(`${root}/${name}`)), { recursive: true });
        scratch(`${root}/${name}`, each);
      }
      return scratch(root);
    }
    const { metadata, spec } = deny;

    for (const path of [
      "cluster-resources/network-policy/default.json",
      "k8s-networkpolicies-20250610-120000.yaml",
      "resources/ns/default/NetworkPolicies.json",
      "namespaces/default/networking.k8s.io/networkpolicies.yaml",
    ]) {
      it(`finds a policy without a kind in ${path}`, async () => {
        const report = parseReport(await cli([...ASK, "-f", bundleWith(path, [{ metadata, spec }])]));
        assert.match(report.verdict.because, /^NetworkPolicy default\/deny/);
      });
    }

    it("is unknown beside a damaged file of policies, which does not stop a sweep", async () => {
      const cut = JSON.stringify(ciliumPolicy("p", { endpointSelector: {} }, here)).slice(0, -9);
      const bundle = bundleWith("extra/p.json", cut);
      assert.equal(brief(parseReport(await cli([...ASK, "--complete", "-f", bundle]))), "unknown unknown 3");
      assert.equal((await cli(["all", "-f", bundle])).code, 3);
    });
  });

  describe("on a cluster", () => {
    const POLICIES = "/apis/networking.k8s.io/v1/namespaces/default/networkpolicies";
    const policyReads = ({ requests }) =>
      requests.map(({ url }) => url.pathname).filter((path) => /policies|ingresses|routes|gateways/.test(path));
    const refusing = (status) => ({
      ...servedCluster(healthy),
      [POLICIES]: (_, response) => response.writeHead(status).end(),
      "/apis/networking.k8s.io/v1/networkpolicies": (_, response) => response.writeHead(status).end(),
    });

    it("asks only for the kinds that the apiserver has, so that a sweep pays one list of policies", async () => {
      const routes = { ...servedCluster(healthy), "/apis": () => ({ groups: [] }) };
      const named = await against(routes, ASK);
      assert.equal(brief(parseReport(named)), "serves ok 0");
      assert.deepEqual(policyReads(named).sort(), [
        "/apis/networking.k8s.io/v1/namespaces/default/ingresses",
        POLICIES,
      ]);
      assert.deepEqual(
        policyReads(await against(routes, ["all", "-A"])).sort(),
        ["/apis/networking.k8s.io/v1/networkpolicies", "/apis/networking.k8s.io/v1/ingresses"].sort(),
      );
    });

    it("reads Calico's second group only where the first is absent", async () => {
      const objects = [...healthy, calicoPolicyV3("deny", {}, here)];
      const both = await against(servedCluster(objects), ASK);
      assert.deepEqual(
        policyReads(both).filter((path) => path.includes("/projectcalico.org/")),
        [],
      );
      const onlyV3 = await against(servedCluster(objects, { withoutGroup: "crd.projectcalico.org" }), ASK);
      assert.match(parseReport(onlyV3).verdict.because, /^Calico NetworkPolicy default\/deny/);
    });

    const malformed = servedCluster([...healthy, networkPolicy("bad", { podSelector: [] }, here)]);
    for (const [situation, [routes, expected]] of Object.entries({
      "no policy": [servedCluster(healthy, { withoutGroup: "cilium.io" }), "serves ok 0"],
      "a policy": [servedCluster([...healthy, deny]), "unknown unknown 3"],
      "a forbidden list": [refusing(403), "unknown unknown 3"],
      "a failed list": [refusing(500), "unknown unknown 3"],
      "a malformed policy of Cilium": [
        servedCluster([...healthy, ciliumPolicy("bad", { ingress: 1 }, here)]),
        "unknown unknown 3",
      ],
      "a malformed policy": [malformed, "unknown unknown 3"],
    })) {
      it(`with ${situation} is ${expected}, and so is its snapshot`, async () => {
        assert.equal(brief(parseReport(await against(routes, ASK))), expected);
        for (const scope of ["-A", "-ndefault"]) {
          const { stdout: stdin } = await against(routes, ["snapshot", scope]);
          for (const flags of [[], ["--complete"]]) {
            assert.equal(brief(parseReport(await cli([...ASK, "-f", "-", ...flags], { stdin }))), expected, scope);
          }
        }
      });
    }
  });

  it("leaves it to --complete whether a snapshot of plain files holds all policies", async () => {
    const { stdout: stdin } = await cliOn(healthy, ["snapshot"]);
    const fromSnapshot = async (...flags) => brief(parseReport(await cli([...ASK, "-f", "-", ...flags], { stdin })));
    assert.deepEqual([await fromSnapshot(), await fromSnapshot("--complete")], ["serves - 0", "serves ok 0"]);
  });
});
