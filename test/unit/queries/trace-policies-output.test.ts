// What a trace says of a denial, in every format and after `snapshot`.
import assert from "node:assert/strict";
import { load } from "js-yaml";
import { cli, cliOn, parseReport, useScratch } from "../../support/cli.ts";
import { componentPod, flannelNode, list } from "../../support/objects.ts";
import { adminPolicy, calicoPolicyV3, ciliumPolicy, networkPolicy } from "../../support/policies.ts";
import {
  admits,
  app,
  block,
  calicoIn,
  calicoObject,
  CHECKOUT,
  ciliumConfig,
  ciliumIn,
  describeTraces,
  IN_PAY,
  labelled,
  named,
  namespace,
  sends,
  situation,
  TO_DNS,
  traceThrough,
  wordsOf,
} from "../../support/policy-traces.ts";
import { appPod, checkout, shopNodes, traceOn } from "../../support/shop-cluster.ts";

const CALICO = { enforcer: "calico" };
const CILIUM = { enforcer: "cilium" };
const from = (peer, ports) => admits({ from: [{ ...CHECKOUT, ...peer }], ports });
const NO_CLOSEST = /^(?![^]*comes closest)/;
const ofTeam = { namespaceSelector: labelled({ team: "a" }) };

describeTraces(
  "the rule that comes closest",
  {},
  {
    "another port": [
      [from({}, [{ port: 9090 }])],
      "blocked",
      /pay\/in comes closest, in spec.ingress\[0\]: it allows only port 9090\./,
    ],
    "another protocol": [
      [from({}, [{ port: 8080, protocol: "UDP" }])],
      "blocked",
      /port 8080 for UDP, and not for TCP/,
    ],
    "a range with the Service's port": [
      [from({}, [{ port: 1, endPort: 99 }])],
      "blocked",
      /^(?![^]*change port)[^]*the pod's port, 8080/,
    ],
    "a misspelt label": [
      [from({ podSelector: app("chekout") })],
      "blocked",
      /app=chekout in namespace shop, but the client has app=checkout/,
    ],
    "a label that the client lacks": [
      [from({ podSelector: labelled({ role: "a" }) })],
      "blocked",
      /the client has no label role/,
    ],
    "a podSelector alone": [
      [from({ namespaceSelector: undefined })],
      "blocked",
      /in namespace pay, but the client is in namespace shop/,
    ],
    "a namespace's label": [[from(ofTeam), namespace("shop", { team: "b" })], "blocked", /namespace shop has team=b/],
    "another block": [
      [admits({ from: [block("10.9.0.0/16")] })],
      "blocked",
      /the client has the address 10.244.1.10/,
      { from: "pod/checkout-a" },
    ],
    "a misspelt subject": [
      [admits(), networkPolicy("open", { podSelector: app("payment"), ingress: [{}] }, IN_PAY)],
      "blocked",
      /pay\/open comes closest.*this pod has app=payments/,
    ],
    "a label that Cilium drops": [
      [from({ podSelector: labelled({ "pod-template-hash": "abc" }) })],
      "blocked",
      /Cilium does not see the label pod-template-hash/,
      CILIUM,
    ],
    "a namespace by Cilium's label": [
      [ciliumIn({ fromEndpoints: [labelled({ "k8s:io.kubernetes.pod.namespace": "ops" })] })],
      "blocked",
      /in namespace ops, but the client is in namespace shop/,
      CILIUM,
    ],
    "a namespace among several, by Cilium's label": [
      [
        namespace("shop"),
        ciliumIn({
          fromEndpoints: [
            { matchExpressions: [{ key: "io.kubernetes.pod.namespace", operator: "In", values: ["a", "b"] }] },
          ],
        }),
      ],
      "blocked",
      /but the client is in namespace shop/,
      CILIUM,
    ],
    "a namespace that Calico's selector spares": [
      [
        namespace("shop"),
        calicoIn({ action: "Allow", source: { namespaceSelector: "projectcalico.org/name != 'shop'" } }),
      ],
      "blocked",
      /but the client is in namespace shop/,
      CALICO,
    ],
    "another service account": [
      [calicoIn({ action: "Allow", source: { namespaceSelector: "all()", serviceAccounts: { names: ["bot"] } } })],
      "blocked",
      /has the service account default/,
      CALICO,
    ],
    "a misspelling before another port": [
      [admits({ ports: [{ port: 1 }] }, { from: [{ ...CHECKOUT, podSelector: app("chekout") }] })],
      "blocked",
      /closest, in spec.ingress\[1\]/,
    ],
    "none, where a rule misses by peer and port": [
      [from({ podSelector: app("ledger") }, [{ port: 1 }])],
      "blocked",
      NO_CLOSEST,
    ],
    "none, where it misses by label and namespace": [
      [from({ podSelector: app("ledger"), namespaceSelector: named("ops") })],
      "blocked",
      NO_CLOSEST,
    ],
    "none behind the rule that denies": [
      [calicoIn({ action: "Deny" }, { action: "Allow", protocol: "UDP" })],
      "blocked",
      NO_CLOSEST,
      CALICO,
    ],
    "none behind a tier that denies": [
      [
        calicoObject("Tier", "first", { order: 1 }),
        calicoPolicyV3("first.a", { tier: "first" }, IN_PAY),
        networkPolicy("open", { podSelector: app("payment"), ingress: [{}] }, IN_PAY),
      ],
      "blocked",
      NO_CLOSEST,
      CALICO,
    ],
  },
);

const manifestsIn = ({ hops }) =>
  hops.flatMap(({ problems }) => problems.flatMap(({ manifest }) => (manifest ? [load(manifest)] : [])));
const adminDeny = adminPolicy("deny", {
  priority: 7,
  subject: { namespaces: named("pay") },
  ingress: [{ action: "Deny", from: [{ namespaces: {} }] }],
});
const nodePort = {
  spec: { type: "NodePort" },
  ports: [{ port: 80, targetPort: 8080, nodePort: 30080 }],
  from: "198.51.100.7",
  to: "192.0.2.1:30080",
};

const balanced = {
  ...nodePort,
  nodes: [...shopNodes, flannelNode("n3", ["10.244.3.0/24"])],
  spec: { type: "LoadBalancer" },
  status: { loadBalancer: { ingress: [{ ip: "203.0.113.9", ipMode: "VIP" }] } },
  to: "203.0.113.9:80",
};

const cache = componentPod("node-local-dns", { label: "k8s-app", flags: ["-localip", "169.254.20.10,10.96.0.10"] });

const DENIALS = {
  "DNS and both sides": [[sends(), admits()]],
  "DNS, which a cache on the node may take": [[sends(), cache], { from: "pod/checkout-a" }],
  "an admin policy": [[adminDeny]],
  "a Deny of Calico's": [[calicoIn({ action: "Deny", source: { nets: ["10.244.0.0/16"] } })], CALICO],
  "a Cilium that isolates every pod": [[ciliumConfig({ "enable-policy": "always" })], CILIUM],
  "an empty list of Cilium's peers": [
    [ciliumIn({ fromEndpoints: [], toPorts: [{ ports: [{ port: "8080" }] }] })],
    CILIUM,
  ],
  "a node port that masquerades": [[admits()], nodePort],
  "a balancer that may use any of three nodes": [[admits()], balanced],
  "a node port under Cilium": [[admits()], { ...nodePort, ...CILIUM }],
  "an address outside": [[sends(TO_DNS)], { to: "198.51.100.5:443" }],
};

describe("a trace with the policies that it suggests", () => {
  for (const [what, [policies, options]] of Object.entries(DENIALS)) {
    it(`gets past ${what}`, async () => {
      const denied = await traceThrough(policies, options);
      assert.equal(denied.state, "blocked");
      const mended = await traceThrough([...policies, ...manifestsIn(denied)], options);
      assert.equal(mended.state, "reaches", wordsOf(mended));
    });
  }

  it("replaces no policy of the same name", async () => {
    const [{ metadata }] = manifestsIn(await traceThrough([admits()]));
    const [second] = manifestsIn(await traceThrough([networkPolicy(metadata.name, {}, IN_PAY)]));
    assert.notEqual(second.metadata.name, metadata.name);
  });

  it("names a workload that no label sets apart from the client", async () => {
    const twin = appPod("shop/twin-a", "10.244.1.12", [], { labels: checkout[0].metadata.labels });
    assert.match(wordsOf(await traceThrough([admits(), twin])), /also covers Deployment shop\/twin/);
  });
});

const DOUBTS = {
  "an unknown field": [[admits({ form: [] })]],
  "a peer that is null": [[admits({ from: [null] })]],
  "an empty peer": [[admits({ from: [{}] })]],
  "empty selectors and rules": [[admits({ from: [{ namespaceSelector: {}, podSelector: {} }] }), sends({})]],
  "an admin rule with no ports": [
    [{ ...adminDeny, spec: { ...adminDeny.spec, ingress: [{ ...adminDeny.spec.ingress[0], ports: [] }] } }],
  ],
  "a namespace's labels": [[from(ofTeam), namespace("shop", { team: "a" })]],
  "layer 7": [[ciliumIn({ toPorts: [{ rules: { http: [{}] } }] })], CILIUM],
  "no default deny": [
    [ciliumPolicy("a", { endpointSelector: {}, enableDefaultDeny: { egress: false }, egress: [{}] })],
    CILIUM,
  ],
  "audit mode": [[ciliumConfig({ "policy-audit-mode": "true" }), admits()], CILIUM],
  "an order of 0": [[calicoPolicyV3("a", { order: 0, ingress: [{ action: "Deny" }] }, IN_PAY), admits({})], CALICO],
};

describe("a trace through policies", () => {
  const write = useScratch();

  for (const [what, [policies, options]] of Object.entries({ ...DENIALS, ...DOUBTS })) {
    it(`is the same after snapshot, with ${what}`, async () => {
      const { objects, from, to, flags } = situation(policies, options);
      const saved = await cliOn(objects, ["snapshot", "-A"]);
      const argv = ["trace", from, to, "-n", "shop", "-o", "json", ...flags, "-f", "-"];
      const { hops } = parseReport(await cli(argv, { stdin: saved.stdout }));
      assert.deepEqual(hops, (await traceOn(objects, from, to, flags)).hops);
    });
  }

  it("has the same state in a table of checks as in JSON", async () => {
    const { objects, flags } = situation([
      admits({ from: [block("10.244.1.0/24")], ports: [{ port: 8080 }] }),
      sends(TO_DNS, { to: [{ namespaceSelector: {} }] }),
    ]);
    const checks = [
      ["deploy/checkout payments.pay:80", "partly"],
      ["pod/checkout-a payments.pay:80", "reaches"],
      ["pod/checkout-b payments.pay:80", "blocked"],
      ["deploy/checkout 198.51.100.5:443", "blocked"],
    ];
    const argv = ["trace", "--checks", "-", "-n", "shop", ...flags, "-f", write("cluster.json", list(objects))];
    const stdin = checks.map(([check]) => `${check}\n`).join("");
    const json = parseReport(await cli([...argv, "-o", "json"], { stdin }));
    assert.deepEqual(
      json.traces.map(({ from, to, state }) => [`${from} ${to}`, state]),
      checks,
    );
    const table = await cli(argv, { stdin });
    assert.equal(table.code, json.code);
    const rows = [...table.stdout.matchAll(/^(?:ok|FAILED) +(\S+ \S+) reaches(?:\n +(\w+):)?/gm)];
    assert.deepEqual(
      rows.map(([, check, state = "reaches"]) => [check, state]),
      checks,
    );
  });
});

const FORMATS = ["table", "wide", "json", "yaml", "markdown", "junit"];

async function printed(format, policies, options) {
  const { objects, from, to, flags } = situation(policies, options);
  const { code, stdout, stderr } = await cliOn(objects, ["trace", from, to, "-n", "shop", "-o", format, ...flags]);
  assert.notEqual(code, 2, stderr);
  return stdout + stderr;
}

describe("a secret in a rule on requests", () => {
  const SECRET = "zq48271";
  const withRules = (rules) => ciliumIn({ toPorts: [{ ports: [{ port: "8080" }], rules }] });
  const headers = [`Authorization: Bearer ${SECRET}`];
  const PLACES = {
    "Cilium's headers": [withRules({ http: [{ headers, headerMatches: [{ name: "X-Key", value: SECRET }] }] }), CILIUM],
    "a misspelt field": [withRules({ htttp: [{ headers }] }), CILIUM],
    "a malformed rule": [withRules(headers), CILIUM],
    "Calico's headers": [
      calicoIn({ action: "Allow", http: { headers: [{ header: "X-Key", values: [SECRET] }] } }),
      CALICO,
    ],
  };
  for (const [place, [policy, options]] of Object.entries(PLACES)) {
    it(`is neither printed nor saved from ${place}`, async () => {
      const annotations = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(policy) };
      const policies = [{ ...policy, metadata: { ...policy.metadata, annotations } }];
      const texts = [(await cliOn(policies, ["snapshot", "-A"])).stdout];
      for (const format of FORMATS) texts.push(await printed(format, policies, options));
      for (const text of texts) assert.ok(/pay/.test(text) && !text.includes(SECRET), text);
    });
  }
});

describe("hostile text around a denial", () => {
  const TEXT = 'x\u001b[2J\u009b\u202e\n```\n# <img src=x> [a](b)\nkind: Secret\n" || all() || a == "';
  const hostile = (object) => ({ ...object, metadata: { ...object.metadata, name: TEXT } });
  const labels = { app: "checkout", [TEXT]: "a", note: TEXT };
  const clients = [
    appPod("shop/checkout-a", "10.244.1.10", [], {
      labels,
      meta: { ownerReferences: [{ kind: "Job", name: TEXT, controller: true }] },
    }),
  ];
  const source = { selector: `note == '${TEXT}!'`, namespaceSelector: "all()" };
  const policies = [hostile(calicoIn({ action: "Allow", source }, { action: "Deny" }))];
  const options = { ...CALICO, clients, from: "pod/checkout-a" };

  it("sends no control to the terminal, and starts no line", async () => {
    for (const format of ["table", "wide"]) {
      const text = await printed(format, policies, options);
      assert.match(text, /comes\s+closest/);
      assert.doesNotMatch(text.replaceAll("\n", ""), /[\p{Cc}\u202e]/u);
      assert.doesNotMatch(text, /^\s*kind: Secret$/m);
    }
  });

  it("opens no markup in Markdown", async () => {
    const text = await printed("markdown", policies, options);
    const prose = text.replace(/^ *(`{3,})\w*\n[^]*?^ *\1$/gm, "").replace(/(?<![\\`])(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
    assert.match(prose, /comes closest/);
    assert.doesNotMatch(prose, /(?<!\\)<img|(?<!\\)\[a\]\(b\)|^ *```/m);
  });

  it("stays out of the suggested policy", async () => {
    const [manifest, ...others] = manifestsIn(await traceThrough(policies, options));
    assert.deepEqual(others, []);
    assert.match(manifest.metadata.name, /^[a-z\d][-.a-z\d]*$/);
    assert.doesNotMatch(JSON.stringify(manifest.spec), /all\(\)|img/);
    assert.equal((await traceThrough([...policies, manifest], options)).state, "reaches");
  });
});
