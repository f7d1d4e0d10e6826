// The policy that a denial suggests is applied, and every side of every pod is then judged again.
import assert from "node:assert/strict";
import fc from "fast-check";
import { parseIP } from "../../../src/address/ip.ts";
import { judgedSide } from "../../../src/connections/network-policy/side.ts";
import { guardOf, ruleOn } from "../../../src/facts/policies/guard.ts";
import { Snapshot } from "../../../src/model/snapshot.ts";
import { Node } from "../../../src/resources/core/node.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { RESOURCES } from "../../../src/resources/index.ts";
import { SEED } from "../../support/arbitraries.ts";
import {
  adminPolicy,
  baselinePolicy,
  calicoPolicy,
  calicoPolicyV3,
  ciliumPolicy,
  clusterPolicy,
  clusterwidePolicy,
  globalPolicyV3,
  networkPolicy,
} from "../../support/policies.ts";
import { app, block, calicoObject, ciliumConfig, labelled, named, namespace } from "../../support/policy-traces.ts";
import { appPod, shopNodes } from "../../support/shop-cluster.ts";
import { resourceOfRaw } from "../../support/snapshots.ts";

// The labels of the canary include those of web, which has a namesake in pay. The last pod has none.
const PODS = [
  appPod("shop/web-a", "10.244.1.10", [{ name: "http", containerPort: 80 }]),
  appPod("shop/web-b", "10.244.2.10", [{ name: "http", containerPort: 80 }]),
  appPod("shop/canary-a", "10.244.1.11", [], { labels: { app: "web", track: "canary" } }),
  appPod("pay/web-a", "10.244.2.20", [{ name: "http", containerPort: 81 }]),
  appPod("pay/bare-a", "10.244.1.21", [], { labels: {} }),
];
const SURROUNDINGS = [
  ...shopNodes,
  ...PODS,
  namespace("shop", { team: "a" }),
  namespace("pay"),
  calicoObject("Tier", "security", { order: 100 }),
  calicoObject("NetworkSet", "alike", { nets: ["198.51.100.1/32"] }, { namespace: "pay", labels: { app: "web" } }),
];

const one = fc.constantFrom;
const some = (item, minLength = 0) => fc.array(item, { minLength, maxLength: 2 });
const direction = one("ingress", "egress");
const typeOf = (way) => (way === "ingress" ? "Ingress" : "Egress");
const peersKey = (way) => (way === "ingress" ? "from" : "to");
const inNamespace = one("shop", "pay").map((name) => ({ meta: { namespace: name } }));
const podSelector = one({}, {}, app("web"), { matchExpressions: [{ key: "track", operator: "DoesNotExist" }] });
const namespaceSelector = one({}, named("pay"), labelled({ team: "a" }));
const cidr = one("0.0.0.0/0", "10.244.1.0/24", "192.0.2.0/24", "198.51.100.2/32");

// Each of these gives a function from a name to a policy.
const ofKubernetes = fc
  .tuple(
    inNamespace,
    podSelector,
    direction,
    some(
      fc.tuple(
        some(
          fc.oneof(
            fc.record({ podSelector }),
            fc.record({ podSelector, namespaceSelector }),
            cidr.map((it) => block(it)),
          ),
        ),
        some(one({ port: 80 }, { port: "http" }, { protocol: "UDP" }, { port: 81, endPort: 90 })),
      ),
    ),
  )
  .map(([place, podSelector, way, rules]) => (name) => {
    const written = rules.map(([peers, ports]) => ({ [peersKey(way)]: peers, ports }));
    return networkPolicy(name, { podSelector, policyTypes: [typeOf(way)], [way]: written }, place);
  });

const adminPods = fc.oneof(
  fc.record({ namespaces: namespaceSelector }),
  fc.record({ pods: fc.record({ namespaceSelector, podSelector }) }),
);
const adminSpec = (actions, ports) =>
  direction.chain((way) => {
    const peer =
      way === "ingress" ? adminPods : fc.oneof(adminPods, fc.record({ networks: some(cidr, 1) }), one({ nodes: {} }));
    const rule = fc.record({ action: one("Deny", ...actions), [peersKey(way)]: some(peer, 1) });
    const rules = some(
      fc.tuple(rule, one({}, ports)).map((parts) => ({ ...parts[0], ...parts[1] })),
      1,
    );
    return fc.record({ subject: adminPods, [way]: rules });
  });
const ALPHA1_PORT = { ports: [{ portNumber: { port: 80 } }] };
const priority = one(0, 1, 2, 50);
const ofAdmin = fc.oneof(
  fc.tuple(adminSpec(["Allow", "Pass"], ALPHA1_PORT), priority).map(
    ([spec, priority]) =>
      (name) =>
        adminPolicy(name, { ...spec, priority }),
  ),
  adminSpec(["Allow"], ALPHA1_PORT).map((spec) => () => baselinePolicy("default", spec)),
  fc
    .tuple(
      adminSpec(["Accept", "Pass"], { protocols: [{ tcp: { destinationPort: { number: 80 } } }] }),
      priority,
      one("Admin", "Baseline"),
    )
    .map(
      ([spec, priority, tier]) =>
        (name) =>
          clusterPolicy(name, { ...spec, priority, tier }),
    ),
);

const calicoSelector = one(undefined, "app == 'web'", "!has(track)");
const calicoPeer = fc.oneof(
  fc.record({ selector: calicoSelector, namespaceSelector: one(undefined, "all()", "has(team)") }),
  fc.record({ nets: some(cidr, 1) }),
);
const ofCalico = fc
  .tuple(
    one(calicoPolicy, calicoPolicyV3, (name, spec) => globalPolicyV3(name, spec)),
    inNamespace,
    direction,
    fc.record({
      selector: calicoSelector,
      tier: one(undefined, "security"),
      order: one(undefined, 0, 0.5, 1000, 2000),
    }),
    some(fc.tuple(one("Allow", "Deny", "Pass", "Log"), calicoPeer, one(undefined, "TCP"))),
  )
  .map(([build, place, way, spec, rules]) => (name) => {
    const end = way === "ingress" ? "source" : "destination";
    const written = rules.map(([action, peer, protocol]) => ({ action, protocol, [end]: peer }));
    return build(name, { ...spec, types: [typeOf(way)], [way]: written }, place);
  });

const ciliumPeer = fc.oneof(
  fc.tuple(one("Endpoints"), some(podSelector, 1)),
  fc.tuple(one("Entities"), some(one("host", "remote-node", "world", "cluster"), 1)),
  fc.tuple(one("CIDR"), some(cidr, 1)),
);
const ofCilium = fc
  .tuple(
    one(ciliumPolicy, (name, spec) => clusterwidePolicy(name, spec)),
    inNamespace,
    podSelector,
    direction,
    one("", "", "Deny"),
    some(fc.tuple(ciliumPeer, one(undefined, [{ ports: [{ port: "80" }] }])), 1),
  )
  .map(([build, place, endpointSelector, way, action, entries]) => (name) => {
    const written = entries.map(([[kind, peers], toPorts]) => ({ [peersKey(way) + kind]: peers, toPorts }));
    return build(name, { endpointSelector, [way + action]: written }, place);
  });
const ciliumSettings = one(
  { "enable-policy": "always" },
  { "enable-k8s-networkpolicy": "false" },
  { "allow-localhost": "policy" },
);

const KINDS_BY_ENFORCER = {
  kubernetes: [ofKubernetes, ofAdmin],
  calico: [ofKubernetes, ofAdmin, ofCalico, ofCalico],
  cilium: [ofKubernetes, ofCilium, ofCilium, ciliumSettings.map((settings) => () => ciliumConfig(settings))],
};

function listingOf(raw) {
  const resource = resourceOfRaw(raw);
  return { resource, objects: [resource.decode(JSON.parse(JSON.stringify(raw)))], covers: "all" };
}

function surroundings(enforcer) {
  const empty = RESOURCES.map((resource) => ({ resource, objects: [], covers: "all" }));
  return new Snapshot([...empty, ...SURROUNDINGS.map(listingOf)], { enforcer });
}

const PORTS = [
  { number: 80, protocol: "TCP" },
  { number: 81, protocol: "TCP" },
  { number: 80, protocol: "UDP" },
];

function flowsIn(cluster) {
  const pods = cluster.all(Pod).map((pod) => ({ pod, ip: pod.podIP.ip }));
  const nodes = cluster.all(Node).map((node) => ({ node, ip: parseIP(`192.0.2.${node.name.slice(1)}`) }));
  const outside = ["198.51.100.1", "198.51.100.2"].map((text) => ({ ip: parseIP(text) }));
  return pods.flatMap((subject) =>
    [...pods.filter((each) => each !== subject), ...nodes, ...outside].flatMap((peer) =>
      PORTS.flatMap((port) => ["ingress", "egress"].map((direction) => ({ subject, peer, port, direction }))),
    ),
  );
}

const guardFor = ({ subject, direction }, cluster) => guardOf(subject.pod, direction, cluster);
const outcomeOf = (flow, cluster) => ruleOn(guardFor(flow, cluster), flow, cluster).outcome;
const nameOf = ({ pod, ip }) => (pod ? `${pod.namespace}/${pod.owner}` : ip.text);
const textOf = ({ subject, direction, peer, port }) =>
  `${nameOf(subject)} ${direction} ${nameOf(peer)} ${port.number}/${port.protocol}`;

function denialOf(flow, cluster) {
  const question = {
    guard: guardFor(flow, cluster),
    subject: flow.subject,
    sights: [{ peer: flow.peer, port: flow.port }],
    meant: {},
  };
  return judgedSide(question, cluster).faults[0];
}

/** The policy as the suggested `kubectl patch` leaves it. */
function patched({ kubectl: [command] }, policies) {
  const [{ path, value }] = JSON.parse(command.at(-1));
  const [, , way, index] = path.split("/");
  const policy = structuredClone(policies.findLast(({ metadata }) => command.includes(metadata.name)));
  policy.spec[way].splice(Number(index), 0, value);
  return policy;
}

/** A patch holds for all the pods of its policy, and Cilium tells a node only from the pod's own. The remedy says so. */
function mayChange(other, flow, { remedy }) {
  const same = { ...other };
  if (remedy.includes("all the pods that it selects")) same.subject = flow.subject;
  if (other.peer.node && flow.peer.node && /other nodes|own node/.test(remedy)) same.peer = flow.peer;
  return textOf(same) === textOf(flow);
}

describe("the policy that a denial suggests", () => {
  const EXPECTED = {
    kubernetes: ["AdminNetworkPolicy", "ClusterNetworkPolicy", "NetworkPolicy", "patch"],
    calico: ["AdminNetworkPolicy", "NetworkPolicy", "crd.projectcalico.org", "patch", "projectcalico.org"],
    cilium: ["CiliumNetworkPolicy", "NetworkPolicy"],
  };
  const formOf = ({ apiVersion, kind }) => (apiVersion.includes("calico") ? apiVersion.split("/")[0] : kind);

  for (const [enforcer, kinds] of Object.entries(KINDS_BY_ENFORCER)) {
    it(`allows that connection and changes no other, under ${enforcer}`, () => {
      const empty = surroundings(enforcer);
      const flows = flowsIn(empty);
      const forms = new Set();
      const builders = fc.array(fc.oneof(...kinds), { minLength: 1, maxLength: 4 });
      const property = fc.property(builders, one(...empty.all(Pod)), one(...PORTS), (builds, pod, port) => {
        const policies = builds.map((build, index) => build(`p${index}`));
        const cluster = empty.with(policies.map(listingOf));
        const before = flows.map((flow) => outcomeOf(flow, cluster));
        const denied = flows.filter(
          (flow, index) => before[index] === "denied" && flow.subject.pod === pod && flow.port === port,
        );
        for (const flow of denied) {
          const denial = denialOf(flow, cluster);
          if (denial.remedy.includes("a deny wins over every allow")) continue;
          const applied = denial.manifest ?? patched(denial, policies);
          forms.add(denial.manifest ? formOf(applied) : "patch");
          const mended = cluster.with([listingOf(applied)]);
          const story = `${textOf(flow)}: ${denial.remedy} ${JSON.stringify([applied, ...policies])}`;
          assert.equal(outcomeOf(flow, mended), "allowed", story);
          for (const [index, other] of flows.entries()) {
            const after = outcomeOf(other, mended);
            if (after === before[index]) continue;
            assert.ok(
              before[index] !== "allowed" && after !== "denied" && mayChange(other, flow, denial),
              `${textOf(other)} becomes ${after} by ${story}`,
            );
          }
        }
      });
      fc.assert(property, { seed: SEED, numRuns: 100, endOnFailure: true });
      assert.deepEqual(
        EXPECTED[enforcer].filter((form) => !forms.has(form)),
        [],
      );
    });
  }
});
