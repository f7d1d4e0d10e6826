import assert from "node:assert/strict";
import fc from "fast-check";
import { asLabelSelector } from "../../../src/connections/network-policy/calico-selector.ts";
import { policiesOn } from "../../../src/connections/network-policy/index.ts";
import { policyInputs } from "../../../src/inputs/policies.ts";
import { matchesSelector, mayMatchSelector } from "../../../src/replay/apiserver/label-selector.ts";
import { Pod } from "../../../src/resources/core/pod.ts";
import { SEED } from "../../support/arbitraries.ts";
import { configMap, pod } from "../../support/objects.ts";
import {
  adminPolicy,
  baselinePolicy,
  calicoPolicy,
  calicoPolicyV3,
  ciliumPolicy,
  clusterPolicy,
  clusterwidePolicy,
  globalPolicy,
  globalPolicyV3,
  networkPolicy,
} from "../../support/policies.ts";
import { collectedFrom } from "../../support/snapshots.ts";

const INPUTS = policyInputs(() => ["shop"], []);

const web = pod("shop/web", ["10.244.0.5"], { labels: { app: "web", "pod-template-hash": "abc" } });
const onHost = pod("shop/web", ["192.0.2.1"], { labels: { app: "web" }, hostNetwork: true });
const labelled = (matchLabels) => ({ matchLabels });
const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });
const IN = { ingress: [{}] };
const OUT = { egress: [{}] };
const NAME = "kubernetes.io/metadata.name";

async function outcomes(objects, subject = web, isComplete = true) {
  const cluster = await collectedFrom([subject, ...objects], INPUTS, isComplete);
  return ["ingress", "egress"].map((direction) => policiesOn(Pod.decode(subject), direction, cluster));
}

function brief({ policies, unknown }) {
  if (policies.length === 0) return unknown?.effect ?? "no";
  return unknown.because.includes(" may select ") ? "maybe" : "yes";
}

// Each row has a policy, whether it selects the pod for ingress and for egress, and the pod if that is not `web`.
const SELECTIONS = {
  "a NetworkPolicy without a spec": [networkPolicy("p", undefined), "yes no"],
  "one with only egress rules": [networkPolicy("p", OUT), "yes yes"],
  "one with an empty list of those": [networkPolicy("p", { egress: [] }), "yes no"],
  "one whose types leave out its rules": [networkPolicy("p", { policyTypes: ["Egress"], ...IN }), "no yes"],
  "one with a misspelt type": [networkPolicy("p", { policyTypes: ["egress"] }), "yes yes"],
  "one of another namespace": [networkPolicy("p", {}, { meta: { namespace: "pay" } }), "no no"],
  "one for other pods": [networkPolicy("p", { podSelector: labelled({ app: "db" }) }), "no no"],
  "one that excludes a label which the pod lacks": [
    networkPolicy("p", { podSelector: where("a", "NotIn", "b") }),
    "yes no",
  ],
  "one with an unknown operator": [networkPolicy("p", { podSelector: where("app", "in", "db") }), "maybe no"],
  "one beside a hostNetwork pod": [networkPolicy("p", OUT), "no no", onHost],

  "an admin policy for all namespaces": [adminPolicy("p", { subject: { namespaces: {} }, ...OUT }), "no yes"],
  "one for another namespace by name": [
    adminPolicy("p", { subject: { namespaces: labelled({ [NAME]: "pay" }) }, ...IN }),
    "no no",
  ],
  "a baseline for namespaces with a label": [
    baselinePolicy("default", { subject: { namespaces: labelled({ team: "a" }) }, ...IN }),
    "maybe no",
  ],
  "a cluster policy for other pods of such namespaces": [
    clusterPolicy("p", {
      subject: { pods: { namespaceSelector: labelled({ team: "a" }), podSelector: labelled({ app: "db" }) } },
      ...IN,
    }),
    "no no",
  ],
  "one without a subject": [clusterPolicy("p", IN), "maybe no"],

  "a stored Calico policy without types": [calicoPolicy("p", { selector: "app == 'web'" }), "yes yes"],
  "the same in the v3 API": [calicoPolicyV3("p", { selector: "all()" }), "yes no"],
  "one there with only egress rules": [calicoPolicyV3("p", OUT), "no yes"],
  "one for other pods, by two terms": [calicoPolicy("p", { selector: 'has(app) && app in {"a", "b"}' }), "no no"],
  "one with alternatives": [calicoPolicyV3("p", { selector: "app == 'a' || app == 'web'" }), "maybe no"],
  "one for a service account": [calicoPolicyV3("p", { serviceAccountSelector: "role == 'a'" }), "maybe no"],
  "a global one that spares the namespace": [
    globalPolicy("p", { selector: "projectcalico.org/namespace not in {'shop'}" }),
    "no no",
  ],
  "one for the namespace by name": [
    globalPolicyV3("p", { namespaceSelector: "projectcalico.org/name == 'shop'" }),
    "yes no",
  ],
  "one on a namespace's label": [globalPolicyV3("p", { selector: "has(pcns.team)" }), "maybe no"],
  "one for hosts": [globalPolicy("p", { namespaceSelector: "global()" }), "no no"],
  "one that could guard the pod's node": [globalPolicyV3("p", { selector: "has(host)" }), "maybe no", onHost],

  "a Cilium policy that only denies": [ciliumPolicy("p", { endpointSelector: {}, egressDeny: [{}] }), "no yes"],
  "one with a source in its key": [
    ciliumPolicy("p", { endpointSelector: labelled({ "k8s:app": "web" }), ...IN }),
    "yes no",
  ],
  "one whose specs differ": [
    ciliumPolicy(
      "p",
      { endpointSelector: labelled({ app: "db" }), ...IN },
      { specs: [{ endpointSelector: {}, ...OUT }] },
    ),
    "no yes",
  ],
  "one on a label that Cilium drops": [
    ciliumPolicy("p", { endpointSelector: where("pod-template-hash", "DoesNotExist"), ...IN }),
    "maybe no",
  ],
  "a clusterwide one for another namespace": [
    clusterwidePolicy("p", { endpointSelector: labelled({ "io.kubernetes.pod.namespace": "pay" }), ...IN }),
    "no no",
  ],
  "one on a label of namespaces": [
    clusterwidePolicy("p", { endpointSelector: labelled({ "io.cilium.k8s.namespace.labels.team": "a" }), ...IN }),
    "maybe no",
  ],
  "one for nodes": [clusterwidePolicy("p", { nodeSelector: {}, ...IN }), "no no"],
  "the same beside a hostNetwork pod": [clusterwidePolicy("p", { nodeSelector: {}, ...IN }), "maybe no", onHost],
  "a Cilium that isolates every pod": [
    configMap("kube-system/cilium-config", { "enable-policy": "always" }),
    "undecided undecided",
  ],

  "a malformed NetworkPolicy": [networkPolicy("p", { podSelector: "app=db" }), "maybe maybe"],
  "a malformed policy in Calico's second group": [calicoPolicyV3("p", { types: "Ingress" }), "undecided undecided"],
};

describe("the policies on a pod", () => {
  for (const [situation, [policy, expected, subject]] of Object.entries(SELECTIONS)) {
    it(`${situation}: ${expected}`, async () => {
      assert.equal((await outcomes([policy], subject)).map(brief).join(" "), expected);
    });
  }

  it("are named with their kinds, and once if both of Calico's groups show them", async () => {
    const [{ unknown }] = await outcomes([networkPolicy("a", {}), calicoPolicy("b", {}), calicoPolicyV3("b", {})]);
    assert.match(unknown.because, /^NetworkPolicy shop\/a and Calico NetworkPolicy shop\/b select the backend,/);
  });

  it("are unseen in plain files, unless one there selects the pod", async () => {
    const [ingress, egress] = await outcomes([networkPolicy("a", {})], web, false);
    assert.deepEqual([brief(ingress), brief(egress)], ["yes", "unseen"]);
    assert.match(egress.unknown.because, /NetworkPolicies.*--complete$/);
  });

  it("are worked out once for the pods that have the same labels", async () => {
    const cluster = await collectedFrom([web, networkPolicy("a", { podSelector: labelled({ app: "web" }) })], INPUTS);
    const [first, replica, other] = [web, web, pod("shop/db")].map((each) =>
      policiesOn(Pod.decode(each), "ingress", cluster),
    );
    assert.equal(first, replica);
    assert.deepEqual([brief(first), brief(other)], ["yes", "no"]);
  });
});

describe("selectors of policies", () => {
  const key = fc.constantFrom("a", "b", "example.com/in");
  const value = fc.constantFrom("x", "y", "not in");
  const labels = fc.dictionary(key, value);
  const requirement = fc.oneof(
    fc.record({
      key,
      operator: fc.constantFrom("In", "NotIn"),
      values: fc.array(value, { minLength: 1, maxLength: 3 }),
    }),
    fc.record({ key, operator: fc.constantFrom("Exists", "DoesNotExist"), values: fc.constant([]) }),
  );
  const requirements = fc.array(requirement, { maxLength: 3 });

  it("give no sure answer that an unknown label could overturn", () => {
    const property = fc.property(requirements, labels, key, (matchExpressions, all, hidden) => {
      const selector = { matchLabels: {}, matchExpressions };
      const known = Object.fromEntries(Object.entries(all).filter(([each]) => each !== hidden));
      const match = mayMatchSelector(selector, { known, isUnknown: (each) => each === hidden });
      if (match === "maybe") assert.ok(matchExpressions.some((each) => each.key === hidden));
      else assert.equal(match === "yes", matchesSelector(selector, all));
    });
    fc.assert(property, { seed: SEED });
  });

  function inCalicoSyntax({ key, operator, values }) {
    if (values.length === 0) return `${operator === "Exists" ? "" : "!"}has(${key})`;
    if (values.length === 1) return `${key}${operator === "In" ? " == " : "!="}"${values[0]}"`;
    return `${key} ${operator === "In" ? "in" : "not in"} {${values.map((each) => `'${each}'`).join(", ")}}`;
  }

  it("are read from Calico's simple terms", () => {
    const property = fc.property(requirements, (written) => {
      const read = asLabelSelector(written.map(inCalicoSyntax).join(" && "));
      assert.deepEqual(read.matchExpressions, structuredClone(written));
    });
    fc.assert(property, { seed: SEED });
  });

  it("are not guessed at where Calico's syntax goes further", () => {
    const beyond = [
      "a == 'x' || b == 'y'",
      "!(a == 'x' && b == 'y')",
      "a contains 'x'",
      "a == 'x&&y'",
      "a == x",
      "a == 'x' &&",
    ];
    assert.deepEqual(beyond.filter(asLabelSelector), []);
  });
});
