import assert from "node:assert/strict";
import { agentPod, crashing } from "../../support/agents.ts";
import { cli, cliOn, parseReport, reportOn } from "../../support/cli.ts";
import { page, useFakeServer } from "../../support/connections/fake-server.ts";
import { servedCluster } from "../../support/connections/served-cluster.ts";
import {
  CUT_FROM_HOOKS,
  deadFrontend,
  frontend,
  serviceRules,
  serviceTable,
  stateWithServiceRules,
} from "../../support/node-service-rules.ts";
import { backend, endpoint, externalName, node, ownedBy, pod, service, slice } from "../../support/objects.ts";
import { describeRule } from "../../support/rule-tables.ts";
import { asIPTables } from "../../support/service-rule-syntax.ts";

const ID = "node-service-rules";
const args = ["--complete", "--rule", ID];
const AT = "10.96.0.5:80/TCP";
const [A, B, OLD] = ["10.244.1.5:80", "10.244.2.6:80", "10.244.1.9:80"];
const RUNNING = { containerStatuses: [{ name: "main", ready: true, state: { running: {} } }] };
const agent = (name, options) =>
  agentPod(name, "n1", { spec: { containers: [{ name: "main" }] }, status: RUNNING, ...options });
const proxy = agent("kube-proxy");

const onN1 = { addresses: ["10.244.1.5"], nodeName: "n1" };
const onN2 = { addresses: ["10.244.2.6"], nodeName: "n2" };
const draining = (endpoint) => ({ ...endpoint, conditions: { ready: false, serving: true, terminating: true } });
const hinted = (endpoint) => ({ ...endpoint, hints: { forZones: [{ name: endpoint.nodeName }] } });
const web = (spec, endpoints = [onN1, onN2], options = {}) => [
  service("web", ["10.96.0.5"], spec, options),
  slice("web", endpoints),
];
const NODE_PORT = { type: "NodePort", ports: [{ port: 80, nodePort: 30080 }] };
const OUTER_LOCAL = { ...NODE_PORT, externalTrafficPolicy: "Local" };
const balanced = (ingress) =>
  web({ type: "LoadBalancer" }, undefined, { status: { loadBalancer: { ingress: [ingress] } } });
const dualStack = [
  service("web", ["10.96.0.5", "fd00:96::5"]),
  slice("web", [onN1, onN2]),
  slice("web", ["fd00::5"], { suffix: "x2", addressType: "IPv6" }),
];

const healthy = frontend(AT, A, B);
const table = (ruleset, ...frontends) => serviceTable(frontends, { ruleset });
const iptables = (...frontends) => table("iptables-nft", ...frontends);
const unread = (ruleset, code, reason) => ({ unread: [{ ruleset, gap: { code, reason } }] });

function cluster(tables, { objects = web(), agents = [proxy], more, addresses } = {}) {
  const state = stateWithServiceRules("n1", { ...serviceRules(...tables), ...more });
  return [node("n1", addresses), ...agents, ...objects, state];
}

const error = (objects, reported, computed, says) => [
  objects,
  { on: "n1", severity: "error", reported, computed, says, args },
];
const quiet = (objects) => [objects, { args }];
const unchecked = (objects, says, code = "not-applicable") => [objects, { code, says, args }];
const underCilium = (frontends, objects) =>
  cluster([table("cilium", ...frontends)], { agents: [agent("cilium")], objects });

describeRule(ID, {
  flags: {
    "a backend that has gone": error(
      cluster([iptables(frontend(AT, OLD, B))]),
      [OLD, B],
      [A, B],
      /^Node n1's iptables rules send 10.96.0.5:80\/TCP of Service default\/web to 10.244.1.9:80, but [^]*kubectl delete pod kube-proxy-n1/,
    ),
    "another port of the right backend": error(cluster([iptables(frontend(AT, "10.244.1.5:81", B))]), undefined, [
      A,
      B,
    ]),
    "a backend that is left out": error(cluster([iptables(frontend(AT, A))]), [A], [A, B], /leave out 10.244.2.6:80/),
    "a backend of a Service without endpoints": error(
      cluster([iptables(healthy)], { objects: web({}, []) }),
      [A, B],
      [],
      /no endpoint/,
    ),
    "a backend that is shutting down beside a ready one": error(
      cluster([iptables(healthy)], { objects: web({}, [onN1, draining(onN2)]) }),
      [A, B],
      [A],
    ),
    "a Service that is missing": error(cluster([iptables()]), ["no rule"], [A, B], /rules lack 10.96.0.5:80/),
    "a Service that is rejected": error(
      cluster([iptables(deadFrontend(AT))]),
      ["rejected"],
      [A, B],
      /reject connections/,
    ),
    "a missing node port": error(
      cluster([iptables(healthy)], { objects: web(NODE_PORT) }),
      undefined,
      [A, B],
      /lack node port 30080/,
    ),
    "a missing external IP": error(
      cluster([iptables(healthy)], { objects: web({ externalIPs: ["198.51.100.7"] }) }),
      undefined,
      [A, B],
      /lack 198.51.100.7:80/,
    ),
    "a missing IP of a load balancer": error(
      cluster([iptables(healthy)], { objects: balanced({ ip: "203.0.113.5" }) }),
      undefined,
      [A, B],
      /lack 203.0.113.5:80/,
    ),
    "a node without any rules": error(cluster([]), ["no rule"], [A, B], /n1 has no IPv4 rules for Services/),
    "a node that has lost those of its first family": error(
      cluster([serviceTable([frontend("[fd00:96::5]:80/TCP", "[fd00::5]:80")], { family: "IPv6" })], {
        objects: dualStack,
      }),
      undefined,
      [A, B],
      /no IPv4 rules/,
    ),
    "rules that no hook leads to": error(
      cluster([serviceTable([healthy], { cuts: CUT_FROM_HOOKS })]),
      ["cut off"],
      [A, B],
      /nothing leads from PREROUTING to KUBE-SERVICES\. That concerns 1 Service: default\/web/,
    ),
    "an emptied chain of nftables, whose table has to go first": error(
      cluster([table("nftables", deadFrontend(AT, "lost", "endpoint-X"))]),
      ["lost"],
      [A, B],
      /end in endpoint-X[^]*-- nft delete table ip kube-proxy\nkubectl delete pod/,
    ),
    "a backend of another node under the policy Local": error(
      cluster([iptables(healthy)], { objects: web({ internalTrafficPolicy: "Local" }) }),
      [A, B],
      [A],
    ),
    "a stale backend for only the node's own clients": error(
      cluster([iptables(healthy, { ...frontend("*:30080/TCP", A), inside: { to: [OLD] } })], {
        objects: web(OUTER_LOCAL),
      }),
      [OLD],
      [A, B],
    ),
    "a stale backend despite hints": error(
      cluster([iptables(frontend(AT, OLD))], { objects: web({}, [onN1, onN2].map(hinted)) }),
      [OLD],
      [A, B],
    ),
    "a stale backend in IPVS": error(cluster([table("ipvs", frontend(AT, OLD))]), [OLD], [A, B], /IPVS rules/),
    "a stale backend in Cilium": error(underCilium([frontend(AT, OLD)]), [OLD], [A, B], /restart Cilium's agent/),
    "stale rules where the image lacks a program of another mode": error(
      cluster([iptables(frontend(AT, OLD))], { more: unread("nftables", "not-applicable", "no nft") }),
      [OLD],
      [A, B],
    ),
    "stale rules of a kube-proxy that crashes": error(
      cluster([iptables(frontend(AT, OLD))], { agents: [agent("kube-proxy", crashing)] }),
      [OLD],
      [A, B],
      /kube-proxy is down there: .*crashes/,
    ),
  },
  accepts: {
    "rules that agree": quiet(cluster([iptables(healthy)])),
    "rules for a Service that has gone": quiet(cluster([iptables(healthy, frontend("10.96.0.9:80/TCP", OLD))])),
    "headless and ExternalName Services": quiet(
      cluster([iptables()], {
        objects: [service("web", ["None"], { ipFamilies: ["IPv4"] }), slice("web", [onN1]), externalName("db")],
      }),
    ),
    "a Service without endpoints": quiet(cluster([iptables(deadFrontend(AT))], { objects: web({}, []) })),
    "a part of the backends, given hints": quiet(
      cluster([iptables(frontend(AT, A))], { objects: web({}, [onN1, onN2].map(hinted)) }),
    ),
    "backends that are all shutting down": quiet(
      cluster([iptables(healthy)], { objects: web({}, [onN1, onN2].map(draining)) }),
    ),
    "an older release, which rejects those": quiet(
      cluster([iptables(deadFrontend(AT))], { objects: web({}, [draining(onN1)]) }),
    ),
    "the policy Local without a backend on the node": quiet(
      cluster([iptables(deadFrontend(AT, "dropped"))], { objects: web({ internalTrafficPolicy: "Local" }, [onN2]) }),
    ),
    "the external policy Local": quiet(
      cluster([iptables(healthy, { ...frontend("*:30080/TCP", A), inside: { to: [A, B] } })], {
        objects: web(OUTER_LOCAL),
      }),
    ),
    "IPVS, which then falls back on other nodes": quiet(
      cluster([table("ipvs", frontend(AT, B), frontend("192.0.2.1:30080/TCP", B))], {
        objects: web(OUTER_LOCAL, [onN2]),
      }),
    ),
    "a load balancer in the mode Proxy": quiet(
      cluster([iptables(healthy)], { objects: balanced({ ip: "203.0.113.5", ipMode: "Proxy" }) }),
    ),
    "a family that the node does not have": quiet(cluster([iptables(healthy)], { objects: dualStack })),
    "rules that another mode has left without a hook": quiet(
      cluster([table("nftables", healthy), serviceTable([frontend(AT, OLD)], { cuts: CUT_FROM_HOOKS })]),
    ),
    "Cilium, beside what kube-proxy has left": quiet(
      cluster([table("cilium", healthy), iptables(frontend(AT, OLD))], { agents: [agent("cilium")] }),
    ),
    "a Cilium that tells no protocols apart": quiet(underCilium([frontend("10.96.0.5:80/ANY", A, B)])),
    "a Cilium that leaves node ports to kube-proxy": quiet(
      cluster([table("cilium", healthy), iptables(healthy, frontend("*:30080/TCP", A, B))], {
        agents: [proxy, agent("cilium")],
        objects: web(NODE_PORT),
      }),
    ),
  },
  skips: {
    "without a node's state": unchecked([node("n1"), ...web()], /pass --exec/, "unknown-fact"),
    "where the image lacks a program": unchecked(
      cluster([], { more: unread("nftables", "not-applicable", "no nft") }),
      /no nft/,
    ),
    "where a ruleset broke off": unchecked(
      cluster([iptables()], { more: unread("nftables", "failed", "nft broke off") }),
      /broke off/,
      "failed",
    ),
    "without kube-proxy": unchecked(cluster([], { agents: [agent("flannel")] }), /another program may translate/),
    "on rules that are left under OVN": unchecked(
      cluster([iptables()], { agents: [agent("ovnkube-node", { labels: { app: "ovnkube-node" } })] }),
      /ovnkube-node may/,
    ),
    "on kube-router's IPVS": unchecked(
      cluster([table("ipvs", frontend(AT, OLD))], { agents: [agent("kube-router")] }),
      /kube-router may/,
    ),
    "for a Service of another proxy": unchecked(
      cluster([iptables()], {
        objects: web({}, undefined, { labels: { "service.kubernetes.io/service-proxy-name": "x" } }),
      }),
      /service-proxy-name/,
    ),
    "at an unfamiliar rule": unchecked(
      cluster([iptables(deadFrontend(AT, "unknown", "OUTPUT"))]),
      /a rule in OUTPUT/,
      "unknown-fact",
    ),
    "where two sets of rules act": unchecked(
      cluster([iptables(healthy), table("iptables-legacy", frontend(AT, OLD))]),
      /two sets/,
      "unknown-fact",
    ),
    "in a second family without rules": unchecked(
      cluster([iptables(healthy)], { objects: dualStack, addresses: ["192.0.2.1", "2001:db8::1"] }),
      /one family/,
    ),
    "for an address that two Services have": unchecked(
      cluster([iptables(healthy)], { objects: [...web(), service("twin", ["10.96.0.5"]), slice("twin", [onN1])] }),
      /several Services/,
    ),
    "for a node port that Cilium lacks": unchecked(underCilium([healthy], web(NODE_PORT)), /may leave node ports/),
    "for a Service that Cilium shares between clusters": unchecked(
      underCilium([frontend(AT, OLD)], web({}, undefined, { annotations: { "service.cilium.io/global": "true" } })),
      /Cilium chooses/,
    ),
    "for one that it keeps to some nodes": unchecked(
      underCilium([], web({}, undefined, { annotations: { "service.cilium.io/node": "edge" } })),
      /Cilium chooses/,
    ),
    "for the placeholder of its ingress": unchecked(
      underCilium([deadFrontend(AT)], web({}, ["192.192.192.192"])),
      /Cilium chooses/,
    ),
    "on files that may lack a slice": [
      cluster([iptables(healthy)], { objects: [service("web", ["10.96.0.5"]), slice("other", [onN1])] }),
      { code: "not-in-input", says: /--complete/, args: ["--rule", ID] },
    ],
  },
});

describe(`${ID}'s remedy`, () => {
  it("does not delete a static pod, which would restart nothing", async () => {
    const agents = [agent("kube-proxy", { meta: ownedBy("Node", "n1") })];
    const { findings } = await reportOn(cluster([], { agents }), ["nodes", ...args]);
    assert.deepEqual(findings[0].commands, []);
  });
});

describe("a node's rules on the way of a trace", () => {
  const pods = [
    pod("client", ["10.244.1.2"]),
    backend("a", ["10.244.1.5"]),
    backend("b", ["10.244.2.6"], { on: "n2" }),
  ];
  const endpoints = [
    { ...endpoint("10.244.1.5", "a"), ...onN1 },
    { ...endpoint("10.244.2.6", "b"), ...onN2 },
  ];
  const objects = [node("n2", ["192.0.2.2"]), ...pods, ...web({ selector: { app: "web" } }, endpoints)];
  const ofOutput = serviceTable([healthy], { cuts: CUT_FROM_HOOKS.slice(1) });
  const ROWS = {
    agree: [
      "pod/client",
      iptables(healthy),
      "reaches",
      /n1's iptables rules send it to 10.244.1.5:80 and 10.244.2.6:80/,
    ],
    "leave out a backend": ["pod/client", iptables(frontend(AT, A)), "reaches", /send it to 10.244.1.5:80"/],
    "have one stale backend of two": ["pod/client", iptables(frontend(AT, OLD, B)), "partly", /to 10.244.1.9:80, but/],
    "have only a stale one": ["pod/client", iptables(frontend(AT, OLD)), "blocked", /Then restart kube-proxy on n1/],
    "are not understood": [
      "pod/client",
      iptables(deadFrontend(AT, "unknown")),
      "unknown",
      /not as kube-proxy writes it/,
    ],
    "only the node itself does not come to, for a pod": ["pod/client", ofOutput, "reaches", /send it to/],
    "only the node itself does not come to, for the node": [
      "node/n1",
      ofOutput,
      "blocked",
      /nothing leads from OUTPUT/,
    ],
  };
  for (const [situation, [from, rules, state, says]] of Object.entries(ROWS)) {
    it(`says ${state} for rules that ${situation}`, async () => {
      const trace = parseReport(
        await cliOn(cluster([rules], { objects }), ["trace", from, "10.96.0.5:80", "--complete", "-ojson"]),
      );
      assert.match(JSON.stringify(trace.hops.find(({ id }) => id === "nodes")), says);
      assert.equal(trace.state, state, trace.because);
    });
  }
});

describe(`${ID} on a cluster`, () => {
  const against = useFakeServer();
  const services = [service("shop/web", ["10.96.0.5"]), service("shop/db", ["10.96.0.6"])];

  /** Each read gives the last number of the backend of web and of db. The last read repeats. */
  async function runOn(inSlices, onNode, argv) {
    let nodeReads = 0;
    const slicesAt = (read) =>
      (inSlices[read] ?? inSlices.at(-1)).map((n, index) =>
        slice(`shop/${services[index].metadata.name}`, [`10.244.1.${n}`]),
      );
    const routes = {
      ...servedCluster([node("n1"), proxy, ...services]),
      "/apis/discovery.k8s.io/v1/endpointslices": () => page("EndpointSlice", slicesAt(0)),
      "/apis/discovery.k8s.io/v1/namespaces/shop/endpointslices": () =>
        page("EndpointSlice", slicesAt(Math.max(0, nodeReads - Number(argv[0] !== "trace")))),
      exec(socket, { searchParams }) {
        const program = searchParams.get("command");
        if (program === "iptables-nft-save") {
          const frontends = (onNode[nodeReads++] ?? onNode.at(-1)).map((n, index) => ({
            ip: services[index].spec.clusterIP,
            port: 80,
            protocol: "TCP",
            backends: [{ ip: `10.244.1.${n}`, port: 80 }],
          }));
          socket.send(Buffer.from(`\x01${asIPTables(frontends)}`));
        }
        // The image has nothing but iptables, as that of EKS does.
        const status = program.endsWith("-save")
          ? { status: "Success" }
          : { status: "Failure", reason: "NonZeroExitCode" };
        socket.send(Buffer.from(`\x03${JSON.stringify(status)}`));
      },
    };
    return { ...(await against(routes, [...argv, "-ojson"])), nodeReads };
  }

  async function run(inSlices, onNode, argv = ["nodes", "--exec"]) {
    const result = await runOn(inSlices, onNode, [...argv, "--rule", ID]);
    return { ...parseReport(result), nodeReads: result.nodeReads };
  }

  const COMMANDS = {
    verdict: ["services", "web", "-n", "shop", "--exec"],
    explanation: ["explain", "service/web", "-n", "shop", "--exec"],
    trace: ["trace", "node/n1", "service/shop/web", "--exec"],
  };
  const STRAY = /rules send 10.96.0.5:80/;

  it("reads a node that agrees only once", async () => {
    const { findings, skipped, nodeReads } = await run([[1, 2]], [[1, 2]]);
    assert.deepEqual([findings, skipped, nodeReads], [[], [], 1]);
  });

  const ROLLOUTS = {
    "catch up": [
      [[3, 2]],
      [
        [1, 2],
        [3, 2],
      ],
    ],
    "take longer than one pause": [
      [[3, 2]],
      [
        [1, 2],
        [1, 2],
        [3, 2],
      ],
    ],
    "are always one step behind": [
      [
        [3, 2],
        [4, 2],
        [5, 2],
      ],
      [
        [1, 2],
        [3, 2],
        [4, 2],
      ],
    ],
    "are first ahead, and then behind": [
      [
        [1, 2],
        [4, 2],
      ],
      [
        [3, 2],
        [3, 2],
        [4, 2],
      ],
    ],
    "lag for one Service, and then for another": [
      [[3, 2]],
      [
        [1, 2],
        [3, 9],
      ],
    ],
  };
  for (const [situation, [inSlices, onNode]] of Object.entries(ROLLOUTS)) {
    it(`is quiet on rules that ${situation}`, async () => {
      assert.deepEqual((await run(inSlices, onNode)).findings, []);
      for (const argv of Object.values(COMMANDS)) {
        const { stdout, nodeReads } = await runOn(inSlices, onNode, argv);
        assert.ok(nodeReads > 1, stdout);
        assert.doesNotMatch(stdout, STRAY);
      }
    });
  }

  for (const [answer, argv] of Object.entries(COMMANDS)) {
    it(`names stale rules in the ${answer}`, async () => {
      assert.match((await runOn([[3, 2]], [[1, 2]], argv)).stdout, STRAY);
    });
  }

  it("finds in a snapshot what the reads behind it have confirmed, and no more", async () => {
    const { stdout } = await runOn(
      [[3, 2]],
      [
        [1, 2],
        [1, 9],
      ],
      ["snapshot", "-A", "--exec"],
    );
    const { findings } = parseReport(await cli(["nodes", "--rule", ID, "-f", "-", "-ojson"], { stdin: stdout }));
    assert.match(findings[0].message, /shop\/web/);
    assert.doesNotMatch(JSON.stringify(findings), /shop\/db/);
  });

  it("flags rules that stand still while the slices move on", async () => {
    const { findings, nodeReads } = await run(
      [
        [3, 2],
        [4, 2],
        [5, 2],
      ],
      [[1, 2]],
    );
    assert.deepEqual(
      [findings[0].reported, findings[0].computed, nodeReads],
      [["10.244.1.1:80"], ["10.244.1.5:80"], 3],
    );
  });

  it("shows only what every read has shown", async () => {
    const { findings } = await run(
      [[3, 2]],
      [
        [1, 2],
        [1, 9],
      ],
    );
    assert.match(findings[0].message, /shop\/web/);
    assert.doesNotMatch(JSON.stringify(findings), /shop\/db/);
  });

  for (const argv of [
    ["nodes", "n1"],
    ["all", "-n", "default"],
  ]) {
    it(`judges the Services of all namespaces under "${argv.join(" ")} --exec"`, async () => {
      assert.match((await run([[3, 2]], [[1, 2]], [...argv, "--exec"])).findings[0].message, /shop\/web/);
    });
  }

  it("reads no slices without --exec", async () => {
    const { requests } = await against(servedCluster([node("n1"), proxy, ...services]), ["nodes"]);
    assert.deepEqual(
      requests.filter(({ url }) => url.pathname.endsWith("/endpointslices")),
      [],
    );
  });
});
